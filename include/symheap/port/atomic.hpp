// Atomic accesses and fences. On a GPU they all have system scope, since a peer may be another
// card.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <symheap/port/compiler.hpp>
#include <type_traits>

namespace symheap::core {

template <std::size_t kBytes>
using Bits = std::conditional_t<
    kBytes == 1, std::uint8_t,
    std::conditional_t<kBytes == 2, std::uint16_t,
                       std::conditional_t<kBytes == 4, std::uint32_t, std::uint64_t>>>;

template <class To, class From>
SYMHEAP_INLINE To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// Tells the compiler that the address is neither shared nor local memory.
template <class T>
SYMHEAP_INLINE T* as_global(T* address) {
#if defined(SYMHEAP_NVIDIA_PASS)
  __builtin_assume(__isGlobal(address));
#endif
  return address;
}

// PTX defines a volatile access as relaxed at system scope. The host forms are stronger than
// asked, which is free on x86 and lets ThreadSanitizer, which ignores fences, follow them.
template <class T>
SYMHEAP_INLINE T load_relaxed(const T* address) {
#if defined(SYMHEAP_NVIDIA_PASS)
  return *static_cast<const volatile T*>(as_global(address));
#elif defined(SYMHEAP_AMD_PASS)
  return __atomic_load_n(address, __ATOMIC_RELAXED);
#else
  return __atomic_load_n(address, __ATOMIC_ACQUIRE);
#endif
}

// Or else zero. It takes no branch on NVIDIA, where one would hold the load back.
template <class T>
SYMHEAP_INLINE T load_relaxed_if(bool wanted, const T* address) {
#if defined(SYMHEAP_NVIDIA_PASS)
#define SYMHEAP_LOAD_IF(type, constraint, value)                                       \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %2, 0; @p ld.relaxed.sys.global." type  \
               " %0, [%1]; }"                                                          \
               : "+" constraint(value)                                                 \
               : "l"(__cvta_generic_to_global(address)), "r"(static_cast<int>(wanted)) \
               : "memory")
  Bits<sizeof(T) == 8 ? 8 : 4> value = 0;
  if constexpr (sizeof(T) == 8) SYMHEAP_LOAD_IF("u64", "l", value);
  if constexpr (sizeof(T) == 4) SYMHEAP_LOAD_IF("u32", "r", value);
  if constexpr (sizeof(T) == 2) SYMHEAP_LOAD_IF("u16", "r", value);
  if constexpr (sizeof(T) == 1) SYMHEAP_LOAD_IF("u8", "r", value);
#undef SYMHEAP_LOAD_IF
  return static_cast<T>(value);
#else
  return wanted ? load_relaxed(address) : T{};
#endif
}

template <class T>
SYMHEAP_INLINE void store_relaxed(T* address, std::common_type_t<T> value) {
#if defined(SYMHEAP_NVIDIA_PASS)
  *static_cast<volatile T*>(as_global(address)) = value;
#elif defined(SYMHEAP_AMD_PASS)
  __atomic_store_n(address, value, __ATOMIC_RELAXED);
#else
  __atomic_store_n(address, value, __ATOMIC_RELEASE);
#endif
}

enum class AtomicOp : std::uint32_t { kSwap, kCompareSwap, kAdd, kAnd, kOr, kXor };

