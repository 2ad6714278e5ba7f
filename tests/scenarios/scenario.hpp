// Small programs that test_scenarios.py starts under mpirun, to read their output and exit status.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

namespace symheap::test {

inline std::map<std::string, void (*)()>& scenarios() {
  static std::map<std::string, void (*)()> all;
  return all;
}

inline bool add_scenario(const char* name, void (*program)()) noexcept {
  return scenarios().emplace(name, program).second;
}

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
