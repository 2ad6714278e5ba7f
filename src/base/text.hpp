// Small helpers for text that users type.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace symheap::core {

// Drops the spaces, line ends and quotes that environment files leave around a value.
std::string_view trim(std::string_view text);

std::string lower_case(std::string_view text);

// Shortens the text and escapes its control characters, for use in a message.
std::string printable(std::string_view text);

std::size_t edit_distance(std::string_view a, std::string_view b);

}  // namespace symheap::core
