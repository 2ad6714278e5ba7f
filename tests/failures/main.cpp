// A job of two PEs for test_failures.py, which judges what each PE writes to LOGS/<pe>.
//   failures LOGS cycles COUNT
//   failures LOGS sweep TRAFFIC SET_UP GPU [DONE...]
// A sweep fails so many occurrences of each call site of those kinds, but for the rounds in DONE.
#include <mpi.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "failures/injector.hpp"
#include "failures/leaks.hpp"
#include "failures/report.hpp"
#include "failures/rounds.hpp"
#include "memory/gpu_runtime.hpp"

namespace symheap::test {
namespace {

using Arguments = std::span<const std::string>;

// Not the one that prints, so that the cause has to travel.
constexpr int kFailingPe = 1;

// `addr2line -f -C -e failures` names the caller at that offset.
std::string name_of(const Target& target) {
  constexpr std::array kKinds{"traffic", "set-up", "gpu"};
  std::array<char, 128> name{};
  std::snprintf(name.data(), name.size(), "%s:%s:%#zx:%d",
                kKinds.at(std::to_underlying(target.site.kind)), target.site.name,
                target.site.offset, target.occurrence);
  return name.data();
}

// Traffic comes first, so that the last job has the most rounds before a sanitizer's check at exit.
std::vector<Target> choose_targets(const std::map<Site, int>& counts, Arguments limits,
                                   Arguments done) {
  std::vector<Target> targets;
  for (const auto& [site, count] : counts) {
    const int last = std::min(count, std::stoi(limits[std::to_underlying(site.kind)]));
    for (Target target{site, 1}; target.occurrence <= last; ++target.occurrence) {
      if (!std::ranges::contains(done, name_of(target))) targets.push_back(target);
    }
  }
  return targets;
}

void sweep(int pe, LeakCheck& leaks, Arguments limits, Arguments done) {
  report("round", "clean");
  run_full_round();
  std::map<Site, int> counts;
  leaks.run([&] { counts = run_with_failure({}, run_full_round); });
  leaks.overlook_those_found();

  std::vector<Target> targets;
  if (pe == kFailingPe) targets = choose_targets(counts, limits, done);
  unsigned long rounds = targets.size();
  MPI_Bcast(&rounds, 1, MPI_UNSIGNED_LONG, kFailingPe, MPI_COMM_WORLD);
  targets.resize(rounds);
  for (const Target& target : targets) {
    leaks.run([&] {
      report("round", pe == kFailingPe ? name_of(target) : "");
      run_with_failure(target, run_full_round);
    });
  }
}

void cycle(LeakCheck& leaks, int count) {
  report("round", "clean");
  for (int i = 0; i < 2; ++i) run_short_round();
  leaks.run([count] {
    for (int i = 0; i < count; ++i) run_short_round();
  });
}

int run(Arguments arguments) {
  int provided = 0;
  int pe = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &pe);
  if (std::freopen((arguments[0] + "/" + std::to_string(pe)).c_str(), "a", stderr) == nullptr)
    return 2;
  std::setvbuf(stderr, nullptr, _IONBF, 0);

  const char* memory = std::getenv("SYMHEAP_MEMORY");
  const bool on_gpu = memory != nullptr && std::string(memory).starts_with("gpu");
  // Init binds a GPU that is in use, and there a failure can be survived.
  if (on_gpu) core::gpu_runtime().free_memory(0);
  LeakCheck leaks(on_gpu);
  if (arguments[1] == "cycles") {
    cycle(leaks, std::stoi(arguments[2]));
  } else {
    sweep(pe, leaks, arguments.subspan(2, 3), arguments.subspan(5));
  }
  alarm(0);
  report("round", "end");
  MPI_Finalize();
  return 0;
}

}  // namespace
}  // namespace symheap::test

int main(int argc, char** argv) {
  return symheap::test::run(std::vector<std::string>(argv + 1, argv + argc));
}
