#include "base/log.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <array>

namespace symheap::core {

void log(std::string_view text) noexcept {
  const auto piece = [](std::string_view part) {
    return iovec{const_cast<char*>(part.data()), part.size()};
  };
  const std::array pieces{piece("symheap: "), piece(text), piece("\n")};
  [[maybe_unused]] const auto written = writev(STDERR_FILENO, pieces.data(), pieces.size());
}

}  // namespace symheap::core
