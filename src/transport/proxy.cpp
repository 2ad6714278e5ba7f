#include "transport/proxy.hpp"

#include <algorithm>
#include <chrono>
#include <optional>

#include "base/format.hpp"
#include "base/threads.hpp"
#include "transport/host_fabric.hpp"

namespace symheap::core {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

// After this it sleeps, each time for a sixteenth of the lull so far, and for no more than this.
constexpr auto kSpin = 2ms;

// One batch's worth.
constexpr unsigned kMostAtOnce = kRingSlots / 4;

}  // namespace

Proxy::Proxy(RequestRing& ring, const HostView& view, Delegate delegate)
    : ring_(ring), view_(view), network_(*view.network), delegate_(std::move(delegate)) {
  thread_ = start_thread([this] {
    try {
      run();
    } catch (const std::exception& error) {
      network_.fail(formatted("a call in a kernel or on a stream: {}", error.what()));
    }
  });
}

void Proxy::stop() {
  if (stopping_.exchange(true)) return;
  wake();
  thread_.join();
}

void Proxy::wake() {
  if (is_woken_.exchange(true)) return;
  const std::scoped_lock lock(mutex_);
  woken_.notify_one();
}

void Proxy::drain() {
  const std::uint64_t end = end_of_written();
  if (served_ >= end) return;
  wake();
  const Waiting waiting("a kernel to finish writing its request to another node");
  while (served_ < end && !stopping_) std::this_thread::yield();
}

bool Proxy::is_written(std::uint64_t ticket) const {
  const RingSlot& slot = ring_.slots[ticket % kRingSlots];
  const std::uint64_t lap = Request::lap_of(ticket);
  const auto has_lap = [&](WordPair pair) {
    return ((pair.first ^ lap) | (pair.second ^ lap)) >> 63 == 0;
  };
  return has_lap(load_relaxed(&slot.what)) && has_lap(load_relaxed(&slot.values));
}

std::uint64_t Proxy::end_of_written() const {
  const std::uint64_t first = served_;
  for (std::uint64_t end = first + kRingSlots; end > first;) {
    const std::uint64_t last = end - 1;
    if (load_relaxed(ring_.marks + last / kSlotsPerMark % RequestRing::kMarks) !=
        RequestRing::mark_of(last)) {
      end = last / kSlotsPerMark * kSlotsPerMark;
    } else if (is_written(last)) {
      return end;
    } else {
      end = last;
    }
  }
  return first;
}

void Proxy::run() {
  note_routine("a kernel or a stream");
  std::optional<Waiting> waiting;
  for (Clock::time_point last_work = Clock::now(); !stopping_;) {
    bool worked = serve_some();
    const bool awaits_network = !held_.empty() || !settles_.empty() || !quiets_.empty();
    if (worked || awaits_network || Clock::now() - last_work < kSpin) worked |= network_.poll();
    if (publish_progress()) {
      worked = true;
      waiting.reset();
    } else if (awaits_network && !waiting) {
      waiting.emplace(Network::kAnswer);
    }
    if (worked || (is_woken_ && is_woken_.exchange(false))) {
      last_work = Clock::now();
    } else if (const auto lull = Clock::now() - last_work; lull >= kSpin) {
      std::unique_lock lock(mutex_);
      woken_.wait_for(lock, std::min<Clock::duration>(lull / 16, kSpin),
                      [&] { return is_woken_.load(); });
    } else if (view_.eager_polls == 0) {
      std::this_thread::yield();
    }
  }
}

// One settle and one quiet answer all that are among the requests.
bool Proxy::serve_some() {
  const std::uint64_t first = served_;
  std::uint64_t next = first;
  bool settles = false;
  bool quiets = false;
  for (; next - first < kMostAtOnce && is_written(next); ++next) {
    const Request request = Request::unpack(ring_.slots[next % kRingSlots]);
    settles |= request.kind == RequestKind::kSettle;
    quiets |= request.kind == RequestKind::kQuiet;
    serve(request, next);
  }
  if (settles) settles_.push_back({next, network_.begin_settle()});
  if (quiets) quiets_.push_back({next, network_.begin_quiet()});
  if (next != first) served_ = next;
  return next != first;
}

void Proxy::serve(const Request& request, std::uint64_t ticket) {
  constexpr Haste kHaste = Haste::kMoreFollows;
  const HostFabric fabric{view_};
  const auto place = [&] {
    return place_of(fabric.locate(
        Extent{"the remote address", reinterpret_cast<void*>(request.address), request.bytes, 1},
        request.pe));
  };
  const auto buffer = [&] { return fabric.buffer_at(reinterpret_cast<void*>(request.operand)); };
  char* cell = ring_.cells[ticket % kRingSlots];
  const Strides size{request.bytes};
  const Stamp answer{ring_.answers + ticket % kRingSlots, RequestRing::answered(ticket)};
  const AtomicRequest atomic{request.op, static_cast<std::uint32_t>(request.bytes), request.operand,
                             request.expected};
  std::uint64_t value = request.operand;
  if (request.holds_slot()) held_.push_back(ticket);
  switch (request.kind) {
    case RequestKind::kStore:
      return network_.put(place(), {reinterpret_cast<char*>(&value)}, size, kHaste);
    case RequestKind::kPutCell: return network_.put(place(), {cell}, size, kHaste);
    case RequestKind::kPut: return network_.put(place(), buffer(), size, kHaste);
    case RequestKind::kGetCell: return network_.get({cell}, place(), size, kHaste, answer);
    case RequestKind::kGet: return network_.get(buffer(), place(), size, kHaste);
    case RequestKind::kUpdate: return network_.update(place(), atomic, kHaste);
    case RequestKind::kFetch: return network_.fetch({cell}, place(), atomic, kHaste, answer);
    case RequestKind::kFence: return network_.fence();
    case RequestKind::kSettle:
    case RequestKind::kQuiet: return;
    case RequestKind::kBarrier:
    case RequestKind::kCollective: {
      const auto team = static_cast<std::uint32_t>(request.address);
      return delegate_(request,
                       request.fills_cell() ? reinterpret_cast<CollectiveRequest*>(cell) : nullptr,
                       {ring_.collectives + slot_of(team), ticket + 1});
    }
  }
}

bool Proxy::publish_progress() {
  bool any = false;
  const auto publish = [&](RingCount which, std::uint64_t count) {
    if (ring_.progress[which] == count) return;
    store_relaxed(ring_.progress + which, count);
    any = true;
  };
  for (const auto& [which, promises] : {std::pair{kSettled, &settles_}, {kQuieted, &quiets_}}) {
    for (; !promises->empty() && network_.has_reached(promises->front().mark);
         promises->pop_front())
      publish(which, promises->front().count);
  }
  while (!held_.empty() && load_relaxed(ring_.answers + held_.front() % kRingSlots) ==
                               RequestRing::taken(held_.front()))
    held_.pop_front();
  publish(kFreed, held_.empty() ? served_.load() : held_.front());
  return any;
}

}  // namespace symheap::core
