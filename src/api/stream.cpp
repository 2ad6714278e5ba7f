#include "api/stream.hpp"

#include <algorithm>
#include <optional>
#include <symheap/algorithms/small_collective.hpp>

#include "base/error.hpp"
#include "transport/proxy.hpp"

namespace symheap::core {
namespace {

using Step = StreamStep::Kind;

// A user's stream, and the checks of what a GPU can reach.
class Stream {
 public:
  explicit Stream(const StreamCall& call)
      : stream_(call.stream),
        routine_(reinterpret_cast<const char*>(address_of(call.routine) + RoutineName::kHosts)),
        view_(gpu_only(host_view)) {
    n_pes(checks());
    if (view_.gpu == nullptr) {
      throw Error(
          "calls on a stream need a GPU heap that is bound. Call shmem_malloc or shmem_barrier_all "
          "first, and do not set SYMHEAP_MEMORY=host");
    }
    if (view_.proxy != nullptr) view_.proxy->wake();
  }

  [[nodiscard]] HostCall checks() const { return {{}, {view_}, {0, 1, view_.n_pes}}; }
  [[nodiscard]] bool on_gpu(const void* address) const { return gpu().holds(address); }

  // As kernels see it, unless it needs the network.
  [[nodiscard]] std::optional<Team> near_team(shmem_team_t handle, const Team& on_host) const {
    if (!view_.near_gpus.include(on_host.pes)) return std::nullopt;
    return view_.gpu->control().team_at(slot_of(team_handle(handle)),
                                        view_.near_gpus.indices_of(on_host.pes), on_host.rank);
  }

  void far_step(FarStep step, unsigned threads) const {
    step.routine = routine_;
    gpu().launch(stream_, {view_.gpu->kernels().do_far_step, 1, threads, &step});
  }

  void put(const HostFabric::Remote& to, void* dest, const void* source,
           const Strides& strides) const {
    if (!to.is_far()) return copy(to.address, source, strides, source);
    far_step({FarStep::Kind::kPut, dest, source, strides, to.pe, !gpu().is_on_any_gpu(source)},
             kStepThreads);
  }

  void get(void* dest, const HostFabric::Remote& from, const void* source,
           const Strides& strides) const {
    if (!from.is_far()) return copy(dest, from.address, strides, dest);
    far_step({FarStep::Kind::kGet, dest, source, strides, from.pe, !gpu().is_on_any_gpu(dest)},
             kStepThreads);
  }

  [[nodiscard]] bool try_store(const HostFabric::Remote& to, std::uint64_t value,
                               std::size_t bytes) const {
    return !to.is_far() && gpu().store_in_order(stream_, to.address, value, bytes);
  }

  // With no network, a fence completes all.
  void quiet() const {
    if (view_.proxy != nullptr || !view_.gpu->fence_in_order(stream_)) step({.kind = Step::kQuiet});
  }

  void step(StreamStep step, unsigned threads = 1) const {
    step.routine = routine_;
    gpu().launch(stream_, {view_.gpu->kernels().do_step, 1, threads, &step});
  }

  void barrier(StreamBarrier meeting) const {
    meeting.routine = routine_;
    gpu().launch(stream_, {view_.gpu->kernels().do_barrier, 1, 2 * kMaxNearPes, &meeting});
  }

  void work_after_barrier(const Work& work, std::size_t bytes) const {
    launch({work}, blocks_for(bytes), true);
  }

  void work_with_barriers(const Work& work, StreamBarrier opening) const {
    opening.routine = routine_;
    launch({.work = work, .opening = opening}, 1, false);
  }

 private:
  void launch(const GatedWork& job, unsigned blocks, bool follows_our_own) const {
    gpu().launch(stream_, {view_.gpu->kernels().for_work(job.work), blocks, kWorkThreads, &job,
                           follows_our_own});
  }

  // The runtime's copies are slow for short blocks. Within a GPU they are kernels too, and ours is
  // quicker. Between GPUs they need no multiprocessor.
  void copy(void* to, const void* from, const Strides& strides, const void* local) const {
    if (strides.bytes == 0 || strides.blocks == 0) return;
    if (strides.blocks > 1 ? on_gpu(local) : on_gpu(to) && on_gpu(from)) {
      launch({{Work::Kind::kCopy, static_cast<char*>(to), static_cast<const char*>(from), strides}},
             blocks_for(effort_of(strides)), false);
    } else {
      gpu().copy(stream_, to, from, strides);
    }
  }

  [[nodiscard]] Gpu& gpu() const { return view_.gpu->gpu(); }

