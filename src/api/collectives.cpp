// Collectives that the host calls, on a team or on an active set.
#include <fmt/format.h>

#include "api/host.hpp"
#include "base/error.hpp"
#include "runtime/job.hpp"
#include "transport/host_combine.hpp"

namespace symheap::core {
namespace {

template <class Offers, class Meet>
void run_directly(const HostCall& call, int rank, const Collective& c, Arithmetic arithmetic,
                  const Offers& offers, const Meet& meet) {
  between_barriers(call, rank, c, offers, meet, [&](std::size_t before) {
    if (c.combines()) {
      combine_on_host(call, rank, c, arithmetic);
    } else {
      move_data(call, rank, c, before);
    }
  });
}

// Members of a collect may pass different counts, and no buffers if theirs is zero.
Signature signature_of(const HostCall& call, const Collective& c, Arithmetic arithmetic) {
  Signature signature{Meeting::kCollective, c.verb, arithmetic.number, arithmetic.op, c.root};
  if (c.verb == Verb::kCollect) return signature;
  signature.size = c.bytes();
  signature.alignment = arithmetic.bytes;
  if (const Segment* segment = call.fabric.find(Word{"dest", c.dest, 1})) {
    signature.offset = address_of(c.dest) - address_of(segment->base);
    signature.heap = segment->heap_number;
  }
  return signature;
}

// The values ride on one barrier.
void combine_tiny(const HostCall& call, HostTeam& team, const Collective& c, Arithmetic arithmetic,
                  const Signature& signature) {
  HostTeam::Cargo mine{};
  get(call, Completion::kBlocking, &mine, c.source, c.bytes(), 1, team.rank());
  const std::span<HostTeam::Cargo> all = team.barrier(signature, mine);
  combine_in_buffer(arithmetic, c.spread(), team.size(), team.rank(),
                    reinterpret_cast<char*>(all.data()), sizeof mine, c.count);
  put(call, Completion::kBlocking, c.dest, &all[team.rank()], c.bytes(), 1, team.rank());
}

// An active set has no control memory, so it meets in the caller's pSync. That is all zero again
// when a call returns, and the same array may be used again at once.
class ActiveTeam {
 public:
  ActiveTeam(const HostCall& world, const ActiveSet& set) : call_(world), sync_(set.sync) {
    const std::int64_t n_pes = core::n_pes(world);
    if (set.start < 0 || set.size < 1 || set.log_stride < 0 || set.log_stride > 30 ||
        set.start + (std::int64_t{set.size - 1} << set.log_stride) >= n_pes) {
      throw Error(fmt::format(
          "PE_start = {}, logPE_stride = {} and PE_size = {} are no set of the PEs 0 to {}",
          set.start, set.log_stride, set.size, n_pes - 1));
    }
    call_.pes = {set.start, 1 << set.log_stride, set.size};
    rank_ = call_.pes.rank_of(world.fabric.my_pe());
    if (rank_ < 0) throw Error("the calling PE is not in the active set");
  }

  [[nodiscard]] const HostCall& call() const { return call_; }
  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] auto offer(int member) const {
    return call_.word("pSync", sync_ + kOffered, member);
  }

  void meet() const {
    call_.fabric.release();  // Pairs with the waits' acquires, through the first member.
    if (rank_ != 0) {
      update(call_, AtomicOp::kAdd, sync_ + kArrived, 1, 0);
      take(kReleased, 1);
      return;
    }
    take(kArrived, call_.pes.size - 1);
    for (int member = 1; member < call_.pes.size; ++member)
      put_value(call_, sync_ + kReleased, 1L, member);
  }

 private:
  static constexpr int kArrived = 0;
  static constexpr int kReleased = 1;
  static constexpr int kOffered = 2;

  void take(int index, long value) const {
    wait_until(call_, "pSync", sync_ + index, SHMEM_CMP_EQ, value);
    put_value(call_, sync_ + index, SHMEM_SYNC_VALUE, rank_);
    call_.fabric.release();
  }

  HostCall call_;
  long* sync_;
  int rank_;
};

}  // namespace

int collective(const HostCall& call, shmem_team_t team, const Collective& c,
               Arithmetic arithmetic) {
  if (team == SHMEM_TEAM_INVALID) return 1;
  const Team view = live_team(call, team);
  const HostCall members = among(call, view.pes);
  check_collective(members, view.rank, c);
  if (c.is_empty()) return 0;

  HostTeam& host_team = running_job().teams().at(team_handle(team));
  const Signature signature = signature_of(call, c, arithmetic);
  if (c.combines() && !c.scatters() && c.bytes() <= sizeof(HostTeam::Cargo)) {
    combine_tiny(members, host_team, c, arithmetic, signature);
  } else {
    run_directly(members, view.rank, c, arithmetic, offers_of(members, view),
                 [&] { host_team.barrier(signature); });
  }
  return 0;
}

void team_sync(const HostCall& call, const ActiveSet& set) { ActiveTeam(call, set).meet(); }

void collective(const HostCall& call, const ActiveSet& set, Collective c, Arithmetic arithmetic) {
  const ActiveTeam team(call, set);
  c.root_keeps_dest = true;
  check_collective(team.call(), team.rank(), c);
  if (c.is_empty()) return;
  run_directly(
      team.call(), team.rank(), c, arithmetic, [&](int member) { return team.offer(member); },
      [&] { team.meet(); });
  if (c.verb == Verb::kCollect)
    call.fabric.store(team.offer(team.rank()), std::uint64_t{SHMEM_SYNC_VALUE});
}

std::size_t element_count(int nreduce) {
  if (nreduce < 0) throw Error(fmt::format("nreduce = {} is negative", nreduce));
  return nreduce;
}

}  // namespace symheap::core
