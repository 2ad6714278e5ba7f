// Calls on streams, and in graphs.
#include "gpu/support.hpp"
#include "support/collective_model.hpp"

namespace symheap::test {
namespace {

#define AND_THE_STREAM , stream
struct StreamApi {
  SYMHEAP_TEST_COLLECTIVES(, shmemx_, _on_stream, AND_THE_STREAM);
  hipStream_t stream;
};

// `replays` changes the data from one replay of a graph to the next.
__global__ void prepare(Round round, const unsigned* replays, uint32_t* dest, uint32_t* source) {
  round.number += round.kind == Kind::kCollect ? 0 : 1000 * *replays;
  for (int i = 0; i < 30 && static_cast<int>((round.slow_member + *replays) % 8) == shmem_my_pe();
       ++i)
    core::pause();
  round.prepare(shmem_my_pe(), dest, source, core::Grid::rank(), core::Grid::size());
}

__global__ void check(Round round, const unsigned* replays, const uint32_t* dest, int* errors) {
  round.number += round.kind == Kind::kCollect ? 0 : 1000 * *replays;
  if (round.wrong(shmem_my_pe(), dest, core::Grid::rank(), core::Grid::size()) != 0) *errors = 1;
}

__global__ void count_replay(unsigned* replays) { ++*replays; }

struct BlockApi {
  SYMHEAP_TEST_COLLECTIVES(__device__, shmemx_, _block, );
};

__global__ void call_by_block(Round round, uint32_t* dest, const uint32_t* source) {
  round.call(BlockApi{SHMEM_TEAM_WORLD}, shmem_my_pe(), dest, source);
}

class Streams : public testing::Test {
 protected:
  static constexpr size_t kMost = 1'000'000;

  Streams() { expect_ok(hipStreamCreateWithFlags(&stream_, hipStreamNonBlocking)); }
  ~Streams() override { expect_ok(hipStreamDestroy(stream_)); }

  void queue(const Round& round, bool by_block = false) {
    uint32_t* dest = dest_.get() + round.offset;
    uint32_t* source = source_.get() + round.offset;
    prepare<<<16, 256, 0, stream_>>>(round, replays_.get(), dest, source);
    if (by_block) {
      call_by_block<<<1, 256, 0, stream_>>>(round, dest, source);
    } else {
      round.call(StreamApi{SHMEM_TEAM_WORLD, stream_}, shmem_my_pe(), dest, source);
    }
    check<<<16, 256, 0, stream_>>>(round, replays_.get(), dest, errors_.get());
  }

