// Communication from the host, on whichever memory the environment selects.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <numeric>
#include <thread>

#include "support/every_size.hpp"

namespace symheap::test {
namespace {

using std::size_t;
using std::uint64_t;
using std::uint8_t;

TEST(Queries, NameTheLibraryAndTheSpecification) {
  int major = 0;
  int minor = 0;
  int level = 0;
  std::array<char, SHMEM_MAX_NAME_LEN> name{};
  shmem_info_get_version(&major, &minor);
  shmem_info_get_name(name.data());
  shmem_query_thread(&level);
  EXPECT_EQ(major * 10 + minor, 16);
  EXPECT_STREQ(name.data(), SHMEM_VENDOR_STRING);
  EXPECT_EQ(level, SHMEM_THREAD_MULTIPLE);
}

TEST(HostRma, ChangesExactlyItsBytesAtEveryShortLength) {
  constexpr size_t kSlot = 336;
  constexpr size_t kLengths = 301;
  const Bytes mine = random_bytes(kSlot, shmem_my_pe());
  const Bytes theirs = random_bytes(kSlot, left_pe());
  for (size_t to = 0; to < 16; ++to) {
    const Symmetric<uint8_t> slots(kLengths * kSlot);
    Bytes expected(kLengths * kSlot);
    for (size_t bytes = 0; bytes < kLengths; ++bytes) {
      shmem_putmem_nbi(slots.get() + bytes * kSlot + to, &mine[bytes % 17], bytes, right_pe());
      std::copy_n(&theirs[bytes % 17], bytes, &expected[bytes * kSlot + to]);
    }
    shmem_barrier_all();
    EXPECT_TRUE(slots.values() == expected);
  }
}

TEST(HostRma, TakesSymmetricMemoryAsTheLocalBuffer) {
  for (const size_t bytes : {size_t{1}, size_t{9000}, size_t{70'001}, size_t{5'000'003}}) {
    const Symmetric<uint8_t> source(bytes + 3);
    const Symmetric<uint8_t> dest(bytes + 2);
    const Symmetric<uint8_t> fetched(bytes);
    write(source.get() + 3, random_bytes(bytes, shmem_my_pe()));
    shmem_putmem(dest.get() + 1, source.get() + 3, bytes, right_pe());
    shmem_barrier_all();
    shmem_getmem_nbi(fetched.get(), source.get() + 3, bytes, left_pe());
    shmem_quiet();
    Bytes expected = random_bytes(bytes, left_pe());
    EXPECT_TRUE(fetched.values() == expected);
    expected.insert(expected.begin(), 0);
    expected.push_back(0);
    EXPECT_TRUE(dest.values() == expected);
  }
}

TEST(HostRma, EverySizeArrivesAcrossGrowth) {
  Bytes local(kLargestTransfer);
  expect_every_size_to_arrive(heap_under_test, local.data(), std::memcpy);
}

TEST(HostRma, MovesMoreThanFourGibibytesInOneCall) {
  constexpr size_t kBytes = (size_t{4} << 30) + 4099;
  if (shmem_n_pes() > 1 || heap_stats().size < 3 * kBytes) {
    GTEST_SKIP() << "runs on one PE, with a heap of 12 GiB";
  }
  auto* block = static_cast<uint8_t*>(shmem_malloc(2 * kBytes + 1));
  if (block == nullptr) GTEST_SKIP() << "there is not enough free memory";
  const Bytes marks = random_bytes(5000, 3);
  write(block + kBytes - marks.size(), marks);
  shmem_uint8_p(block + 2 * kBytes, 0x5a, 0);
  shmem_putmem(block + kBytes, block, kBytes, 0);
  shmem_quiet();
  EXPECT_TRUE(read(block + 2 * kBytes - marks.size(), marks.size()) == marks);
  EXPECT_EQ(shmem_uint8_g(block + 2 * kBytes, 0), 0x5a);
  shmem_free(block);
}

TEST(HostRma, AnEmptyTransferNeedsNoBuffers) {
  const Symmetric<uint64_t> flag(1);
  shmem_putmem(nullptr, nullptr, 0, right_pe());
  shmem_getmem(nullptr, nullptr, 0, right_pe());
  shmem_putmem_signal(nullptr, nullptr, 0, flag.get(), 5, SHMEM_SIGNAL_SET, right_pe());
  EXPECT_EQ(shmem_signal_wait_until(flag.get(), SHMEM_CMP_NE, 0), 5);
}

TEST(HostRma, DataNeverArrivesAfterItsSignal) {
  constexpr size_t kWords = 3000;
  const Symmetric<uint64_t> data(kWords);
  const Symmetric<uint64_t> arrived(1);
  const Symmetric<uint64_t> consumed(1);
  for (uint64_t round = 1; round <= 300; ++round) {
    const std::vector<uint64_t> message(kWords, round);
    const bool add = round % 2 == 0;
    shmem_put_signal_nbi(data.get(), message.data(), kWords, arrived.get(), add ? 1 : round,
                         add ? SHMEM_SIGNAL_ADD : SHMEM_SIGNAL_SET, right_pe());
    shmem_signal_wait_until(arrived.get(), SHMEM_CMP_EQ, round);
    EXPECT_TRUE(data.values() == message) << "round " << round;
    shmem_p(consumed.get(), round, left_pe());
    shmem_wait_until(consumed.get(), SHMEM_CMP_EQ, round);
    shmem_quiet();
  }
}

TEST(HostRma, SignalsAddedByManyThreadsAndPesAreAllCounted) {
  constexpr int kThreads = 3;
  constexpr int kAdds = 200;
  const Symmetric<uint64_t> count(1);
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < kAdds; ++i) {
        shmem_putmem_signal(nullptr, nullptr, 0, count.get(), 1, SHMEM_SIGNAL_ADD, 0);
      }
    });
  }
  threads.clear();
  shmem_barrier_all();
  EXPECT_EQ(shmem_g(count.get(), 0), kThreads * kAdds * shmem_n_pes());
}

