// Words the faults of host calls and of kernels alike.

#include <symheap/algorithms/atomics.hpp>

#include "base/error.hpp"
#include "base/format.hpp"
#include "transport/host_fabric.hpp"

namespace symheap::core {
namespace {

std::string describe_range(const Fault& fault, const HostView& view) {
  const auto address = static_cast<std::uintptr_t>(fault.value);
  const Word byte{"", reinterpret_cast<void*>(address), 1};
  const Segment* other = view.team_heaps == nullptr ? nullptr : view.team_heaps->find(byte);
  if (view.host_heap.holds(byte) || (view.gpu_only && other != nullptr && other->gpu == nullptr)) {
    return formatted("{} = {:#x} is in a heap in host memory, which kernels and streams cannot use",
                     fault.argument, address);
  }
  if (view.gpu_only && other != nullptr &&
      other->holds(Extent{"", byte.address, fault.count, fault.element})) {
    return formatted("{} = {:#x} is in a heap that was made after this kernel was launched",
                     fault.argument, address);
  }
  const Segment& segment = other != nullptr           ? *other
                           : view.globals.holds(byte) ? view.globals
                                                      : view.heap;
  const std::uintptr_t first = address_of(segment.base);
  const std::uintptr_t end = first + load_relaxed(&segment.bytes);
  if (address < first || address >= end) {
    return formatted("{} = {:#x} is not in symmetric memory; the default heap is {:#x} to {:#x}{}",
                     fault.argument, address, first, end,
                     view.globals.bytes == 0
                         ? ""
                         : ", and the executable's writable global variables are symmetric too");
  }
  const bool negative = static_cast<std::int64_t>(fault.count) < 0;
  return formatted(
      "nelems = {}{} runs past the end of symmetric memory; from {} = {:#x}, at most {} elements "
      "of {} bytes fit",
      fault.count, negative ? formatted(" (or {})", static_cast<std::int64_t>(fault.count)) : "",
      fault.argument, address, (end - address) / fault.element, fault.element);
}

}  // namespace

std::string describe(const Fault& fault, const HostView& view) {
  if (view.n_pes == 0) return kNotInitialized;
  switch (fault.kind) {
    case FaultKind::kPe:
      return formatted("{} = {} is outside the valid range 0 to {}", fault.argument, fault.value,
                       fault.count - 1);
    case FaultKind::kOutsideSegment: return describe_range(fault, view);
    case FaultKind::kMisaligned:
      return formatted("{} = {:#x} is not aligned to {} bytes", fault.argument, fault.value,
                       fault.element);
    case FaultKind::kNullBuffer: return formatted("{} is null", fault.argument);
    case FaultKind::kComparison:
      return formatted("{} = {} is none of SHMEM_CMP_EQ, NE, GT, GE, LT and LE", fault.argument,
                       fault.value);
    case FaultKind::kSignalOperation:
      return formatted("{} = {} is neither SHMEM_SIGNAL_SET nor SHMEM_SIGNAL_ADD", fault.argument,
                       fault.value);
    case FaultKind::kNotMember:
    case FaultKind::kNotFarMember:
      return formatted("{} is in the heap of a team that PE {} is no member of", fault.argument,
                       fault.value);
    case FaultKind::kHandle:
      return formatted("{} = {:#x} is invalid, or its team has been destroyed", fault.argument,
                       fault.value);
    case FaultKind::kDestroyed:
      return formatted("{} = {:#x} has been destroyed", fault.argument,
                       static_cast<std::uint64_t>(fault.value));
    case FaultKind::kTeamInUse:
      return "another thread, block or stream of this PE is in a barrier or collective of the same "
             "team. Only one may be at a time; give each its own team";
    case FaultKind::kNotLocked:
      return formatted("{} = {:#x} is not set, so it cannot be cleared", fault.argument,
                       fault.value);
    case FaultKind::kExit: return "it has ended the job";
    case FaultKind::kStride:
      return formatted("{} = {} is below the least valid stride, {}", fault.argument, fault.value,
                       fault.count);
    case FaultKind::kCount:
      return formatted("{} = {} is outside the valid range 0 to {}", fault.argument, fault.value,
                       fault.count);
    case FaultKind::kOverlap:
      return formatted("{} = {:#x} overlaps the source, and is not in place", fault.argument,
                       fault.value);
    case FaultKind::kNotLive:
      return formatted("{} = {:#x} is not the start of a live block; was it freed already?",
                       fault.argument, fault.value);
    case FaultKind::kNotInPool:
      return formatted("{} = {:#x} is not in this pool", fault.argument, fault.value);
    case FaultKind::kNoRemoteAtomics:
      return formatted("the link to the GPU of {} = {} carries no atomics", fault.argument,
                       fault.value);
  }
  return "unknown fault";
}

std::string in_kernel(const RoutineName& routine, std::uint64_t place) {
  if (routine.is_on_stream())
    return reinterpret_cast<const char*>(routine.address - RoutineName::kHosts);
  return formatted("{}, in block {}, thread {} of a kernel", routine.text, place >> 32,
                   static_cast<std::uint32_t>(place));
}

void describe_goal(const Goal& goal, std::uint64_t seen, Wait& wait) {
  constexpr std::array kComparisons{"", "<", "==", "<=", ">", "!=", ">="};
  const auto number = [&](std::uint64_t bits) {
    const int spare = 64 - 8 * goal.bytes;
    if (goal.reading == Goal::kReal)
      return goal.bytes == 4 ? formatted("{}", bit_cast<float>(static_cast<std::uint32_t>(bits)))
                             : formatted("{}", bit_cast<double>(bits));
    return goal.reading == Goal::kSigned
               ? formatted("{}", static_cast<std::int64_t>(bits << spare) >> spare)
               : formatted("{}", bits);
  };
  wait.kind = goal.kind == Goal::kTeam ? Wait::kMeeting : Wait::kWord;
  if (goal.kind == Goal::kTeam) {
    wait.purpose = "the other members";
  } else if (goal.kind == Goal::kLock) {
    wait.detail = formatted("the lock at {}, with ticket {}; ticket {} holds it", goal.address,
                            goal.value, served_ticket(seen));
  } else {
    const bool any = goal.kind == Goal::kAnyWord;
    wait.detail = formatted(
        "{} {} to be {} {}; {} is {}", any ? "one of the words from" : "the word at", goal.address,
        kComparisons.at(goal.cmp), number(goal.value), any ? "the first" : "it", number(seen));
  }
}

void throw_fault(const Fault& fault, const HostView& view) { throw Error(describe(fault, view)); }

}  // namespace symheap::core
