// fmt::format, with the formatting compiled once instead of in every file. std::format would
// need a libgcc that the older linkers behind nvcc and hipcc do not have.
#pragma once

#include <fmt/format.h>

#include <string>

namespace symheap::core {

std::string format_packed(fmt::string_view pattern, fmt::format_args arguments);

template <class... Arguments>
std::string formatted(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
  return format_packed(pattern, fmt::make_format_args(arguments...));
}

}  // namespace symheap::core