// On a GPU heap the pauses straddle the time for which the library's kernel waits for the next
// call.
TEST(HostRma, RunsOfCallsWithPausesAgreeWithTheModel) {
  constexpr size_t kWords = 12'000;
  const Symmetric<long> words(kWords);
  std::vector<long> model(kWords);
  std::mt19937 random(shmem_my_pe());
  for (int call = 0; call < 1500 && !HasFailure(); ++call) {
    const size_t at = random() % 8;
    const size_t stride = 1 + random() % 2;
    const size_t count = 1 + random() % ((kWords - 8) / stride >> random() % 12);
    std::vector<long> values(count);
    std::iota(values.begin(), values.end(), random());
    const auto step = static_cast<std::ptrdiff_t>(stride);
    switch (random() % 5) {
      case 0: shmem_long_p(words.get() + at, model[at] = call, right_pe()); break;
      case 1: EXPECT_EQ(shmem_long_g(words.get() + at, right_pe()), model[at]); break;
      case 2:
        EXPECT_EQ(shmem_long_atomic_fetch_inc(words.get() + at, right_pe()), model[at]++);
        break;
      case 3:
        shmem_long_iput(words.get() + at, values.data(), step, 1, count, right_pe());
        for (size_t i = 0; i < count; ++i) model[at + i * stride] = values[i];
        break;
      default:
        shmem_long_iget(values.data(), words.get() + at, 1, step, count, right_pe());
        for (size_t i = 0; i < count; ++i) ASSERT_EQ(values[i], model[at + i * stride]);
    }
    shmem_quiet();
    const auto end = std::chrono::steady_clock::now() +
                     std::chrono::microseconds(random() % 4 == 0 ? random() % 40 : 0);
    while (std::chrono::steady_clock::now() < end) {
    }
  }
  EXPECT_TRUE(words.values(right_pe()) == model);
}

TEST(HostWaits, FindTheOneWordAmongMany) {
  constexpr size_t kCount = 1300;
  const Symmetric<int> words(kCount);
  for (const size_t place : {0, 511, 512, 1299}) {
    std::array<size_t, 2> found{};
    write(words.get() + place, {1});
    EXPECT_EQ(shmem_int_wait_until_any(words.get(), kCount, nullptr, SHMEM_CMP_NE, 0), place);
    EXPECT_EQ(shmem_int_test_some(words.get(), kCount, found.data(), nullptr, SHMEM_CMP_NE, 0), 1);
    EXPECT_EQ(found[0], place);
    EXPECT_EQ(shmem_int_test_all(words.get(), kCount, nullptr, SHMEM_CMP_EQ, 0), 0);
    EXPECT_EQ(shmem_int_test_all(words.get(), place, nullptr, SHMEM_CMP_EQ, 0), 1);
    write(words.get() + place, {0});
  }
}

TEST(HostBarrier, MayMeetASync) {
  const Symmetric<int> inbox(2);
  for (int round = 0; round < 500; ++round) {
    shmem_int_p(inbox.get() + round % 2, round, right_pe());
    shmem_quiet();
    (round + shmem_my_pe()) % 2 == 0 ? shmem_barrier_all() : shmem_sync_all();
    EXPECT_EQ(shmem_int_g(inbox.get() + round % 2, shmem_my_pe()), round);
  }
}

TEST(HostRma, StridedElementsOfEveryWidthArriveAndComeBack) {
  using Strided = void(void*, const void*, std::ptrdiff_t, std::ptrdiff_t, size_t, int);
  constexpr size_t kCount = 700;
  const auto expect_round_trip = [&](size_t width, Strided* iput, Strided* iget) {
    const Symmetric<uint8_t> spread(3 * kCount * width);
    const Bytes mine = random_bytes(kCount * width, shmem_my_pe());
    iput(spread.get(), mine.data(), 3, 1, kCount, right_pe());
    shmem_barrier_all();
    const Bytes theirs = random_bytes(kCount * width, left_pe());
    Bytes expected(3 * kCount * width);
    for (size_t i = 0; i < theirs.size(); ++i)
      expected[i / width * 3 * width + i % width] = theirs[i];
    EXPECT_TRUE(spread.values() == expected) << width;
    Bytes back(mine.size());
    iget(back.data(), spread.get(), 1, 3, kCount, right_pe());
    EXPECT_TRUE(back == mine) << width;
  };
  expect_round_trip(1, shmem_iput8, shmem_iget8);
  expect_round_trip(2, shmem_iput16, shmem_iget16);
  expect_round_trip(4, shmem_iput32, shmem_iget32);
  expect_round_trip(8, shmem_iput64, shmem_iget64);
}

}  // namespace
}  // namespace symheap::test
