#include "scenarios/scenario.hpp"

int main(int argc, char** argv) {
  REQUIRE(argc == 2 && symheap::test::scenarios().contains(argv[1]));
  symheap::test::scenarios()[argv[1]]();
  std::printf("finished\n");
}
