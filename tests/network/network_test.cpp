// The network's protocol, over a wire that reorders.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "network/fake_cluster.hpp"

namespace symheap::core {
namespace {

using namespace std::chrono_literals;
using std::size_t;
using std::uint64_t;
using testing::HasSubstr;

constexpr uint64_t kHost = FakeCluster::kHostKey;
constexpr uint64_t kGpu = FakeCluster::kGpuKey;
constexpr Haste kSoon = Haste::kIfAlone;

LocalBuffer buffer_of(void* address) { return {static_cast<char*>(address)}; }

std::string next_event(Network& network) {
  for (;; std::this_thread::sleep_for(1ms)) {
    const std::vector<NetworkEvent> events = network.take_events();
    if (!events.empty()) return events[0].text;
  }
}

// No quiet comes between the operations, and yet each must see all before it.
void expect_operations_in_order(FakeCluster& cluster, int origin, int target) {
  std::mt19937_64 random(origin);
  std::vector<char> noise(FakeCluster::kBytes);
  std::ranges::generate(noise, [&] { return static_cast<char>(random()); });
  std::array model = cluster.pes[target].memory;
  for (int step = 0; step < 1500; ++step) {
    const uint64_t key = random() % 2;
    const size_t bytes = 1 + random() % (step % 25 == 0 ? kMiB : size_t{2} << random() % 12);
    const size_t offset = (kMiB - 4096 + random() % 8192 - random() % bytes) % (2 * kMiB);
    const Place place = FakeCluster::place(target, key, offset);
    const bool local_on_gpu = random() % 2 == 0;
    if (const uint64_t choice = random() % 8; choice < 4) {
      char* from = &noise[random() % kMiB];
      cluster[origin].put(place, {from, local_on_gpu}, {bytes}, kSoon);
      std::copy_n(from, bytes, &model[key][offset]);
    } else if (choice < 7) {
      const AtomicRequest request{static_cast<AtomicOp>(random() % 6), choice == 4 ? 4U : 8U,
                                  random()};
      const Place word = FakeCluster::place(target, key, offset / 8 * 8);
      const uint64_t old =
          apply_atomic(request.op, &model[key][word.offset], request.bytes, request.operand, 0);
      uint64_t seen = old;
      if (random() % 4 == 0) {
        cluster[origin].fetch(buffer_of(&(seen = 0)), word, request, kSoon);
        cluster[origin].settle();
      } else {
        cluster[origin].update(word, request, kSoon);
      }
      ASSERT_EQ(seen, old) << "step " << step;
    } else {
      std::vector<char> got(bytes);
      cluster[origin].get({got.data(), local_on_gpu}, place, {bytes}, kSoon);
      cluster[origin].settle();
      ASSERT_TRUE(std::equal(got.begin(), got.end(), &model[key][offset])) << "step " << step;
    }
  }
  cluster.quiet(origin);
  EXPECT_TRUE(cluster.pes[target].memory == model);
}

TEST(Network, OperationsOnOnePeKeepTheirOrder) {
  for (const bool reaches_gpus : {false, true}) {
    FakeCluster cluster(3);
    cluster.hub.reaches_gpus = reaches_gpus;
    {
      const std::jthread same_origin([&] { expect_operations_in_order(cluster, 0, 2); });
      const std::jthread backwards([&] { expect_operations_in_order(cluster, 1, 0); });
      expect_operations_in_order(cluster, 0, 1);
    }
    EXPECT_GT(cluster.hub.one_sided, reaches_gpus ? 60 : 10);
  }
}

TEST(Network, AFlagInHostMemoryNeverPassesDataForTheGpu) {
  FakeCluster cluster(2);
  for (uint64_t round = 1; round <= 200; ++round) {
    std::vector<uint64_t> data(round % 10 == 0 ? 50'000 : round, round);
    const uint64_t key = round % 3 == 0 ? kHost : kGpu;
    cluster[0].put(FakeCluster::place(1, key, 8), buffer_of(data.data()), {8 * data.size()},
                   Haste::kMoreFollows);
    cluster[0].fence();
    if (round % 2 == 0)
      cluster[0].put(FakeCluster::place(1, kGpu, kMiB), buffer_of(data.data()), {8},
                     Haste::kMoreFollows);
    cluster[0].update(FakeCluster::place(1, kHost, 0), {AtomicOp::kAdd, 8, 1}, kSoon);
    while (cluster.word(1, kHost, 0) != round) std::this_thread::yield();
    ASSERT_EQ(cluster.word(1, key, 8 * data.size()), round);
  }
}

TEST(Network, ALoneOperationLeavesAtOnceAndAStreamIsBatched) {
  FakeCluster cluster(2);
  uint64_t value = 5;
  cluster[0].put(FakeCluster::place(1, kHost, 0), buffer_of(&value), {8}, kSoon);
  EXPECT_EQ(cluster.hub.messages, 1);
  for (size_t i = 0; i < 100'000; ++i)
    cluster[0].put(FakeCluster::place(1, kHost, 16 * i), buffer_of(&value), {8}, kSoon);
  // The last of them leaves even if this thread never calls again.
  while (cluster.word(1, kHost, size_t{16} * 99'999) != value) std::this_thread::yield();
  EXPECT_LT(cluster.hub.messages, 10'000);
}

TEST(Network, AnAtomicThatWaitsForTheGpuHoldsUpNoOtherPe) {
  FakeCluster cluster(3);
  cluster.pes[0].courier.is_full = true;
  cluster[1].update(FakeCluster::place(0, kGpu, 0), {AtomicOp::kAdd, 8, 3}, kSoon);
  const Network::Mark added = cluster[1].begin_quiet();
  uint64_t value = 9;
  cluster[2].put(FakeCluster::place(0, kGpu, 8), buffer_of(&value), {8}, kSoon);
  cluster.quiet(2);
  EXPECT_EQ(cluster.word(0, kGpu, 8), 9);
  EXPECT_FALSE(cluster[1].has_reached(added));
  cluster.pes[0].courier.is_full = false;
  cluster[1].await(added);
  EXPECT_EQ(cluster.word(0, kGpu, 0), 3);
}

TEST(Network, AShortResultSurvivesALaterAtomicThatWaitsForTheGpu) {
  FakeCluster cluster(2);
  uint64_t value = 0x1122334455;
  cluster[1].put(FakeCluster::place(0, kGpu, 8), buffer_of(&value), {8}, kSoon);
  cluster.quiet(1);
  for (int round = 0; round < 20; ++round) {
    uint64_t seen = 0;
    cluster.pes[0].courier.is_full = true;
    cluster[1].get(buffer_of(&seen), FakeCluster::place(0, kGpu, 8), {5}, Haste::kMoreFollows);
    cluster[1].update(FakeCluster::place(0, kGpu, 0), {AtomicOp::kAdd, 8, 1}, Haste::kMoreFollows);
    const Network::Mark done = cluster[1].begin_quiet();
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    cluster.pes[0].courier.is_full = false;
    cluster[1].await(done);
    ASSERT_EQ(seen, value);
  }
}

TEST(Network, ThreadsThatKeepTheLockBusyStarveNoOne) {
  FakeCluster cluster(2);
  std::vector<std::jthread> busy;
  busy.reserve(6);
  for (int i = 0; i < 6; ++i) {
    busy.emplace_back([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) cluster[0].begin_quiet();
    });
  }
  for (const int origin : {0, 1}) {
    cluster[origin].update(FakeCluster::place(1 - origin, kHost, 0), {AtomicOp::kAdd, 8, 1}, kSoon);
    cluster.quiet(origin);
    EXPECT_EQ(cluster.word(1 - origin, kHost, 0), 1);
  }
}

TEST(Network, LettersOfAnySizeArriveWholeAndInOrder) {
  FakeCluster cluster(2);
  const std::array<size_t, 5> sizes{0, 1, 4097, 9 * kMiB + 3, 8};
  for (const size_t size : sizes)
    cluster[0].send_letter(1, size % 2, Letter(size, 'a'), Letter{'z'});
  for (const size_t size : sizes) {
    Letter expected(size + 1, 'a');
    expected.back() = 'z';
    EXPECT_TRUE(cluster[1].receive_letter(0, size % 2) == expected) << size;
  }
}

// A good put of ones at offset 0, and then `record`, whose payload has `payload` bytes.
std::vector<char> batch_with(uint64_t job, const Record& record, size_t payload) {
  const struct {
    MessageHeader header;
    Record good{kHost, 0, 8, RecordKind::kPut, 0, 0, 0};
    uint64_t ones = ~uint64_t{0};
    Record bad;
  } start{.header = {job, 1, 0, MessageKind::kRequests, 1, 0}, .bad = record};
  std::vector<char> message(sizeof start + payload, '\1');
  std::memcpy(message.data(), &start, sizeof start);
  return message;
}

TEST(Network, ABadMessageIsRefusedAndNothingIsWritten) {
  constexpr uint64_t kBytes = FakeCluster::kBytes;
  const auto record = [](RecordKind kind, uint64_t key, uint64_t offset, uint32_t bytes,
                         uint8_t op = 0) { return Record{key, offset, bytes, kind, op, 0, 0}; };
  using enum RecordKind;
  const std::vector<std::tuple<Record, size_t, const char*>> cases{
      {record(kPut, 9, 0, 8), 8, "key 0x9 names no symmetric memory"},
      {record(kPut, kHost, FakeCluster::kEnd, 8), 8, "8 bytes at offset"},
      {record(kPut, kGpu, kBytes - 8, 80), 80, "80 bytes at offset"},
      {record(kPut, kHost, kBytes + 8, 8), 8, "8 bytes at offset"},
      {record(kPut, kHost, ~uint64_t{0} - 3, 8), 8, "8 bytes at offset"},
      {record(kPut, kHost, 8, 64), 56, "cut short"},
      {record(kGet, kHost, 0, kMiB), 0, "do not fit"},
      {record(kUpdate, kHost, 4, 8), 8, "no atomic"},
      {record(kUpdate, kHost, 0, 2), 8, "no atomic"},
      {record(kFetch, kGpu, 0, 8, 6), 16, "no atomic"},
      {record(static_cast<RecordKind>(99), kHost, 0, 8), 8, "no request of kind 99"}};
  FakeCluster cluster(2);
  const std::array untouched = cluster.pes[1].memory;
  cluster[0].notify(1, {0, 0, "linked"});
  ASSERT_EQ(next_event(cluster[1]), "linked");
  cluster.hub.deliver(1, batch_with(FakeCluster::kJob + 1, record(kPut, kHost, 8, 8), 8));
  cluster.hub.deliver(1, {'h', 'i'});
  for (const auto& [bad, payload, cause] : cases) {
    cluster.hub.deliver(1, batch_with(FakeCluster::kJob, bad, payload));
    EXPECT_THAT(next_event(cluster[1]), testing::AllOf(HasSubstr("from PE 0"), HasSubstr(cause)));
  }
  EXPECT_TRUE(cluster.pes[1].memory == untouched);
}

TEST(Network, ASilentPeerIsNamedAndAnIdleOneIsNot) {
  FakeCluster cluster(3, 1s);
  cluster[0].update(FakeCluster::place(2, kHost, 0), {AtomicOp::kAdd, 8, 1}, kSoon);
  std::this_thread::sleep_for(2s);
  EXPECT_TRUE(cluster[0].take_events().empty());
  {
    const std::scoped_lock lock(cluster.hub.mutex);
    cluster.hub.is_cut = true;
  }
  EXPECT_THAT(next_event(cluster[0]), HasSubstr("PE 0: lost the link to PE 2"));
  EXPECT_THAT(next_event(cluster[2]), HasSubstr("PE 2: lost the link to PE 0"));
}

}  // namespace
}  // namespace symheap::core