  void* stream_;
  const char* routine_;
  HostView view_;
};

}  // namespace

void put(const StreamCall& call, Completion /*completion*/, void* dest, const void* source,
         std::size_t count, std::uint32_t element, int pe) {
  const Stream stream(call);
  const auto to = stream.checks().array({"dest", dest, count, element}, pe, "source", source);
  stream.put(to, dest, source, {count * element});
}

void get(const StreamCall& call, Completion /*completion*/, void* dest, const void* source,
         std::size_t count, std::uint32_t element, int pe) {
  const Stream stream(call);
  const auto from = stream.checks().array({"source", source, count, element}, pe, "dest", dest);
  stream.get(dest, from, source, {count * element});
}

void copy_strided(const StreamCall& call, Direction direction, const StridedCopy& c, int pe) {
  const Stream stream(call);
  const auto remote = strided_remote(stream.checks(), direction, c, pe);
  if (direction == Direction::kPut) {
    stream.put(remote, c.dest, c.source, c.strides());
  } else {
    stream.get(c.dest, remote, c.source, c.strides());
  }
}

void put_signal(const StreamCall& call, Completion /*completion*/, void* dest, const void* source,
                std::size_t count, std::uint32_t element, std::uint64_t* sig_addr,
                std::uint64_t signal, int sig_op, int pe) {
  const Stream stream(call);
  const auto to = stream.checks().array({"dest", dest, count, element}, pe, "source", source);
  const auto flag = signal_word(stream.checks(), sig_addr, sig_op, pe);
  const std::size_t bytes = count * element;
  const bool in_one_step = bytes != 0 && bytes <= kOneBlockBytes && stream.on_gpu(source);
  if (!in_one_step && bytes != 0) stream.put(to, dest, source, {bytes});
  if (!in_one_step && sig_op == SHMEM_SIGNAL_SET && stream.try_store(flag, signal, sizeof signal))
    return;
  stream.step({.kind = Step::kPutSignal,
               .dest = dest,
               .source = source,
               .bytes = in_one_step ? bytes : 0,
               .sig_addr = sig_addr,
               .value = signal,
               .op = sig_op,
               .pe = pe},
              in_one_step ? kStepThreads : 1);
}

void update_signal(const StreamCall& call, std::uint64_t* sig_addr, std::uint64_t signal,
                   int sig_op, int pe) {
  put_signal(call, Completion::kBlocking, nullptr, nullptr, 0, 1, sig_addr, signal, sig_op, pe);
}

void queue_store(const StreamCall& call, const Word& dest, std::uint64_t value, int pe) {
  const Stream stream(call);
  const auto to = stream.checks().fabric.locate(dest, stream.checks().checked_pe(pe));
  if (stream.try_store(to, value, dest.element)) return;
  stream.step({.kind = Step::kStore,
               .dest = const_cast<void*>(dest.address),
               .bytes = dest.element,
               .value = value,
               .pe = pe});
}

void queue_wait(const StreamCall& call, const Word& ivar, int cmp, std::uint64_t target,
                bool is_signed) {
  const Stream stream(call);
  static_cast<void>(stream.checks().fabric.locate(ivar, host_view.my_pe));
  check_comparison(stream.checks(), cmp);
  stream.step({.kind = Step::kWait,
               .dest = const_cast<void*>(ivar.address),
               .bytes = ivar.element,
               .value = target,
               .op = cmp,
               .is_signed = is_signed});
}

void quiet(const StreamCall& call) { Stream(call).quiet(); }

void barrier_all(const StreamCall& call) { team_sync(call, SHMEM_TEAM_WORLD); }

int team_sync(const StreamCall& call, shmem_team_t team) {
  if (team == SHMEM_TEAM_INVALID) return 1;
  const Stream stream(call);
  live_team(stream.checks(), team);
  stream.barrier({team});
  return 0;
}

// Beyond what one block does, the barriers are kernels of their own. The work then waits for
// nothing, so it can take the whole GPU, needs no blocks to be resident together, and holds no
// multiprocessor while a peer is late.
int collective(const StreamCall& call, shmem_team_t team, const Collective& c,
               Arithmetic arithmetic) {
  if (team == SHMEM_TEAM_INVALID) return 1;
  const Stream stream(call);
  const Team on_host = live_team(stream.checks(), team);
  check_collective(among(stream.checks(), on_host.pes), on_host.rank, c);
  if (c.is_empty()) return 0;
  const std::optional<Team> near = stream.near_team(team, on_host);
  if (!near) {
    stream.far_step({.kind = FarStep::Kind::kCollective,
                     .collective = c,
                     .arithmetic = arithmetic,
                     .team = team},
                    1);
    return 0;
  }
  const Team& members = *near;
  if (is_small(members, c)) {
    stream.step(
        {.kind = Step::kSmallCollective, .collective = c, .arithmetic = arithmetic, .team = team},
        kStepThreads);
    return 0;
  }
  const StreamBarrier opening{team,
                              kOpens | Digest::with_places(stream.checks().fabric, c, arithmetic),
                              c.verb == Verb::kCollect, c.count};
  const Work work{
      .kind = Work::Kind::kCollective, .collective = c, .arithmetic = arithmetic, .team = members};
  if (bytes_moved(c, members.pes.size) <= kLargestForOneBlock) {
    stream.work_with_barriers(work, opening);
    return 0;
  }
  stream.barrier(opening);
  stream.work_after_barrier(work, bytes_per_pass(c, members.pes.size));
  stream.barrier({team, kCloses});
  return 0;
}

}  // namespace symheap::core
