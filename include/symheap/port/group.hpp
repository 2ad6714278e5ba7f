// Groups: the threads that make one call together. Algorithms see only this interface:
//
//   rank(), size()      this member's number, and the count of members
//   sync()              a barrier that also orders the members' memory accesses
//   sync_for_release()  a sync after which one member's release covers every member's stores
//   broadcast(bits)     a sync that hands member 0's value to all; a sync must lie between two
//   kLanes              members per wave; ranks [k * kLanes, (k + 1) * kLanes) form wave k
//   lane()              rank() % kLanes
//   kOneWave            whether size() is at most kLanes
//   word_of_lane(w, l)  the `w` that lane `l` passes; every lane of a full wave calls it
#pragma once

#include <cstdint>
#include <symheap/port/atomic.hpp>

namespace symheap::core {

struct Thread {
  static constexpr unsigned kLanes = 1;
  static constexpr bool kOneWave = true;
  SYMHEAP_INLINE static constexpr unsigned rank() { return 0; }
  SYMHEAP_INLINE static constexpr unsigned lane() { return 0; }
  SYMHEAP_INLINE static constexpr unsigned size() { return 1; }
  // Copies access users' elements as other types, so the compiler must not reorder across a call.
  SYMHEAP_INLINE static void sync() { asm volatile("" ::: "memory"); }
  SYMHEAP_INLINE static void sync_for_release() { sync(); }
  SYMHEAP_INLINE static std::uint64_t broadcast(std::uint64_t bits) { return bits; }
  SYMHEAP_INLINE static std::uint32_t word_of_lane(std::uint32_t word, unsigned /*lane*/) {
    return word;
  }
};

// The same value, but what is computed from it stays inside a loop instead of holding registers.
SYMHEAP_INLINE std::size_t unhoisted(std::size_t value) {
#if defined(SYMHEAP_NVIDIA_PASS)
  asm volatile("" : "+l"(value));
#elif defined(SYMHEAP_AMD_PASS)
  asm volatile("" : "+v"(value));
#endif
  return value;
}

// The same group, inside a routine that needs registers of its own around a copy.
template <class Group>
struct Frugal : Group {
  [[nodiscard]] SYMHEAP_INLINE unsigned rank() const {
    return std::is_base_of_v<Thread, Group> ? 0 : static_cast<unsigned>(unhoisted(Group::rank()));
  }
  [[nodiscard]] SYMHEAP_INLINE unsigned size() const {
    return std::is_base_of_v<Thread, Group> ? 1 : static_cast<unsigned>(unhoisted(Group::size()));
  }
};

template <class Group>
inline constexpr bool kIsFrugal = false;
template <class Group>
inline constexpr bool kIsFrugal<Frugal<Group>> = true;

#if defined(SYMHEAP_GPU_COMPILER)

// What every group of GPU threads shares.
struct Lanes {
#if defined(SYMHEAP_AMD_GFX9)
  static constexpr unsigned kLanes = 64;
#elif defined(SYMHEAP_AMD_PASS) && __clang_major__ < 19 && __AMDGCN_WAVEFRONT_SIZE == 64
#error "on gfx10 and later, shuffles cover only 32 lanes: drop -mwavefrontsize64"
#else
  static constexpr unsigned kLanes = 32;
#endif

  SYMHEAP_DEVICE_INLINE static unsigned thread_in_block() {
    return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
  }
  SYMHEAP_DEVICE_INLINE static unsigned threads_in_block() {
    return blockDim.x * blockDim.y * blockDim.z;
  }
  SYMHEAP_DEVICE_INLINE static unsigned block_in_grid() {
    return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
  }

