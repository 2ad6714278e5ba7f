#pragma once

#include <exception>
#include <string_view>

namespace symheap::core {

// Writes "symheap: <text>" to standard error in one piece, so that PEs' lines do not mix.
void log(std::string_view text) noexcept;

// For a routine that goes on to return a status.
void log_failure(const char* routine, const std::exception& error);

}  // namespace symheap::core
