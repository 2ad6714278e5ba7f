#include "runtime/modules.hpp"

#include <utility>

namespace symheap::core {

Modules& Modules::instance() {
  static auto* const modules = new Modules;
  return *modules;
}

void Modules::add(UploadState unit) {
  const std::scoped_lock lock(mutex_);
  units_.push_back(unit);
  if (publisher_ && !publisher_({&unit, 1}).empty()) {
    latecomers_.push_back(unit);
    has_latecomers_ = true;
  }
}

void Modules::remove(UploadState unit) {
  const std::scoped_lock lock(mutex_);
  std::erase(units_, unit);
  std::erase(latecomers_, unit);
}

bool Modules::empty() {
  const std::scoped_lock lock(mutex_);
  return units_.empty();
}

// A unit that still cannot take the state has no code for this GPU, and so runs no kernel on it.
void Modules::publish(Publisher publisher) {
  const std::scoped_lock lock(mutex_);
  publisher_ = std::move(publisher);
  latecomers_.clear();
  if (publisher_ && !units_.empty()) publisher_(units_);
}

void Modules::retry() {
  const std::scoped_lock lock(mutex_);
  has_latecomers_ = false;
  if (publisher_ && !latecomers_.empty()) publisher_(std::exchange(latecomers_, {}));
}

}  // namespace symheap::core
