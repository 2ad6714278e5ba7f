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

// There one kernel is quicker than a copy each way.
bool on_one_nodes_gpus(const HostCall& call, const Collective& c) {
  return call.fabric.view.network == nullptr && call.fabric.view.gpu != nullptr &&
         call.fabric.find(c.dest_extent(call.pes.size))->gpu != nullptr;
}

bool fits_in_a_loan(const HostCall& call, const Collective& c) {
  const bool is_regular = c.verb == Verb::kBroadcast || c.verb == Verb::kFcollect ||
                          c.verb == Verb::kAlltoall || c.verb == Verb::kReduce ||
                          c.verb == Verb::kReduceScatter;
  const Extent source = c.source_extent(call.pes.size);
  if (c.combines() && c.bytes() > 128) return false;  // Sharing out the arithmetic then pays.
  return is_regular && call.fabric.view.network == nullptr &&
         source.count * c.element <= HostTeam::kLoanBytes &&
         call.fabric.find(source)->gpu == nullptr &&
         call.fabric.find(c.dest_extent(call.pes.size))->gpu == nullptr;
}

// Members read copies of each other's sources, and so need not meet a second time.
void run_on_loans(const HostCall& call, HostTeam& team, const Collective& c, Arithmetic arithmetic,
                  const Signature& signature) {
  const bool from_root = c.verb == Verb::kBroadcast;
  const std::size_t bytes =
      from_root && team.rank() != c.root ? 0 : c.source_extent(team.size()).count * c.element;
  char* loan = team.lend(c.source, bytes, signature) + (c.scatters() ? team.rank() * c.bytes() : 0);
  auto* dest = static_cast<char*>(c.dest);
  if (c.combines()) return combine_from_control(call, arithmetic, dest, loan, c.count);
  if (from_root) return copy_bytes(dest, team.lent_by(c.root, loan), c.bytes());
  for (int member = 0; member < team.size(); ++member)
    copy_bytes(dest + member * c.bytes(), team.lent_by(member, loan), c.bytes());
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
  const bool takes_loans = fits_in_a_loan(call, c);
  // It depends on where the source is, which members do not otherwise compare.
  if (takes_loans && c.gathers()) signature.alignment = 1;
  const bool is_tiny = c.combines() && !c.scatters() && c.bytes() <= sizeof(HostTeam::Cargo) &&
                       !on_one_nodes_gpus(call, c);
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
