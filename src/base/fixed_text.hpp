#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace symheap::core {

// Text that can be sent between PEs as plain bytes. Longer text is cut.
template <std::size_t kBytes>
class FixedText {
 public:
  FixedText() = default;
  explicit FixedText(std::string_view text) { text.copy(bytes_.data(), kBytes - 1); }
  [[nodiscard]] std::string_view view() const { return bytes_.data(); }

 private:
  std::array<char, kBytes> bytes_{};
};

}  // namespace symheap::core
