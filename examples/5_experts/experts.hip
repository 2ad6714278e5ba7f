// The traffic of a mixture-of-experts layer. Dispatch sends each token to the PEs of the experts
// that it has chosen, and combine brings their answers back and adds them up.
//   mpirun -n 2 experts [MILLISECONDS]
#include <symheap/mirrored_buffer.hpp>
#include <symheap/symheap.hpp>

#include "../gpu.hpp"

constexpr unsigned kTokens = 128;  // On each PE.
constexpr unsigned kWidth = 7168;
constexpr unsigned kExperts = 256;
constexpr unsigned kTop = 8;
constexpr unsigned kRoutes = kTokens * kTop;  // Route r is choice r % kTop of token r / kTop.
constexpr unsigned kThreads = 256;

using Value = uint16_t;  // The size of a bfloat16, but exact, so that the check can be too.
using Row = Value[kWidth];

struct Layer {
  Row* tokens;           // [token]
  unsigned* choices;     // [route]: an expert.
  Row* inbox;            // [sender][route], since all of a sender's routes may lead here.
  unsigned* announced;   // [sender][route]: every PE's choices.
  Row* answers;          // [route]
  Row* results;          // [token]
  uint64_t* dispatched;  // The two signals only ever grow, and so need no reset.
  uint64_t* answered;
};

__device__ int home_of(unsigned expert) { return static_cast<int>(expert % shmem_n_pes()); }
__device__ Value answer_of(unsigned expert, Value value) { return value * (2 * expert + 3) + 1; }
__device__ unsigned weight_of(unsigned route) { return route % kTop + 1; }

// Stands in for the layer before, and for the router. A block for each token.
__global__ void make_tokens(Layer layer, unsigned round) {
  const unsigned token = blockIdx.x;
  const uint64_t seed =
      example::random_at((uint64_t{round} * shmem_n_pes() + shmem_my_pe()) * kTokens + token);
  for (unsigned i = threadIdx.x; i < kWidth; i += kThreads) {
    layer.tokens[token][i] = static_cast<Value>(example::random_at(seed + i));
  }
  if (const unsigned choice = threadIdx.x; choice < kTop) {  // An odd step keeps them distinct.
    layer.choices[token * kTop + choice] = (seed + choice * (seed >> 32 | 1)) % kExperts;
  }
}

// A receiver cannot know how many tokens to wait for, so this signal makes up for those that go
// elsewhere: in all, each sender adds kRoutes + 1 on each PE.
__device__ void announce(const Layer& layer, int pe) {
  unsigned elsewhere = 0;
  for (unsigned route = threadIdx.x; route < kRoutes; route += kThreads) {
    elsewhere += __syncthreads_count(home_of(layer.choices[route]) != pe);
  }
  shmemx_uint_put_signal_nbi_block(layer.announced + shmem_my_pe() * kRoutes, layer.choices,
                                   kRoutes, layer.dispatched, elsewhere + 1, SHMEM_SIGNAL_ADD, pe);
}
static_assert(kRoutes % kThreads == 0, "every thread must reach each __syncthreads_count");

// A block for each PE, and then one for each token, whose waves share out its routes.
__global__ void send_tokens(Layer layer) {
  const unsigned pes = shmem_n_pes();
  if (blockIdx.x < pes) return announce(layer, static_cast<int>(blockIdx.x));
  const unsigned token = blockIdx.x - pes;
  for (unsigned choice = threadIdx.x / warpSize; choice < kTop; choice += kThreads / warpSize) {
    const unsigned route = token * kTop + choice;
    shmemx_uint16_put_signal_nbi_wave(layer.inbox[shmem_my_pe() * kRoutes + route],
                                      layer.tokens[token], kWidth, layer.dispatched, 1,
                                      SHMEM_SIGNAL_ADD, home_of(layer.choices[route]));
  }
}

// A block for each slot of the inbox.
__global__ void run_experts(Layer layer) {
  const unsigned expert = layer.announced[blockIdx.x];
  if (home_of(expert) != shmem_my_pe()) return;
  Value* row = layer.inbox[blockIdx.x];
  for (unsigned i = threadIdx.x; i < kWidth; i += kThreads) row[i] = answer_of(expert, row[i]);
}

// A block for each token of each sender.
__global__ void send_answers(Layer layer) {
  for (unsigned choice = threadIdx.x / warpSize; choice < kTop; choice += kThreads / warpSize) {
    const unsigned slot = blockIdx.x * kTop + choice;
    if (home_of(layer.announced[slot]) != shmem_my_pe()) continue;
    shmemx_uint16_put_signal_nbi_wave(layer.answers[slot % kRoutes], layer.inbox[slot], kWidth,
                                      layer.answered, 1, SHMEM_SIGNAL_ADD,
                                      static_cast<int>(slot / kRoutes));
  }
}

