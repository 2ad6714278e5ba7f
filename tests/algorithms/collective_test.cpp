// The collectives over the reordering fabric, back to back, under ThreadSanitizer.
#include <gtest/gtest.h>

#include <set>
#include <symheap/algorithms/atomics.hpp>
#include <symheap/algorithms/group_collective.hpp>

#include "algorithms/fake_job.hpp"
#include "support/collective_model.hpp"

namespace symheap::core {
namespace {

using std::size_t;
using std::uint32_t;

struct FakeApi {
  const Call<FakeGroup, FakeFabric>& call;
  Team team;

  template <class R = NoReducer>
  void run(const Collective& c, R reducer = {}) const {
    group_collective(call, team, c, reducer);
  }
  void sum(uint32_t* dest, const uint32_t* from, size_t count) const {
    run({Verb::kReduce, dest, from, count, 4}, Reducer<uint32_t, Op::kSum>{});
  }
  void exscan(uint32_t* dest, const uint32_t* from, size_t count) const {
    run({Verb::kExscan, dest, from, count, 4}, Reducer<uint32_t, Op::kSum>{});
  }
  void broadcast(void* dest, const void* from, size_t bytes, int root) const {
    run({Verb::kBroadcast, dest, from, bytes, 1, root});
  }
  void fcollect(void* dest, const void* from, size_t bytes) const {
    run({Verb::kFcollect, dest, from, bytes, 1});
  }
  void alltoall(void* dest, const void* from, size_t bytes) const {
    run({Verb::kAlltoall, dest, from, bytes, 1});
  }
  void collect(void* dest, const void* from, size_t bytes) const {
    run({Verb::kCollect, dest, from, bytes, 1});
  }
};

TEST(Collectives, AgreeWithTheModelBackToBackWithASlowMember) {
  for (const auto& [pes, members, rounds] : {std::tuple{1, 2U, 150U},
                                             {2, 1U, 300U},
                                             {3, 3U, 200U},
                                             {5, 2U, 150U},
                                             {8, 1U, 150U},
                                             {13, 1U, 80U},
                                             {64, 1U, 14U}}) {
    const size_t most = pes <= 8 ? 1024 : 16;
    run_fake_job(pes, members, pes, [&, pes = pes, rounds = rounds](const FakeCall& call) {
      const int rank = call.fabric.me;
      for (unsigned number = 0; number < rounds; ++number) {
        const auto round = test::Round::draw(number + 1000 * pes, pes, most);
        uint32_t* dest = call.heap<uint32_t>() + round.offset;
        uint32_t* source = dest + test::Round::capacity(pes, most);
        if (round.slow_member == rank) std::this_thread::sleep_for(std::chrono::microseconds(200));
        round.prepare(rank, dest, source, call.group.rank(), call.group.size());
        round.call(FakeApi{call, call.world_team()}, rank, dest, source);
        EXPECT_EQ(round.wrong(rank, dest, call.group.rank(), call.group.size()), 0)
            << pes << " PEs, round " << number;
        call.group.sync();
      }
    });
  }
}

// A word left by one call must not pass for that of the call 2^16 later, which has the same flag.
TEST(Collectives, AStaleWordIsWipedBeforeItsFlagComesRoundAgain) {
  run_fake_job(2, 1, 0, [](const FakeCall& call) {
    const FakeApi api{call, call.world_team()};
    auto* values = call.heap<uint32_t>();
    const auto sum_at = [&](uint32_t calls, uint32_t value, size_t count) {
      barrier(call, api.team);
      api.team.control->small_collectives = calls;
      api.team.control->arrivals = step_of(api.team.control->barriers, calls) - 1;
      if (call.fabric.me == 1) std::this_thread::sleep_for(std::chrono::milliseconds(2));
      std::fill_n(values, count, value);
      api.sum(values, values, count);
      EXPECT_EQ(std::count(values, values + count, 2 * value), count);
    };
    sum_at(0, 1, 100);
    for (const uint32_t calls : {40, 41}) sum_at(calls, 2, 1);
    sum_at(2 * kCallsPerWipe, 3, 100);
  });
}

TEST(Collectives, FloatSumsHaveTheSameBitsOnBothPaths) {
  run_fake_job(5, 2, 0, [](const FakeCall& call) {
    const auto value = [](int pe, size_t i) {
      return 1e-3F * static_cast<float>(test::Round::mix(i * 8 + pe));
    };
    for (const size_t count : {7, 1001}) {
      auto* values = call.heap<float>();
      for (size_t i = call.group.rank(); i < count; i += 2) values[i] = value(call.fabric.me, i);
      FakeApi{call, call.world_team()}.run({Verb::kReduce, values, values, count, 4},
                                           Reducer<float, Op::kSum>{});
      for (size_t i = 0; i < count; ++i)
        EXPECT_EQ(values[i], value(0, i) + value(1, i) + value(2, i) + value(3, i) + value(4, i));
      call.group.sync();
    }
  });
}

TEST(Collectives, CallsThatDifferInAnyOneWayHaveDifferentDigests) {
  const Collective sum{Verb::kReduce, nullptr, nullptr, 4, 4};
  const std::vector<std::pair<Collective, Arithmetic>> calls{
      {sum, Reducer<int, Op::kSum>{}},
      {sum, Reducer<int, Op::kMax>{}},
      {sum, Reducer<unsigned, Op::kMax>{}},
      {sum, Reducer<float, Op::kSum>{}},
      {{Verb::kReduce, nullptr, nullptr, 2, 8}, Reducer<long, Op::kSum>{}},
      {{Verb::kReduce, nullptr, nullptr, 5, 4}, Reducer<int, Op::kSum>{}},
      {{Verb::kInscan, nullptr, nullptr, 4, 4}, Reducer<int, Op::kSum>{}},
      {{Verb::kBroadcast, nullptr, nullptr, 4, 4, 0}, {}},
      {{Verb::kBroadcast, nullptr, nullptr, 4, 4, 63}, {}},
      {{Verb::kFcollect, nullptr, nullptr, 4, 4}, {}}};
  std::set<uint32_t> digests{kAlone};
  for (const auto& [c, arithmetic] : calls) digests.insert(Digest::of(c, arithmetic));
  EXPECT_EQ(digests.size(), calls.size() + 1);
}

TEST(Lock, ExcludesAndCompletesPutsAcrossTheTicketsWrap) {
  run_fake_job(4, 1, 0, [](const FakeCall& call) {
    auto* lock = call.heap<long>();
    auto* count = call.heap<int>(64);
    *lock = static_cast<long>(0xfffffff07ffffff0);
    barrier(call, call.world_team());
    for (int i = 0; i < 50; ++i) {
      const TicketLock ticket_lock(call, lock);
      if (i % 2 == 0 || ticket_lock.test() != 0) ticket_lock.set();
      put_value(call, count, get_value(call, count, 3) + 1, 3);
      ticket_lock.clear();
    }
    barrier(call, call.world_team());
    EXPECT_EQ(get_value(call, count, 3), 200);
  });
}

}  // namespace
}  // namespace symheap::core
