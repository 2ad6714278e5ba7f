// Failures travel as exceptions, and are caught once at the C boundary.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace symheap::core {

// Known to this PE alone.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Thrown on every PE at the same point, with the same text, so that one of them can print it.
struct SharedError : Error {
  using Error::Error;
};

// With the vendor's code for it. HIP, the CUDA runtime and the CUDA driver agree on these.
struct GpuError : Error {
  static constexpr int kInvalidValue = 1;
  static constexpr int kOutOfMemory = 2;
  static constexpr int kNoDevice = 100;
  static constexpr int kInvalidDevice = 101;
  static constexpr int kUnknown = 999;

  GpuError(int status, const std::string& message) : Error(message), status(status) {}

  int status;
};

// Passes on the result of a system call that reports failure as -1.
template <class Result>
Result check_system(Result result, const char* action) {
  if (result == -1) throw std::system_error(errno, std::generic_category(), action);
  return result;
}

}  // namespace symheap::core
