#include "sweep.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <stdexcept>
#include <vector>

#include "expected.hpp"

namespace bench {
namespace {

using std::size_t;

constexpr size_t kWordWindow = 2 * kMiB;  // It stays in a GPU's second cache, but not in its first.
constexpr size_t kLargestWaitSet = 32 * kKiB;
constexpr double kLongestCall = 0.25;

struct Size {
  size_t bytes;
  size_t dest_offset = 0;
  size_t source_offset = 0;
  bool is_drawn = false;
};

bool is_sized(Family family) {
  return family == Family::kCopy || family == Family::kWaitSet || family == Family::kCollective;
}

// One element, the powers of eight, and between each two an odd size with any alignment.
std::vector<Size> sizes_of(const Operation& operation, unsigned seed) {
  const size_t element = operation.element;
  if (!is_sized(operation.family)) return {{element}};
  std::mt19937_64 random(seed * kOperations.size() + static_cast<size_t>(operation.op));
  const auto offset = [&] { return random() % 16 / element * element; };
  std::vector<Size> sizes;
  if (element < 8) sizes.push_back({element});
  for (size_t round = 8; round <= 1024 * kMiB; round *= 8) {
    sizes.push_back({round});
    const double factor = std::pow(8, static_cast<double>(random() % 1000 + 1) / 1002);
    const size_t elements = static_cast<size_t>(static_cast<double>(round) * factor) / element | 1;
    sizes.push_back({elements * element, offset(), offset(), true});
  }
  return sizes;
}

// Through the library, as the memory may be on a GPU.
void write(void* to, const void* from, size_t bytes, int me) {
  SHMEM(putmem)(to, from, bytes, me);
  SHMEM(quiet)();
}

long read(const void* word, int pe) { return SHMEM(long_g)(static_cast<const long*>(word), pe); }

}  // namespace

void fill_source(const Buffers& buffers, int me) {
  std::vector<float> values(std::min(kPeriod, (buffers.bytes + kSlack) / 4));
  for (size_t i = 0; i < values.size(); ++i) values[i] = source_value(me, i);
  for (size_t at = 0; at < buffers.bytes + kSlack; at += 4 * kPeriod) {
    const size_t bytes = std::min(4 * kPeriod, buffers.bytes + kSlack - at);
    if (buffers.plain_source != nullptr) {
      std::memcpy(buffers.plain_source + at, values.data(), bytes);
    } else {
      write(buffers.source + at, values.data(), bytes, me);
    }
  }
}

struct Sweep::Case {
  const Operation& operation;
  const Runner& runner;
  Size size;
  Outcome outcome;

  [[nodiscard]] bool gets() const {
    return operation.op == Op::kGet || operation.op == Op::kStridedGet;
  }
  [[nodiscard]] size_t span() const {
    return std::max(outcome.source_bytes(), outcome.dest_bytes());
  }

