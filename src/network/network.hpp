// Puts, gets, atomics and letters for PEs that are not mapped. An operation takes effect
// after every earlier put and atomic on its PE. Thread-safe: callers make progress while they wait,
// and a thread that otherwise sleeps does so for them.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <symheap/base/strides.hpp>
#include <thread>
#include <vector>

#include "base/owner.hpp"
#include "base/waits.hpp"
#include "network/link.hpp"
#include "network/operations.hpp"
#include "network/responder.hpp"

namespace symheap::core {

// Whether a small operation may leave at once. It does only if it is alone.
enum class Haste : bool { kMoreFollows, kIfAlone };

// Something for the runtime: what a peer has said with `notify`, or else a failure.
struct NetworkEvent {
  static constexpr int kFailure = -1;
  static constexpr std::size_t kLongestText = 4 * kKiB;

  int kind;
  int value;  // For a failure, whether a link has only fallen silent.
  std::string text;
  int pe = -1;  // That has said it, or has been lost.
};

class Network final : Wire::Listener {
 public:
  struct Options {
    int my_pe;
    int n_pes;
    std::uint64_t job;
    std::chrono::milliseconds link_timeout;  // Zero waits for ever.
    bool crowded;                            // Waiting threads must yield their cores.
  };

  static constexpr const char* kAnswer =
      "an answer from another node; an atomic there needs a free multiprocessor or a kernel that "
      "waits in the library";

  // What a settle or a quiet waits for.
  struct Mark {
    std::uint64_t fetches = 0;
    std::uint64_t receipts = 0;
  };

  Network(std::unique_ptr<Wire> wire, const Options& options);

  // Waits briefly until each linked peer has begun to do the same.
  ~Network();

  void expose(std::uint64_t key, const Exposure& exposure);
  void use(Courier* courier);

  // Buffers are in use until a settle.
  void put(const Place& to, LocalBuffer from, const Strides& strides, Haste haste);
  void get(LocalBuffer to, const Place& from, const Strides& strides, Haste haste,
           Stamp stamp = {});
  void update(const Place& word, const AtomicRequest& request, Haste haste);
  void fetch(LocalBuffer to, const Place& word, const AtomicRequest& request, Haste haste,
             Stamp stamp = {});

  // A copy between host memory and a mapped GPU heap, by the courier. It completes.
  void copy_here(bool to_gpu, char* to, const char* from, const Strides& strides);

  void fence() { fences_.fetch_add(1, std::memory_order_relaxed); }

  [[nodiscard]] Mark begin_settle() const { return {fetches_.next(), 0}; }
  Mark begin_quiet();
  [[nodiscard]] bool has_reached(const Mark& mark) const {
    return fetches_.is_past(mark.fetches) && receipts_.is_past(mark.receipts);
  }
  void settle() { await(begin_settle()); }
  void await(const Mark& mark) {
    await([&] { return has_reached(mark); });
  }
  void await(const Stamp& stamp) {
    await([&] { return load_relaxed(stamp.word) == stamp.value; });
  }

  // Letters on one channel arrive in order.
  void send_letter(int pe, std::uint64_t channel, std::span<const char> body,
                   std::span<const char> trailer);
  Letter receive_letter(int pe, std::uint64_t channel, const Party& party = {});

  // Sends what is batched, and serves what has come, unless another thread is at it.
  bool poll();

  // Overtakes everything else.
  void notify(int pe, const NetworkEvent& event);
  void fail(const std::string& cause);
  void on_event(std::function<void()> wake);
  std::vector<NetworkEvent> take_events();

  // For a process that exits without the others.
  void stop_thread();

 private:
  using Clock = std::chrono::steady_clock;

  // The lock. A thread that does not insist takes it only if no other has it or wants it.
  class Turn {
   public:
    explicit Turn(Network& network, bool insists = true)
        : network_(network),
          is_held_(insists || (network.contenders_ == 0 && network.mutex_.try_lock())) {
      if (insists) lock();
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      if (is_held_) network_.mutex_.unlock();
    }

