// Collectives across nodes, on a fake fabric that counts what they cost. Each PE is a thread.
#include "transport/two_level.hpp"

#include <gtest/gtest.h>
#include <malloc.h>

#include <barrier>
#include <cmath>
#include <condition_variable>
#include <queue>
#include <set>

#include "network/fake_cluster.hpp"
#include "support/collective_model.hpp"

namespace symheap::core {
namespace {

using std::size_t;
using std::uint32_t;

struct Costs {
  size_t steps = 0;  // The longest chain of letters.
  size_t letters = 0;
  size_t bytes = 0;
  size_t peers = 0;
};

class CountingJob {
 public:
  struct Pe final : Member {
    Pe(CountingJob& job, const TeamLayout& layout, int rank, size_t words)
        : Member(layout, rank, job.team_.size), job(job), memory(words) {}

    bool meet_neighbours(bool flag) override {
      raised = flag;
      Pe& first = job.pes_[layout.neighbours.start];
      first.meeting.arrive_and_wait();
      size_t steps = 0;
      for (const int other : list_of(layout.neighbours)) {
        flag |= job.pes_[other].raised;
        steps = std::max(steps, job.pes_[other].costs.steps);
      }
      first.meeting.arrive_and_wait();
      costs.steps = steps;
      return flag;
    }

    char* on(int other, const void* symmetric) {
      EXPECT_GE(layout.neighbours.rank_of(other), 0);
      return offset_by(job.pes_[other].memory.data(),
                       address_of(symmetric) - address_of(memory.data()));
    }
    Part read(const void* symmetric, size_t bytes, int other) override {
      const std::span<const char> mapped(on(other, symmetric), bytes);
      return other % 2 == 0 ? Part(mapped) : Part(Letter(mapped.begin(), mapped.end()));
    }
    void write(void* symmetric, const void* from, size_t bytes, int other) override {
      std::copy_n(static_cast<const char*>(from), bytes, on(other, symmetric));
    }
    void set_offer(int other, std::uint64_t count) override { job.pes_[other].offered = count; }
    std::uint64_t offer_of(int other) override { return job.pes_[other].offered; }

    void send(int pe, std::span<const char> letter) override {
      Pe& other = job.pes_[job.team_.rank_of(pe)];
      EXPECT_LT(layout.neighbours.rank_of(other.rank), 0);
      peers.insert(pe);
      costs = {costs.steps, costs.letters + 1, costs.bytes + letter.size(), peers.size()};
      const std::scoped_lock lock(other.mutex);
      other.inbox[rank].emplace(Letter(letter.begin(), letter.end()), costs.steps + 1);
      other.news.notify_one();
    }

    Letter receive(int pe) override {
      std::unique_lock lock(mutex);
      auto& queue = inbox[job.team_.rank_of(pe)];
      news.wait(lock, [&] { return !queue.empty(); });
      auto [letter, steps] = std::move(queue.front());
      queue.pop();
      costs.steps = std::max(costs.steps, steps);
      return letter;
    }

    void run(const Collective& c) {
      two_level_collective(*this, c,
                           c.combines() ? Arithmetic(Reducer<uint32_t, Op::kSum>{}) : Arithmetic{});
    }

    CountingJob& job;
    std::vector<uint32_t> memory;
    std::barrier<> meeting{layout.neighbours.size};
    bool raised = false;
    std::uint64_t offered = 0;
    std::mutex mutex;
    std::condition_variable news;
    std::map<int, std::queue<std::pair<Letter, size_t>>> inbox;
    std::set<int> peers;
    Costs costs;
  };

  CountingJob(const Topology& topology, const PeSet& team, size_t words) : team_(team) {
    for (int rank = 0; rank < team.size; ++rank)
      pes_.emplace_back(*this, layouts_.emplace_back(topology, team, rank), rank, words);
  }

  // Gives the most that any PE has spent.
  Costs run(const std::function<void(Pe&)>& program) {
    {
      std::vector<std::jthread> threads;
      threads.reserve(pes_.size());
      for (Pe& pe : pes_) threads.emplace_back([&] { program(pe); });
    }
    Costs most;
    for (Pe& pe : pes_) {
      const Costs own = std::exchange(pe.costs, {});
      most = {std::max(most.steps, own.steps), std::max(most.letters, own.letters),
              std::max(most.bytes, own.bytes), std::max(most.peers, own.peers)};
    }
    return most;
  }

 private:
  PeSet team_;
  std::deque<TeamLayout> layouts_;
  std::deque<Pe> pes_;
};

std::vector<int> numbers(int count) { return list_of({0, 1, count}); }

// The fake has no collect, alltoall or scan, which have no second level.
struct FakeApi {
  void sum(uint32_t* dest, const uint32_t* from, size_t count) const {
    pe.run({Verb::kReduce, dest, from, count, 4});
  }
  void broadcast(void* dest, const void* from, size_t bytes, int root) const {
    pe.run({Verb::kBroadcast, dest, from, bytes, 1, root});
  }
  void fcollect(void* dest, const void* from, size_t bytes) const {
    pe.run({Verb::kFcollect, dest, from, bytes, 1});
  }
  static void collect(void* /*dest*/, const void* /*from*/, size_t /*bytes*/) { FAIL(); }
  static void exscan(uint32_t* /*dest*/, const uint32_t* /*from*/, size_t /*count*/) { FAIL(); }
  static void alltoall(void* /*dest*/, const void* /*from*/, size_t /*bytes*/) { FAIL(); }

