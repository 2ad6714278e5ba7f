#include "runtime/gpu_binding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/error.hpp"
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

}  // namespace

GpuBinding::GpuBinding(Exchange& world, int ordinal, const Settings& settings) {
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
  const bool grows = std::ranges::min(world.gather(can_grow)) != 0 &&
                     !(settings.memory && settings.memory->value == MemoryKind::kGpuFixed);
  capacity_ =
      heap_capacity(settings, grows, std::ranges::min(gpus_, {}, &GpuIdentity::memory).memory);
  if (const auto sizes = world.gather(capacity_.value);
      std::ranges::count(sizes, sizes[0]) != world.size()) {
    throw SharedError(
        fmt::format("NVSHMEM_SYMMETRIC_SIZE must be the same on all PEs, but gives {}",
                    fmt::join(sizes, ", ")));
  }
  region_ = std::make_unique<MappedRegion>(
      world, [&](const RegionShape& shape) { return gpu_->make_source(grows, shape); },
      sizeof(GpuHeader), capacity_.value, Heap::kInitialBytes);

  // No PE's kernels may touch a header before its owner has zeroed it.
  world.together([&] {
    auto* header = reinterpret_cast<GpuHeader*>(region_->header());
    access_ = std::make_unique<GpuAccess>(*gpu_, header);
    state_.my_pe = world.rank();
    state_.n_pes = world.size();
    state_.heap = region_->base();
    state_.control = &header->control;
    state_.window = &access_->window();
    std::ranges::copy(region_->to_peer(), state_.to_peer);
    for (int pe = 0; pe < world.size(); ++pe) {
      if (!gpu_->has_atomics_to(gpus_[pe].uuid))
        state_.pes_without_atomics |= std::uint64_t{1} << pe;
    }
  });
}

GpuBinding::~GpuBinding() { Modules::instance().publish(nullptr); }

void GpuBinding::publish(std::size_t heap_bytes) {
  state_.heap_bytes = heap_bytes;
  access_->store(reinterpret_cast<char*>(&state_.control->heap_bytes), heap_bytes,
                 sizeof heap_bytes);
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
  const FaultRecord& record = state_.window->fault;
  if (load_relaxed(&record.written) == 0) return std::nullopt;
  Fault fault = record.fault;
  fault.argument = record.argument;
  return fmt::format("PE {}: {}, in block {}, thread {} of a kernel: {}", view.my_pe,
                     record.routine, record.block, record.thread, describe(fault, heap_only(view)));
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
