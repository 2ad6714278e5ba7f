// Small programs that test_scenarios.py starts under mpirun, to read their output and exit status.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace symheap::test {

bool add_scenario(const char* name, void (*program)()) noexcept;

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::printf("FAILED: %s\n", what);
  std::exit(99);
}

}  // namespace symheap::test

#define REQUIRE(condition) ::symheap::test::require(condition, #condition)
#define SCENARIO(name)                                                                   \
  void name();                                                                           \
  [[maybe_unused]] const bool name##_added = ::symheap::test::add_scenario(#name, name); \
  void name()
