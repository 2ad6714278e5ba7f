// Signals, fences and barriers over the reordering fabric, under ThreadSanitizer.
#include <gtest/gtest.h>

#include <symheap/algorithms/rma.hpp>
#include <symheap/algorithms/wait.hpp>

#include "algorithms/fake_job.hpp"

namespace symheap::core {
namespace {

using std::uint64_t;

constexpr std::size_t kWords = 40;

// PE 0's members fill a buffer with no sync of their own, `send` it, and PE 1's members check it.
void pass_messages(const std::function<void(const FakeCall&, uint64_t* data, uint64_t* flag,
                                            uint64_t round)>& send) {
  for (const unsigned members : {1U, 3U}) {
    run_fake_job(2, members, members, [&](const FakeCall& call) {
      auto* flag = call.heap<uint64_t>();
      auto* data = call.heap<uint64_t>(64);
      for (uint64_t round = 1; round <= 200; ++round) {
        if (call.fabric.me == 0) {
          for (std::size_t i = call.group.rank(); i < kWords; i += members) data[i] = round + i;
          send(call, data, flag, round);
          wait_until(call, "ivar", flag, SHMEM_CMP_EQ, round);
        } else {
          EXPECT_EQ(wait_until(call, "ivar", flag, SHMEM_CMP_GE, round), round);
          for (std::size_t i = 0; i < kWords; ++i) EXPECT_EQ(data[i], round + i);
          put_value(call, flag, round, 0);
        }
      }
    });
  }
}

TEST(Ordering, DataNeverArrivesAfterItsSignal) {
  pass_messages([](const FakeCall& call, uint64_t* data, uint64_t* flag, uint64_t round) {
    put_signal(call, Completion::kBlocking, data, data, kWords, 8, flag, round, SHMEM_SIGNAL_SET,
               1);
  });
  pass_messages([](const FakeCall& call, uint64_t* data, uint64_t* flag, uint64_t /*round*/) {
    put_signal(call, Completion::kBlocking, data, data, kWords, 8, flag, 1, SHMEM_SIGNAL_ADD, 1);
  });
}

TEST(Ordering, AFenceOrAQuietKeepsAFlagBehindItsData) {
  pass_messages([](const FakeCall& call, uint64_t* data, uint64_t* flag, uint64_t round) {
    put(call, Completion::kNonBlocking, data, data, kWords, 8, 1);
    round % 2 == 0 ? fence(call) : quiet(call);
    put_value(call, flag, round, 1);
  });
}

TEST(Ordering, AGroupsWaitForAllSeesEveryFlagsData) {
  constexpr std::size_t kFlags = 14;
  run_fake_job(2, 3, 5, [](const FakeCall& call) {
    auto* flags = call.heap<uint64_t>();
    auto* data = call.heap<uint64_t>(256);
    for (uint64_t round = 1; round <= 30; ++round) {
      if (call.fabric.me == 0) {
        for (std::size_t i = 0; i < kFlags; ++i) {
          const std::size_t at = (i * 3 + round) % kFlags;
          put_signal(call, Completion::kBlocking, data + at, &round, 1, 8, flags + at, round,
                     SHMEM_SIGNAL_SET, 1);
        }
      } else {
        watch_all(call, Patience::kWait, wait_set(flags, kFlags, nullptr, SHMEM_CMP_EQ, round));
        for (std::size_t i = 0; i < kFlags; ++i) EXPECT_EQ(data[i], round);
      }
      barrier(call, call.world_team());
    }
  });
}

TEST(Ordering, ABarrierCompletesPutsAndCarriesNotes) {
  for (const auto& [pes, members] : {std::pair{1, 2U}, {2, 1U}, {5, 3U}, {8, 9U}, {64, 1U}}) {
    run_fake_job(pes, members, 0, [pes = pes](const FakeCall& call) {
      const int me = call.fabric.me;
      for (int round = 0; round < 20; ++round) {
        int* inbox = call.heap<int>() + round % 2;
        put_value(call, inbox, round * 100 + me, (me + 1) % pes);
        barrier(call, call.world_team(), kAlone, round * 100 + me,
                [&](int rank, int note) { EXPECT_EQ(note, round * 100 + rank); });
        EXPECT_EQ(*inbox, round * 100 + (me + pes - 1) % pes);
      }
    });
  }
}

TEST(Checks, ABadArgumentIsNamedAndNothingIsWritten) {
  run_fake_job(1, 1, 0, [](const FakeCall& call) {
    auto* flag = call.heap<uint64_t>();
    auto* last = call.heap<uint64_t>(FakePe::kHeapBytes) - 1;
    uint64_t values[2] = {7, 7};
    const auto expect_fault = [&](std::string_view argument, FaultKind kind, uint64_t* dest,
                                  const void* source, std::size_t count, void* sig_addr, int op,
                                  int pe) {
      try {
        put_signal(call, Completion::kBlocking, dest, source, count, 8,
                   static_cast<uint64_t*>(sig_addr), 1, op, pe);
        ADD_FAILURE() << argument;
      } catch (const Fault& fault) {
        EXPECT_EQ(fault.argument, argument);
        EXPECT_EQ(fault.kind, kind);
      }
      quiet(call);
      EXPECT_EQ(*flag + *last, 0);
    };
    constexpr int kSet = SHMEM_SIGNAL_SET;
    expect_fault("pe", FaultKind::kPe, last, values, 1, flag, kSet, 1);
    expect_fault("pe", FaultKind::kPe, last, values, 1, flag, kSet, -1);
    expect_fault("dest", FaultKind::kOutsideSegment, values, values, 1, flag, kSet, 0);
    expect_fault("dest", FaultKind::kOutsideSegment, last, values, 2, flag, kSet, 0);
    expect_fault("dest", FaultKind::kOutsideSegment, last, values, (1ULL << 61) + 1, flag, kSet, 0);
    expect_fault("source", FaultKind::kNullBuffer, last, nullptr, 1, flag, kSet, 0);
    expect_fault("sig_addr", FaultKind::kOutsideSegment, last, values, 1, values, kSet, 0);
    expect_fault("sig_addr", FaultKind::kMisaligned, last, values, 1, call.heap<char>(4), kSet, 0);
    expect_fault("sig_op", FaultKind::kSignalOperation, last, values, 1, flag, SHMEM_CMP_EQ, 0);
  });
}

}  // namespace
}  // namespace symheap::core
