#pragma once

#include <string_view>

namespace symheap::core {

// Writes "symheap: <text>" to standard error in one piece, so that PEs' lines do not mix.
void log(std::string_view text) noexcept;

}  // namespace symheap::core
