// A kernel's end of the request ring. A function's registers add to those of every kernel that
// might call it, even on one node. So these take plain numbers, and keep their state on the stack.
#pragma once

#include <cstddef>
#include <cstdint>
#include <symheap/port/crowd.hpp>
#include <symheap/transport/device_service.hpp>

namespace symheap::core {

struct Order {
  SYMHEAP_DEVICE_INLINE Order(const DeviceState& state, const Request& request)
      : state(state), request(request) {}

  const DeviceState& state;
  Request request;
  char* local;  // What goes into the cell or comes out of it, in any address space.
  std::uint64_t ticket;
};

// Each poll may cross the bus, so this backs off at once. A call from here would need registers
// too.
template <class Done>
SYMHEAP_DEVICE_INLINE void wait_for_proxy(const Order& order, const Done& done) {
  SYMHEAP_NO_UNROLL
  while (!done(anew(order))) idle(anew(order).state);
}

// Whether one of the proxy's counts is past `ticket`. One thread at a time looks for all.
SYMHEAP_DEVICE_INLINE bool is_past(const DeviceState& state, RingCount count,
                                   std::uint64_t ticket) {
  RingCounters& counters = state.control->ring;
  if (load_relaxed(counters.seen + count) > ticket) return true;
  if (!try_lock(&counters.looking)) return false;
  const std::uint64_t now = load_relaxed(state.ring->progress + count);
  release_fence();  // Passes on the proxy's release to the threads that read the copy.
  store_relaxed(counters.seen + count, now);
  store_relaxed(&counters.looking, 0);
  return now > ticket;
}

// Whether fewer than `places` requests before this one still hold their slots.
SYMHEAP_DEVICE_INLINE bool is_within(const Order& order, unsigned places) {
  return order.ticket < places || is_past(order.state, kFreed, order.ticket - places);
}

// Where a wave's lanes wait for room in step, their tickets are consecutive.
SYMHEAP_DEVICE_INLINE bool has_room(const Order& order) { return is_within(order, kRingSlots); }

SYMHEAP_DEVICE_INLINE void fill_slot(const Order& order) {
  RequestRing& ring = *order.state.ring;
  store_relaxed(ring.marks + order.ticket / kSlotsPerMark % RequestRing::kMarks,
                RequestRing::mark_of(order.ticket));
  RingSlot& slot = ring.slots[order.ticket % kRingSlots];
  store_relaxed(&slot.what, order.request.what(order.ticket));
  store_relaxed(&slot.values, order.request.values(order.ticket));
}

template <class Unit>
SYMHEAP_DEVICE_INLINE void copy_cell_as(char* to, const char* from, unsigned bytes) {
  SYMHEAP_NO_UNROLL
  for (unsigned at = 0; at < bytes; at += sizeof(Unit))
    *reinterpret_cast<Unit*>(to + at) = *reinterpret_cast<const Unit*>(from + at);
}

// The fence orders a full cell before its slot, or a read one before its reuse.
SYMHEAP_DEVICE_INLINE void copy_cell(const Order& order, bool fills) {
  char* cell = order.state.ring->cells[order.ticket % kRingSlots];
  char* to = fills ? cell : order.local;
  const char* from = fills ? order.local : cell;
  const auto bytes = static_cast<unsigned>(order.request.bytes);
  const auto low_bits = static_cast<unsigned>(address_of(order.local)) | bytes;
  if (low_bits % sizeof(Vector) == 0) {
    copy_cell_as<Vector>(to, from, bytes);
  } else if (low_bits % 4 == 0) {
    copy_cell_as<std::uint32_t>(to, from, bytes);
  } else {
    copy_cell_as<char>(to, from, bytes);
  }
  release_fence();
}

SYMHEAP_DEVICE_INLINE std::uint64_t* answer_of(const Order& order) {
  return order.state.ring->answers + order.ticket % kRingSlots;
}

// If all threads polled across the bus, every other read of it would queue behind theirs. The later
// ones look too now and then, as an earlier answer may be waiting for what they do next.
SYMHEAP_DEVICE_INLINE bool may_look(const Order& order) {
  constexpr unsigned kLookers = 256;
  return is_within(order, kLookers) || is_rare_moment();
}

SYMHEAP_DEVICE_INLINE bool is_answered(const Order& order) {
  switch (order.request.kind) {
    case RequestKind::kSettle: return is_past(order.state, kSettled, order.ticket);
    case RequestKind::kQuiet: return is_past(order.state, kQuieted, order.ticket);
    case RequestKind::kBarrier:
    case RequestKind::kCollective:
      return load_relaxed(order.state.ring->collectives + slot_of(order.request.address)) >
             order.ticket;
    default:
      return may_look(order) &&
             load_relaxed(answer_of(order)) == RequestRing::answered(order.ticket);
  }
}

// Sends one request, and waits for its answer if it has one.
SYMHEAP_DEVICE_INLINE void send(Order& order) {
  // Until its slot is filled a ticket holds up all later ones, so the common way has no loop, where
  // the warp would turn to other lanes.
  order.ticket = take_ticket(&anew(order).state.control->ring.tickets);
  if (SYMHEAP_UNLIKELY(load_relaxed(anew(order).state.control->ring.seen + kFreed) + kRingSlots <=
                       order.ticket))
    wait_for_proxy(order, [](const Order& now) { return has_room(now); });
  if (anew(order).request.fills_cell()) copy_cell(order, true);
  fill_slot(anew(order));
  if (!anew(order).request.is_awaited()) return;
  wait_for_proxy(order, [](const Order& now) { return is_answered(now); });
  acquire_fence();  // Pairs with the host's store of the answer.
  if (!anew(order).request.holds_slot()) return;
  copy_cell(order, false);
  store_relaxed(answer_of(anew(order)), RequestRing::taken(order.ticket));
}

// `how` holds the kind, the operation and the size, a byte each. Returns the answer, if any.
SYMHEAP_DEVICE_COLD std::uint64_t submit_word(const DeviceState& state, std::uint32_t how, int pe,
                                              std::uint64_t address, std::uint64_t operand,
                                              std::uint64_t expected) {
  Order order(state, {static_cast<RequestKind>(how % 256), address, pe, how >> 16, operand,
                      expected, static_cast<AtomicOp>(how >> 8 & 255)});
  order.local = reinterpret_cast<char*>(&order.request.operand);
  send(order);
  return anew(order).request.operand;
}

SYMHEAP_DEVICE_INLINE std::uint64_t submit(const DeviceState& state, const Request& r) {
  const auto how = static_cast<std::uint32_t>(r.bytes << 16 | static_cast<unsigned>(r.op) << 8 |
                                              static_cast<unsigned>(r.kind));
  return submit_word(state, how, r.pe, r.address, r.operand, r.expected);
}

// For a fence or a quiet, which have nothing to do if no request has followed the last quiet.
SYMHEAP_DEVICE_INLINE void submit_unless_quiet(const DeviceState& state, RequestKind kind) {
  const RingCounters& counters = state.control->ring;
  if (load_relaxed(counters.seen + kQuieted) < load_relaxed(&counters.tickets)) {
    submit(state, {kind});
  } else {
    acquire_fence();  // Pairs with the proxy's store of the count: gets have landed.
  }
}

// One member's share of a put or a get: every `members`th cell, or for the host each whole block.
struct BulkOrder {
  Order order;
  std::size_t remote_step;
  std::size_t local_step;
  std::size_t bytes;
  std::size_t blocks;
  std::size_t at;
  unsigned members;
  std::uint64_t remote;
  char* local;
};

// Makes the next request, or returns false.
SYMHEAP_DEVICE_INLINE bool advance(BulkOrder& bulk) {
  SYMHEAP_NO_UNROLL
  for (; bulk.blocks != 0 && bulk.at >= bulk.bytes; --bulk.blocks) {
    bulk.at -= (bulk.bytes + kCellBytes - 1) / kCellBytes * kCellBytes;
    bulk.remote += bulk.remote_step;
    bulk.local += bulk.local_step;
  }
  if (bulk.blocks == 0) return false;
  Request& request = bulk.order.request;
  request.address = bulk.remote + bulk.at;
  bulk.order.local = bulk.local + bulk.at;
  request.operand = address_of(bulk.order.local);
  const std::size_t left = bulk.bytes - bulk.at;
  const bool by_cell = request.fills_cell() || request.holds_slot();
  request.bytes = by_cell && left > kCellBytes ? kCellBytes : left;
  bulk.at +=
      by_cell ? bulk.members * kCellBytes : (left + kCellBytes - 1) / kCellBytes * kCellBytes;
  return true;
}

// The host checks the arguments.
SYMHEAP_DEVICE_COLD void submit_collective(const DeviceState& state, const char* routine,
                                           std::uint32_t team, Collective c,
                                           Arithmetic arithmetic) {
  CollectiveRequest request;
  request.collective = c;
  request.arithmetic = arithmetic;
  copy_name(request.routine, routine);
  Order order(state, {RequestKind::kCollective, team, 0, sizeof request, place_in_grid()});
  order.local = reinterpret_cast<char*>(&request);
  send(order);
}

}  // namespace symheap::core
