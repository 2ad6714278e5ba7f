#include <symheap/algorithms/copy.hpp>
#include <symheap/transport/device_service.hpp>

#include "transport/kernels.hpp"

namespace symheap::core {
namespace {

// Blocks wait only for the one that claimed the ticket, which is running.
__device__ bool pass_gate(Gate& gate, GateClaim& claim, std::uint64_t ticket) {
  if (load_relaxed(&claim.claimed) != ticket &&
      apply_atomic(AtomicOp::kSwap, &claim.claimed, ticket) != ticket) {
    store_relaxed(&gate.started, ticket);
    full_fence();  // Pairs with the host's fence between revoking and reading `started`.
    const std::uint64_t verdict = 2 * ticket + (load_relaxed(&gate.revoked) < ticket ? 1 : 0);
    store_relaxed(&claim.verdict, verdict);
    store_relaxed(&gate.verdict, verdict);
  }
  std::uint64_t verdict = 0;
  while ((verdict = load_relaxed(&claim.verdict)) < 2 * ticket) {
  }
  return verdict % 2 == 1;
}

__global__ void __launch_bounds__(kCopyThreads) gated_copy(GatedCopy job) {
  const bool leader = Block::rank() == 0;
  if (Block::broadcast(leader && pass_gate(*job.gate, *job.claim, job.ticket) ? 1 : 0) == 0) return;
  for (std::size_t at = blockIdx.x * kCopyBytesPerBlock; at < job.bytes;
       at += gridDim.x * kCopyBytesPerBlock) {
    const std::size_t bytes =
        job.bytes - at < kCopyBytesPerBlock ? job.bytes - at : kCopyBytesPerBlock;
    if (job.from != nullptr) {
      copy<LocalReader>(Block{}, job.to + at, job.from + at, bytes);
    } else {
      for (std::size_t i = Block::rank(); i < bytes / sizeof(Vector); i += kCopyThreads) {
        reinterpret_cast<Vector*>(job.to + at)[i] = Vector{};
      }
    }
  }
}

__global__ void visit_mailbox(MailboxVisit visit) { serve_mailbox(*visit.control, *visit.mailbox); }

}  // namespace

Kernels library_kernels() {
  return {reinterpret_cast<const void*>(gated_copy), reinterpret_cast<const void*>(visit_mailbox)};
}

}  // namespace symheap::core
