// Small collectives in one one-way trip, with no fence. Each 8-byte word carries four bytes of data
// and a flag, so a reader knows from the word itself that it has arrived.
//
// Two buffers are used in turn. Every member hears from every other in every call, a broadcast
// included, so none can be two calls ahead of another and overwrite what that has yet to read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/algorithms/barrier.hpp>
#include <symheap/algorithms/batches.hpp>
#include <symheap/algorithms/digest.hpp>

namespace symheap::core {

inline constexpr unsigned kPacketBytes = 8;

// Above this, even two members are faster with two barriers than with twice the bytes.
inline constexpr std::size_t kLargestSmall = 8192;

// Moves a packet's data in units. `bytes` cuts the last packet short.
template <class Unit>
struct PacketData {
  SYMHEAP_INLINE static std::uint64_t read(const char* from, unsigned bytes) {
    if constexpr (sizeof(Unit) == 4) {
      const auto* words = reinterpret_cast<const std::uint32_t*>(from);
      return words[0] | std::uint64_t{bytes > 4 ? words[1] : 0} << 32;
    } else {
      std::uint64_t value = 0;
      SYMHEAP_NO_UNROLL
      for (unsigned i = 0; i < bytes && i < kPacketBytes; ++i)
        value |= std::uint64_t{static_cast<std::uint8_t>(from[i])} << 8 * i;
      return value;
    }
  }

  SYMHEAP_INLINE static void write(char* to, std::uint64_t value, unsigned bytes) {
    SYMHEAP_UNROLL
    for (unsigned i = 0; i < kPacketBytes; i += sizeof(Unit)) {
      if (i == 0 || i < bytes) *reinterpret_cast<Unit*>(to + i) = static_cast<Unit>(value >> 8 * i);
    }
  }
};

// Calls `action` with the PacketData that suits a buffer. The choice stays outside the batches.
template <class Action>
SYMHEAP_INLINE void with_packet_data(const void* buffer, const Collective& c,
                                     const Action& action) {
  if ((address_of(buffer) | c.bytes()) % 4 == 0) {
    action(PacketData<std::uint32_t>{});
  } else {
    action(PacketData<std::uint8_t>{});
  }
}

// The effort that takes a thread or a wave as long as the direct form. Blocks may differ in size
// between PEs, so theirs does not depend on it.
inline constexpr std::size_t kAnyEffort = ~std::size_t{0};
template <class Group, class = void>
inline constexpr std::size_t kMostEffort = kAnyEffort;
template <class Group>
inline constexpr std::size_t kMostEffort<Group, std::enable_if_t<Group::kOneWave>> =
    std::size_t{256} * Group::kLanes;

SYMHEAP_INLINE bool is_small(const Team& team, const Collective& c,
                             std::size_t most_effort = kAnyEffort) {
  const std::size_t packets = (c.bytes() + kPacketBytes - 1) / kPacketBytes;
  // A broadcast receives from one member, and a scatter reads anew for each.
  const unsigned weight = c.verb == Verb::kBroadcast ? 2 : c.scatters() ? 4 : 3;
  return c.verb != Verb::kCollect && c.verb != Verb::kAlltoalls && c.verb != Verb::kAlltoallv &&
         c.bytes() <= kLargestSmall && (!c.combines() || c.element <= kPacketBytes) &&
         packets * team.pes.size <= team.packets_per_turn &&
         packets * weight * (team.pes.size + 2) <= most_effort;
}

// One call's view of the buffer: `length` packets from each member.
template <class C>
struct Packets {
  const C& call;
  const Team& team;
  WordPair* buffer;
  std::uint32_t step;
  std::uint32_t first_flag;
  std::uint32_t second_flag;
  unsigned bytes;
  unsigned length;

  // The bytes from that packet's start on.
  [[nodiscard]] SYMHEAP_INLINE unsigned rest_of(unsigned packet) const {
    return bytes - packet * kPacketBytes;
  }

  // Divides a packet's index by `length`.
  [[nodiscard]] SYMHEAP_INLINE auto member_finder() const {
    return [inverse = (1U << 31) / length + 1](unsigned index) {
      return static_cast<unsigned>(std::uint64_t{index} * inverse >> 31);
    };
  }