  [[nodiscard]] bool is_called_by(int pe) const {
    return pe == 0 || operation.family >= Family::kMeeting ||
           (pe == 1 && operation.op == Op::kRoundTrip);
  }
};

Sweep::Sweep(Harness& harness)
    : h_(harness),
      buffers_{static_cast<char*>(allocate(h_.options().largest + kSlack)),
               static_cast<char*>(allocate(h_.options().largest + kSlack)), h_.options().largest} {
  shared_.words = static_cast<Words*>(allocate(sizeof(Words)));
  shared_.send_counts = static_cast<size_t*>(allocate(2 * sizeof(size_t) * h_.pes()));
  if (buffers_.source == nullptr || buffers_.dest == nullptr || shared_.words == nullptr ||
      shared_.send_counts == nullptr)
    throw std::runtime_error("the buffers do not fit in the heap; lower --largest");
  shared_.recv_counts = shared_.send_counts + h_.pes();
  const Words zeroes{};
  write(shared_.words, &zeroes, sizeof zeroes, h_.me());
  fill_source(buffers_, h_.me());
  shared_.me = h_.me();
  shared_.pe = h_.me() == 0 ? h_.right() : 0;
  shared_.round = 1;
  shared_.world = SHMEM_CONSTANT(TEAM_WORLD);
  shared_.split = copy_of_world(h_.pes());
  shared_.context = new_context();
  SHMEM(barrier_all)();
}

Sweep::~Sweep() {
  SHMEM(team_destroy)(shared_.split);
  release(shared_.send_counts);
  release(shared_.words);
  release(buffers_.dest);
  release(buffers_.source);
}

void Sweep::run(const Interface& interface) {
  for (const Operation& operation : kOperations) {
    const auto runner = interface.runners.find(operation.op);
    const bool is_paired = operation.op == Op::kRoundTrip;
    if (runner == interface.runners.end() || !runner->second || (is_paired && h_.pes() < 2) ||
        (interface.callers > 1 && (is_paired || operation.family > Family::kWord)) ||
        (interface.buffers.plain_source != nullptr && operation.family != Family::kCopy))
      continue;
    const size_t largest = operation.family == Family::kCollective ? interface.largest_collective
                           : operation.family == Family::kWaitSet  ? kLargestWaitSet
                                                                   : interface.largest_copy;
    double seconds_per_byte = 0;
    for (const Size& size : sizes_of(operation, h_.options().seed)) {
      const Case c{operation,
                   runner->second,
                   size,
                   {operation.op, size.bytes, size.source_offset, h_.me(), h_.pes(), shared_.pe}};
      const auto bytes = static_cast<double>(std::max(size.bytes, 64 * kKiB));
      if (size.bytes > largest || c.span() * interface.callers > interface.buffers.bytes ||
          seconds_per_byte * bytes > kLongestCall)
        break;
      seconds_per_byte = time(interface, c) / bytes;
    }
  }
}

double Sweep::time(const Interface& interface, const Case& c) {
  const Family family = c.operation.family;
  Row row{interface.part, std::string(c.operation.name) + ", " + interface.name};
  if (is_sized(family)) {
    row.bytes = c.size.bytes;
    if (c.size.is_drawn)
      row.note =
          " +" + std::to_string(c.size.dest_offset) + " +" + std::to_string(c.size.source_offset);
    if (family != Family::kWaitSet) row.traffic = c.outcome.traffic() * interface.callers;
  }
  if (!h_.wants(row.name())) return 0;

  const Buffers& buffers = interface.buffers;
  const bool is_plain = buffers.plain_source != nullptr;
  Arguments a = shared_;
  a.bytes = c.size.bytes;
  a.dest = (is_plain && c.gets() ? buffers.plain_dest : buffers.dest) + c.size.dest_offset;
  a.source = (is_plain && !c.gets() ? buffers.plain_source : buffers.source) + c.size.source_offset;
  if (c.operation.op == Op::kAlltoallv) {
    const std::vector<size_t> counts(h_.pes(), a.bytes / c.operation.element);
    write(a.send_counts, counts.data(), sizeof(size_t) * counts.size(), h_.me());
  }
  const auto call = [&](const Walk& walk) {
    a.round = shared_.round;
    if (c.operation.op == Op::kRoundTrip) shared_.round += walk.repeats;
    return c.is_called_by(h_.me()) ? c.runner(a, walk) : 0;
  };

  Walk walk{0, 0, 1, 1};
  if (family <= Family::kWait && interface.moves_on) {
    const bool is_copy = family == Family::kCopy;
    walk.pitch = is_copy ? (c.span() + 15) / 16 * 16 : interface.callers == 1 ? 136 : 8;
    if (is_copy && interface.callers == 1) walk.pitch = (walk.pitch + 255) / 256 * 256;
    const size_t step = walk.pitch * interface.callers;
    const size_t window = is_copy ? buffers.bytes : std::min(buffers.bytes, kWordWindow);
    walk.window = std::max<size_t>(window / step, 1) * step;
  }
  const double seconds = h_.time(row, [&](int repeats) {
    const size_t step = std::max<size_t>(walk.pitch * interface.callers, 1);
    walk.start = (cursor_ / step + 1) * step % walk.window;
    walk.repeats = repeats;
    if (family == Family::kCopy) cursor_ = walk.start + repeats * step;
    return call(walk);
  });
  h_.keep_last_if(
      is_right(c, a.dest, is_plain && c.gets(), [&] { call({0, walk.pitch, walk.window, 1}); }));
  return seconds;
}

// Makes one more call, and looks at both ends of what it has written.
bool Sweep::is_right(const Case& c, char* dest, bool dest_is_plain,
                     const std::function<void()>& call) const {
  const Family family = c.operation.family;
  const int me = h_.me();
  if (family == Family::kMeeting) return true;
  const size_t total = c.outcome.dest_bytes();
  std::vector<char> seen(std::min(total, kSlack), kUntouched);
  const std::array<size_t, 2> ends{0, total - seen.size()};
  const bool writes_dest = family != Family::kWait && family != Family::kWaitSet;
  for (const size_t at : ends) {
    if (dest_is_plain) std::ranges::copy(seen, dest + at);
    if (!dest_is_plain && writes_dest) write(dest + at, seen.data(), seen.size(), me);
  }
  Harness::meet();
  call();
  Harness::meet();

  if (family != Family::kCopy && family != Family::kCollective) {
    return me != 0 || (read(&shared_.words->fetched, me) == c.outcome.fetched(kUntouched) &&
                       (!writes_dest || read(dest, shared_.pe) == c.outcome.word(kUntouched)));
  }
  if (family == Family::kCopy && me != (c.gets() ? 0 : 1 % h_.pes())) return true;
  for (const size_t at : ends) {
    if (dest_is_plain) std::copy_n(dest + at, seen.size(), seen.begin());
    if (!dest_is_plain) SHMEM(getmem)(seen.data(), dest + at, seen.size(), me);
    for (size_t i = 0; i < seen.size(); ++i) {
      if (seen[i] != c.outcome.dest_byte(at + i)) return false;
    }
  }
  return true;
}

void run_rows(Harness& harness, bool gpu_heap) {
  if (gpu_heap || !harness.options().network) {
    Sweep sweep(harness);
    if (gpu_heap) run_kernel_rows(sweep);
    if (!harness.options().network) run_host_rows(sweep, gpu_heap);
  }
  harness.options().network ? run_network_rows(harness)
                            : run_allocation_rows(harness, gpu_heap ? "GPU heap" : "host heap");
}

}  // namespace bench
