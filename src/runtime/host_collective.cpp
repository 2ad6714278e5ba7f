#include "runtime/host_collective.hpp"

namespace symheap::core {
namespace {

// The values ride on one barrier.
void combine_tiny(const HostCall& call, HostTeam& team, const Collective& c, Arithmetic arithmetic,
                  const Signature& signature) {
  HostTeam::Cargo mine{};
  const bool is_plain = !call.fabric.has_queues();
  is_plain ? copy_bytes(&mine, c.source, c.bytes())
           : get(call, Completion::kBlocking, &mine, c.source, c.bytes(), 1, team.rank());
  const std::span<HostTeam::Cargo> all = team.barrier(signature, mine);
  combine_in_buffer(arithmetic, c.spread(), team.size(), team.rank(),
                    reinterpret_cast<char*>(all.data()), sizeof mine, c.count);
  is_plain ? copy_bytes(c.dest, &all[team.rank()], c.bytes())
           : put(call, Completion::kBlocking, c.dest, &all[team.rank()], c.bytes(), 1, team.rank());
}

bool fits_in_a_loan(const HostCall& call, const Collective& c) {
  const bool is_regular = c.verb != Verb::kCollect && c.verb != Verb::kAlltoallv &&
                          c.verb != Verb::kInscan && c.verb != Verb::kExscan;
  if (c.combines() && c.bytes() > 128) return false;  // Sharing out the arithmetic then pays.
  return is_regular && c.bytes() <= HostTeam::kLoanBytes &&
         c.bytes() * (c.scatters() ? call.pes.size : 1) <= HostTeam::kLoanBytes &&
         call.fabric.find(c.source_extent(call.pes.size))->gpu == nullptr;
}

// `count` elements, each some elements after the last.
Strides strides_of(const Collective& c, std::size_t count, std::size_t to, std::size_t from) {
  return to == from && to == 1 ? Strides{count * c.element}
                               : Strides{c.element, count, to * c.element, from * c.element};
}

// Members read copies of each other's sources, and so need not meet a second time.
void run_on_loans(const HostCall& call, HostTeam& team, const Collective& c, Arithmetic arithmetic,
                  const Signature& signature) {
  const bool from_root = c.verb == Verb::kBroadcast;
  const std::size_t count = c.count * (c.scatters() ? team.size() : 1);
  const Strides packing = strides_of(c, from_root && team.rank() != c.root ? 0 : count, 1, c.sst);
  const std::size_t mine = c.scatters() ? team.rank() * c.bytes() : 0;
  auto* dest = static_cast<char*>(c.dest);
  const auto deliver = [&](const auto& lent_by) {
    if (from_root) return copy_bytes(dest, lent_by(c.root), c.bytes());
    for (int member = 0; member < team.size(); ++member) {
      copy_blocks(dest + member * c.bytes() * c.dst, lent_by(member) + mine,
                  strides_of(c, c.count, c.dst, 1));
    }
  };
  if (!c.combines() && count * c.element <= sizeof(HostTeam::Cargo)) {
    HostTeam::Cargo cargo{};
    copy_blocks(cargo.bytes.data(), static_cast<const char*>(c.source), packing);
    const std::span<HostTeam::Cargo> all = team.barrier(signature, cargo);
    return deliver([&](int member) { return all[member].bytes.data(); });
  }
  char* loan = team.lend(c.source, packing, signature);
  if (c.combines()) return combine_from_control(call, arithmetic, dest, loan + mine, c.count);
  deliver([&](int member) { return team.lent_by(member, loan); });
}

}  // namespace

// Members of a collect may pass different counts, and no buffers if theirs is zero.
Signature signature_of(const HostCall& call, const Collective& c, Arithmetic arithmetic) {
  Signature signature{Meeting::kCollective, c.verb, arithmetic.number, arithmetic.op, c.root};
  if (c.combines()) signature.detail = arithmetic.bytes;
  if (c.verb == Verb::kAlltoalls) signature.detail = static_cast<int>(c.dst);
  if (c.verb == Verb::kCollect) return signature;
  signature.size = c.bytes();
  if (const void* other = c.other_shared_buffer())
    signature.alignment = static_cast<std::uint32_t>(call.fabric.offset_of(other));
  if (const Segment* segment = call.fabric.find(Word{"dest", c.dest, 1})) {
    signature.offset = address_of(c.dest) - address_of(segment->base);
    signature.heap = static_cast<int>(segment->key);
  }
  return signature;
}

void run_collective(const HostView& view, HostTeam& team, const Collective& c,
                    Arithmetic arithmetic) {
  const HostCall call{{}, {view}, team.team().pes};
  check_collective(call, team.rank(), c);
  if (c.is_empty()) return;

  Signature signature = signature_of(call, c, arithmetic);
  const bool is_one_node = view.network == nullptr;
  // There one kernel is quicker than a copy each way.
  const bool is_on_gpus = is_one_node && view.gpu != nullptr && c.verb != Verb::kCollect &&
                          c.count != 0 &&
                          call.fabric.find(c.dest_extent(team.size()))->gpu != nullptr;
  const bool takes_loans = is_one_node && !is_on_gpus && fits_in_a_loan(call, c);
  // It depends on where the source is, which members do not otherwise compare.
  if (takes_loans && c.gathers()) signature.alignment = 1;
  const bool is_tiny =
      c.combines() && !c.scatters() && c.bytes() <= sizeof(HostTeam::Cargo) && !is_on_gpus;
  if (team.spans_nodes() && (has_two_levels(c.verb) || !is_tiny)) {
    team.member(view, signature).run(c, arithmetic);
  } else if (is_tiny) {
    combine_tiny(call, team, c, arithmetic, signature);
  } else if (takes_loans) {
    run_on_loans(call, team, c, arithmetic, signature);
  } else {
    run_directly(call, team.rank(), c, arithmetic, offers_of(call, team.team()),
                 [&](Phase) { team.barrier(signature); });
  }
}

}  // namespace symheap::core
