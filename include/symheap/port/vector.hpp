// The 16-byte unit of bulk copies, and the two ways of reading one.
#pragma once

#include <cstdint>
#include <symheap/port/atomic.hpp>

namespace symheap::core {

struct alignas(16) Vector {
  std::uint32_t word[4];
};

// The low word of (high:low) >> bits, for bits below 32.
SYMHEAP_INLINE std::uint32_t funnel_shift(std::uint32_t low, std::uint32_t high, unsigned bits) {
#if defined(SYMHEAP_NVIDIA_PASS)
  return __funnelshift_r(low, high, bits);
#elif defined(SYMHEAP_AMD_PASS)
  return __builtin_amdgcn_alignbit(high, low, bits);
#else
  return static_cast<std::uint32_t>((std::uint64_t{high} << 32 | low) >> bits);
#endif
}

// Reads the caller's own data, which may be in any address space.
struct LocalReader {
  static constexpr bool kCanPrefetch = true;
  static constexpr bool kHoldsSignal = false;

  SYMHEAP_INLINE static void begin() {}

  SYMHEAP_INLINE static void prefetch([[maybe_unused]] const void* address) {
#if defined(SYMHEAP_NVIDIA_PASS)
    asm volatile("prefetch.L2 [%0];" ::"l"(address));
#endif
  }

  template <class T>
  SYMHEAP_INLINE static T load(const T* address) {
    return *address;
  }

  template <class T>
  SYMHEAP_INLINE static T load_if(bool wanted, const T* address) {
    return wanted ? *address : T{};
  }
};

// The same, while a signal's operands take registers too.
struct ReaderBeforeSignal : LocalReader {
  static constexpr bool kHoldsSignal = true;
};

// Reads a peer's memory, never from a cached line, so that a loop of gets sees a change.
struct RemoteReader {
  static constexpr bool kCanPrefetch = false;  // Another GPU's memory is not cached on this one.
  static constexpr bool kHoldsSignal = false;

  // AMD's cache-bypassing loads wait one by one, so the cache is dropped once instead.
  SYMHEAP_INLINE static void begin() {
#if !defined(SYMHEAP_NVIDIA_PASS)
    acquire_fence();
#endif
  }

  template <class T>
  SYMHEAP_INLINE static T load(const T* address) {
#if defined(SYMHEAP_NVIDIA_PASS)
    if constexpr (sizeof(T) == sizeof(Vector)) {
      Vector v;
      asm volatile("ld.relaxed.sys.global.v4.u32 {%0, %1, %2, %3}, [%4];"
                   : "=r"(v.word[0]), "=r"(v.word[1]), "=r"(v.word[2]), "=r"(v.word[3])
                   : "l"(__cvta_generic_to_global(address))
                   : "memory");
      return bit_cast<T>(v);
    } else {
      return bit_cast<T>(load_relaxed(reinterpret_cast<const Bits<sizeof(T)>*>(address)));
    }
#else
    return *address;
#endif
  }

  template <class T>
  SYMHEAP_INLINE static T load_if(bool wanted, const T* address) {
#if defined(SYMHEAP_NVIDIA_PASS)
    return load_relaxed_if(wanted, address);
#else
    return LocalReader::load_if(wanted, address);
#endif
  }
};

}  // namespace symheap::core
