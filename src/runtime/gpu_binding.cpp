#include "runtime/gpu_binding.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/format.hpp"
#include "base/log.hpp"
#include "runtime/heap.hpp"
#include "runtime/heap_capacity.hpp"
#include "runtime/modules.hpp"

namespace symheap::core {
namespace {

template <class T>
T narrow(int value) {
  return static_cast<T>(value);
}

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

std::vector<std::vector<int>> lists_of(const Topology& topology) {
  std::vector<std::vector<int>> lists;
  std::ranges::transform(topology.nodes(), std::back_inserter(lists), list_of);
  return lists;
}

Topology find_islands(Exchange& world, const JobPlan& plan, const Gpu& gpu,
                      const std::vector<GpuIdentity>& gpus) {
  const Topology& nodes = plan.nodes;
  const std::size_t width = std::ranges::max(nodes.nodes(), {}, &PeSet::size).size;
  std::vector<char> mine;
  world.together([&] {
    for (const int pe : list_of(nodes.node_of(world.rank())))
      mine.push_back(plan.settings.maps_gpus.value && gpu.can_map(gpus[pe].uuid) ? 1 : 0);
  });
  mine.resize(width);
  std::vector<char> all(width * world.size());
  world.all_gather(all.data(), mine.data(), width);
  const auto maps = [&](int a, int b) { return all[a * width + nodes.node_of(b).rank_of(b)] != 0; };
  return Topology::split(lists_of(nodes), kMaxNearPes,
                         [&](int a, int b) { return maps(a, b) && maps(b, a); });
}

}  // namespace

GpuBinding::GpuBinding(HostView& view, Cluster& cluster, HostTeam& world, int ordinal,
                       const JobPlan& plan)
    : view_(view) {
  const MemoryKind memory = plan.memory;
  if (world.size() > kMaxGpuPes) {
    throw SharedError(formatted("a GPU heap serves at most {} PEs, and this job has {}", kMaxGpuPes,
                                world.size()));
  }
  char can_grow = 0;
  world.together([&] {
    gpu_ = open_gpu(ordinal);
    can_grow = gpu_->can_grow() ? 1 : 0;
  });
  gpus_ = world.gather(gpu_->identity());
  can_grow_ = std::ranges::min(world.gather(can_grow)) != 0;
  if (memory != MemoryKind::kHost)
    capacity_ = heap_capacity(plan.settings, grows(memory), smallest_memory());
  if (const auto sizes = world.gather(capacity_.value);
      std::ranges::count(sizes, sizes[0]) != world.size()) {
    throw SharedError(formatted("NVSHMEM_SYMMETRIC_SIZE must be the same on all PEs, but gives {}",
                                fmt::join(sizes, ", ")));
  }
  islands_ = find_islands(world, plan, *gpu_, gpus_);
  try {
    map_region(cluster, world, memory);
  } catch (const SharedError& error) {
    // GPUs that their PEs cannot see could not be asked about.
    Topology apart = Topology::split(lists_of(islands_), kMaxNearPes,
                                     [&](int a, int b) { return gpus_[a].uuid == gpus_[b].uuid; });
    if (apart.nodes().size() == islands_.nodes().size()) throw;
    islands_ = std::move(apart);
    map_region(cluster, world, memory);
    if (world.rank() == 0)
      log(formatted("the GPUs cannot map each other, and use the network instead: {}",
                    error.what()));
  }
  view_.near_gpus = state_.near = NearPes::of(island());
  view_.has_two_ways = island().size != view_.nodes->node_of(view_.my_pe).size;
  try {
    open_to_kernels(cluster, world);
  } catch (const SharedError&) {
    region_->detach(world);
    throw;
  }
}

void GpuBinding::open_to_kernels(Cluster& cluster, HostTeam& world) {
  std::unique_ptr<MappedRegion> control;
  if (!islands_.is_one_node())
    control = cluster.map_control(world, kMaxTeams * HostTeam::control_bytes(view_));

  // No PE's kernels may touch a header before its owner has zeroed it.
  world.together([&] {
    auto* header = reinterpret_cast<GpuHeader*>(region_->header());
    const GpuIdentity& mine = gpu_->identity();
    const bool is_shared = std::ranges::count(gpus_, mine.uuid, &GpuIdentity::uuid) > 1;
    access_ = std::make_unique<GpuAccess>(*gpu_, header, is_shared && mine.time_sliced);
    if (control) service_ = std::make_unique<KernelService>(view_, *access_, std::move(control));
    state_.my_pe = world.rank();
    state_.n_pes = world.size();
    state_.control = &header->control;
    state_.window = &access_->window();
    state_.ring = service_ ? service_->ring() : nullptr;
    state_.near_index = island().rank_of(world.rank());
    state_.plain_first = island().start;
    state_.plain_count = island().stride == 1 ? island().size : 0;
    state_.maps_all = !service_;
    state_.reaches_own_memory = view_.reaches_own_memory;
    std::ranges::fill(state_.to_peer, kNoPeer);
    add_heap(region_->base(), capacity_.value, world.team().pes, region_->to_peer());
    for (int i = 0; i < island().size; ++i) {
      if (!gpu_->has_atomics_to(gpus_[island().world_pe(i)].uuid))
        state_.pes_without_atomics |= std::uint64_t{1} << i;
    }
    view_.pes_without_atomics = state_.pes_without_atomics;
  });
}

GpuBinding::~GpuBinding() { Modules::instance().publish(nullptr); }

// With the default heap on the host, the region is only a header.
void GpuBinding::map_region(Cluster& cluster, HostTeam& world, MemoryKind memory) {
  if (!islands_.is_one_node()) {
    cluster.start_network(world);
    world.together([&] { gpu_->side_lane(); });
  }
  const auto key = memory == MemoryKind::kHost ? std::nullopt : std::optional(kDefaultHeapKey);
  region_ = std::make_unique<MappedRegion>(world, cluster.reach(islands_, world.team(), key, true),
                                           source_of(memory), sizeof(GpuHeader), capacity_.value,
                                           Heap::kInitialBytes);
}

std::size_t GpuBinding::smallest_memory() const {
  return std::ranges::min(gpus_, {}, &GpuIdentity::memory).memory;
}

MappedRegion::MakeSource GpuBinding::source_of(MemoryKind memory) const {
  return
      [this, memory](const RegionShape& shape) { return gpu_->make_source(grows(memory), shape); };
}

int GpuBinding::add_heap(char* base, std::size_t capacity, const PeSet& members,
                         std::span<const std::ptrdiff_t> to_peer) {
  const std::scoped_lock lock(mutex_);
  const int most = std::min(kMaxGpuHeaps, kMaxDistances / island().size);
  const int heap =
      static_cast<int>(std::ranges::find(state_.heaps, nullptr, &HeapBounds::base) - state_.heaps);
  if (heap >= most) {
    throw Error(
        formatted("with {} PEs on a node, a PE can have at most {} team heaps on its GPU at once",
                  island().size, most - 1));
  }
  state_.heaps[heap] = {base,
                        0,
                        capacity,
                        narrow<std::int16_t>(members.start),
                        narrow<std::int16_t>(members.stride),
                        narrow<std::int16_t>(members.size)};
  state_.last_heap = std::max(state_.last_heap, heap);
  std::ranges::transform(list_of(island()), state_.to_peer + heap * island().size,
                         [&](int pe) { return to_peer[pe]; });
  return heap;
}

void GpuBinding::remove_heap(int heap) {
  const std::scoped_lock lock(mutex_);
  state_.heaps[heap] = {};
  std::fill_n(state_.to_peer + heap * island().size, island().size, kNoPeer);
  while (state_.heaps[state_.last_heap].base == nullptr) --state_.last_heap;
  publish_locked(heap, 0);
}

void GpuBinding::publish(int heap, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  publish_locked(heap, bytes);
}

void GpuBinding::publish_locked(int heap, std::size_t bytes) {
  state_.heaps[heap].bytes = bytes;
  state_.plain_base = state_.heaps[0].base;
  state_.plain_bytes = state_.heaps[0].bytes;
  access_->store(reinterpret_cast<char*>(state_.control->heap_bytes + heap), bytes, sizeof bytes);
  if (!upload(*gpu_, state_, {&access_->kernels().upload, 1}).empty())
    throw Error("cannot pass the heap's address to the library's kernels");
  access_->retire_kernels();
  publish_state(*gpu_, state_);
}

void GpuBinding::publish_team(int slot, const TeamEntry& entry) {
  const auto& [pes, rank] = std::tie(entry.team.pes, entry.team.rank);
  if (service_) service_->publish_team(slot, entry);
  const bool is_near = entry.handle != 0 && state_.near.include(pes);
  if (is_near) {
    const Team team = state_.control->team_at(slot, pes, rank);
    access_->zero(team.control, sizeof(DeviceTeamControl));
    // So that a wait of the slot's last team is not taken for one at the same step of this.
    const std::uint32_t barriers = entry.handle >> kSlotBits << (32 - kTeamHandleBits + kSlotBits);
    const TeamHeader header{
        .barriers = barriers, .small_collectives = 0, .offered = 0, .arrivals = barriers};
    access_->copy(team.control, &header, {sizeof header}, GpuAccess::Way::kUpload);
    access_->zero(team.packets, 2 * sizeof(WordPair) * team.packets_per_turn);
  }
  const PeSet indices = state_.near.indices_of(pes);
  const NearTeam near{is_near ? entry.handle : 0, narrow<std::int8_t>(indices.start),
                      narrow<std::int8_t>(indices.stride), narrow<std::int8_t>(pes.size),
                      narrow<std::int8_t>(rank)};
  const PackedTeam packed{entry.handle, narrow<std::int16_t>(pes.start),
                          narrow<std::int16_t>(pes.stride), narrow<std::int16_t>(pes.size),
                          narrow<std::int16_t>(rank)};
  access_->copy(state_.control->teams + slot, &packed, {sizeof packed}, GpuAccess::Way::kUpload);
  access_->store(reinterpret_cast<char*>(state_.control->near_teams + slot),
                 bit_cast<std::uint64_t>(near), sizeof near);
}

// The module is not kept up to date, since it may be unloaded unannounced.
void GpuBinding::serve_module(void* module, bool is_library, bool gives) {
#define SYMHEAP_TEXT(name) #name
#define SYMHEAP_TEXT_OF(macro) SYMHEAP_TEXT(macro)
  void* address = gpu_->find_in_module(module, is_library, SYMHEAP_TEXT_OF(SYMHEAP_DEVICE_STATE));
  if (address == nullptr)
    throw Error("the module has no kernel that calls this version of the library");
  const std::scoped_lock lock(mutex_);
  const DeviceState state = gives ? state_ : DeviceState{};
  gpu_->with_stream([&](void* stream) { gpu_->copy(stream, address, &state, {sizeof state}); });
}

std::optional<int> GpuBinding::kernel_exit() const {
  const FaultRecord& record = state_.window->fault;
  if (load_relaxed(&record.written) == 0 || record.fault.kind != FaultKind::kExit)
    return std::nullopt;
  return static_cast<int>(record.fault.value);
}

void GpuBinding::withdraw() { publish_state(*gpu_, DeviceState{}); }

std::optional<std::string> GpuBinding::message_of(const FaultRecord& record) const {
  if (load_relaxed(&record.written) == 0) return std::nullopt;
  Fault fault = record.fault;
  fault.argument = record.argument;
  if (fault.kind == FaultKind::kNotMember || fault.kind == FaultKind::kNoRemoteAtomics)
    fault.value = island().world_pe(static_cast<int>(fault.value));
  return formatted("PE {}: {}: {}", view_.my_pe, in_kernel(record.routine, record.place),
                   describe(fault, gpu_only(view_)));
}

std::optional<std::string> GpuBinding::kernel_fault() const {
  if (load_relaxed(&state_.window->fault.written) == 0 || kernel_exit()) return std::nullopt;
  return message_of(state_.window->fault);
}

void GpuBinding::print_kernel_notice() const {
  FaultRecord& record = state_.window->notice;
  if (record.printed != 0) return;
  if (const std::optional<std::string> message = message_of(record)) {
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
