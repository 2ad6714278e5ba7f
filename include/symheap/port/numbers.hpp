// The element types of reductions that C++ and both GPU compilers do not share.
#pragma once

#include <cstdint>
#include <symheap/port/atomic.hpp>

namespace symheap::core {

// Both 16-bit types are computed in float, and rounded to the nearest even once, at the end.
struct Half {
  std::uint16_t bits;

  [[nodiscard]] SYMHEAP_INLINE float widen() const {
#if defined(SYMHEAP_NVIDIA_PASS)
    float value;
    asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
    return value;
#elif defined(SYMHEAP_AMD_PASS)
    return bit_cast<_Float16>(bits);
#else
    const std::uint32_t magnitude = (bits & 0x7fffU) << 13;
    const float value = magnitude >= 0x0f800000 ? bit_cast<float>(magnitude | 0x7f800000)
                                                : bit_cast<float>(magnitude) * 0x1p112F;
    return (bits & 0x8000) != 0 ? -value : value;
#endif
  }

  SYMHEAP_INLINE static Half narrow(float value) {
#if defined(SYMHEAP_NVIDIA_PASS)
    Half half;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half.bits) : "f"(value));
    return half;
#elif defined(SYMHEAP_AMD_PASS)
    return bit_cast<Half>(static_cast<_Float16>(value));
#else
    const auto raw = bit_cast<std::uint32_t>(value);
    std::uint32_t magnitude = raw & 0x7fffffff;
    if (magnitude >= 0x47800000) {  // 65,536 or more, or not a number.
      magnitude = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
    } else if (magnitude < 0x38800000) {  // Adding one half rounds to a multiple of 2^-24.
      magnitude = bit_cast<std::uint32_t>(bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
    } else {
      magnitude = (magnitude - 0x38000000 + 0xfff + (magnitude >> 13 & 1)) >> 13;
    }
    return {static_cast<std::uint16_t>((raw >> 16 & 0x8000) | magnitude)};
#endif
  }
};

struct BFloat16 {
  std::uint16_t bits;

  [[nodiscard]] SYMHEAP_INLINE float widen() const {
    return bit_cast<float>(std::uint32_t{bits} << 16);
  }

  SYMHEAP_INLINE static BFloat16 narrow(float value) {
    const auto raw = bit_cast<std::uint32_t>(value);
    const bool is_nan = (raw & 0x7fffffff) > 0x7f800000;
    return {static_cast<std::uint16_t>(is_nan ? 0x7fff : (raw + 0x7fff + (raw >> 16 & 1)) >> 16)};
  }
};

// Laid out as C's complex types.
template <class Real>
struct Complex {
  Real re;
  Real im;

  SYMHEAP_INLINE Complex operator+(const Complex& b) const { return {re + b.re, im + b.im}; }
  SYMHEAP_INLINE Complex operator*(const Complex& b) const {
    return {re * b.re - im * b.im, re * b.im + im * b.re};
  }
};

}  // namespace symheap::core
