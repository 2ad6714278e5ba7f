// The host's side of a Gate. It is for one thread at a time.
#pragma once

#include <chrono>
#include <cstdint>

#include "memory/gpu.hpp"
#include "transport/gate.hpp"

namespace symheap::core {

class Gatekeeper {
 public:
  // The gate must be zero by the first launch.
  Gatekeeper(Gate* gate, Receipt& receipt, SideLane& lane) : ticket_{gate, &receipt}, lane_(lane) {
    receipt = {};
  }

  // False while the last kernel is still stuck.
  [[nodiscard]] bool is_free() const { return verdict() / 2 == ticket_.number; }

  Ticket issue() {
    ++ticket_.number;
    return ticket_;
  }

  // Whether the kernel with the last ticket runs. If not, it never writes anything.
  bool opens_within(std::chrono::nanoseconds patience) {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    while (!is_free() && std::chrono::steady_clock::now() < deadline) pause();
    if (!is_free() && revoke()) return false;
    while (!is_free()) pause();
    return verdict() % 2 == 1;
  }

  // Whether all blocks finish in that time. There are at most Receipt::kMostBlocks.
  [[nodiscard]] bool finishes_within(std::chrono::nanoseconds patience, unsigned blocks) const {
    const auto deadline = std::chrono::steady_clock::now() + patience;
    for (unsigned block = 0; block < blocks; ++block) {
      while (load_relaxed(ticket_.receipt->finished + block) != ticket_.number) {
        if (std::chrono::steady_clock::now() > deadline) return false;
      }
    }
    return true;
  }

 private:
  [[nodiscard]] std::uint64_t verdict() const { return load_relaxed(&ticket_.receipt->verdict); }

  // False if the kernel has started meanwhile, and may not have seen it.
  bool revoke() {
    Receipt& receipt = *ticket_.receipt;
    receipt.revoked = ticket_.number;
    lane_.upload(&ticket_.gate->revoked, &receipt.revoked, sizeof receipt.revoked);
    lane_.download(&receipt.claimed, &ticket_.gate->claimed, sizeof receipt.claimed);
    lane_.wait();
    return receipt.claimed != ticket_.number;
  }

  Ticket ticket_;
  SideLane& lane_;
};

}  // namespace symheap::core
