// A host thread's part in a collective across nodes. Every letter carries the call's signature.
#pragma once

#include <cstdint>
#include <functional>

#include "runtime/signature.hpp"
#include "transport/host_fabric.hpp"
#include "transport/two_level.hpp"

namespace symheap::core {

class TeamMember final : public Member {
 public:
  using Meet = std::function<bool(bool flag)>;
  using Offers = std::function<HostFabric::Remote(int rank)>;

  // `call` numbers PEs as the team does, and has its party. No other collective may be using the
  // channel.
  TeamMember(const HostCall& call, int rank, const TeamLayout& layout, std::uint64_t channel,
             const Signature& signature, Meet meet, Offers offers, Undo at_end = {})
      : Member(layout, rank, call.pes.size),
        call_(call),
        channel_(channel),
        signature_(signature),
        meet_(std::move(meet)),
        offers_(std::move(offers)),
        at_end_(std::move(at_end)) {}

  // Completes this PE's operations first. Returns whether any member has raised `flag`.
  bool barrier(bool flag = false);

  void run(const Collective& c, Arithmetic arithmetic);

  bool meet_neighbours(bool flag) override { return meet_(flag); }
  Part read(const void* symmetric, std::size_t bytes, int rank) override;
  void write(void* symmetric, const void* from, std::size_t bytes, int rank) override;
  void set_offer(int rank, std::uint64_t count) override {
    call_.fabric.store(offers_(rank), count);
  }
  std::uint64_t offer_of(int rank) override {
    return call_.fabric.load<std::uint64_t>(offers_(rank));
  }
  void send(int pe, std::span<const char> letter) override;
  Letter receive(int pe) override;

 private:
  void await_all_puts();

  HostCall call_;
  std::uint64_t channel_;
  Signature signature_;
  Meet meet_;
  Offers offers_;
  Undo at_end_;
};

}  // namespace symheap::core
