#include "runtime/gpu_binding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "runtime/heap.hpp"
#include "runtime/heap_capacity.hpp"
#include "runtime/modules.hpp"

namespace symheap::core {
namespace {

std::vector<UploadState> upload(Gpu& gpu, const DeviceState& state,
                                std::span<const UploadState> units) {
  std::vector<UploadState> failed;
  gpu.with_stream([&](void* stream) {
    for (const UploadState unit : units) {
      if (!unit(&state, stream)) failed.push_back(unit);
    }
  });
  return failed;
}

void publish_state(Gpu& gpu, const DeviceState& state) {
  Modules::instance().publish([&gpu, state](auto units) { return upload(gpu, state, units); });
}

std::optional<std::string> message_of(const FaultRecord& record, const HostView& view) {
  if (load_relaxed(&record.written) == 0) return std::nullopt;
  Fault fault = record.fault;
  fault.argument = record.argument;
  return fmt::format("PE {}: {}, in block {}, thread {} of a kernel: {}", view.my_pe,
                     record.routine, record.block, record.thread, describe(fault, gpu_only(view)));
}

}  // namespace

GpuBinding::GpuBinding(Exchange& world, int ordinal, const Settings& settings, MemoryKind memory) {
  if (world.size() > kMaxGpuPes) {
    throw SharedError(fmt::format("a GPU heap serves at most {} PEs, and this job has {}",
                                  kMaxGpuPes, world.size()));
  }
  char can_grow = 0;
  world.together([&] {
    gpu_ = open_gpu(ordinal);
    can_grow = gpu_->can_grow() ? 1 : 0;
  });
  gpus_ = world.gather(gpu_->identity());
  can_grow_ = std::ranges::min(world.gather(can_grow)) != 0;
  if (memory != MemoryKind::kHost)
    capacity_ = heap_capacity(settings, grows(memory), smallest_memory());
  if (const auto sizes = world.gather(capacity_.value);
      std::ranges::count(sizes, sizes[0]) != world.size()) {
    throw SharedError(
        fmt::format("NVSHMEM_SYMMETRIC_SIZE must be the same on all PEs, but gives {}",
                    fmt::join(sizes, ", ")));
  }
  region_ = std::make_unique<MappedRegion>(world, source_of(memory), sizeof(GpuHeader),
                                           capacity_.value, Heap::kInitialBytes);

  // No PE's kernels may touch a header before its owner has zeroed it.
  world.together([&] {
    auto* header = reinterpret_cast<GpuHeader*>(region_->header());
    access_ = std::make_unique<GpuAccess>(*gpu_, header);
    state_.my_pe = world.rank();
    state_.n_pes = world.size();
    state_.control = &header->control;
    state_.window = &access_->window();
    std::ranges::fill(state_.to_peer, kNoPeer);
    add_heap(region_->base(), capacity_.value, region_->to_peer());
    for (int pe = 0; pe < world.size(); ++pe) {
      if (!gpu_->has_atomics_to(gpus_[pe].uuid))
        state_.pes_without_atomics |= std::uint64_t{1} << pe;
    }
  });
}

GpuBinding::~GpuBinding() { Modules::instance().publish(nullptr); }

std::size_t GpuBinding::smallest_memory() const {
  return std::ranges::min(gpus_, {}, &GpuIdentity::memory).memory;
}

MappedRegion::MakeSource GpuBinding::source_of(MemoryKind memory) const {
  return
      [this, memory](const RegionShape& shape) { return gpu_->make_source(grows(memory), shape); };
}

int GpuBinding::add_heap(char* base, std::size_t capacity,
                         std::span<const std::ptrdiff_t> to_peer) {
  const std::scoped_lock lock(mutex_);
  const int most = std::min(kMaxGpuHeaps, kMaxDistances / state_.n_pes);
  const int heap =
      static_cast<int>(std::ranges::find(state_.heaps, nullptr, &HeapBounds::base) - state_.heaps);
  if (heap >= most) {
    throw Error(
        fmt::format("in a job of {} PEs, a PE can have at most {} team heaps on its GPU at once",
                    state_.n_pes, most - 1));
  }
  state_.heaps[heap] = {base, 0, capacity};
  state_.last_heap = std::max(state_.last_heap, heap);
  std::ranges::copy(to_peer, state_.to_peer + heap * state_.n_pes);
  return heap;
}

void GpuBinding::remove_heap(int heap) {
  const std::scoped_lock lock(mutex_);
  state_.heaps[heap] = {};
  std::fill_n(state_.to_peer + heap * state_.n_pes, state_.n_pes, kNoPeer);
  while (state_.heaps[state_.last_heap].base == nullptr) --state_.last_heap;
  publish_locked(heap, 0);
}

void GpuBinding::publish(int heap, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  publish_locked(heap, bytes);
}

void GpuBinding::publish_locked(int heap, std::size_t bytes) {
  state_.heaps[heap].bytes = bytes;
  access_->store(reinterpret_cast<char*>(state_.control->heap_bytes + heap), bytes, sizeof bytes);
  if (!upload(*gpu_, state_, {&access_->kernels().upload, 1}).empty())
    throw Error("cannot pass the heap's address to the library's kernels");
  publish_state(*gpu_, state_);
}

void GpuBinding::publish_team(int slot, const TeamEntry& entry) {
  const PeSet& pes = entry.team.pes;
  if (entry.handle != 0) {
    const Team team = state_.control->team_at(slot, pes, entry.team.rank);
    access_->zero(team.control, sizeof(DeviceTeamControl));
    access_->zero(team.packets, 2 * sizeof(WordPair) * team.packets_per_turn);
  }
  const auto narrow = [](int value) { return static_cast<std::int8_t>(value); };
  const PackedTeam packed{entry.handle, narrow(pes.start), narrow(pes.stride), narrow(pes.size),
                          narrow(entry.team.rank)};
  access_->store(reinterpret_cast<char*>(&state_.control->teams[slot]),
                 bit_cast<std::uint64_t>(packed), sizeof packed);
}

void GpuBinding::withdraw() { publish_state(*gpu_, DeviceState{}); }

std::optional<std::string> GpuBinding::kernel_fault(const HostView& view) const {
  return message_of(state_.window->fault, view);
}

void GpuBinding::print_kernel_notice(const HostView& view) const {
  FaultRecord& record = state_.window->notice;
  if (record.printed != 0) return;
  if (const std::optional<std::string> message = message_of(record, view)) {
    log(*message + " (Later such calls on this PE only return false.)");
    record.printed = 1;
  }
}

void GpuBinding::release_failed_kernel() const { store_relaxed(&state_.window->fault.printed, 1); }

void publish_host_heap(int my_pe, int n_pes) {
  Modules::instance().publish([=](std::span<const UploadState> units) {
    DeviceState state{};
    state.my_pe = my_pe;
    state.n_pes = n_pes;
    try {
      return upload(*open_gpu(current_gpu().ordinal), state, units);
    } catch (const Error&) {
      return std::vector<UploadState>{};  // With no GPU there is no kernel to tell.
    }
  });
}

}  // namespace symheap::core
