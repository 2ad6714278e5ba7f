// The strategies' speed and fragmentation on the same traces, beside a best fit on std::map.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <random>
#include <set>
#include <symheap/placement/buddy.hpp>
#include <symheap/placement/bump.hpp>
#include <symheap/placement/tlsf.hpp>
#include <vector>

namespace {

using std::uint64_t;

constexpr uint64_t kGranule = 64;
constexpr uint64_t kCapacity = uint64_t{1} << 50;

// Blocks and gaps by offset, and gaps again by size.
class MapBestFit {
 public:
  void grow(uint64_t capacity) { add_gap(spans_.end(), 0, capacity); }

  std::optional<uint64_t> allocate(uint64_t size, uint64_t /*alignment*/) {
    const auto [room, offset] = gaps_.extract(gaps_.lower_bound({size, 0})).value();
    const auto span = spans_.find(offset);
    span->second = {size, false};
    if (room > size) add_gap(std::next(span), offset + size, room - size);
    return offset;
  }

  void release(uint64_t offset) {
    auto span = spans_.find(offset);
    uint64_t size = span->second.size;
    if (span != spans_.begin() && std::prev(span)->second.is_gap) {
      offset = std::prev(span)->first;
      size += remove_gap(std::prev(span));
    }
    if (std::next(span)->second.is_gap) size += remove_gap(std::next(span));
    add_gap(spans_.erase(span), offset, size);
  }

 private:
  struct Span {
    uint64_t size;
    bool is_gap;
  };
  using Spans = std::map<uint64_t, Span>;

  void add_gap(Spans::iterator before, uint64_t offset, uint64_t size) {
    spans_.emplace_hint(before, offset, Span{size, true});
    gaps_.emplace(size, offset);
  }

  uint64_t remove_gap(Spans::iterator gap) {
    const uint64_t size = gap->second.size;
    gaps_.erase({size, gap->first});
    spans_.erase(gap);
    return size;
  }

  Spans spans_;
  std::set<std::pair<uint64_t, uint64_t>> gaps_;
};

enum class Order : std::uint8_t { kRandom, kOldestFirst, kNewestFirst };

struct Trace {
  const char* name;
  std::size_t live;
  double largest;  // Sizes are spread evenly over the powers of two from kGranule to this.
  Order order;
  std::size_t burst;  // So many blocks are freed, and then as many allocated.
};

constexpr Trace kTraces[] = {
    {"a million small", 1'000'000, 4096, Order::kRandom, 1},
    {"a million mixed", 1'000'000, 1 << 20, Order::kRandom, 1},
    {"a thousand mixed", 1000, 1 << 26, Order::kRandom, 1},
    {"phases", 20'000, 1 << 22, Order::kRandom, 10'000},
    {"queue", 10'000, 1 << 20, Order::kOldestFirst, 1},
    {"stack", 10'000, 1 << 20, Order::kNewestFirst, 100},
};

constexpr std::size_t kSteps = 2'000'000;

struct Step {
  std::uint32_t slot;
  std::uint32_t size;
};

std::vector<Step> steps_of(const Trace& trace) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> exponent(0, std::log2(trace.largest / kGranule));
  std::vector<std::uint32_t> slots(trace.live);
  std::vector<Step> steps;
  const auto add = [&](std::size_t slot) {
    steps.push_back(
        {static_cast<std::uint32_t>(slot),
         static_cast<std::uint32_t>(kGranule * std::lround(std::exp2(exponent(random))))});
  };
  for (std::size_t slot = 0; slot < trace.live; ++slot) add(slots[slot] = slot);
  for (std::size_t oldest = 0; steps.size() < trace.live + kSteps;) {
    for (std::size_t place = 0; place < trace.burst; ++place) {
      if (trace.order == Order::kRandom) {
        std::swap(slots[place],
                  slots[std::uniform_int_distribution(place, trace.live - 1)(random)]);
        add(slots[place]);
      } else if (trace.order == Order::kOldestFirst) {
        add(oldest++);
        if (oldest == trace.live) oldest = 0;
      } else {
        add(trace.live - trace.burst + place);
      }
    }
  }
  return steps;
}

// The peak is the highest end of any block, over the most bytes that were ever live.
template <class Make>
void strategy(benchmark::State& state, Make make) {
  const Trace& trace = kTraces[state.range(0)];
  state.SetLabel(trace.name);
  const std::vector<Step> steps = steps_of(trace);
  const auto placer = make(kGranule);
  placer->grow(kCapacity);
  std::vector<std::pair<uint64_t, uint64_t>> blocks(trace.live);
  uint64_t live = 0;
  uint64_t most_live = 0;
  uint64_t peak = 0;
  const auto allocate = [&](const Step& step) {
    const uint64_t offset = placer->allocate(step.size, 1).value_or(kCapacity);
    blocks[step.slot] = {offset, step.size};
    most_live = std::max(most_live, live += step.size);
    peak = std::max(peak, offset + step.size);
  };
  std::for_each_n(steps.begin(), trace.live, allocate);
  for (const Step* next = &steps[trace.live]; state.KeepRunningBatch(trace.burst);
       next += trace.burst) {
    // The trace's own cache miss is no part of any strategy's time.
    __builtin_prefetch(&blocks[std::min(next + 4, &steps.back())->slot]);
    for (std::size_t i = trace.burst; i-- > 0;) {
      placer->release(blocks[next[i].slot].first);
      live -= blocks[next[i].slot].second;
    }
    std::for_each_n(next, trace.burst, allocate);
  }
  state.counters["peak/live"] = static_cast<double>(peak) / static_cast<double>(most_live);
}

std::unique_ptr<MapBestFit> make_map(uint64_t /*granule*/) {
  return std::make_unique<MapBestFit>();
}

void traces(benchmark::internal::Benchmark* row) {
  row->DenseRange(0, std::size(kTraces) - 1)->Iterations(kSteps);
}

BENCHMARK_CAPTURE(strategy, tlsf, symheap::make_tlsf)->Apply(traces);
BENCHMARK_CAPTURE(strategy, buddy, symheap::make_buddy)->Apply(traces);
BENCHMARK_CAPTURE(strategy, bump, symheap::make_bump)->Apply(traces);
BENCHMARK_CAPTURE(strategy, map, make_map)->Apply(traces);

}  // namespace