// A relaxed read-modify-write of 4 or 8 bytes. Returns the earlier value.
template <class T>
SYMHEAP_INLINE T apply_atomic(AtomicOp op, T* address, std::common_type_t<T> operand,
                              std::common_type_t<T> expected = 0) {
#if defined(SYMHEAP_NVIDIA_PASS)
  using Native = std::conditional_t<sizeof(T) == 4, unsigned, unsigned long long>;
  auto* word = reinterpret_cast<Native*>(as_global(address));
  switch (op) {
    case AtomicOp::kSwap: return atomicExch_system(word, Native{operand});
    case AtomicOp::kCompareSwap: return atomicCAS_system(word, Native{expected}, Native{operand});
    case AtomicOp::kAdd: return atomicAdd_system(word, Native{operand});
    case AtomicOp::kAnd: return atomicAnd_system(word, Native{operand});
    case AtomicOp::kOr: return atomicOr_system(word, Native{operand});
    default: return atomicXor_system(word, Native{operand});
  }
#else
#if defined(SYMHEAP_AMD_PASS)
  constexpr int kOrder = __ATOMIC_RELAXED;
#else
  constexpr int kOrder = __ATOMIC_SEQ_CST;
#endif
  switch (op) {
    case AtomicOp::kSwap: return __atomic_exchange_n(address, operand, kOrder);
    case AtomicOp::kCompareSwap:
      __atomic_compare_exchange_n(address, &expected, operand, false, kOrder, kOrder);
      return expected;
    case AtomicOp::kAdd: return __atomic_fetch_add(address, operand, kOrder);
    case AtomicOp::kAnd: return __atomic_fetch_and(address, operand, kOrder);
    case AtomicOp::kOr: return __atomic_fetch_or(address, operand, kOrder);
    default: return __atomic_fetch_xor(address, operand, kOrder);
  }
#endif
}

// The same, for a word that may be on another GPU. PCIe has no bitwise atomics, and only recent
// AMD compilers make up for that.
template <class T>
SYMHEAP_INLINE T apply_remote_atomic(AtomicOp op, T* address, std::common_type_t<T> operand,
                                     std::common_type_t<T> expected) {
#if defined(SYMHEAP_AMD_PASS)
  if (op >= AtomicOp::kAnd) {
    for (T old = load_relaxed(address);;) {
      const T next = op == AtomicOp::kAnd  ? old & operand
                     : op == AtomicOp::kOr ? old | operand
                                           : old ^ operand;
      const T seen = apply_atomic(AtomicOp::kCompareSwap, address, next, old);
      if (seen == old) return old;
      old = seen;
    }
  }
#endif
  return apply_atomic(op, address, operand, expected);
}

// Or else zero. As load_relaxed_if, it takes no branch on NVIDIA.
template <class T>
SYMHEAP_INLINE T apply_remote_atomic_if(bool wanted, AtomicOp op, T* address,
                                        std::common_type_t<T> operand,
                                        std::common_type_t<T> expected) {
#if defined(SYMHEAP_NVIDIA_PASS)
#define SYMHEAP_ATOMIC_AS(instruction, bits, constraint, operands)                         \
  asm volatile(                                                                            \
      "{ .reg .pred p; setp.ne.b32 p, %2, 0; @p atom.relaxed.sys.global." instruction bits \
      " %0, [%1], " operands "; }"                                                         \
      : "+" constraint(old)                                                                \
      : "l"(__cvta_generic_to_global(address)), "r"(static_cast<int>(wanted)),             \
        constraint(operand), constraint(expected)                                          \
      : "memory")
#define SYMHEAP_ATOMIC_IF(name, instruction, operands)                                 \
  if (op == AtomicOp::name) {                                                          \
    if constexpr (sizeof(T) == 4) SYMHEAP_ATOMIC_AS(instruction, "32", "r", operands); \
    if constexpr (sizeof(T) == 8) SYMHEAP_ATOMIC_AS(instruction, "64", "l", operands); \
  }
  T old = 0;
  SYMHEAP_ATOMIC_IF(kSwap, "exch.b", "%3")
  SYMHEAP_ATOMIC_IF(kCompareSwap, "cas.b", "%4, %3")
  SYMHEAP_ATOMIC_IF(kAdd, "add.u", "%3")
  SYMHEAP_ATOMIC_IF(kAnd, "and.b", "%3")
  SYMHEAP_ATOMIC_IF(kOr, "or.b", "%3")
  SYMHEAP_ATOMIC_IF(kXor, "xor.b", "%3")
#undef SYMHEAP_ATOMIC_IF
#undef SYMHEAP_ATOMIC_AS
  return old;
#else
  return wanted ? apply_remote_atomic(op, address, operand, expected) : T{};
#endif
}

