#include "runtime/signature.hpp"

#include <array>
#include <symheap/algorithms/digest.hpp>
#include <tuple>
#include <utility>

#include "base/error.hpp"
#include "base/format.hpp"

namespace symheap::core {
namespace {

std::string describe_collective(const Signature& call) {
  constexpr std::array kVerbs{"broadcast", "collect", "fcollect",       "alltoall", "alltoalls",
                              "alltoallv", "reduce",  "reduce_scatter", "inscan",   "exscan"};
  constexpr std::array kOps{"sum", "prod", "max", "min", "and", "or", "xor"};
  constexpr std::array kNumbers{"",        "integer", "signed integer", "real",
                                "complex", "half",    "bfloat16"};
  std::string text = formatted("is in {}", kVerbs.at(std::to_underlying(call.verb)));
  if (call.number != Number::kNone) {
    text += formatted(" ({}-byte {} {})", call.detail, kNumbers.at(std::to_underlying(call.number)),
                      kOps.at(std::to_underlying(call.op)));
  }
  if (call.verb == Verb::kCollect) return text;
  text += formatted(" of {} bytes", call.size);
  if (call.offset != Signature::kNowhere) {
    if (call.verb == Verb::kBroadcast || call.verb >= Verb::kReduce)
      text += formatted(" from offset {}", call.alignment);
    text += formatted(" to offset {}", call.offset);
    if (call.verb == Verb::kAlltoalls) text += formatted(" with dst = {}", call.detail);
    if (call.verb == Verb::kAlltoallv)
      text += formatted(" with recv_counts at offset {}", call.alignment);
  }
  return call.verb == Verb::kBroadcast ? formatted("{} from root {}", text, call.detail) : text;
}

Signature signature_of(std::uint64_t digest) {
  const auto field = [&](int low, int high) { return digest % (std::uint64_t{1} << high) >> low; };
  if (field(Digest::kVerb, Digest::kDetail) == 0) return {.kind = Meeting::kBarrier};
  const auto detail = static_cast<int>(field(Digest::kDetail, Digest::kSize));
  Signature call{.kind = Meeting::kCollective,
                 .verb = static_cast<Verb>(field(Digest::kVerb, Digest::kDetail) - 1),
                 .detail = detail,
                 .size = field(Digest::kSize, Digest::kPlaces)};
  if (call.verb >= Verb::kReduce)
    std::tie(call.op, call.number, call.detail) = std::tuple{
        static_cast<Op>(detail % 8), static_cast<Number>(detail / 8 % 8), 1 << detail / 64};
  return call;
}

std::string describe_block(const Signature& call) {
  return call.offset == Signature::kNowhere ? "something that is no live block"
                                            : formatted("the block at heap offset {}", call.offset);
}

std::string describe_action(const Signature& call) {
  switch (call.kind) {
    case Meeting::kBarrier: return "is in a barrier or sync";
    case Meeting::kAllocate:
      return formatted(
          "allocates {} bytes, aligned to {}{}", call.size, call.alignment,
          call.offset == Signature::kNowhere ? "" : formatted(", at heap offset {}", call.offset));
    case Meeting::kAllocateMany:
      return formatted("allocates {} blocks of {} bytes in all (their sizes' digest is {:#x})",
                       call.alignment, call.size, call.offset);
    case Meeting::kLargest: return "allocates the largest request";
    case Meeting::kReallocate:
      return formatted("reallocates {} to {} bytes", describe_block(call), call.size);
    case Meeting::kFree: return "frees " + describe_block(call);
    case Meeting::kTrim: return "trims";
    case Meeting::kCreateHeap: return "creates a heap";
    case Meeting::kDestroyHeap: return "destroys its part";
    case Meeting::kFinalize: return "finalizes or exits";
    case Meeting::kSetUp: return "sets up a heap or a team";
    case Meeting::kSplit: return "splits the team";
    case Meeting::kDestroy: return "destroys the team";
    case Meeting::kCollective: return describe_collective(call);
  }
  return "is in an unknown call";
}

std::string describe(const Signature& call) {
  return describe_action(call) +
         (call.heap != 0 ? formatted(" in team heap {:#x}", call.heap) : "");
}

std::string describe_both(int my_pe, const Signature& mine, int other_pe, const Signature& theirs,
                          const char* otherwise = " with another dest, source or stride") {
  return formatted("PEs disagree on a collective call: PE {} {}, but PE {} {}{}", my_pe,
                   describe(mine), other_pe, describe(theirs), mine == theirs ? otherwise : "");
}

}  // namespace

std::string describe_disagreement(int my_pe, std::uint64_t my_digest, int other_pe,
                                  std::uint64_t their_digest) {
  const Signature mine = signature_of(my_digest);
  const Signature theirs = signature_of(their_digest);
  if (((my_digest ^ their_digest) & kOpens) == 0)
    return describe_both(my_pe, mine, other_pe, theirs);
  return describe_both(my_pe, mine, other_pe, theirs, " at another scope (thread, wave or block)");
}

void throw_disagreement(int my_pe, const Signature& mine, int other_pe, const Signature& theirs) {
  throw Error(describe_both(my_pe, mine, other_pe, theirs));
}

}  // namespace symheap::core