  SYMHEAP_INLINE void send(int member, unsigned packet, std::uint64_t data) const {
    call.fabric.store(
        call.fabric.control(buffer + (team.rank * length + packet), team.pes.world_pe(member)),
        WordPair{flagged(first_flag, data), flagged(second_flag, data >> 32)});
  }

  // Waits for the packets from `first` to `last`, `stride` apart, and hands each to `use`.
  template <unsigned kBatch, class Use>
  SYMHEAP_INLINE void receive(unsigned first, unsigned last, unsigned stride,
                              const Use& use) const {
    std::uint64_t data[kBatch];
    const auto have_arrived = [&] {
      const auto apart = static_cast<unsigned>(unhoisted(stride));
      const auto at = static_cast<unsigned>(unhoisted(first));
      WordPair seen[kBatch];
      SYMHEAP_UNROLL
      for (unsigned k = 0; k < kBatch; ++k)
        seen[k] = load_relaxed(buffer + (at + k * apart < last ? at + k * apart : at));
      std::uint32_t wrong = 0;
      SYMHEAP_UNROLL
      for (unsigned k = 0; k < kBatch; ++k) {
        wrong |= (seen[k].first >> 32 ^ first_flag) | (seen[k].second >> 32 ^ second_flag);
        data[k] = data_of(seen[k]);
      }
      return wrong == 0;
    };
    SYMHEAP_NO_UNROLL
    for (; first < last; first += kBatch * stride) {
      call.fabric.wait(have_arrived, [&] {
        return goal_of(team, step, second_flag << 16 | first_flag % (1U << 16));
      });
      const auto apart = static_cast<unsigned>(unhoisted(stride));
      SYMHEAP_UNROLL
      for (unsigned k = 0; k < kBatch; ++k) {
        if (k == 0 || first + k * apart < last) use(first + k * apart, data[k]);
      }
    }
  }
};

template <class C>
SYMHEAP_INLINE void send_packets(const Packets<C>& p, const Collective& c) {
  const auto members = static_cast<unsigned>(p.team.pes.size);
  const auto* source = static_cast<const char*>(c.source);
  if (c.verb == Verb::kBroadcast && p.team.rank != c.root) {
    SYMHEAP_NO_UNROLL
    for (unsigned member = p.call.group.rank(); member < members; member += p.call.group.size())
      p.send(member, 0, 0);
    return;
  }
  const auto member_of = p.member_finder();
  const unsigned pitch = c.scatters() ? p.bytes : 0;
  // If there is a packet for most of the group, each is read once and sent to all.
  const unsigned fan = !c.scatters() && 2 * p.length > p.call.group.size() ? members : 1;
  with_packet_data(source, c, [&](auto by) {
    in_batches(
        p.call.group, (fan == 1 ? members : 1) * p.length,
        [&](unsigned i) {
          const unsigned packet = i - member_of(i) * p.length;
          return by.read(source + (member_of(i) * pitch + packet * kPacketBytes),
                         p.rest_of(packet));
        },
        [&](unsigned i, std::uint64_t data) {
          const unsigned first = member_of(i);
          unsigned member = first;
          SYMHEAP_NO_UNROLL
          do {
            p.send(member, i - first * p.length, data);
          } while (++member < fan);
        });
  });
}

// A broadcast needs no data from the others, but still waits for the one packet of each.
template <class C>
SYMHEAP_INLINE void receive_packets(const Packets<C>& p, const Collective& c,
                                    NoReducer /*reducer*/) {
  const bool from_root = c.verb == Verb::kBroadcast;
  const unsigned all = p.team.pes.size * p.length;
  const unsigned first = from_root ? c.root * p.length : 0;
  const unsigned rank = p.call.group.rank();
  const unsigned size = p.call.group.size();
  const auto member_of = p.member_finder();
  with_packet_data(c.dest, c, [&](auto by) {
    p.template receive<4>(first + rank, from_root ? first + p.length : all, size,
                          [&](unsigned i, std::uint64_t data) {
                            const unsigned member = from_root ? 0 : member_of(i);
                            const unsigned packet = i - first - member * p.length;
                            by.write(offset_by(c.dest, member * p.bytes + packet * kPacketBytes),
                                     data, p.rest_of(packet));
                          });
  });
  if (from_root)
    p.template receive<2>((size - 1 - rank) * p.length, all, size * p.length,
                          [](unsigned, std::uint64_t) {});
}

// A scan receives what it does not need, too: a late packet could otherwise land on a newer one.
template <class C, class T, Op kOp>
SYMHEAP_INLINE void receive_packets(const Packets<C>& p, const Collective& c,
                                    Reducer<T, kOp> /*reducer*/) {
  if constexpr (sizeof(T) <= kPacketBytes) {
    const int members = p.team.pes.size;
    const unsigned counted = p.length * (c.verb == Verb::kInscan   ? p.team.rank + 1
                                         : c.verb == Verb::kExscan ? p.team.rank
                                                                   : members);
    SYMHEAP_NO_UNROLL
    for (unsigned packet = p.call.group.rank(); packet < p.length; packet += p.call.group.size()) {
      Total<T, kOp, kPacketBytes> total{};
      // A narrow integer's total takes a register for each element.
      p.template receive<std::is_integral_v<T> && sizeof(T) < 4 ? 2 : 4>(
          packet, members * p.length, p.length, [&](unsigned i, std::uint64_t data) {
            if (i < counted) total.add(bit_cast<Pack<T, kPacketBytes>>(data), i == packet);
          });
      PacketData<Bits<sizeof(T) < 4 ? sizeof(T) : 4>>::write(
          offset_by(c.dest, packet * kPacketBytes), bit_cast<std::uint64_t>(total.packed()),
          p.rest_of(packet));
    }
  }
}

// A flag is 16 bits of the call's number, and half of its digest, which is never zero. Twice per
// wrap-around both buffers are wiped, so that no word lives to be taken for a new one. Numbers
// start just before a wrap, so every job goes through it.
inline constexpr std::uint32_t kCallsPerWipe = 1U << 15;
inline constexpr std::uint32_t kFirstCall = 2 * kCallsPerWipe - 40;

// `receive` takes this call's Packets.
template <class C, class Receive>
SYMHEAP_INLINE void small_exchange(const C& call, const Team& team, const Collective& c,
                                   Arithmetic arithmetic, const Receive& receive) {
  call.group.sync();
  const std::uint32_t calls = load_relaxed(&team.control->small_collectives);
  const std::uint32_t step = step_of(load_relaxed(&team.control->barriers), calls);
  const std::uint32_t arrival = call.group.rank() + 1 == call.group.size() ? arrive(team) : step;
  const std::uint32_t number = kFirstCall + calls;
  if (SYMHEAP_UNLIKELY(number % kCallsPerWipe < 2)) {
    // No peer writes to the other buffer before it has this call's packets, which the release
    // holds back. It pairs with the acquire below.
    WordPair* other = team.packets + (number + 1) % 2 * team.packets_per_turn;
    SYMHEAP_NO_UNROLL
    for (unsigned i = call.group.rank(); i < team.packets_per_turn; i += call.group.size())
      store_relaxed(other + i, WordPair{});
    call.group.sync_for_release();
    call.fabric.release();
  }
  const auto bytes = static_cast<unsigned>(c.bytes());
  const Packets<C> packets{call,
                           team,
                           team.packets + number % 2 * team.packets_per_turn,
                           step,
                           number << 16 | static_cast<std::uint16_t>(Digest::of(c, arithmetic)),
                           number << 16 | bytes,
                           bytes,
                           (bytes + kPacketBytes - 1) / kPacketBytes};
  send_packets(packets, c);
  call.group.sync();  // Every member has read the counts, and the source.
  if (call.group.rank() == 0) store_relaxed(&team.control->small_collectives, calls + 1);
  receive(packets);
  if (SYMHEAP_UNLIKELY(number % kCallsPerWipe < 2)) call.fabric.acquire();
  require_sole_caller(call.fabric, arrival == step);
  call.group.sync();
}

}  // namespace symheap::core
