#pragma once

#include <symheap/base/export.h>

#include <memory>
#include <new>
#include <string>

namespace symheap {

// A std::bad_alloc that says what was asked for, and what there is.
class SYMHEAP_EXPORT OutOfMemory : public std::bad_alloc {
 public:
  explicit OutOfMemory(const std::string& message)
      : message_(std::make_shared<std::string>(message)) {}
  [[nodiscard]] const char* what() const noexcept override { return message_->c_str(); }

 private:
  std::shared_ptr<std::string> message_;  // So that a copy cannot throw.
};

}  // namespace symheap
