#include "walk/checks.hpp"

namespace symheap::test {

TEST(ApiWalk, EveryNameDoesWhatItSays) {
  const Symmetric<std::uint8_t> scratch(4 * Walker::kAreaBytes);
  ASSERT_GT(walk_entries().size(), 200);
  for (const Entry& entry : walk_entries()) {
    SCOPED_TRACE(entry.name);
    const auto check = walk_checks().find(entry.operation);
    ASSERT_NE(check, walk_checks().end()) << "no check for " << entry.operation;
    check->second(Walker(entry, scratch.get()));
    shmem_barrier_all();
  }
}

}  // namespace symheap::test
