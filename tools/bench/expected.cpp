#include "expected.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <climits>

namespace bench {
namespace {

template <class T>
char byte_of(T value, std::size_t offset) {
  return std::bit_cast<std::array<char, sizeof(T)>>(value)[offset % sizeof(T)];
}

bool is_strided(Op op) {
  return op == Op::kStridedPut || op == Op::kStridedGet || op == Op::kAlltoalls;
}
bool scatters(Op op) {
  return (op >= Op::kAlltoall && op <= Op::kAlltoalls) || op == Op::kReduceScatter;
}
bool gathers(Op op) { return op >= Op::kFcollect && op <= Op::kAlltoalls; }

char byte_of_sum(int pes, std::size_t offset) {
  float sum = 0;
  for (int pe = 0; pe < pes; ++pe) sum += source_value(pe, offset / 4);
  return byte_of(sum, offset);
}

char byte_of_max(int pes, std::size_t offset) {
  long most = LONG_MIN;
  for (int pe = 0; pe < pes; ++pe) {
    const std::size_t index = offset / 8 * 2;
    most = std::max(most, std::bit_cast<long>(
                              std::array{source_value(pe, index), source_value(pe, index + 1)}));
  }
  return byte_of(most, offset);
}

}  // namespace

float source_value(int pe, std::size_t index) {
  return static_cast<float>((index % kPeriod + 1) * (2 * pe + 1) * 0x9e3779b97f4a7c15ULL >> 48);
}

char source_byte(int pe, std::size_t offset) {
  return byte_of(source_value(pe, offset / 4), offset);
}

std::size_t Outcome::source_bytes() const {
  return bytes * (scatters(op) ? pes : 1) * (is_strided(op) ? kSourceStride : 1);
}

std::size_t Outcome::dest_bytes() const {
  return bytes * (gathers(op) ? pes : 1) * (is_strided(op) ? kDestStride : 1);
}

std::size_t Outcome::traffic() const {
  if (is_strided(op) || op == Op::kRoundTrip) return 0;
  if (op < Op::kBroadcast) return 2 * bytes;
  return op == Op::kBroadcast ? bytes * (1 + pes) : (source_bytes() + dest_bytes()) * pes;
}

char Outcome::dest_byte(std::size_t at) const {
  if (at >= dest_bytes() || (is_strided(op) && at / 4 % kDestStride != 0)) return kUntouched;
  if (is_strided(op)) at = at / 4 / kDestStride * 4 + at % 4;
  const int sender = gathers(op) ? static_cast<int>(at / bytes) : op == Op::kBroadcast ? 0 : peer;
  std::size_t from = at % bytes + (scatters(op) ? me * bytes : 0);
  if (is_strided(op)) from = from / 4 * kSourceStride * 4 + from % 4;
  from += source_offset;
  if (op == Op::kMax) return byte_of_max(pes, from);
  if (op >= Op::kSum) return byte_of_sum(op == Op::kScan ? me + 1 : pes, from);
  return source_byte(sender, from);
}

long Outcome::word(long before) const {
  switch (op) {
    case Op::kGetWord:
    case Op::kFetch:
    case Op::kCompareSwap: return before;
    case Op::kAdd:
    case Op::kFetchAdd:
    case Op::kSignalAdd: return before + kOperand;
    case Op::kXor: return before ^ kOperand;
    default: return kOperand;
  }
}

long Outcome::fetched(long before) const {
  switch (op) {
    case Op::kGetWord:
    case Op::kFetch:
    case Op::kFetchAdd:
    case Op::kSwap:
    case Op::kCompareSwap: return before;
    case Op::kTest: return 1;
    case Op::kTestAny: return -1;
    case Op::kWaitSome: return static_cast<long>(bytes / 8);
    default: return 0;
  }
}

}  // namespace bench
