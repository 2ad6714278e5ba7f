// Each check works out every member's source, and from those its own dest.
#include "walk/checks.hpp"

namespace symheap::test {
namespace {

bool on_active_set(const Walker& w) {
  return w.is("to_all") || w.name().ends_with("32") || w.name().ends_with("64");
}

int my_rank(const Walker& w) {
  return on_active_set(w) ? shmem_my_pe() : shmem_n_pes() - 1 - shmem_my_pe();
}

void call_with_source(const Walker& w, Arguments& a, const Bytes& source) {
  write(w.area(0), source);
  EXPECT_EQ(Walker::raw(w.call(a)).as<int>(), 0);
  EXPECT_EQ(read(static_cast<long*>(a.pSync) + 2, 1)[0], SHMEM_SYNC_VALUE);
}

// In an alltoallv, member `from` sends (from + to) % 3 elements to member `to`.
void check_movement(const Walker& w) {
  const std::size_t members = shmem_n_pes();
  const std::size_t rank = my_rank(w);
  Arguments a = w.arguments();
  a.PE_root = static_cast<int>(members / 2);
  a.recv_counts = w.area(2);
  a.send_counts = w.area(3);
  std::vector<std::size_t> counts(members, kWalkElements);
  for (std::size_t other = 0; other < members && w.is("alltoallv"); ++other)
    counts[other] = (rank + other) % 3;
  write(static_cast<std::size_t*>(a.send_counts), counts);
  call_with_source(w, a, random_bytes(Walker::kAreaBytes, rank));

  const std::size_t dst = w.is("alltoalls") ? a.dst : 1;
  const std::size_t sst = w.is("alltoalls") ? a.sst : 1;
  Bytes expected(Walker::kAreaBytes, Walker::kUntouched);
  for (std::size_t from = 0; from < members; ++from) {
    if (w.is("broadcast") && (from != members / 2 || (from == rank && on_active_set(w)))) continue;
    const Bytes theirs = random_bytes(Walker::kAreaBytes, from);
    for (std::size_t i = 0; i < counts[from]; ++i) {
      std::copy_n(
          &theirs[((w.is("alltoall") ? rank * kWalkElements : 0) + i) * sst * w.element()],
          w.element(),
          &expected[((w.is("broadcast") ? 0 : from * kWalkElements) + i) * dst * w.element()]);
    }
  }
  w.expect_area(1, expected, shmem_my_pe());
  if (w.is("alltoallv")) {
    EXPECT_EQ(read(static_cast<std::size_t*>(a.recv_counts), members), counts);
  }
}

using Value = std::pair<std::int64_t, std::int64_t>;

// Small enough for every type to be exact, and negative on one member.
Value value_of(const Walker& w, std::size_t member, std::size_t index) {
  constexpr std::int64_t kValues[] = {3, -2, 1, 5, 1, 2, 1, 1};
  return {kValues[(member + index) % 8], w.number() == Number::kComplex ? 1 : 0};
}

Value combined(const Walker& w, Value a, Value b) {
  const bool less = w.number() == Number::kUnsigned
                        ? static_cast<std::uint64_t>(a.first) < static_cast<std::uint64_t>(b.first)
                        : a < b;
  if (w.is("sum")) return {a.first + b.first, a.second + b.second};
  if (w.is("prod"))
    return {a.first * b.first - a.second * b.second, a.first * b.second + a.second * b.first};
  if (w.is("max")) return less ? b : a;
  if (w.is("min")) return less ? a : b;
  if (w.is("and")) return {a.first & b.first, 0};
  return {w.is("xor") ? a.first ^ b.first : a.first | b.first, 0};
}

void check_reduction(const Walker& w) {
  const std::size_t members = shmem_n_pes();
  const std::size_t rank = my_rank(w);
  Bytes source;
  for (std::size_t i = 0; i < members * kWalkElements; ++i) {
    const Value value = value_of(w, rank, i);
    std::ranges::copy(w.encode(value.first, value.second), std::back_inserter(source));
  }
  Arguments a = w.arguments();
  call_with_source(w, a, source);

  const std::size_t counted = w.is("inscan") ? rank + 1 : w.is("exscan") ? rank : members;
  for (std::size_t i = 0; i < kWalkElements; ++i) {
    const std::size_t index = w.is("scatter") ? rank * kWalkElements + i : i;
    Value total{};
    for (std::size_t member = 0; member < counted; ++member) {
      total = member == 0 ? value_of(w, 0, index) : combined(w, total, value_of(w, member, index));
    }
    EXPECT_EQ(w.significant(read(w.area(1) + i * w.element(), w.element())),
              w.significant(w.encode(total.first, total.second)));
  }
  w.expect_area(1, read(w.area(1), kWalkElements * w.element()), shmem_my_pe());
}

[[maybe_unused]] const bool added =
    add_check("broadcast|f?collect|alltoall[sv]?", check_movement) &&
    add_check(".*_(reduce(_scatter)?|to_all|..scan)", check_reduction);

}  // namespace
}  // namespace symheap::test
