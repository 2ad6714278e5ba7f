// Collectives across nodes. A few members of each node work on its buffers for all, and only they
// use the network, in a number of steps that grows with the logarithm of the nodes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <symheap/algorithms/arithmetic.hpp>
#include <symheap/algorithms/collective.hpp>

#include "network/responder.hpp"
#include "transport/topology.hpp"

namespace symheap::core {

// Bytes that stay in a neighbour's mapped memory for as long as they are only read.
class Part {
 public:
  Part() = default;
  explicit Part(std::span<const char> mapped) : mapped_(mapped) {}
  explicit Part(Letter own) : own_(std::move(own)) {}

  [[nodiscard]] std::span<const char> bytes() const { return own_.empty() ? mapped_ : own_; }
  Letter& own() {
    own_.append_range(std::exchange(mapped_, {}));
    return own_;
  }

 private:
  std::span<const char> mapped_;
  Letter own_;
};

// One member of a team, and what it can do.
class Member {
 public:
  Member(const TeamLayout& layout, int rank, int members)
      : layout(layout), rank(rank), members(members) {}
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  virtual ~Member() = default;

  // A barrier of this node's members. Returns whether any has raised `flag`.
  virtual bool meet_neighbours(bool flag) = 0;

  // These take the rank of a member on this node, and complete.
  virtual Part read(const void* symmetric, std::size_t bytes, int rank) = 0;
  virtual void write(void* symmetric, const void* from, std::size_t bytes, int rank) = 0;
  virtual void set_offer(int rank, std::uint64_t count) = 0;
  virtual std::uint64_t offer_of(int rank) = 0;

  virtual void send(int pe, std::span<const char> letter) = 0;
  virtual Letter receive(int pe) = 0;

  const TeamLayout& layout;
  int rank;
  int members;
};

// Returns whether any member has raised `flag`.
bool two_level_barrier(Member& member, bool flag = false);

// For the members of one lane. `values` has `bytes` for each of this node's members; the result has
// them for the whole team, by rank.
Letter gather_in_lane(Member& member, const Letter& values, std::size_t bytes);

// The sum of the counts of the lower ranks. No member returns before all have called.
std::uint64_t count_before(Member& member, std::uint64_t count);

// The others move each byte straight to where it is needed, once all members have met.
inline bool has_two_levels(Verb verb) {
  return verb == Verb::kBroadcast || verb == Verb::kFcollect || verb == Verb::kReduce ||
         verb == Verb::kReduceScatter;
}

void two_level_collective(Member& member, const Collective& c, Arithmetic arithmetic,
                          bool is_on_gpu = false);

}  // namespace symheap::core
