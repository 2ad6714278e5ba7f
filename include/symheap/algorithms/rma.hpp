// Puts, gets and signals. Every argument is checked before the first byte is written, and a group
// is synchronised on entry and on exit.
#pragma once

#include <symheap/base/constants.h>

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/call.hpp>

namespace symheap::core {

enum class Completion { kBlocking, kNonBlocking };

template <class C>
SYMHEAP_INLINE void put(const C& call, Completion completion, void* dest, const void* source,
                        std::size_t count, std::uint32_t element, int pe) {
  call.group.sync();
  call.share_out(count * element, [&](const auto& members) SYMHEAP_INLINED {
    const auto to = call.array({"dest", dest, count, element}, pe, "source", source);
    call.fabric.put(members, to, source, count * element);
  });
  if (completion == Completion::kBlocking) call.fabric.settle();
  call.group.sync();
}

template <class C>
SYMHEAP_INLINE void get(const C& call, Completion completion, void* dest, const void* source,
                        std::size_t count, std::uint32_t element, int pe) {
  call.group.sync();
  call.share_out(count * element, [&](const auto& members) SYMHEAP_INLINED {
    const auto from = call.array({"source", source, count, element}, pe, "dest", dest);
    call.fabric.get(members, dest, from, count * element);
  });
  if (completion == Completion::kBlocking) call.fabric.settle();
  call.group.sync();
}

// A long double is too wide for one access, and is copied instead.
template <class C, class T>
SYMHEAP_INLINE void put_value(const C& call, T* dest, T value, int pe) {
  if constexpr (sizeof(T) > sizeof(std::uint64_t)) {
    put(call, Completion::kBlocking, dest, &value, 1, sizeof(T), pe);
  } else {
    const auto to = call.word("dest", dest, pe);
    call.once([&] { call.fabric.store(to, bit_cast<Bits<sizeof(T)>>(value)); });
  }
}

template <class C, class T>
SYMHEAP_INLINE T get_value(const C& call, const T* source, int pe) {
  if constexpr (sizeof(T) > sizeof(std::uint64_t)) {
    T value{};
    get(call, Completion::kBlocking, &value, source, 1, sizeof(T), pe);
    return value;
  } else {
    const auto from = call.word("source", source, pe);
    return bit_cast<T>(call.once([&] { return call.fabric.template load<Bits<sizeof(T)>>(from); }));
  }
}

template <class C>
SYMHEAP_INLINE auto signal_word(const C& call, std::uint64_t* sig_addr, int sig_op, int pe) {
  const auto flag = call.word("sig_addr", sig_addr, pe);
  if (sig_op == SHMEM_SIGNAL_ADD) {
    call.fabric.require_atomics(flag, call.pes.world_pe(pe));
  } else if (SYMHEAP_UNLIKELY(sig_op != SHMEM_SIGNAL_SET)) {
    call.fabric.fail({FaultKind::kSignalOperation, "sig_op", sig_op});
  }
  return flag;
}

template <class C, class Remote>
SYMHEAP_INLINE void apply_signal(const C& call, const Remote& flag, std::uint64_t signal,
                                 int sig_op) {
  if (sig_op == SHMEM_SIGNAL_SET) {
    call.fabric.store(flag, signal);
  } else {
    call.fabric.update(AtomicOp::kAdd, flag, signal);
  }
}

template <class C>
SYMHEAP_INLINE void put_signal(const C& call, Completion completion, void* dest, const void* source,
                               std::size_t count, std::uint32_t element, std::uint64_t* sig_addr,
                               std::uint64_t signal, int sig_op, int pe) {
  decltype(signal_word(call, sig_addr, sig_op, pe)) flag{};
  call.group.sync();
  call.share_out(count * element, [&](const auto& members) SYMHEAP_INLINED {
    const auto to = call.array({"dest", dest, count, element}, pe, "source", source);
    flag = signal_word(call, sig_addr, sig_op, pe);
    call.fabric.put_ahead(members, to, source, count * element);
  });
  call.group.sync_for_release();
  if (call.group.rank() == 0) {
    call.fabric.release();  // Orders the data before the signal; pairs with the waiter's acquire.
    apply_signal(call, flag, signal, sig_op);
    if (completion == Completion::kBlocking) call.fabric.settle();
  }
  call.group.sync();
}

template <class C>
SYMHEAP_INLINE void update_signal(const C& call, std::uint64_t* sig_addr, std::uint64_t signal,
                                  int sig_op, int pe) {
  const auto flag = signal_word(call, sig_addr, sig_op, pe);
  call.once([&] { apply_signal(call, flag, signal, sig_op); });
}

// The elements from the first of one block to the last of another. Too many saturate.
SYMHEAP_INLINE std::size_t span_of(std::size_t blocks, std::size_t stride, std::size_t block) {
  constexpr std::size_t kMost = ~std::size_t{0};
  if (blocks == 0 || block == 0) return 0;
  const bool surely_fits = ((blocks | stride) >> 31) == 0;
  return surely_fits || blocks - 1 <= (kMost - block) / stride ? (blocks - 1) * stride + block
                                                               : kMost;
}

template <class C>
SYMHEAP_INLINE void check_stride(const C& call, const char* argument, std::ptrdiff_t stride,
                                 std::size_t block) {
  if (SYMHEAP_UNLIKELY(stride < 1 || static_cast<std::size_t>(stride) < block)) {
    call.fabric.fail({FaultKind::kStride, argument, stride, block == 0 ? 1 : block});
  }
}

// The arguments of the strided routines, in elements.
struct StridedCopy {
  void* dest;
  const void* source;
  std::ptrdiff_t dst;
  std::ptrdiff_t sst;
  std::size_t bsize;
  std::size_t nblocks;
  std::uint32_t element;

