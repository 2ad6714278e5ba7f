// The sweep's interfaces on the host.
#include <algorithm>
#include <atomic>
#include <chrono>

#define BENCH_WHERE
#include "callers.hpp"

namespace bench {
namespace {

constexpr std::array kCommonOps{Op::kPut,     Op::kGet,      Op::kPutWord,
                                Op::kGetWord, Op::kFetchAdd, Op::kSum};

struct Host : Alone {
  BENCH_OPERATIONS(BENCH_PLAIN)
  BENCH_OP(kLock, SHMEM(set_lock)(&a.words->lock), SHMEM(clear_lock)(&a.words->lock))
};

struct OnHost {
  static constexpr bool serves([[maybe_unused]] Op op) {
#if defined(BENCH_NVSHMEM)  // It declares the others, but has none without a network.
    return op != Op::kPutSignal && op != Op::kRoundTrip &&
           (op <= Op::kGetWord || op >= Op::kBarrier);
#else
    return true;
#endif
  }

  template <class Caller, Op kOp>
  static Runner of() {
    return [](const Arguments& a, const Walk& walk) {
      long fetched = 0;
      const double seconds = seconds_of([&] {
        fetched = repeat<Caller, kOp>(a, walk);
        SHMEM(quiet)();
      });
      SHMEM(long_p)(&a.words->fetched, fetched, a.me);
      SHMEM(quiet)();
      return seconds;
    };
  }
};

// Each call is timed by itself, after a pause.
struct AfterAPause : OnHost {
  template <class Caller, Op kOp>
  static Runner of() {
    return [each = OnHost::of<Caller, kOp>()](const Arguments& a, const Walk& walk) {
      double seconds = 0;
      for (int i = 0; i < walk.repeats; ++i) {
        const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(100);
        while (std::chrono::steady_clock::now() < end) {
        }
        if (kOp >= Op::kLock) Harness::meet();
        seconds += each(a, {0, 0, 1, 1});
      }
      return seconds;
    };
  }
};

#if defined(BENCH_SYMHEAP)
struct WithContext : Alone {
  BENCH_OPERATIONS(BENCH_ON_CONTEXT)
};
#endif

void run_on_globals(Sweep& sweep, const Runners& runners) {
  constexpr std::size_t kBytes = 4 * kKiB;
  alignas(256) static std::array<char, kBytes + kSlack> source;
  alignas(256) static std::array<char, kBytes + kSlack> dest;
  Interface globals{"host heap", "host, globals", {source.data(), dest.data(), kBytes}, {}};
  for (const Op op : kCommonOps) globals.runners[op] = runners.at(op);
  globals.moves_on = false;
  fill_source(globals.buffers, sweep.harness().me());
  sweep.run(globals);
}

void run_from_plain_memory(Sweep& sweep, Interface interface) {
  Buffers& buffers = interface.buffers;
  buffers.bytes = std::min(buffers.bytes, 128 * kMiB);
  std::vector<char> source(buffers.bytes + kSlack);
  std::vector<char> dest(source.size());
  buffers.plain_source = source.data();
  buffers.plain_dest = dest.data();
  fill_source(buffers, sweep.harness().me());
  interface.name = "host, pageable";
  sweep.run(interface);
}

// Each PE hears from every other, with no library: the least for a call that compares all PEs'.
void run_meeting_limit(Harness& h, const Buffers& buffers) {
  struct alignas(128) Line {
    std::uint64_t round;
  };
  auto* mine = reinterpret_cast<Line*>(
      buffers.dest + -reinterpret_cast<std::uintptr_t>(buffers.dest) % sizeof(Line));
  std::vector<Line*> theirs(h.pes());
  for (int pe = 0; pe < h.pes(); ++pe)
    theirs[pe] = static_cast<Line*>(SHMEM(ptr)(mine + h.me(), pe));
  if (!Harness::all_agree(!std::ranges::contains(theirs, nullptr))) return;
  std::fill_n(mine, h.pes(), Line{});
  std::uint64_t round = 0;
  h.time({"limit", "limit: meeting, host"}, [&](int repeats) {
    return seconds_of([&] {
      for (int i = 0; i < repeats; ++i) {
        ++round;
        for (Line* line : theirs)
          std::atomic_ref(line->round).store(round, std::memory_order_release);
        for (int pe = 0; pe < h.pes(); ++pe) {
          while (std::atomic_ref(mine[pe].round).load(std::memory_order_acquire) < round) {
          }
        }
      }
    });
  });
}

}  // namespace

void run_host_rows(Sweep& sweep, bool gpu_heap) {
  Interface host{gpu_heap ? "GPU heap" : "host heap", "host", sweep.buffers(),
                 runners_of<OnHost, Host>()};
  host.moves_on = false;
  if (gpu_heap) {
    host.largest_collective = kLargestComparedCollective;
    host.runners.erase(Op::kWaitSome);  // Its indices would be on the GPU.
  }
  if (!gpu_heap) run_meeting_limit(sweep.harness(), sweep.buffers());
  sweep.run(host);
  gpu_heap ? run_from_plain_memory(sweep, host) : run_on_globals(sweep, host.runners);
  host.largest_copy = host.largest_collective = 4 * kKiB;
  if (gpu_heap) {
    host.part = "GPU heap, lone calls";
    host.name = "host, lone";
    host.runners.clear();
    const Runners lone = runners_of<AfterAPause, Host>();
    for (const Op op : kCommonOps) {
      if (lone.contains(op)) host.runners[op] = lone.at(op);
    }
    return sweep.run(host);
  }
#if defined(BENCH_SYMHEAP)
  host.name = "host, C++";
  host.runners = runners_of<OnHost, Typed<symheap::by_thread>>();
  sweep.run(host);
  host.name = "host, context";
  host.runners = runners_of<OnHost, WithContext>();
  sweep.run(host);
#endif
}

}  // namespace bench
