// What the checks of the walk share: scratch memory, and numbers of an entry's type.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <string>

#include "support/symmetric.hpp"
#include "walk/walk.hpp"

namespace symheap::test {

class Walker {
 public:
  static constexpr std::size_t kAreaBytes = 1024;
  static constexpr std::uint8_t kUntouched = 0xa5;

  Walker(const Entry& entry, std::uint8_t* scratch) : entry_(entry), scratch_(scratch) {
    write(scratch_, Bytes(4 * kAreaBytes, kUntouched));
    shmem_barrier_all();
  }

  [[nodiscard]] std::size_t element() const { return entry_.element; }
  [[nodiscard]] Number number() const { return entry_.number; }
  [[nodiscard]] bool is(std::string_view part) const {
    return std::string_view(entry_.operation).find(part) != std::string_view::npos;
  }
  [[nodiscard]] std::uint8_t* area(int index) const { return scratch_ + index * kAreaBytes; }

  [[nodiscard]] Bytes call(const Arguments& arguments) const {
    const Raw result = entry_.invoke(entry_.index, arguments);
    shmem_quiet();
    return {result.bytes, result.bytes + sizeof result.bytes};
  }

  // A long double has only ten bytes that count.
  [[nodiscard]] Bytes significant(Bytes bytes) const {
    bytes.resize(number() == Number::kReal && element() == 16 ? 10 : element());
    return bytes;
  }

  [[nodiscard]] Bytes encode(std::int64_t value) const {
    Raw raw{};
    if (number() != Number::kReal) raw.set(value);
    if (number() == Number::kReal && element() == 4) raw.set(static_cast<float>(value));
    if (number() == Number::kReal && element() == 8) raw.set(static_cast<double>(value));
    if (number() == Number::kReal && element() == 16) raw.set(static_cast<long double>(value));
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
};

using Check = std::function<void(const Walker&)>;

// The check for each operation. Files add theirs before main.
inline std::map<std::string, Check>& walk_checks() {
  static std::map<std::string, Check> checks;
  return checks;
}

inline bool add_check(std::initializer_list<const char*> operations,
                      void (*check)(const Walker&)) noexcept {
  for (const char* operation : operations) walk_checks()[operation] = check;
  return true;
}

}  // namespace symheap::test
