#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <numeric>
#include <sstream>
#include <symheap/host_buffer.hpp>

namespace symheap {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr std::size_t kHugePage = std::size_t{2} << 20;

static_assert(!std::is_copy_constructible_v<HostBuffer<int>> &&
              std::is_nothrow_move_constructible_v<HostBuffer<int>>);

std::uintptr_t address(const void* pointer) { return reinterpret_cast<std::uintptr_t>(pointer); }

TEST(HostBuffer, IsZeroedAndAligned) {
  for (const std::size_t size :
       {std::size_t{1}, std::size_t{65}, kHugePage - 1, kHugePage, kHugePage + 1}) {
    const HostBuffer<char> buffer(size);
    EXPECT_EQ(std::count(buffer.begin(), buffer.end(), 0), size);
    EXPECT_EQ(address(buffer.data()) % (size >= kHugePage ? kHugePage : 64), 0);
  }
}

TEST(HostBuffer, ALargeOneAsksForHugePages) {
  if (!std::filesystem::exists("/sys/kernel/mm/transparent_hugepage"))
    GTEST_SKIP() << "this kernel has no huge pages";
  const HostBuffer<char> buffer(kHugePage);
  std::ifstream maps("/proc/self/smaps");
  std::string line;
  for (bool inside = false; std::getline(maps, line) && !(inside && line.starts_with("VmFlags"));) {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    char dash = 0;
    if (std::istringstream(line) >> std::hex >> begin >> dash >> end && dash == '-') {
      inside = begin <= address(buffer.data()) && address(buffer.data()) < end;
    }
  }
  EXPECT_THAT(line, HasSubstr(" hg"));
}

TEST(HostBuffer, ItsSizeFollowsEveryCall) {
  HostBuffer<int> buffer(kHugePage);
  std::iota(buffer.begin(), buffer.end(), 5);
  buffer.shrink(3);
  EXPECT_THAT(buffer, ElementsAre(5, 6, 7));

  HostBuffer<int> copy = buffer.copy();
  buffer.assign(buffer.data() + 1, 2);
  EXPECT_THAT(buffer, ElementsAre(6, 7));
  EXPECT_THAT(copy, ElementsAre(5, 6, 7));

  buffer = std::move(copy);
  EXPECT_EQ(buffer.size(), 3);
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_TRUE(copy.empty() && copy.data() == nullptr);
  buffer.allocate(4);
  EXPECT_THAT(buffer, ElementsAre(0, 0, 0, 0));
  buffer.free();
  buffer.free();
  EXPECT_TRUE(buffer.empty() && buffer.data() == nullptr && buffer.copy().empty());
}

TEST(HostBuffer, AFailureKeepsTheElements) {
  HostBuffer<int> buffer(2);
  buffer[1] = 9;
  EXPECT_THAT([&] { buffer.allocate(SIZE_MAX / 4 + 2); },
              ThrowsMessage<OutOfMemory>(HasSubstr("elements of 4 bytes are above the limit")));
  EXPECT_THAT([&] { buffer.shrink(3); },
              ThrowsMessage<std::invalid_argument>(HasSubstr("cannot shrink to 3")));
  EXPECT_THROW(buffer.assign(nullptr, 1), std::invalid_argument);
  EXPECT_THAT(buffer, ElementsAre(0, 9));
}

}  // namespace
}  // namespace symheap
