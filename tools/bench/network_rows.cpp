// Host calls from the first PE to the last, while the others wait in a barrier.
#include <numeric>

#include "plain_socket.hpp"
#include "sweep.hpp"

namespace bench {
namespace {

constexpr std::size_t kWords = 64 * kMiB / sizeof(long);

// `step` runs on PE 0, and a quiet after the last is timed too.
template <class Step>
void time_one_way(Harness& h, const std::string& row, const Unit& unit, double work_each,
                  std::size_t full, const Step& step) {
  if (!h.wants(row)) return;
  const int repeats = h.repeats(full);
  h.measure(row, unit, work_each * repeats, [&] {
    const double seconds = seconds_of([&] {
      for (int i = 0; h.me() == 0 && i < repeats; ++i) step(i);
      SHMEM(quiet)();
    });
    SHMEM(barrier_all)();
    return seconds;
  });
}

void latencies(Harness& h, long* word, int pe) {
  long expected = 0;
  bool right = true;
  SHMEM(long_p)(word, expected, pe);
  SHMEM(barrier_all)();
  time_one_way(h, "far put + quiet, 8 B", kMicroseconds, 1, 5000, [&](int) {
    SHMEM(long_p)(word, ++expected, pe);
    SHMEM(quiet)();
  });
  time_one_way(h, "far get, 8 B", kMicroseconds, 1, 5000,
               [&](int) { right &= SHMEM(long_g)(word, pe) == expected; });
  time_one_way(h, "far fetch-add", kMicroseconds, 1, 5000,
               [&](int) { right &= SHMEM(long_atomic_fetch_add)(word, 1, pe) == expected++; });
  h.verify("far words", right);
  if (const std::string row = "far barrier"; h.wants(row)) {
    h.measure(row, kMicroseconds, h.repeats(5000), [&] {
      return seconds_of([&] {
        for (int i = 0; i < h.repeats(5000); ++i) SHMEM(barrier_all)();
      });
    });
  }
}

// To words that are not next to each other.
void rates(Harness& h, long* words, int pe) {
  constexpr std::size_t kRepeats = 100'000;
  const auto place = [&](int i) { return words + std::size_t{4099} * i % kMiB; };
  const int last = h.repeats(kRepeats) - 1;
  long expected = SHMEM(long_g)(place(last), pe);
  SHMEM(barrier_all)();
  time_one_way(h, "far put rate, 8 B", kMillionsPerSecond, 1, kRepeats,
               [&](int i) { SHMEM(long_p)(place(i), expected = i, pe); });
  time_one_way(h, "far atomic add rate", kMillionsPerSecond, 1, kRepeats, [&](int i) {
    SHMEM(long_atomic_add)(place(i), 1, pe);
    expected += i == last ? 1 : 0;
  });
  h.verify("far rates", h.me() != 0 || SHMEM(long_g)(place(last), pe) == expected);
  SHMEM(barrier_all)();
}

void transfers(Harness& h, long* words, int pe, std::size_t bytes, const PlainSocket& socket) {
  const std::size_t full =
      std::max<std::size_t>(std::min<std::size_t>(256 * kMiB / bytes, 2000), 1);
  std::vector<long> mine(bytes / sizeof(long));
  std::iota(mine.begin(), mine.end(), bytes);
  std::vector<long> fetched(mine.size());
  const auto size = static_cast<double>(bytes);
  if (h.me() == 0) SHMEM(putmem)(words, mine.data(), bytes, pe);
  time_one_way(h, "far put + quiet, " + size_label(bytes), kGigabytesPerSecond, size, full,
               [&](int i) {
                 mine[0] = i;
                 SHMEM(putmem)(words, mine.data(), bytes, pe);
                 SHMEM(quiet)();
               });
  SHMEM(barrier_all)();
  const auto get = [&](int) { SHMEM(getmem)(fetched.data(), words, bytes, pe); };
  time_one_way(h, "far get, " + size_label(bytes), kGigabytesPerSecond, size, full, get);
  if (h.me() == 0) get(0);
  h.verify("far put and get", h.me() != 0 || fetched == mine);
  SHMEM(barrier_all)();

  if (const std::string row = "limit: plain socket, " + size_label(bytes); h.wants(row)) {
    h.measure(row, kGigabytesPerSecond, size * h.repeats(full), [&] {
      return seconds_of([&] {
        for (int i = 0; i < h.repeats(full); ++i) socket.pass(mine.data(), bytes);
      });
    });
  }
}

}  // namespace

void run_network_rows(Harness& h) {
  auto* words = static_cast<long*>(allocate(kWords * sizeof(long)));
  if (words == nullptr) throw std::runtime_error("cannot allocate 64 MiB");
  const int last = h.pes() - 1;
  latencies(h, words, last);
  rates(h, words, last);
  const PlainSocket socket(h.me(), last);
  for (const std::size_t bytes : {kMiB / 16, kMiB, 5 * kMiB, 64 * kMiB})
    transfers(h, words, last, bytes, socket);
  release(words);
}

}  // namespace bench