    explicit operator bool() const { return is_held_; }

    template <class Done>
    void wait_until(const Done& done, const Party& party = {}) {
      if (done()) return;
      network_.mutex_.unlock();
      const Undo again([this] { lock(); });
      network_.await(done, party);
    }

   private:
    void lock() {
      if (network_.mutex_.try_lock()) return;
      ++network_.contenders_;
      network_.mutex_.lock();
      --network_.contenders_;
    }

    Network& network_;
    bool is_held_;
  };

  template <class Done>
  void await(const Done& done, const Party& party = {}) {
    constexpr int kEagerPolls = 200;
    Waiting waiting;
    for (int polls = options_.crowded ? kEagerPolls : 0; !done();) {
      if (waiting.is_due()) tell_of(waiting, party);
      if (poll()) continue;
      polls > kEagerPolls ? std::this_thread::yield() : static_cast<void>(++polls);
    }
  }

  // network.cpp
  Link& link_to(int pe);
  std::size_t make_room(Turn& turn, Link& link, std::size_t least, std::size_t least_results = 0);
  char* append(Link& link, const Record& record, std::size_t payload);
  char* append_or_join(Link& link, const Record& record, std::size_t payload);
  void note_write(Link& link);
  void expect(Link& link, const Landing& landing);
  void put_block(Turn& turn, Link& link, const Place& to, LocalBuffer from, std::size_t bytes);
  void get_block(Turn& turn, Link& link, LocalBuffer to, const Place& from, std::size_t bytes,
                 Stamp stamp);
  void read_sources();
  void dispatch(Link& link, Haste haste);
  void send_batch(Link& link, bool wants_reply = false);
  void send_open_batches();

  // network_one_sided.cpp
  [[nodiscard]] bool goes_one_sided(const Place& remote, LocalBuffer local,
                                    std::size_t bytes) const;
  Window window_at(Turn& turn, Link& link, const Place& place);
  void move_one_sided(Turn& turn, Link& link, bool is_put, Place remote, LocalBuffer local,
                      std::size_t bytes);

  // network_progress.cpp
  static void tell_of(Waiting& waiting, const Party& party);
  void on_message(std::span<const char> message) noexcept override;
  void on_lost(int pe, std::string_view why) noexcept override;
  void on_reply(Link& link, const MessageHeader& header, Reader reader);
  bool progress();
  void wake_thread(std::chrono::nanoseconds delay);
  void rouse_thread();
  void run_thread();
  void serve_briefly();
  [[nodiscard]] int silence_limit() const;
  void check_links();
  void say_goodbye();
  void post(NetworkEvent event);

  Options options_;
  MessagePool pool_;
  std::unique_ptr<Wire> wire_;
  Responder::Outbox outbox_;
  Responder responder_{pool_, *wire_, outbox_};
  std::vector<std::unique_ptr<Link>> links_;  // By PE.
  std::vector<Link*> linked_;
  std::vector<Link*> open_;
  std::vector<Link*> written_;
  std::vector<Errand> reads_;  // From GPU memory into the open batch.
  std::vector<Errand> writes_;
  Tickets fetches_;
  Tickets receipts_;
  std::atomic<std::uint64_t> fences_ = 0;
  Clock::time_point last_send_;
  int lone_sends_ = 0;  // Since the last pause or poll.
  bool is_leaving_ = false;
  bool has_met_a_stranger_ = false;

  std::mutex mutex_;
  std::atomic<int> contenders_ = 0;
  std::atomic<Clock::time_point> last_poll_;
  std::atomic<bool> has_open_batches_ = false;
  bool thread_is_asleep_ = false;
  std::atomic<bool> stopping_ = false;

  std::mutex events_mutex_;
  std::vector<NetworkEvent> events_;
  std::function<void()> wake_runtime_;

  Descriptor timer_;
  std::thread thread_;
};

}  // namespace symheap::core
