// Each PE works on its right neighbour, and reads the outcome back.
#include "walk/checks.hpp"

namespace symheap::test {
namespace {

Bytes word(std::uint64_t value) {
  Raw raw{};
  raw.set(value);
  return {raw.bytes, raw.bytes + sizeof value};
}

void check_transfer(const Walker& w) {
  const Bytes data = random_bytes(kWalkElements * w.element(), shmem_my_pe());
  const bool is_put = w.is("put");
  write(w.area(0), data, is_put ? shmem_my_pe() : right_pe());
  write(w.area(2), word(0xffffffff), right_pe());
  Arguments a{};
  a.dest = w.area(1);
  a.source = w.area(0);
  a.sig_addr = w.area(2);
  a.signal.set(std::uint64_t{2});
  a.sig_op = SHMEM_SIGNAL_ADD;
  a.pe = right_pe();
  std::ignore = w.call(a);
  w.expect_area(1, data, is_put ? right_pe() : shmem_my_pe());
  w.expect_area(2, word(w.is("signal") ? 0x100000001 : 0xffffffff), right_pe());
}

void check_scalar(const Walker& w) {
  const Bytes value = w.encode(-0x123456789abcd - shmem_my_pe());
  Arguments a{};
  a.dest = a.source = w.area(0);
  a.value = Walker::raw(value);
  a.pe = right_pe();
  if (w.is("g")) {
    write(w.area(0), value, right_pe());
    EXPECT_EQ(w.significant(w.call(a)), w.significant(value));
  } else {
    std::ignore = w.call(a);
    Bytes stored = read(w.area(0), w.element(), right_pe());
    EXPECT_EQ(w.significant(stored), w.significant(value));
    w.expect_area(0, stored, right_pe());
  }
}

// All bits set is below one if the type is signed, and above it if not.
void check_comparison(const Walker& w) {
  write(w.area(0), w.encode(-1));
  const bool below = w.number() == Number::kSigned;
  const std::tuple<int, int, bool> cases[] = {
      {SHMEM_CMP_LT, 1, below},  {SHMEM_CMP_LE, 1, below}, {SHMEM_CMP_GT, 1, !below},
      {SHMEM_CMP_GE, 1, !below}, {SHMEM_CMP_EQ, 1, false}, {SHMEM_CMP_NE, 1, true},
      {SHMEM_CMP_LT, -1, false}, {SHMEM_CMP_LE, -1, true}, {SHMEM_CMP_GT, -1, false},
      {SHMEM_CMP_GE, -1, true},  {SHMEM_CMP_EQ, -1, true}, {SHMEM_CMP_NE, -1, false}};
  for (const auto& [cmp, target, holds] : cases) {
    if (w.is("wait") && !holds) continue;
    Arguments a{};
    a.ivar = a.sig_addr = w.area(0);
    a.cmp = cmp;
    a.cmp_value = Walker::raw(w.encode(target));
    const Bytes result = w.call(a);
    if (w.is("test")) {
      EXPECT_EQ(Walker::raw(result).as<int>(), holds ? 1 : 0) << cmp << " " << target;
    } else if (w.is("signal")) {
      EXPECT_EQ(w.significant(result), w.encode(-1));
    }
  }
}

// What these order is tested under load elsewhere; here they must link, return and keep a put.
void check_ordering(const Walker& w) {
  write(w.area(0), word(shmem_my_pe()), right_pe());
  std::ignore = w.call({});
  if (w.is("_all")) w.expect_area(0, word(left_pe()), shmem_my_pe());
  w.expect_area(0, word(shmem_my_pe()), right_pe());
}

[[maybe_unused]] const bool added =
    add_check({"put", "put_nbi", "get", "get_nbi", "put_signal", "put_signal_nbi"},
              check_transfer) &&
    add_check({"p", "g"}, check_scalar) &&
    add_check({"test", "wait_until", "signal_wait_until", "signal_fetch"}, check_comparison) &&
    add_check({"fence", "quiet", "barrier_all", "sync_all"}, check_ordering);

}  // namespace
}  // namespace symheap::test