// The same with no result, so that the thread need not wait for one.
template <class T>
SYMHEAP_INLINE void apply_remote_update(AtomicOp op, T* address, std::common_type_t<T> operand) {
#if defined(SYMHEAP_NVIDIA_PASS)
#define SYMHEAP_REDUCE(name, instruction)                                                         \
  if (op == AtomicOp::name) {                                                                     \
    if constexpr (sizeof(T) == 4) {                                                               \
      asm volatile("red.relaxed.sys.global." instruction "32 [%0], %1;" ::"l"(word), "r"(operand) \
                   : "memory");                                                                   \
    } else {                                                                                      \
      asm volatile("red.relaxed.sys.global." instruction "64 [%0], %1;" ::"l"(word), "l"(operand) \
                   : "memory");                                                                   \
    }                                                                                             \
    return;                                                                                       \
  }
  const auto word = __cvta_generic_to_global(address);
  SYMHEAP_REDUCE(kAdd, "add.u")
  SYMHEAP_REDUCE(kAnd, "and.b")
  SYMHEAP_REDUCE(kOr, "or.b")
  SYMHEAP_REDUCE(kXor, "xor.b")
#undef SYMHEAP_REDUCE
#endif
  apply_remote_atomic(op, address, operand, 0);
}

// A read-modify-write whose size is known only at run time.
SYMHEAP_INLINE std::uint64_t apply_atomic(AtomicOp op, void* address, std::uint32_t bytes,
                                          std::uint64_t operand, std::uint64_t expected) {
  return bytes == 4
             ? apply_remote_atomic(op, static_cast<std::uint32_t*>(address),
                                   static_cast<std::uint32_t>(operand),
                                   static_cast<std::uint32_t>(expected))
             : apply_remote_atomic(op, static_cast<std::uint64_t*>(address), operand, expected);
}

// Counts entries that are meant never to overlap, and returns the earlier count. A GPU's threads
// start in step, so there it is atomic. A CPU's would have to meet within a nanosecond.
SYMHEAP_INLINE std::uint32_t count_entry(std::uint32_t* count, std::uint32_t amount) {
#if defined(SYMHEAP_GPU_PASS)
  return apply_atomic(AtomicOp::kAdd, count, amount);
#else
  const std::uint32_t earlier = load_relaxed(count);
  store_relaxed(count, earlier + amount);
  return earlier;
#endif
}

// Waits until this wave's memory accesses have been performed. AMD's workgroup barrier does not,
// and clang 19 can drop the wait that follows a cache write-back.
SYMHEAP_INLINE void drain_wave() {
#if defined(SYMHEAP_AMD_GFX9)
  asm volatile("s_waitcnt vmcnt(0)" ::: "memory");
#elif defined(SYMHEAP_AMD_PASS) && defined(__GFX12__)
  asm volatile("s_wait_loadcnt 0x0\n\ts_wait_storecnt 0x0" ::: "memory");
#elif defined(SYMHEAP_AMD_PASS)
  asm volatile("s_waitcnt vmcnt(0)\n\ts_waitcnt_vscnt null, 0x0" ::: "memory");
#endif
}

// Two words that travel together. Each is atomic; the pair is not.
struct alignas(16) WordPair {
  std::uint64_t first;
  std::uint64_t second;
};

// Four bytes of data under a flag, which tells a reader that they have arrived.
SYMHEAP_INLINE std::uint64_t flagged(std::uint32_t flag, std::uint64_t data) {
  return std::uint64_t{flag} << 32 | static_cast<std::uint32_t>(data);
}

