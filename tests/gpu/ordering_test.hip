// Signals, waits and barriers between kernels, under load.
#include "gpu/support.hpp"

namespace symheap::test {
namespace {

using std::uint64_t;

// Only word `odd_one` is not zero.
__global__ void search(short* words, size_t count, size_t odd_one, int* errors) {
  size_t found[2] = {};
  words[odd_one] = 1;
  if (shmem_short_wait_until_any(words, count, nullptr, SHMEM_CMP_NE, 0) != odd_one ||
      shmem_short_test_some(words, count, found, nullptr, SHMEM_CMP_NE, 0) != 1 ||
      found[0] != odd_one || shmem_short_test_all(words, count, nullptr, SHMEM_CMP_EQ, 0) != 0 ||
      shmem_short_test_all(words, odd_one, nullptr, SHMEM_CMP_EQ, 0) != 1)
    ++*errors;
  words[odd_one] = 0;
}

TEST(KernelWaits, FindTheOneWordAtEveryPlace) {
  constexpr size_t kCount = 21;
  const Symmetric<short> words(kCount);
  const Pinned<int> errors;
  for (size_t place = 0; place < kCount; ++place)
    search<<<1, 1>>>(words.get(), kCount, place, errors.get());
  finish_kernels();
  EXPECT_EQ(errors[0], 0);
}

constexpr int kChannels = 4;

struct Channel {
  static constexpr unsigned kWords = 1500;
  uint64_t outbox[kWords];
  uint64_t inbox[kWords];
  uint64_t arrived;
  uint64_t consumed;
};

// The members write, send and check with no sync of their own, each on another member's words.
template <class Scope>
__global__ void pass_messages(Channel* channels, unsigned words, int rounds, int* errors) {
  Channel& c = channels[blockIdx.x];
  const int right = (shmem_my_pe() + 1) % shmem_n_pes();
  const int left = (shmem_my_pe() + shmem_n_pes() - 1) % shmem_n_pes();
  for (uint64_t round = 1; round <= static_cast<uint64_t>(rounds); ++round) {
    for (unsigned i = Scope::rank(); i < words; i += Scope::size()) c.outbox[words - 1 - i] = round;
    if (round % 3 == 0) {
      Scope::putmem_nbi(c.inbox, c.outbox, words * sizeof round, right);
      if (Scope::rank() == 0) {
        shmem_quiet();
        shmem_p(&c.arrived, round, right);
      }
    } else {
      Scope::put_signal(c.inbox, c.outbox, words, &c.arrived, round % 3 == 1 ? round : 1,
                        round % 3 == 1 ? SHMEM_SIGNAL_SET : SHMEM_SIGNAL_ADD, right);
    }
    if (Scope::signal_wait_until(&c.arrived, SHMEM_CMP_GE, round) != round) atomicAdd(errors, 1);
    for (unsigned i = Scope::rank(); i < words; i += Scope::size()) {
      if (c.inbox[words - 1 - i] != round) atomicAdd(errors, 1);
    }
    Scope::put_signal(c.inbox, c.outbox, 0, &c.consumed, round, SHMEM_SIGNAL_SET, left);
    Scope::signal_wait_until(&c.consumed, SHMEM_CMP_EQ, round);
  }
}

template <class Scope>
void expect_messages_in_order(unsigned threads, unsigned words) {
  const Symmetric<Channel> channels(kChannels);
  const Symmetric<int> errors(1);
  pass_messages<Scope><<<kChannels, threads>>>(channels.get(), words, 5000, errors.get());
  finish_kernels();
  EXPECT_EQ(errors.values()[0], 0) << threads << " threads";
}

TEST(KernelOrdering, DataNeverArrivesAfterItsSignal) {
  expect_messages_in_order<ByThread>(1, 9);
  expect_messages_in_order<ByWave>(32, 301);
  expect_messages_in_order<ByBlock>(200, Channel::kWords);
}

// One PE dawdles in each round, so that the others run as far ahead as the barrier lets them.
template <class Scope>
__global__ void rotate_with_barriers(int* slots, int rounds, int* errors) {
  const int me = shmem_my_pe();
  const int pes = shmem_n_pes();
  for (int round = 1; round <= rounds; ++round) {
    int* row = slots + static_cast<std::size_t>(round % 2) * Scope::size();
    if (round % 16 == me) core::pause();
    shmem_int_p(row + Scope::rank(), round, (me + round) % pes);
    Scope::barrier_all();
    if (row[Scope::size() - 1 - Scope::rank()] != round) atomicAdd(errors, 1);
  }
}

template <class Scope>
void expect_barriers_to_complete_puts(unsigned threads) {
  const Symmetric<int> slots(2048);
  const Symmetric<int> errors(1);
  rotate_with_barriers<Scope><<<1, threads>>>(slots.get(), 3000, errors.get());
  finish_kernels();
  EXPECT_EQ(errors.values()[0], 0) << threads << " threads";
}

TEST(KernelOrdering, ABarrierCompletesEveryThreadsPuts) {
  expect_barriers_to_complete_puts<ByThread>(1);
  expect_barriers_to_complete_puts<ByWave>(32);
  for (const unsigned threads : {3, 34, 1024}) expect_barriers_to_complete_puts<ByBlock>(threads);
}

__global__ void spin_on_gets(const long* flags, int pe) {
  while (shmem_long_g(flags, pe) == 0) {
  }
  for (long seen = 0; seen == 0;) shmem_long_get(&seen, flags + 1, 1, pe);
  while (shmem_long_test(const_cast<long*>(flags) + 2, SHMEM_CMP_EQ, 0) != 0) {
  }
}

TEST(KernelOrdering, ALoopOfGetsSeesAChange) {
  const Symmetric<long> flags(3);
  spin_on_gets<<<1, 1>>>(flags.get(), right_pe());
  for (int i = 0; i < 3; ++i) {
    usleep(5000);
    shmem_long_p(flags.get() + i, 1, shmem_my_pe());
  }
  finish_kernels();
}

__global__ void watch_for_tearing(const uint64_t* word, int* errors) {
  for (uint64_t seen = 0; seen != 1;) {
    seen = shmem_signal_fetch(word);
    if (seen > 1 && seen != ~uint64_t{0}) ++*errors;
  }
}

TEST(KernelOrdering, AWordFromTheHostIsNeverTorn) {
  const Symmetric<uint64_t> word(1);
  const Symmetric<int> errors(1);
  watch_for_tearing<<<1, 1>>>(word.get(), errors.get());
  for (uint64_t i = 0; i < 2000; ++i) shmem_uint64_p(word.get(), 0 - i % 2, right_pe());
  shmem_uint64_p(word.get(), 1, right_pe());
  finish_kernels();
  EXPECT_EQ(errors.values()[0], 0);
}

__global__ void add_signals(uint64_t* count, int adds) {
  for (int i = 0; i < adds; ++i)
    shmem_putmem_signal(nullptr, nullptr, 0, count, 1, SHMEM_SIGNAL_ADD, 0);
}

TEST(KernelOrdering, AddsFromKernelsAndHostsLoseNothing) {
  const Symmetric<uint64_t> count(1);
  add_signals<<<2, 64>>>(count.get(), 2000);
  for (int i = 0; i < 200; ++i) {
    shmem_putmem_signal(nullptr, nullptr, 0, count.get(), 1, SHMEM_SIGNAL_ADD, 0);
  }
  finish_kernels();
  shmem_barrier_all();
  EXPECT_EQ(count.values(0)[0], (128 * 2000 + 200) * static_cast<uint64_t>(shmem_n_pes()));
}

// The last flag to be set differs from round to round.
template <bool kByWave>
__global__ void pass_many_flags(uint64_t* flags, unsigned count, int right, int* errors) {
  for (uint64_t round = 1; round <= 50; ++round) {
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
      for (int k = 0; k < 10 && i == round * 37 % count; ++k) core::pause();
      shmem_uint64_p(flags + i, round, right);
    }
    kByWave ? shmemx_uint64_wait_until_all_wave(flags, count, nullptr, SHMEM_CMP_EQ, round)
            : shmemx_uint64_wait_until_all_block(flags, count, nullptr, SHMEM_CMP_EQ, round);
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
      if (flags[i] != round) *errors = 1;
    }
    shmemx_barrier_all_block();
  }
}

TEST(KernelWaits, AGroupWaitsForEveryOneOfManyFlags) {
  constexpr unsigned kFlags = 1003;
  const Symmetric<uint64_t> flags(kFlags);
  const Symmetric<int> errors(1);
  pass_many_flags<true><<<1, 32>>>(flags.get(), kFlags, right_pe(), errors.get());
  pass_many_flags<false><<<1, 70>>>(flags.get(), kFlags, right_pe(), errors.get());
  finish_kernels();
  EXPECT_EQ(errors.values()[0], 0);
}

}  // namespace
}  // namespace symheap::test
