// Times every operation that an interface has, over round sizes and over odd ones drawn from a
// seed.
#pragma once

#include <functional>
#include <map>
#include <string>

#include "harness.hpp"
#include "operations.hpp"

namespace bench {

// Makes the calls, waits for them, and returns the seconds.
using Runner = std::function<double(const Arguments&, const Walk&)>;
using Runners = std::map<Op, Runner>;  // An empty one cannot be launched.

inline constexpr std::size_t kSlack = 4096;  // Past the buffers' ends, for offsets and pitches.

// NVSHMEM hands the host's and streams' collectives to NCCL, which refuses PEs that share a GPU.
// Its own are meant for small sizes.
#if defined(BENCH_NVSHMEM)
inline constexpr std::size_t kLargestComparedCollective = 32 * kKiB;
#else
inline constexpr std::size_t kLargestComparedCollective = SIZE_MAX;
#endif

struct Buffers {
  char* source;
  char* dest;
  std::size_t bytes;
  char* plain_source = nullptr;  // If set, the local ends of puts and gets.
  char* plain_dest = nullptr;
};

void fill_source(const Buffers& buffers, int me);

struct Interface {
  const char* part;
  std::string name;
  Buffers buffers;
  Runners runners;
  std::size_t largest_copy = SIZE_MAX;
  std::size_t largest_collective = SIZE_MAX;
  std::size_t callers = 1;
  bool moves_on = true;  // Or else every call has the same buffers, which may stay cached.
};

// Holds what all interfaces share. Making and destroying one is collective.
class Sweep {
 public:
  explicit Sweep(Harness& harness);
  Sweep(const Sweep&) = delete;
  Sweep& operator=(const Sweep&) = delete;
  ~Sweep();

  [[nodiscard]] Harness& harness() const { return h_; }
  [[nodiscard]] const Buffers& buffers() const { return buffers_; }

  void run(const Interface& interface);

 private:
  struct Case;

  double time(const Interface& interface, const Case& c);
  bool is_right(const Case& c, char* dest, bool dest_is_plain,
                const std::function<void()>& call) const;

  Harness& h_;
  Buffers buffers_;
  Arguments shared_{};
  std::size_t cursor_ = 0;
};

void run_kernel_rows(Sweep& sweep);
void run_host_rows(Sweep& sweep, bool gpu_heap);
void run_allocation_rows(Harness& harness, const char* part);
void run_network_rows(Harness& harness);

}  // namespace bench