  [[nodiscard]] SYMHEAP_INLINE Extent dest_extent() const {
    return {"dest", dest, span_of(nblocks, dst, bsize), element};
  }
  [[nodiscard]] SYMHEAP_INLINE Extent source_extent() const {
    return {"source", source, span_of(nblocks, sst, bsize), element};
  }

  [[nodiscard]] SYMHEAP_INLINE Strides strides() const {
    return {bsize * element, bsize == 0 ? 0 : nblocks, static_cast<std::size_t>(dst) * element,
            static_cast<std::size_t>(sst) * element};
  }
};

enum class Direction { kPut, kGet };

template <class C>
SYMHEAP_INLINE void check_strides(const C& call, const StridedCopy& c) {
  if (c.nblocks == 0) return;
  check_stride(call, "dst", c.dst, c.bsize);
  check_stride(call, "sst", c.sst, c.bsize);
}

template <class C>
SYMHEAP_INLINE auto strided_remote(const C& call, Direction direction, const StridedCopy& c,
                                   int pe) {
  check_strides(call, c);
  return direction == Direction::kPut ? call.array(c.dest_extent(), pe, c.source_extent())
                                      : call.array(c.source_extent(), pe, c.dest_extent());
}

template <class C>
SYMHEAP_INLINE void copy_strided(const C& call, Direction direction, const StridedCopy& c, int pe) {
  call.group.sync();
  call.share_out(c.nblocks * c.bsize * c.element, [&](const auto& members) SYMHEAP_INLINED {
    const auto remote = strided_remote(call, direction, c, pe);
    if (direction == Direction::kPut) {
      call.fabric.put(members, remote, c.source, c.strides());
    } else {
      call.fabric.get(members, c.dest, remote, c.strides());
    }
  });
  call.fabric.settle();
  call.group.sync();
}

template <class C>
SYMHEAP_INLINE void fence(const C& call) {
  call.group.sync_for_release();
  if (call.group.rank() == 0) call.fabric.fence();
  call.group.sync();
}

template <class C>
SYMHEAP_INLINE void quiet(const C& call) {
  call.group.sync_for_release();
  if (call.group.rank() == 0) call.fabric.quiet();
  call.group.sync();
}

// Completing some PEs costs about as much as completing all.
template <class C>
SYMHEAP_INLINE void quiet_pes(const C& call, const int* target_pes, std::size_t npes) {
  if (npes == 0) return;
  if (target_pes == nullptr) call.fabric.fail({FaultKind::kNullBuffer, "target_pes", 0, npes});
  SYMHEAP_NO_UNROLL
  for (std::size_t i = 0; i < npes; ++i)
    static_cast<void>(call.checked_pe(target_pes[i], "target_pes[i]"));
  quiet(call);
}

}  // namespace symheap::core