  hipStream_t stream_{};
  Symmetric<uint32_t> dest_{Round::capacity(shmem_n_pes(), kMost)};
  Symmetric<uint32_t> source_{Round::capacity(shmem_n_pes(), kMost)};
  Symmetric<unsigned> replays_{1};
  Symmetric<int> errors_{1};
};

TEST_F(Streams, CollectivesAgreeWithTheModel) {
  for (unsigned number = 0; number < 200; ++number)
    queue(Round::draw(number, shmem_n_pes(), number % 4 == 0 ? kMost : 2000));
  finish_kernels();
  EXPECT_EQ(errors_.values()[0], 0);
}

TEST_F(Streams, SomePesMayCallFromAKernelInstead) {
  for (unsigned number = 0; number < 100; ++number) {
    Round round = Round::draw(number, shmem_n_pes(), 100'000);
    if (number % 2 == 0)
      round = {Kind::kBroadcast, number, 4 * round.count, 0, round.members, round.root, 0};
    queue(round, Round::mix(number * 64 + shmem_my_pe()) % 2 == 0);
  }
  finish_kernels();
  EXPECT_EQ(errors_.values()[0], 0);
}

TEST_F(Streams, ACopyBetweenDifferentAlignmentsArrives) {
  constexpr size_t kBytes = 1'000'003;
  auto* dest = reinterpret_cast<uint8_t*>(dest_.get());
  auto* source = reinterpret_cast<uint8_t*>(source_.get());
  write(source + 6, random_bytes(kBytes, shmem_my_pe()));
  shmemx_putmem_on_stream(dest + 1, source + 6, kBytes, right_pe(), stream_);
  shmemx_barrier_all_on_stream(stream_);
  finish_kernels();
  Bytes expected = random_bytes(kBytes, left_pe());
  expected.insert(expected.begin(), 0);
  expected.push_back(0);
  EXPECT_TRUE(read(dest, kBytes + 2) == expected);
}

// It lets the next kernel start long before it has written anything.
__global__ void write_late(uint32_t* words, uint32_t value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
  for (int i = 0; i < 50; ++i) core::pause();
  words[threadIdx.x] = value;
}

TEST_F(Streams, ACallWaitsForAKernelThatLetsItStartEarly) {
  constexpr unsigned kWords = 64;
  const Symmetric<uint64_t> flag(1);
  std::vector<uint32_t> expected;
  for (uint32_t round = 0; round < 30; ++round) {
    uint32_t* dest = dest_.get() + size_t{round} * kWords;
    write_late<<<1, kWords, 0, stream_>>>(source_.get(), round + 1);
    if (round % 3 == 0)
      shmemx_uint32_put_on_stream(dest, source_.get(), kWords, right_pe(), stream_);
    if (round % 3 == 1) {
      shmemx_uint32_put_signal_on_stream(dest, source_.get(), kWords, flag.get(), 1,
                                         SHMEM_SIGNAL_ADD, right_pe(), stream_);
    }
    if (round % 3 == 2)
      shmemx_uint32_max_reduce_on_stream(SHMEM_TEAM_WORLD, dest, source_.get(), kWords, stream_);
    expected.insert(expected.end(), kWords, round + 1);
  }
  shmemx_barrier_all_on_stream(stream_);
  finish_kernels();
  EXPECT_EQ(read(dest_.get(), expected.size()), expected);
}

TEST_F(Streams, AGraphReplaysAThousandTimesWithChangingData) {
  const Symmetric<uint64_t> arrived(1);
  hipGraph_t graph{};
  hipGraphExec_t executable{};
  expect_ok(hipStreamBeginCapture(stream_, hipStreamCaptureModeGlobal));
  for (const auto& [kind, count] : {std::pair{Kind::kSum, 9},
                                    {Kind::kBroadcast, 100},
                                    {Kind::kAlltoall, 3},
                                    {Kind::kSumInPlace, 20'000}}) {
    queue({kind, 0, static_cast<size_t>(count), 0, shmem_n_pes(), 0, 0});
  }
  shmemx_barrier_all_on_stream(stream_);
  shmemx_putmem_signal_on_stream(source_.get(), dest_.get(), 100'000, arrived.get(), 1,
                                 SHMEM_SIGNAL_ADD, right_pe(), stream_);
  shmemx_barrier_all_on_stream(stream_);
  count_replay<<<1, 1, 0, stream_>>>(replays_.get());
  expect_ok(hipStreamEndCapture(stream_, &graph));
  expect_ok(hipGraphInstantiateWithFlags(&executable, graph, 0));
  for (int i = 0; i < 1000; ++i) expect_ok(hipGraphLaunch(executable, stream_));
  finish_kernels();
  EXPECT_EQ(errors_.values()[0], 0);
  EXPECT_EQ(arrived.values()[0], 1000);
  expect_ok(hipGraphExecDestroy(executable));
  expect_ok(hipGraphDestroy(graph));
}

// The host could not give the signal if any call before it had blocked.
TEST_F(Streams, CallsNeverBlockTheHost) {
  const Symmetric<uint64_t> flags(2);
  write(source_.get(), std::vector<uint32_t>(kMost, 1));
  shmemx_signal_wait_until_on_stream(flags.get(), SHMEM_CMP_EQ, 1, stream_);
  shmemx_uint32_sum_reduce_on_stream(SHMEM_TEAM_WORLD, source_.get(), source_.get(), kMost,
                                     stream_);
  shmemx_uint32_put_signal_on_stream(dest_.get(), source_.get(), kMost, flags.get() + 1, 1,
                                     SHMEM_SIGNAL_SET, right_pe(), stream_);
  shmemx_quiet_on_stream(stream_);
  EXPECT_EQ(hipStreamQuery(stream_), hipErrorNotReady);
  static_cast<void>(hipGetLastError());
  shmem_signal_set(flags.get(), 1, shmem_my_pe());
  shmem_signal_wait_until(flags.get() + 1, SHMEM_CMP_EQ, 1);
  EXPECT_TRUE(read(dest_.get(), kMost) == std::vector<uint32_t>(kMost, shmem_n_pes()));
  finish_kernels();
}

}  // namespace
}  // namespace symheap::test
