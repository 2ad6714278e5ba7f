#include <symheap/algorithms/small_collective.hpp>
#include <symheap/algorithms/wait.hpp>
#include <symheap/transport/device_routes.hpp>

#include "transport/desk.hpp"
#include "transport/kernels.hpp"
#include "transport/with_reducer.hpp"

namespace symheap::core {
namespace {

// The library's own copy. It is not registered, as that would mark every program as a GPU program.
__constant__ DeviceState library_state;

bool upload(const void* state, void* stream) {
  return upload_constant(library_state, state, stream);
}

using WithWholeGpu = Appetite<16, 4, 2>;

template <class Appetite>
SYMHEAP_DEVICE_INLINE void work_on_peers(const Work& work) {
  const Call<Grid, DeviceFabric> call{{}, {library_state, "a collective"}, work.team.pes};
  const Collective& c = work.collective;
  const int rank = work.team.rank;
  if (c.combines()) {
    with_reducer(work.arithmetic,
                 [&](auto reducer) { combine_data<Appetite>(call, rank, c, reducer); });
    return;
  }
  const std::size_t before = work.team.control == nullptr
                                 ? work.operand
                                 : place_in_collect(call, rank, c, offers_of(call, work.team));
  if (!fan_out(call, rank, c, before)) move_data(call, rank, c, before);
}

template <class Group>
SYMHEAP_DEVICE_INLINE void copy_or_zero(const Group& grid, const Work& work) {
  if (work.kind == Work::Kind::kZero) {
    for (std::size_t i = Grid::rank(); i < work.strides.bytes / sizeof(Vector); i += Grid::size()) {
      reinterpret_cast<Vector*>(work.to)[i] = Vector{};
    }
  } else if (work.strides.blocks == 1) {
    copy<LocalReader>(grid, work.to, work.from, work.strides.bytes);
  } else {
    copy<LocalReader>(grid, work.to, work.from, work.strides);
  }
}

using BlockCall = Call<Block, DeviceFabric>;

SYMHEAP_DEVICE_INLINE void meet_on_stream(const StreamBarrier& meeting) {
  const DeviceFabric fabric{library_state, meeting.routine};
  const BlockCall call{{}, fabric, fabric.world()};
  if (Team team; meeting.offers && Block::rank() == 0 &&
                 fabric.find_near_team(team_handle(meeting.team), team))
    store_relaxed(&team.control->offered, meeting.offered);
  meet(call, meeting.team, meeting.digest);
}

SYMHEAP_DEVICE_COLD void meet_around_work(const StreamBarrier& opening, bool closes) {
  meet_on_stream(closes ? StreamBarrier{opening.team, kCloses, false, 0, opening.routine}
                        : opening);
}

__global__ void __launch_bounds__(kWorkThreads, 3)
    do_collective(const SYMHEAP_IN_PLACE GatedWork job) {
  await_earlier_kernels();
  through_gate<Block>(job.ticket, [&]() SYMHEAP_INLINED {
    if (job.opening.team != SHMEM_TEAM_INVALID) meet_around_work(job.opening, false);
    work_on_peers<WithWholeGpu>(job.work);
    if (job.opening.team != SHMEM_TEAM_INVALID) meet_around_work(job.opening, true);
  });
}

__global__ void __launch_bounds__(kWorkThreads, 3) do_copy(const SYMHEAP_IN_PLACE GatedWork job) {
  await_earlier_kernels();
  through_gate<Block>(job.ticket, [&]() SYMHEAP_INLINED { copy_or_zero(Grid{}, job.work); });
}

// Each block is one wave of 32 registers. It fits wherever a kernel of the program's does, and so
// never makes one queue behind it.
__global__ void __launch_bounds__(1024, 2) do_copy_lightly(const SYMHEAP_IN_PLACE GatedWork job) {
  await_earlier_kernels();
  through_gate<Wave>(job.ticket, [&]() SYMHEAP_INLINED { copy_or_zero(Frugal<Grid>{}, job.work); });
}

SYMHEAP_DEVICE_INLINE std::uint64_t do_on_word(const Work& work) {
  const auto bytes = static_cast<unsigned>(work.strides.bytes);
  if (work.kind == Work::Kind::kLoad) return load_word(work.to, bytes);
  release_fence();  // Passes on the host's, as this word may be the flag of its earlier puts.
  if (work.kind == Work::Kind::kAtomic)
    return apply_atomic(work.op, work.to, bytes, work.operand, work.expected);
  with_widest_unit<std::uint64_t>(bytes, [&](auto unit) {
    DeviceFabric::store(work.to, static_cast<decltype(unit)>(work.operand));
  });
  return 0;
}

template <class Bulk>
SYMHEAP_DEVICE_INLINE void serve(const Work& work, Desk& desk, std::uint32_t number,
                                 const Bulk& bulk) {
  std::uint64_t result = 0;
  // Pairs with the host's store of the order's first word.
  if (Block::rank() == 0) acquire_fence();
  if (work.kind < Work::Kind::kLoad) {
    Block::sync();
    bulk(work);
  } else if (Block::rank() == 0) {
    result = do_on_word(work);
  }
  Block::sync_for_release();
  if (Block::rank() != 0) return;
  release_fence();  // Completes the work; pairs with the host's load of the answer.
  store_relaxed(&desk.answer, {flagged(number, result), flagged(number, result >> 32)});
}

// Starts to read this thread's part of the desk's order.
SYMHEAP_DEVICE_INLINE WordPair look_at(const Desk& desk) {
  const unsigned i = 2 * Block::rank();
  return i < kOrderWords ? load_relaxed(reinterpret_cast<const WordPair*>(desk.order + i))
                         : WordPair{};
}

// Copies the order, and returns whether all of it has that number.
SYMHEAP_DEVICE_INLINE bool take_order(const WordPair& seen, std::uint32_t number, void* order) {
  bool is_whole = true;
  if (2 * Block::rank() < kOrderWords) {
    const std::uint64_t data = data_of(seen);
    memcpy(static_cast<std::uint64_t*>(order) + Block::rank(), &data, sizeof data);
    is_whole = both(seen.first >> 32 == number, seen.second >> 32 == number);
  }
  return __syncthreads_and(is_whole ? 1 : 0) != 0;
}

template <class Bulk>
SYMHEAP_DEVICE_INLINE void attend(const Visit& visit, const Bulk& bulk) {
  alignas(Work) __shared__ char order[sizeof(Work)];
  const Work& work = *reinterpret_cast<const Work*>(order);
  Desk& desk = *visit.desk;
  await_earlier_kernels();
  if (Block::rank() == 0) store_relaxed(&desk.presence, 2 * visit.earlier_visits + 1);
  const std::uint32_t arrival = gpu_cycles();
  std::uint32_t last_order = arrival;
  std::uint32_t number = visit.first_order;
  const auto stays = [&] {
    return gpu_cycles() - last_order < kLongestIdle && gpu_cycles() - arrival < kLongestVisit;
  };
  while (__syncthreads_and(stays() ? 1 : 0) != 0) {
    // The first look after an answer passes the next order on the bus, so a second follows it.
    const WordPair early = look_at(desk);
    for (const std::uint32_t start = gpu_cycles(); gpu_cycles() - start < kBetweenLooks;) {
    }
    const WordPair late = look_at(desk);
    if (!take_order(early, number, order) && !take_order(late, number, order)) continue;
    if (work.kind == Work::Kind::kLeave) break;
    serve(work, desk, number++, bulk);
    last_order = gpu_cycles();
  }
  if (Block::rank() != 0) return;
  release_fence();  // Orders the last answer before this; pairs with the host's load of it.
  store_relaxed(&desk.presence, 2 * visit.earlier_visits + 2);
}

// It takes the room of a block of do_copy_lightly.
__global__ void __launch_bounds__(1024, 2) attend_lightly(const Visit visit) {
  attend(visit, [](const Work& work) { copy_or_zero(Frugal<Grid>{}, work); });
}

// It takes the room of a block of do_collective. A larger appetite would only slow the build.
__global__ void __launch_bounds__(kWorkThreads, 3) attend_fully(const Visit visit) {
  attend(visit, [](const Work& work) {
    work.kind == Work::Kind::kCollective ? work_on_peers<Appetite<16, 2, 1>>(work)
                                         : copy_or_zero(Grid{}, work);
  });
}

template <class T>
SYMHEAP_DEVICE_INLINE void do_word_step(const BlockCall& call, const StreamStep& step) {
  using Signed = std::make_signed_t<T>;
  if (step.kind == StreamStep::Kind::kStore) {
    put_value(call, static_cast<T*>(step.dest), static_cast<T>(step.value), step.pe);
  } else if (step.is_signed) {
    wait_until(call, "ivar", static_cast<Signed*>(step.dest), step.op,
               static_cast<Signed>(step.value));
  } else {
    wait_until(call, "ivar", static_cast<T*>(step.dest), step.op, static_cast<T>(step.value));
  }
}

__global__ void __launch_bounds__(kStepThreads) do_step(const SYMHEAP_IN_PLACE StreamStep step) {
  await_earlier_kernels();
  const DeviceFabric fabric{library_state, step.routine};
  const BlockCall call{{}, fabric, fabric.world()};
  switch (step.kind) {
    case StreamStep::Kind::kStore:
    case StreamStep::Kind::kWait:
      if (step.bytes == 1) do_word_step<std::uint8_t>(call, step);
      if (step.bytes == 2) do_word_step<std::uint16_t>(call, step);
      if (step.bytes == 4) do_word_step<std::uint32_t>(call, step);
      if (step.bytes == 8) do_word_step<std::uint64_t>(call, step);
      break;
    case StreamStep::Kind::kPutSignal:
      put_signal(call, Completion::kBlocking, step.dest, step.source, step.bytes, 1, step.sig_addr,
                 step.value, step.op, step.pe);
      break;
    case StreamStep::Kind::kQuiet: quiet(call); break;
    case StreamStep::Kind::kSmallCollective:
      Team team;
      if (!fabric.find_near_team(team_handle(step.team), team)) live_team(call, step.team);
      small_exchange(call, team, step.collective, step.arithmetic, [&](const auto& packets) {
        if (!step.collective.combines()) receive_packets(packets, step.collective, NoReducer{});
        with_reducer(step.arithmetic,
                     [&](auto reducer) { receive_packets(packets, step.collective, reducer); });
      });
      break;
  }
}

__global__ void __launch_bounds__(kStepThreads) do_far_step(const SYMHEAP_IN_PLACE FarStep step) {
  await_earlier_kernels();
  const DeviceFabric fabric{library_state, step.routine};
  if (step.kind == FarStep::Kind::kCollective)
    return delegate(BlockCall{{}, fabric, fabric.world()}, step.team, step.collective,
                    step.arithmetic);
  const RingFabric ring{fabric, step.local_is_on_host};
  if (step.kind == FarStep::Kind::kPut) {
    ring.put(Block{}, RingFabric::heap(step.dest, step.pe), step.source, step.strides);
  } else {
    ring.get(Block{}, step.dest, RingFabric::heap(step.source, step.pe), step.strides);
  }
  ring.settle();
}

// A kernel of its own, as every large collective has two and a short one starts sooner.
__global__ void do_barrier(const StreamBarrier meeting) {
  await_earlier_kernels();
  meet_on_stream(meeting);
}

__global__ void visit_mailbox() {
  await_earlier_kernels();
  serve_mailbox(library_state);
}

}  // namespace

Kernels library_kernels() {
  const auto entry = [](auto* kernel) { return reinterpret_cast<const void*>(kernel); };
  return {entry(do_copy),       entry(do_copy_lightly),
          entry(do_collective), entry(do_step),
          entry(do_far_step),   entry(do_barrier),
          entry(visit_mailbox), entry(attend_lightly),
          entry(attend_fully),  upload};
}

}  // namespace symheap::core
