// Owners of resources that have no C++ type of their own.
#pragma once

#include <unistd.h>

#include <functional>
#include <utility>

namespace symheap::core {

// Runs an action, which must not throw, when it goes out of scope.
class Undo {
 public:
  Undo() = default;
  explicit Undo(std::function<void()> action) : action_(std::move(action)) {}
  Undo(Undo&& other) noexcept : action_(std::exchange(other.action_, nullptr)) {}
  Undo& operator=(Undo other) noexcept {
    action_.swap(other.action_);
    return *this;
  }
  ~Undo() {
    if (action_) action_();
  }

 private:
  std::function<void()> action_;
};

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_ = -1;
};

}  // namespace symheap::core
