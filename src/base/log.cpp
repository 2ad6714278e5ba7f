#include "base/log.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>
#include <string>

namespace symheap::core {

void log(std::string_view text) noexcept {
  const auto piece = [](std::string_view part) {
    return iovec{const_cast<char*>(part.data()), part.size()};
  };
  const std::array pieces{piece("symheap: "), piece(text), piece("\n")};
  [[maybe_unused]] const auto written = writev(STDERR_FILENO, pieces.data(), pieces.size());
}

// Exceptions that may reach a C++ program name the library themselves.
void log_failure(const char* routine, const std::exception& error) {
  constexpr std::string_view kPrefix = "symheap: ";
  std::string_view cause = error.what();
  if (cause.starts_with(kPrefix)) cause.remove_prefix(kPrefix.size());
  log(std::string(routine).append(": ").append(cause));
}

}  // namespace symheap::core