struct alignas(16) Piece {
  static constexpr unsigned kValues = 8;
  Value values[kValues];
};
constexpr unsigned kPieces = kWidth / Piece::kValues;

// A thread for each piece of each token.
__global__ void add_answers(Layer layer) {
  const unsigned token = (blockIdx.x * kThreads + threadIdx.x) / kPieces;
  const unsigned piece = (blockIdx.x * kThreads + threadIdx.x) % kPieces;
  Piece sum{};
  for (unsigned choice = 0; choice < kTop; ++choice) {
    const Piece answer =
        reinterpret_cast<const Piece*>(layer.answers[token * kTop + choice])[piece];
    for (unsigned i = 0; i < Piece::kValues; ++i)
      sum.values[i] += weight_of(choice) * answer.values[i];
  }
  reinterpret_cast<Piece*>(layer.results[token])[piece] = sum;
}
static_assert(kTokens * kPieces % kThreads == 0);

// A thread for each value of each token.
__global__ void count_wrong(Layer layer, unsigned* count) {
  const unsigned token = blockIdx.y;
  const unsigned i = blockIdx.x * kThreads + threadIdx.x;
  Value sum = 0;
  for (unsigned route = token * kTop; route < (token + 1) * kTop; ++route) {
    sum += weight_of(route) * answer_of(layer.choices[route], layer.tokens[token][i]);
  }
  if (layer.results[token][i] != sum) atomicAdd(count, 1);
}
static_assert(kWidth % kThreads == 0);

int main(int argc, char** argv) try {
  const unsigned milliseconds = example::argument(argc, argv, "MILLISECONDS", 1000, 3'600'000);
  const symheap::Session session;
  example::choose_gpu();
  const unsigned pes = shmem_n_pes();
  const unsigned slots = pes * kRoutes;

  // What is only sent is symmetric too, since the network reads it from there without a kernel.
  const symheap::Array<Row> tokens(kTokens), inbox(slots), answers(kRoutes), results(kTokens);
  const symheap::Array<unsigned> choices(kRoutes), announced(slots);
  const symheap::Array<uint64_t> dispatched(1), answered(1);
  const Layer layer{tokens.data(),  choices.data(), inbox.data(),      announced.data(),
                    answers.data(), results.data(), dispatched.data(), answered.data()};
  symheap::MirroredBuffer<unsigned> wrong(1);

  // Only the stream waits, never a grid, so no PE's blocks can keep another's from running.
  const dim3 every_value(kWidth / kThreads, kTokens);
  example::Stopwatch dispatch, combine;
  const auto run_round = [&](unsigned round) {
    make_tokens<<<kTokens, kThreads>>>(layer, round);
    shmemx_barrier_all_on_stream(nullptr);  // Every PE is done with its inbox.

    dispatch.start();
    send_tokens<<<pes + kTokens, kThreads>>>(layer);
    shmemx_signal_wait_until_on_stream(layer.dispatched, SHMEM_CMP_GE,
                                       uint64_t{round} * pes * (kRoutes + 1), nullptr);
    dispatch.stop();

    run_experts<<<slots, kThreads>>>(layer);

    combine.start();
    send_answers<<<pes * kTokens, kThreads>>>(layer);
    shmemx_signal_wait_until_on_stream(layer.answered, SHMEM_CMP_GE, uint64_t{round} * kRoutes,
                                       nullptr);
    add_answers<<<kTokens * kPieces / kThreads, kThreads>>>(layer);
    combine.stop();

    shmemx_quiet_on_stream(nullptr);  // The sources of the puts may be written again.
    count_wrong<<<every_value, kThreads>>>(layer, wrong.device());
  };

  run_round(1);  // Not timed, as it loads the kernels.
  double dispatch_seconds = 0;
  double combine_seconds = 0;
  unsigned timed = 0;
  const example::Deadline deadline(milliseconds);
  do {
    run_round(++timed + 1);
    dispatch_seconds += dispatch.seconds();
    combine_seconds += combine.seconds();
  } while (!deadline.passed());
  wrong.download();

  dispatch_seconds = example::largest_of_all_pes(dispatch_seconds);
  combine_seconds = example::largest_of_all_pes(combine_seconds);
  if (shmem_my_pe() == 0) {
    std::printf("%u PEs, %u tokens each, %u wide, top %u: dispatch %.1f us, combine %.1f us\n", pes,
                kTokens, kWidth, kTop, 1e6 * dispatch_seconds / timed,
                1e6 * combine_seconds / timed);
  }
  if (*wrong.host() == 0) return 0;
  std::fprintf(stderr, "PE %d: %u values are wrong\n", shmem_my_pe(), *wrong.host());
  return 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
