#include "runtime/host_team.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/error.hpp"

namespace symheap::core {
namespace {

constexpr std::size_t kGatherBytes = 256;

std::string describe(const Signature& call) {
  switch (call.kind) {
    case Collective::kBarrier: return "is in a barrier or sync";
    case Collective::kAllocate:
      return fmt::format("allocates {} bytes, aligned to {}{}", call.size, call.alignment,
                         call.offset == Signature::kNowhere
                             ? ""
                             : fmt::format(", at heap offset {}", call.offset));
    case Collective::kReallocate:
      return fmt::format("reallocates the block at heap offset {} to {} bytes", call.offset,
                         call.size);
    case Collective::kFree: return fmt::format("frees the block at heap offset {}", call.offset);
    case Collective::kFinalize: return "finalizes or exits";
    case Collective::kSetUp: return "sets up a heap";
  }
  return "is in an unknown call";
}

[[noreturn]] void throw_disagreement(int my_pe, const Signature& mine, int other_pe,
                                     const Signature& theirs) {
  throw Error(fmt::format("PEs disagree on a collective call: PE {} {}, but PE {} {}", my_pe,
                          describe(mine), other_pe, describe(theirs)));
}

struct CallNote {
  Signature signature;
  bool flag;
};

}  // namespace

std::size_t HostTeam::control_bytes(int members) {
  return barrier_bytes<CallNote>(members) + 2 * kGatherBytes;
}

bool HostTeam::barrier(const Signature& signature, bool flag) {
  bool any = flag;
  core::barrier(HostCall{{}, {view_}, team_.pes}, team_, CallNote{signature, flag},
                [&](int rank, const CallNote& theirs) {
                  if (theirs.signature != signature) {
                    throw_disagreement(view_.my_pe, signature, team_.pes.world_pe(rank),
                                       theirs.signature);
                  }
                  any |= theirs.flag;
                });
  return any;
}

// Two buffers in turn suffice: a member reads one before it enters the next barrier.
void HostTeam::all_gather(void* all, const void* mine, std::size_t bytes) {
  char* buffers = static_cast<char*>(team_.control) + barrier_bytes<CallNote>(size());
  for (std::size_t at = 0; at < bytes; at += kGatherBytes) {
    const std::size_t part = std::min(bytes - at, kGatherBytes);
    char* buffer = buffers + gathers_++ % 2 * kGatherBytes;
    std::memcpy(buffer, static_cast<const char*>(mine) + at, part);
    barrier({.kind = Collective::kSetUp, .size = bytes});
    for (int member = 0; member < size(); ++member) {
      std::memcpy(static_cast<char*>(all) + member * bytes + at,
                  HostFabric{view_}.control(buffer, team_.pes.world_pe(member)).address, part);
    }
  }
}

}  // namespace symheap::core