  // Read anew each time: hoisting what depends on it out of a user's loop would cost registers.
  SYMHEAP_DEVICE_INLINE static unsigned lane() {
#if defined(SYMHEAP_NVIDIA_PASS)
    unsigned lane = 0;
    asm volatile("mov.u32 %0, %%laneid;" : "=r"(lane));
    __builtin_assume(lane < kLanes);
    return lane;
#else
#if defined(SYMHEAP_AMD_PASS) && __clang_major__ >= 19
    if (__builtin_amdgcn_wavefrontsize() != kLanes)
      __builtin_trap();  // Later compilers have no macro.
#endif
    return thread_in_block() % kLanes;
#endif
  }
  SYMHEAP_DEVICE_INLINE static std::uint32_t word_of_lane(std::uint32_t word, unsigned lane) {
#if defined(__HIP__)
    return __builtin_amdgcn_ds_bpermute(static_cast<int>(lane * 4), static_cast<int>(word));
#else
    return __shfl_sync(~0U, word, static_cast<int>(lane));
#endif
  }
};

struct Wave : Lanes {
  static constexpr bool kOneWave = true;
  SYMHEAP_DEVICE_INLINE static unsigned rank() { return lane(); }

  // A block's last wave may be short.
  SYMHEAP_DEVICE_INLINE static unsigned size() {
    const unsigned left = threads_in_block() - thread_in_block() / kLanes * kLanes;
    return left < kLanes ? left : kLanes;
  }

  SYMHEAP_DEVICE_INLINE static void sync() {
#if defined(__HIP__)
    drain_wave();
    __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "wavefront");
    __builtin_amdgcn_wave_barrier();
#else
    __syncwarp();
#endif
  }

  SYMHEAP_DEVICE_INLINE static void sync_for_release() { sync(); }

  SYMHEAP_DEVICE_INLINE static std::uint64_t broadcast(std::uint64_t bits) {
    sync();
    return std::uint64_t{word_of_lane(static_cast<std::uint32_t>(bits >> 32), 0)} << 32 |
           word_of_lane(static_cast<std::uint32_t>(bits), 0);
  }
};

struct Block : Lanes {
  static constexpr bool kOneWave = false;
  SYMHEAP_DEVICE_INLINE static unsigned rank() { return thread_in_block(); }
  SYMHEAP_DEVICE_INLINE static unsigned size() { return threads_in_block(); }

  SYMHEAP_DEVICE_INLINE static void sync() {
    drain_wave();
    __syncthreads();
  }

  // NVIDIA's fences are cumulative over a barrier. On AMD every storing wave releases.
  SYMHEAP_DEVICE_INLINE static void sync_for_release() {
#if defined(SYMHEAP_AMD_PASS)
    release_fence();
#endif
    sync();
  }

  SYMHEAP_DEVICE_INLINE static std::uint64_t broadcast(std::uint64_t bits) {
    __shared__ std::uint64_t slot;
    if (rank() == 0) slot = bits;
    sync();
    return slot;
  }
};

// A block's first waves: as many as a copy can keep busy. The others would only take their turns in
// the multiprocessor. It cannot meet.
struct Crew : Lanes {
  static constexpr bool kOneWave = false;
  static constexpr unsigned kFewestForVectors = 256;
  unsigned members;

  SYMHEAP_DEVICE_INLINE explicit Crew(std::size_t bytes) {
    const unsigned some = bytes >> 32 != 0 ? ~0U : static_cast<unsigned>(bytes);
    const unsigned wanted = max(min(some, kFewestForVectors), some / 16);
    members = min(Block::size(), (max(wanted, 1U) + kLanes - 1) / kLanes * kLanes);
  }

  SYMHEAP_DEVICE_INLINE static unsigned rank() { return thread_in_block(); }
  [[nodiscard]] SYMHEAP_DEVICE_INLINE unsigned size() const { return members; }
};

// All the threads of a launch. They cannot meet, so it only serves work that needs no sync.
struct Grid : Lanes {
  static constexpr bool kOneWave = false;
  SYMHEAP_DEVICE_INLINE static unsigned rank() { return blockIdx.x * blockDim.x + threadIdx.x; }
  SYMHEAP_DEVICE_INLINE static unsigned size() { return gridDim.x * blockDim.x; }
};

#endif

}  // namespace symheap::core
