// What the checks of the walk share: scratch memory, and numbers of an entry's type.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <bit>
#include <string>

#include "support/symmetric.hpp"
#include "walk/walk.hpp"

namespace symheap::test {

class Walker {
 public:
  static constexpr std::size_t kAreaBytes = 1024;
  static constexpr std::size_t kAreas = 5;
  static constexpr std::uint8_t kUntouched = 0xa5;

  // The team numbers the PEs backwards, so that a call which ignores it goes wrong.
  Walker(const Entry& entry, std::uint8_t* scratch, shmem_team_t backwards, shmem_ctx_t context)
      : entry_(entry), scratch_(scratch), team_(backwards), context_(context) {
    Bytes fresh(4 * kAreaBytes, kUntouched);
    fresh.resize(kAreas * kAreaBytes);
    write(scratch_, fresh);
    shmem_barrier_all();
  }

  // The remote PE is the right neighbour. The last area is zeroed, and is the pSync.
  [[nodiscard]] Arguments arguments() const {
    Arguments a{};
    a.source = a.ivar = a.ivars = area(0);
    a.dest = area(1);
    a.sig_addr = area(2);
    a.pSync = a.lock = area(4);
    a.team = team_;
    a.ctx = context_;
    a.pe = a.target_pes[0] = has("_ctx_") ? shmem_n_pes() - 1 - right_pe() : right_pe();
    a.PE_size = shmem_n_pes();
    return a;
  }

  [[nodiscard]] std::string_view name() const { return entry_.name; }
  [[nodiscard]] bool has(std::string_view part) const {
    return name().find(part) != std::string_view::npos;
  }
  [[nodiscard]] std::size_t element() const { return entry_.element; }
  [[nodiscard]] Number number() const { return entry_.number; }
  [[nodiscard]] bool is(std::string_view part) const {
    return std::string_view(entry_.operation).find(part) != std::string_view::npos;
  }
  [[nodiscard]] std::uint8_t* area(int index) const { return scratch_ + index * kAreaBytes; }

  Bytes call(Arguments& arguments) const {
    const Raw result = entry_.invoke(entry_.index, arguments);
    shmem_quiet();
    return bytes_of(result);
  }

  static Bytes bytes_of(const Raw& raw) { return {raw.bytes, raw.bytes + sizeof raw.bytes}; }

  // A long double has only ten bytes that count.
  [[nodiscard]] Bytes significant(Bytes bytes) const {
    bytes.resize(number() == Number::kReal && element() == 16 ? 10 : element());
    return bytes;
  }

  [[nodiscard]] Bytes encode(std::int64_t value, std::int64_t imaginary = 0) const {
    Raw raw{};
    if (number() != Number::kReal) raw.set(value);
    if (number() == Number::kReal && element() == 4) raw.set(static_cast<float>(value));
    if (number() == Number::kReal && element() == 8) raw.set(static_cast<double>(value));
    if (number() == Number::kReal && element() == 16) raw.set(static_cast<long double>(value));
    if (number() == Number::kHalf) raw.set(static_cast<_Float16>(value));
    if (number() == Number::kBFloat16)
      raw.set(std::bit_cast<std::uint32_t>(static_cast<float>(value)) >> 16);
    if (number() == Number::kComplex && element() == 8)
      raw.set(std::array{static_cast<float>(value), static_cast<float>(imaginary)});
    if (number() == Number::kComplex && element() == 16)
      raw.set(std::array{static_cast<double>(value), static_cast<double>(imaginary)});
    return {raw.bytes, raw.bytes + element()};
  }

  static Raw raw(const Bytes& bytes) {
    Raw value{};
    std::ranges::copy(bytes, value.bytes);
    return value;
  }

  // The area holds `contents`, and nothing after them has changed.
  void expect_area(int index, Bytes contents, int pe) const {
    contents.resize(kAreaBytes, kUntouched);
    EXPECT_TRUE(read(area(index), kAreaBytes, pe) == contents) << "area " << index;
  }

 private:
  const Entry& entry_;
  std::uint8_t* scratch_;
  shmem_team_t team_;
  shmem_ctx_t context_;
};

struct Check {
  const char* operations;  // A regular expression.
  void (*run)(const Walker&);
};

// Files add theirs before main.
inline std::vector<Check>& walk_checks() {
  static std::vector<Check> checks;
  return checks;
}

inline bool add_check(const char* operations, void (*run)(const Walker&)) noexcept {
  walk_checks().push_back({operations, run});
  return true;
}

}  // namespace symheap::test
