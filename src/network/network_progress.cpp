// What arrives, the thread that serves it when no caller does, and the watch on each link.
#include <poll.h>
#include <sys/timerfd.h>

#include <algorithm>

#include "base/copy_bytes.hpp"
#include "base/format.hpp"
#include "base/log.hpp"
#include "base/threads.hpp"
#include "network/network.hpp"

namespace symheap::core {
namespace {

using namespace std::chrono_literals;

// While callers poll, the thread only looks in now and then, or every message would wake it too.
// Each look takes their core for a moment, so it waits an eighth of the time that they have kept
// on.
constexpr auto kStandBack = 250us;
constexpr auto kLongestStandBack = 2ms;

// One request is often followed by another, and a wake-up costs several times a request.
constexpr auto kLinger = 50us;

// An atomic on a GPU waits for another thread to wake and launch a kernel.
constexpr auto kLingerForGpu = 500us;

constexpr auto kTick = 500ms;
constexpr auto kLongestGoodbye = 5s;

timespec as_timespec(std::chrono::nanoseconds time) { return {time / 1s, (time % 1s).count()}; }

}  // namespace

Network::Network(std::unique_ptr<Wire> wire, const Options& options)
    : options_(options),
      pool_(options.job, options.my_pe),
      wire_(std::move(wire)),
      links_(options.n_pes),
      timer_(check_system(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                          "creating a timer")) {
  wire_->listen(*this);
  thread_ = start_thread([this] {
    try {
      run_thread();
    } catch (const std::exception& error) {
      fail(error.what());
    }
  });
}

Network::~Network() {
  stop_thread();
  try {
    say_goodbye();
  } catch (const std::exception& error) {
    log_failure("leaving the network", error);
  }
}

void Network::stop_thread() {
  if (stopping_.exchange(true)) return;
  {
    const Turn turn(*this);
    thread_is_asleep_ = false;
    wake_thread(1ns);
  }
  thread_.join();
}

// Closing a link could destroy messages that the peer has yet to read, and would look like a
// failure.
void Network::say_goodbye() {
  is_leaving_ = true;
  const Clock::time_point deadline = Clock::now() + kLongestGoodbye;
  await([&] {
    bool all_have_left = true;
    for (Link* link : linked_) {
      if (!link->is_lost && !std::exchange(link->was_told_goodbye, true))
        wire_->send(link->pe, pool_.make(MessageKind::kGoodbye));
      all_have_left &= link->is_lost || link->has_said_goodbye;
    }
    return all_have_left || Clock::now() > deadline;
  });
}

void Network::tell_of(Waiting& waiting, const Party& party) {
  waiting.edit([&](Wait& wait) {
    wait.party = party;
    wait.kind = party.size == 0 ? Wait::kService : Wait::kMeeting;
    wait.purpose = party.size == 0 ? kAnswer : "the other members";
  });
}

bool Network::poll() {
  const Turn turn(*this, Clock::now() - last_poll_.load(std::memory_order_relaxed) > kStandBack);
  if (!turn) {
    std::this_thread::yield();
    return false;
  }
  send_open_batches();
  lone_sends_ = 0;
  const bool happened = progress();
  last_poll_.store(Clock::now(), std::memory_order_relaxed);
  rouse_thread();
  return happened;
}

bool Network::progress() {
  bool happened = wire_->progress();
  if (responder_.is_held_up()) happened |= responder_.resume();
  for (auto& [pe, message] : outbox_) wire_->send(pe, std::move(message));
  outbox_.clear();
  return happened;
}

void Network::on_message(std::span<const char> message) noexcept {
  MessageHeader header{};
  if (message.size() >= sizeof header) std::memcpy(&header, message.data(), sizeof header);
  if (header.job != options_.job || header.source < 0 || header.source >= options_.n_pes) {
    if (!std::exchange(has_met_a_stranger_, true))
      log(formatted("PE {}: refused a message that is not from this job", options_.my_pe));
    return;
  }
  try {
    if (message.size() > Message::kCapacity) throw Refusal("it is too long");
    Reader reader{message};
    reader.take(sizeof header);
    Link& link = link_to(header.source);
    link.silent_ticks = 0;
    switch (header.kind) {
      case MessageKind::kRequests: return responder_.receive(header, reader.rest);
      case MessageKind::kReply: return on_reply(link, header, reader);
      case MessageKind::kProbe:
        outbox_.emplace_back(link.pe, pool_.make(MessageKind::kAlive));
        return;
      case MessageKind::kAlive: return;
      case MessageKind::kGoodbye: link.has_said_goodbye = true; return;
      case MessageKind::kNotice: {
        const auto [kind, value] = reader.read<std::array<int, 2>>();
        return post({kind, value, {reader.rest.begin(), reader.rest.end()}, link.pe});
      }
    }
    throw Refusal("it is of no known kind");
  } catch (const Refusal& refusal) {
    fail(formatted("refused a message from PE {}: {}", header.source, refusal.what()));
  } catch (const std::exception& error) {
    fail(formatted("serving PE {}: {}", header.source, error.what()));
  }
}

void Network::on_reply(Link& link, const MessageHeader& header, Reader reader) {
  const auto awaited = std::ranges::find(link.awaited, header.sequence, &Awaited::sequence);
  if (awaited == link.awaited.end() || awaited->result_bytes != reader.rest.size())
    throw Refusal("it is no reply to any batch");
  writes_.clear();
  for (const Landing& landing : awaited->landings) {
    const char* result = reader.take(padded(landing.bytes));
    if (landing.on_gpu) {
      writes_.push_back({.kind = RecordKind::kPut,
                         .bytes = landing.bytes,
                         .address = landing.address,
                         .host = const_cast<char*>(result)});
      continue;
    }
    copy_bytes(landing.address, result, landing.bytes);
    if (landing.stamp.word != nullptr) store_relaxed(landing.stamp.word, landing.stamp.value);
  }
  if (!writes_.empty()) {
    responder_.courier->run(writes_);
    responder_.courier->finish();
  }
  link.load -= awaited->load;
  link.confirmed = std::max(link.confirmed.load(), awaited->sequence);
  if (awaited->fetch) fetches_.close(*awaited->fetch);
  receipts_.close(awaited->receipt);
  link.awaited.erase(awaited);
}

void Network::on_lost(int pe, std::string_view why) noexcept {
  Link& link = link_to(pe);
  if (std::exchange(link.is_lost, true) || is_leaving_ || link.has_said_goodbye) return;
  post({NetworkEvent::kFailure, link.silent_ticks > silence_limit() && silence_limit() != 0 ? 1 : 0,
        formatted("PE {}: lost the link to PE {}: {}", options_.my_pe, pe, why), pe});
}

void Network::wake_thread(std::chrono::nanoseconds delay) {
  const itimerspec once{{}, as_timespec(delay)};
  timerfd_settime(timer_.get(), 0, &once, nullptr);
}

// A caller may leave work behind, or take the event that the thread is waiting for.
void Network::rouse_thread() {
  if (std::exchange(thread_is_asleep_, false)) wake_thread(kStandBack);
}

void Network::run_thread() {
  Clock::time_point last_served = Clock::now();
  for (Clock::time_point next_tick = Clock::now() + kTick; !stopping_;) {
    std::array<pollfd, 2> sources{{{timer_.get(), POLLIN, 0}, {-1, POLLIN, 0}}};
    auto patience = std::clamp<Clock::duration>((Clock::now() - last_served) / 8, kStandBack,
                                                kLongestStandBack);
    const auto callers_poll = [&] { return Clock::now() - last_poll_.load() < kStandBack; };
    if (Clock::now() >= next_tick) {
      const Turn turn(*this);
      check_links();
      next_tick = Clock::now() + kTick;
    }
    if (!callers_poll()) serve_briefly();
    if (!callers_poll()) {
      const Turn turn(*this);
      send_open_batches();
      patience = kStandBack;
      if (!responder_.is_held_up() && !stopping_) {
        sources[1].fd = wire_->arm();
        if (sources[1].fd < 0) continue;
        thread_is_asleep_ = true;
        patience = kTick;
      }
    }
    const timespec timeout = as_timespec(patience);
    ppoll(sources.data(), sources.size(), &timeout, nullptr);
    if (sources[0].revents != 0) wake_thread(0ns);  // Resets the timer.
    if (sources[1].fd >= 0) last_served = Clock::now();
  }
}

// Returns after a lull, or a tick, or as soon as a caller polls.
void Network::serve_briefly() {
  const Clock::time_point start = Clock::now();
  Clock::time_point next_flush = start;
  for (Clock::time_point until = start; last_poll_.load() < start && until < start + kTick;) {
    if (contenders_ != 0) std::this_thread::yield();
    const Turn turn(*this);
    thread_is_asleep_ = false;
    if (Clock::now() >= next_flush) {
      send_open_batches();
      next_flush = Clock::now() + kStandBack;
    }
    if (progress()) {
      until = Clock::now() + (options_.crowded          ? 0us
                              : responder_.is_held_up() ? kLingerForGpu
                                                        : kLinger);
    } else if (Clock::now() >= until) {
      return;
    }
  }
}

// Silence is counted in ticks, so a job that is suspended whole loses no link.
int Network::silence_limit() const {
  return static_cast<int>((options_.link_timeout + kTick - 1ms) / kTick);
}

void Network::check_links() {
  const int limit = silence_limit();
  if (limit == 0) return;
  for (Link* link : linked_) {
    if (link->is_lost) continue;
    if (++link->silent_ticks > limit) {
      on_lost(link->pe, formatted("it has not answered for {} s (SYMHEAP_LINK_TIMEOUT)",
                                  std::chrono::duration<double>(options_.link_timeout).count()));
    } else if (link->silent_ticks % std::max(limit / 8, 1) == 0) {
      wire_->send(link->pe, pool_.make(MessageKind::kProbe));
    }
  }
}

void Network::notify(int pe, const NetworkEvent& event) {
  const std::array numbers{event.kind, event.value};
  const std::string_view text = std::string_view(event.text).substr(0, NetworkEvent::kLongestText);
  const Turn turn(*this);
  link_to(pe);  // Even one that counts as lost may carry this, if only one call on it has failed.
  OwnedMessage message = pool_.make(MessageKind::kNotice);
  std::memcpy(message->extend(sizeof numbers), numbers.data(), sizeof numbers);
  std::ranges::copy(text, message->extend(text.size()));
  wire_->send(pe, std::move(message));
  rouse_thread();
}

void Network::fail(const std::string& cause) {
  post({NetworkEvent::kFailure, 0, formatted("PE {}: {}", options_.my_pe, cause)});
}

void Network::post(NetworkEvent event) {
  const std::scoped_lock lock(events_mutex_);
  events_.push_back(std::move(event));
  if (wake_runtime_) wake_runtime_();
}

void Network::on_event(std::function<void()> wake) {
  const std::scoped_lock lock(events_mutex_);
  wake_runtime_ = std::move(wake);
  if (wake_runtime_) wake_runtime_();
}

std::vector<NetworkEvent> Network::take_events() {
  const std::scoped_lock lock(events_mutex_);
  return std::exchange(events_, {});
}

}  // namespace symheap::core
