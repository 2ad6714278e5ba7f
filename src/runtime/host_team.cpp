#include "runtime/host_team.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace symheap::core {
namespace {

constexpr std::size_t kGatherBytes = 256;

std::string describe_collective(const Signature& call) {
  constexpr std::array kVerbs{"broadcast", "collect", "fcollect",       "alltoall", "alltoalls",
                              "alltoallv", "reduce",  "reduce_scatter", "inscan",   "exscan"};
  constexpr std::array kOps{"sum", "prod", "max", "min", "and", "or", "xor"};
  constexpr std::array kNumbers{"",        "integer", "signed integer", "real",
                                "complex", "half",    "bfloat16"};
  std::string text = fmt::format("is in {}", kVerbs.at(static_cast<std::size_t>(call.verb)));
  if (call.number != Number::kNone) {
    text += fmt::format(" ({} {})", kNumbers.at(static_cast<std::size_t>(call.number)),
                        kOps.at(static_cast<std::size_t>(call.op)));
  }
  if (call.verb == Verb::kCollect) return text;
  text += fmt::format(" of {} bytes to offset {}", call.size, call.offset);
  return call.verb == Verb::kBroadcast ? fmt::format("{} from root {}", text, call.root) : text;
}

std::string describe_block(const Signature& call) {
  return call.offset == Signature::kNowhere
             ? "something that is no live block"
             : fmt::format("the block at heap offset {}", call.offset);
}

std::string describe_action(const Signature& call) {
  switch (call.kind) {
    case Meeting::kBarrier: return "is in a barrier or sync";
    case Meeting::kAllocate:
      return fmt::format("allocates {} bytes, aligned to {}{}", call.size, call.alignment,
                         call.offset == Signature::kNowhere
                             ? ""
                             : fmt::format(", at heap offset {}", call.offset));
    case Meeting::kAllocateMany:
      return fmt::format("allocates {} blocks of {} bytes in all (their sizes' digest is {:#x})",
                         call.alignment, call.size, call.offset);
    case Meeting::kLargest: return "allocates the largest request";
    case Meeting::kReallocate:
      return fmt::format("reallocates {} to {} bytes", describe_block(call), call.size);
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
         (call.heap != 0 ? fmt::format(" in team heap {:#x}", call.heap) : "");
}

[[noreturn]] void throw_disagreement(int my_pe, const Signature& mine, int other_pe,
                                     const Signature& theirs) {
  throw Error(fmt::format("PEs disagree on a collective call: PE {} {}, but PE {} {}", my_pe,
                          describe(mine), other_pe, describe(theirs)));
}

struct CallNote {
  Signature signature;
  bool flag;
  decltype(HostTeam::Cargo::bytes) cargo;
};
static_assert(sizeof(BarrierSlot<CallNote>) == 64, "one cache line crosses to each peer");

}  // namespace

std::size_t HostTeam::control_bytes(int members) {
  return barrier_bytes<CallNote>(members) + 2 * kGatherBytes;
}

bool HostTeam::barrier(const Signature& signature, bool flag) {
  return exchange(signature, flag, {});
}

std::span<HostTeam::Cargo> HostTeam::barrier(const Signature& signature, const Cargo& mine) {
  cargo_[team_.rank] = mine;
  exchange(signature, false, mine);
  return cargo_;
}

bool HostTeam::exchange(const Signature& signature, bool flag, const Cargo& mine) {
  bool any = flag;
  core::barrier(HostCall{{}, {view_}, team_.pes}, team_, CallNote{signature, flag, mine.bytes},
                [&](int rank, const CallNote& theirs) {
                  if (theirs.signature != signature) {
                    throw_disagreement(view_.my_pe, signature, team_.pes.world_pe(rank),
                                       theirs.signature);
                  }
                  any |= theirs.flag;
                  cargo_[rank].bytes = theirs.cargo;
                });
  return any;
}

// Two buffers in turn suffice: a member reads one before it enters the next barrier.
void HostTeam::all_gather(void* all, const void* mine, std::size_t bytes) {
  char* buffers = reinterpret_cast<char*>(team_.control) + barrier_bytes<CallNote>(size());
  for (std::size_t at = 0; at < bytes; at += kGatherBytes) {
    const std::size_t part = std::min(bytes - at, kGatherBytes);
    char* buffer = buffers + gathers_++ % 2 * kGatherBytes;
    std::memcpy(buffer, static_cast<const char*>(mine) + at, part);
    barrier({.kind = Meeting::kSetUp, .size = bytes});
    for (int member = 0; member < size(); ++member) {
      std::memcpy(static_cast<char*>(all) + member * bytes + at,
                  HostFabric{view_}.control(buffer, team_.pes.world_pe(member)).address, part);
    }
  }
}

}  // namespace symheap::core
