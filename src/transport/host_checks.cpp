// What the host's fabric does to catch mistakes.
#include <atomic>

#include "base/sizes.hpp"
#include "transport/host_fabric.hpp"
#include "transport/live_blocks.hpp"

namespace symheap::core {

std::uintptr_t HostFabric::new_context() {
  static std::atomic<std::uintptr_t> last = 0;
  return last += 2;
}

void HostFabric::bury(shmem_ctx_t ctx) const {
  store_relaxed(tombstones_ + tombstone_of(ctx), address_of(ctx));
  if (view.gpu == nullptr) return;
  view.gpu->store(reinterpret_cast<char*>(view.gpu->control().tombstones + tombstone_of(ctx)),
                  address_of(ctx), sizeof(std::uintptr_t));
}

void HostFabric::forget_kernels_contexts() {
  for (unsigned odd = 1; odd < kTombstones; odd += 2) store_relaxed(tombstones_ + odd, 0);
}

HostFabric::Remote HostFabric::own_memory(const HostView& view, Fault fault, int pe) {
  auto* address = reinterpret_cast<char*>(fault.value);
  const bool is_own = view.reaches_own_memory && pe == view.my_pe &&
                      fault.kind == FaultKind::kOutsideSegment && address != nullptr &&
                      fault.count < kMaxHeapBytes / fault.element &&
                      HostFabric{view}.find(Word{"source", address, 1}) == nullptr;
  const bool on_gpu = is_own && view.gpu != nullptr && view.gpu->gpu().is_on_any_gpu(address);
  if (!is_own ||
      (on_gpu ? view.heap.gpu == nullptr || !view.gpu->gpu().holds(address) : view.gpu_only))
    throw_fault(fault, view);
  return {address, on_gpu ? &view.heap : nullptr, pe};
}

void HostFabric::check_live(const Segment& segment, Extent array) {
  segment.live->check(array.argument, array.address, saturated_product(array.count, array.element));
}

void HostFabric::check_live(const Segment& segment, Word word) {
  segment.live->check(word.argument, word.address, word.element);
}

void HostFabric::audit_local(const HostView& view, Extent local) {
  const Segment* segment = HostFabric{view}.find(Word{"", local.address, 1});
  if (segment != nullptr && segment->live != nullptr) check_live(*segment, local);
}

void HostFabric::tell_of(Waiting& waiting, const Goal& goal) const {
  note_routine(routine);
  require_sole_caller(*this, !is_overtaken(goal));
  std::uint64_t seen = 0;
  if (goal.kind != Goal::kTeam) {
    const Remote word =
        locate(Word{"ivar", goal.address, goal.bytes}, goal.kind == Goal::kLock ? 0 : my_pe());
    if (word.indirect != nullptr) {
      seen = load_indirectly(view, routine, word, goal.bytes);
    } else {
      copy_bytes(&seen, word.address, goal.bytes);
    }
  }
  waiting.edit([&](Wait& wait) {
    describe_goal(party == nullptr ? goal : Goal{Goal::kTeam, 0, 0, {}, 0, nullptr, 0}, seen, wait);
    if (party != nullptr) wait.party = *party;
  });
}

}  // namespace symheap::core
