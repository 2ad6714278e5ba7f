// A Reducer as a value, for the code that is compiled once into the library.
#pragma once

#include <cstdint>
#include <symheap/algorithms/combine.hpp>
#include <type_traits>

namespace symheap::core {

enum class Number : std::uint8_t {
  kNone,
  kUnsigned,
  kSigned,
  kReal,
  kComplex,
  kHalf,
  kBFloat16,
};

struct alignas(4) Arithmetic {  // So that it is passed in one load.
  Number number = Number::kNone;
  Op op = Op::kSum;
  std::uint8_t bytes = 0;

  Arithmetic() = default;
  SYMHEAP_INLINE Arithmetic(NoReducer /*reducer*/) {}

  // Only max and min depend on the sign.
  template <class T, Op kOp>
  SYMHEAP_INLINE Arithmetic(Reducer<T, kOp> /*reducer*/) : op(kOp), bytes(sizeof(T)) {
    if constexpr (std::is_integral_v<T>) {
      number = std::is_signed_v<T> && (kOp == Op::kMax || kOp == Op::kMin) ? Number::kSigned
                                                                           : Number::kUnsigned;
    } else if constexpr (kComputedInFloat<T>) {
      number = std::is_same_v<T, Half> ? Number::kHalf : Number::kBFloat16;
    } else {
      number = std::is_floating_point_v<T> ? Number::kReal : Number::kComplex;
    }
  }

  [[nodiscard]] bool runs_on_gpu() const {
    return number != Number::kReal || bytes <= sizeof(double);
  }
};

}  // namespace symheap::core
