#include <map>
#include <string_view>

#include "scenarios/scenario.hpp"

namespace {

std::map<std::string_view, void (*)()>& scenarios() {
  static std::map<std::string_view, void (*)()> all;
  return all;
}

}  // namespace

bool symheap::test::add_scenario(const char* name, void (*program)()) noexcept {
  return scenarios().emplace(name, program).second;
}

int main(int argc, char** argv) {
  REQUIRE(argc == 2 && scenarios().contains(argv[1]));
  scenarios()[argv[1]]();
  std::printf("finished\n");
}
