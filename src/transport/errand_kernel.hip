#include <symheap/algorithms/copy.hpp>
#include <symheap/port/module.hpp>

#include "transport/errand_kernel.hpp"

namespace symheap::core {
namespace {

using Kind = GpuErrand::Kind;

SYMHEAP_DEVICE_INLINE std::uint64_t of_lane(std::uint64_t bits, unsigned lane) {
  return std::uint64_t{Wave::word_of_lane(static_cast<std::uint32_t>(bits >> 32), lane)} << 32 |
         Wave::word_of_lane(static_cast<std::uint32_t>(bits), lane);
}

SYMHEAP_DEVICE_INLINE void apply_word(const GpuErrand& errand, std::uint64_t* result) {
  const auto op = static_cast<AtomicOp>(errand.op);
  if (errand.kind == Kind::kFetch) {
    *result = apply_atomic(op, errand.address, errand.bytes, errand.value, errand.expected);
  } else if (errand.kind == Kind::kUpdate) {
    apply_atomic(op, errand.address, errand.bytes, errand.value, 0);
  } else {
    with_widest_unit<std::uint64_t>(errand.bytes, [&](auto unit) {
      auto* word = reinterpret_cast<decltype(unit)*>(errand.address);
      if (errand.kind == Kind::kLoad) {
        *result = load_relaxed(word);
      } else {
        store_relaxed(word, static_cast<decltype(unit)>(errand.value));
      }
    });
  }
}

// Lanes take turns, which keeps fences, and the order of operations on one address.
SYMHEAP_DEVICE_INLINE void run_in_turn(ErrandList& list, const GpuErrand& mine,
                                       std::uint64_t* result, unsigned count) {
  for (unsigned turn = 0; turn < count; ++turn) {
    const unsigned how =
        Wave::word_of_lane(2 * static_cast<unsigned>(mine.kind) + (mine.fenced ? 1 : 0), turn);
    const auto kind = static_cast<Kind>(how / 2);
    if (how % 2 == 1) {
      release_fence();  // Stands in for the source's fence; pairs with a waiter's acquire.
      Wave::sync();
    }
    if (kind < Kind::kPut) {
      if (Wave::rank() == turn) apply_word(mine, result);
    } else {
      char* there = reinterpret_cast<char*>(of_lane(address_of(mine.address), turn));
      char* here = list.data + of_lane(mine.value, turn);
      copy<RemoteReader>(Wave{}, kind == Kind::kPut ? there : here,
                         kind == Kind::kPut ? here : there, Wave::word_of_lane(mine.bytes, turn));
    }
    Wave::sync();
  }
}

// Each lane fetches one errand over the bus, while it runs the one before.
SYMHEAP_DEVICE_INLINE void run_all(const ErrandRun& run, GpuErrand next) {
  ErrandList& list = *run.list;
  const unsigned lane = Wave::rank();
  for (unsigned first = 0; first < run.count; first += Wave::kLanes) {
    const GpuErrand mine = next;
    const unsigned count = run.count - first < Wave::kLanes ? run.count - first : Wave::kLanes;
    if (first + count < run.count) next = list.errands[first + count + lane];
    std::uint64_t* result = &list.errands[first + lane].value;
    if (Wave::word_of_lane(mine.is_in_free_group ? 1 : 0, 0) == 0) {
      run_in_turn(list, mine, result, count);
    } else if (lane < count) {
      apply_word(mine, result);
    }
    Wave::sync();
  }
}

__global__ void run_errands(ErrandRun run) {
  await_earlier_kernels();
  if (Block::rank() >= Wave::kLanes) return;
  const GpuErrand first = run.list->errands[Wave::rank()];
  through_gate<Wave>(run.ticket, [&] { run_all(run, first); });
}

}  // namespace

const void* errand_kernel() { return reinterpret_cast<const void*>(run_errands); }

}  // namespace symheap::core