SYMHEAP_INLINE std::uint64_t data_of(const WordPair& pair) {
  return static_cast<std::uint32_t>(pair.first) | pair.second << 32;
}

SYMHEAP_INLINE WordPair load_relaxed(const WordPair* address) {
#if defined(SYMHEAP_NVIDIA_PASS)
  WordPair pair;
  asm volatile("ld.relaxed.sys.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(pair.first), "=l"(pair.second)
               : "l"(__cvta_generic_to_global(address))
               : "memory");
  return pair;
#else
  return {load_relaxed(&address->first), load_relaxed(&address->second)};
#endif
}

SYMHEAP_INLINE void store_relaxed(WordPair* address, WordPair pair) {
#if defined(SYMHEAP_NVIDIA_PASS)
  asm volatile(
      "st.relaxed.sys.global.v2.u64 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(address)),
      "l"(pair.first), "l"(pair.second)
      : "memory");
#else
  store_relaxed(&address->first, pair.first);
  store_relaxed(&address->second, pair.second);
#endif
}

// Orders earlier accesses before later stores. Pairs with acquire_fence on the side that sees one.
SYMHEAP_INLINE void release_fence() {
#if defined(SYMHEAP_NVIDIA_PASS)
  asm volatile("fence.acq_rel.sys;" ::: "memory");
#elif defined(SYMHEAP_AMD_PASS)
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "");
  drain_wave();
#else
  __atomic_thread_fence(__ATOMIC_RELEASE);
#endif
}

// Orders earlier loads before all later accesses.
SYMHEAP_INLINE void acquire_fence() {
#if defined(SYMHEAP_NVIDIA_PASS) && __CUDA_ARCH__ >= 900 && \
    __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1208
  asm volatile("fence.acquire.sys;" ::: "memory");
#elif defined(SYMHEAP_NVIDIA_PASS)
  asm volatile("fence.acq_rel.sys;" ::: "memory");
#elif defined(SYMHEAP_AMD_PASS)
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "");
  drain_wave();  // The other waves of a block rely on this invalidation having finished.
#else
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
#endif
}

// Also orders earlier stores before later loads.
SYMHEAP_INLINE void full_fence() {
#if defined(SYMHEAP_NVIDIA_PASS)
  asm volatile("fence.sc.sys;" ::: "memory");
#elif defined(SYMHEAP_AMD_PASS)
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
  drain_wave();
#else
  __atomic_thread_fence(__ATOMIC_SEQ_CST);
#endif
}

#if defined(SYMHEAP_GPU_COMPILER)
SYMHEAP_DEVICE_INLINE std::uint32_t gpu_cycles() { return static_cast<std::uint32_t>(clock64()); }

// A clock that all of a GPU shares. It ticks 3 to 12 times a second.
SYMHEAP_DEVICE_INLINE std::uint32_t gpu_ticks() {
#if defined(SYMHEAP_NVIDIA_PASS)
  std::uint64_t nanoseconds = 0;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
  return static_cast<std::uint32_t>(nanoseconds >> 27);
#elif defined(SYMHEAP_AMD_PASS) && (defined(__GFX11__) || defined(__GFX12__))
  constexpr int kGetRealTime = 0x83;
  return static_cast<std::uint32_t>(__builtin_amdgcn_s_sendmsg_rtnl(kGetRealTime) >> 23);
#elif defined(SYMHEAP_AMD_PASS)
  return static_cast<std::uint32_t>(__builtin_amdgcn_s_memrealtime() >> 23);
#else
  return 0;
#endif
}
#endif

// Steps aside in a polling loop: for about a microsecond on a GPU, a few nanoseconds on a CPU.
SYMHEAP_INLINE void pause() {
#if defined(SYMHEAP_NVIDIA_PASS)
  __nanosleep(1000);
#elif defined(SYMHEAP_AMD_PASS)
  __builtin_amdgcn_s_sleep(32);
#elif defined(__x86_64__)
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

}  // namespace symheap::core