  CountingJob::Pe& pe;
};

TEST(TwoLevel, CollectivesAgreeWithTheModelOnAnyPlacement) {
  using test::Kind;
  using test::Round;
  constexpr size_t kMost = 60'000;
  std::minstd_rand random(3);
  for (unsigned job = 0; job < 12; ++job) {
    const int pes = 2 + static_cast<int>(random() % 14);
    std::vector<std::vector<int>> hosts(1 + random() % 6);
    for (const int pe : numbers(pes))
      hosts[(job % 2 == 0 ? pe : random()) % hosts.size()].push_back(pe);
    const Topology topology = Topology::split(hosts, 2 + static_cast<int>(job % 3));
    const PeSet team = job % 4 == 3 ? PeSet{pes - 1, -2, (pes + 1) / 2} : PeSet{0, 1, pes};
    const size_t words = Round::capacity(team.size, kMost);
    CountingJob(topology, team, 2 * words).run([&](CountingJob::Pe& pe) {
      for (unsigned number = 20 * job; number < 20 * (job + 1); ++number) {
        const Round round = Round::draw(number, team.size, kMost);
        EXPECT_EQ(count_before(pe, pe.rank), pe.rank * (pe.rank - 1) / 2);
        if (round.kind == Kind::kExscan || round.kind >= Kind::kAlltoall) continue;
        uint32_t* dest = pe.memory.data() + round.offset;
        round.prepare(pe.rank, dest, dest + words, 0, 1);
        round.call(FakeApi{pe}, pe.rank, dest, dest + words);
        EXPECT_EQ(round.wrong(pe.rank, dest, 0, 1), 0) << "round " << number;
        EXPECT_EQ(two_level_barrier(pe, pe.rank == round.slow_member),
                  round.slow_member < team.size);
      }
    });
  }
}

void report(const char* what, int pes, const Costs& costs) {
  std::printf("%5d PEs, %-16s %2zu steps, %2zu letters, %7zu bytes, %2zu peers\n", pes, what,
              costs.steps, costs.letters, costs.bytes, costs.peers);
}

TEST(TwoLevel, StepsGrowAsTheLogarithmAndBytesStayFlat) {
  constexpr int kPerNode = 4;
  constexpr size_t kLarge = 32 * kKiB;  // Words, which makes 128 KiB.
  for (const int pes : {16, 100, 512, 4096}) {
    CountingJob job(Topology::split({numbers(pes)}, kPerNode), {0, 1, pes}, kLarge);
    const auto steps = static_cast<size_t>(std::log2(pes / kPerNode)) + (pes == 100 ? 2 : 0);
    const Costs small = job.run([&](CountingJob::Pe& pe) {
      pe.memory[0] = 1;
      two_level_barrier(pe);
      pe.run({Verb::kReduce, pe.memory.data(), pe.memory.data(), 1, 4});
      pe.run({Verb::kBroadcast, &pe.memory[1], pe.memory.data(), 1, 4, pes - 1});
      pe.run({Verb::kFcollect, &pe.memory[2], &pe.memory[1], 1, 4});
      EXPECT_EQ(pe.memory[1 + pes], pes);
    });
    report("4 small calls", pes, small);
    EXPECT_LE(small.steps, 4 * steps);
    EXPECT_LE(small.letters, 4 * steps);
    EXPECT_LE(small.peers, steps);

    const Costs large = job.run([&](CountingJob::Pe& pe) {
      std::ranges::fill(pe.memory, 1);
      pe.run({Verb::kReduce, pe.memory.data(), pe.memory.data(), kLarge, 4});
      EXPECT_EQ(std::ranges::count(pe.memory, pes), kLarge);
    });
    report("sum of 128 KiB", pes, large);
    EXPECT_LE(large.steps, 2 * steps);
    EXPECT_LE(large.bytes, (pes == 100 ? 3 : 2) * 4 * kLarge / kPerNode);
  }
}

size_t bytes_in_use() { return mallinfo2().uordblks + mallinfo2().hblkhd; }

TEST(TwoLevel, StateIsAFewBytesForEachPeUntilItIsUsed) {
  constexpr int kPes = 4096;
  const std::vector<std::vector<int>> hosts{numbers(kPes)};
  Switch hub;
  const size_t start = bytes_in_use();
  const Topology topology = Topology::split(hosts, 4);
  const Network network(std::make_unique<FakeWire>(hub, 0), {0, kPes, 1, {}, true});
  const size_t job = bytes_in_use() - start;
  const TeamLayout layout(topology, {0, 1, kPes}, 0);
  if (job == 0) GTEST_SKIP() << "a sanitizer has replaced malloc";
  std::printf("%d PEs: %zu bytes of state, and %zu steps for each team\n", kPes, job,
              layout.steps.size());
  EXPECT_LT(job, 32 * kPes);
  EXPECT_EQ(layout.steps.size(), 10);
  EXPECT_EQ(hub.messages, 0);
}

}  // namespace
}  // namespace symheap::core
