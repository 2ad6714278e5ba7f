// A whole job in one process. Each PE is a group of threads, and the fabric between them holds
// back and reorders every write for as long as the specification allows.
#pragma once

#include <algorithm>
#include <barrier>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <random>
#include <symheap/algorithms/barrier.hpp>
#include <thread>
#include <vector>

namespace symheap::core {

class FakePe {
 public:
  static constexpr std::size_t kControlBytes = std::size_t{1} << 15;
  static constexpr std::size_t kHeapBytes = std::size_t{1} << 18;

  FakePe(unsigned members, unsigned seed) : meeting(members), random_(seed) {}

  [[nodiscard]] char* control() { return reinterpret_cast<char*>(memory_.data()); }
  [[nodiscard]] char* heap() { return control() + kControlBytes; }

  void send(char* to, const void* from, std::size_t bytes, bool is_word) {
    const std::scoped_lock lock(mutex_);
    const auto* first = static_cast<const char*>(from);
    for (std::size_t at = 0, part = 0; at < bytes; at += part) {
      part = is_word ? bytes : std::min(bytes - at, 8 * (1 + random_() % (bytes / 16 + 1)));
      in_flight_.push_back({to + at, {first + at, first + at + part}, is_word});
    }
    deliver_locked(random_() % 2);
  }

  void deliver(std::size_t writes = ~std::size_t{0}) {
    const std::scoped_lock lock(mutex_);
    deliver_locked(writes);
  }

  std::barrier<> meeting;
  std::uint64_t broadcast_slot = 0;

 private:
  struct alignas(128) Line {
    char bytes[128];
  };
  struct Write {
    char* to;
    std::vector<char> bytes;
    bool is_word;
  };

  template <class T>
  static void store_word(const Write& write) {
    T value{};
    std::memcpy(&value, write.bytes.data(), sizeof value);
    store_relaxed(reinterpret_cast<T*>(write.to), value);
  }

  // In any order, except that writes to one address keep theirs.
  void deliver_locked(std::size_t writes) {
    for (; writes > 0 && !in_flight_.empty(); --writes) {
      const char* picked = in_flight_[random_() % in_flight_.size()].to;
      const auto write = std::ranges::find(in_flight_, picked, &Write::to);
      switch (write->is_word ? write->bytes.size() : 0) {
        case 8: store_word<std::uint64_t>(*write); break;
        case 4: store_word<std::uint32_t>(*write); break;
        default: std::ranges::copy(write->bytes, write->to);
      }
      in_flight_.erase(write);
    }
  }

  std::vector<Line> memory_ = std::vector<Line>((kControlBytes + kHeapBytes) / sizeof(Line));
  std::mutex mutex_;
  std::minstd_rand random_;
  std::deque<Write> in_flight_;
};

struct FakeGroup {
  FakePe* pe;
  unsigned member;
  unsigned members;

  [[nodiscard]] unsigned rank() const { return member; }
  [[nodiscard]] unsigned size() const { return members; }
  // A write is held back for a while, but not for as long as its PE has nothing else to do.
  void sync() const {
    pe->deliver(1);
    pe->meeting.arrive_and_wait();
  }
  void sync_for_release() const { sync(); }

  [[nodiscard]] std::uint64_t broadcast(std::uint64_t bits) const {
    if (member == 0) pe->broadcast_slot = bits;
    sync();
    return pe->broadcast_slot;
  }
};

struct FakeFabric {
  std::deque<FakePe>* pes;
  int me;

  [[nodiscard]] FakePe& self() const { return (*pes)[me]; }
  [[noreturn]] static void fail(const Fault& fault) { throw fault; }
  [[nodiscard]] int my_pe() const { return me; }
  [[nodiscard]] PeSet world() const { return {0, 1, static_cast<int>(pes->size())}; }

  [[nodiscard]] char* control(const void* address, int pe) const {
    return (*pes)[pe].control() + (static_cast<const char*>(address) - self().control());
  }

  [[nodiscard]] char* heap(const void* address, int pe) const { return control(address, pe); }

  struct Peers {
    const FakeFabric& fabric;

    static bool include(int /*pe*/) { return true; }
    char* operator()(const void* address, int pe) const { return fabric.control(address, pe); }
  };

  [[nodiscard]] Peers peers_of(const Extent& array) const {
    if (array.count != 0 && !in_heap(array)) fail(array.fault());
    return {*this};
  }

  template <class Range>
  [[nodiscard]] bool in_heap(const Range& range) const {
    return range.within(self().heap(), FakePe::kHeapBytes);
  }

  template <class Range>
  [[nodiscard]] char* locate(const Range& range, int pe) const {
    if (!in_heap(range)) fail(range.fault());
    return control(range.address, pe);
  }

  // The last member moves the data, so that a missing sync with the first shows as a race.
  template <class Group>
  void put(const Group& group, char* to, const void* from, std::size_t bytes) const {
    if (group.rank() + 1 == group.size()) self().send(to, from, bytes, false);
  }

  template <class Group>
  void put(const Group& group, char* to, const void* from, const Strides& strides) const {
    for (std::size_t i = 0; i < strides.blocks; ++i) {
      put(group, to + i * strides.to, static_cast<const char*>(from) + i * strides.from,
          strides.bytes);
    }
  }

  template <class Group>
  void put_ahead(const Group& group, char* to, const void* from, std::size_t bytes) const {
    put(group, to, from, bytes);
  }

  template <class Group>
  static void get(const Group& group, void* to, const char* from, std::size_t bytes) {
    if (group.rank() + 1 == group.size()) std::memmove(to, from, bytes);
  }

  template <class T>
  static T load(const char* from) {
    return load_relaxed(reinterpret_cast<const T*>(from));
  }

  static constexpr unsigned kWordsAtOnce = 3;

  template <class T>
  static unsigned load_words(T* to, const char* from, std::size_t first, unsigned count) {
    for (unsigned k = 0; k < count; ++k) to[k] = load<T>(from + (first + k) * sizeof(T));
    return count;
  }

  template <class T>
  void store(char* to, T value) const {
    self().send(to, &value, sizeof value, true);
  }

  void store(char* to, WordPair pair) const {
    store(to, pair.first);
    store(to + sizeof pair.first, pair.second);
  }

  template <class Note>
  void post(char* to, const Note& note) const {
    self().send(to, &note, sizeof note, false);
    release();
  }

  static void require_atomics(const char* /*word*/, int /*pe*/) {}

  template <class T>
  static T atomic(AtomicOp op, char* to, T operand, T expected = 0) {
    return apply_atomic(op, reinterpret_cast<T*>(to), operand, expected);
  }

  template <class T>
  static void update(AtomicOp op, char* to, T operand) {
    atomic(op, to, operand);
  }

  static void settle() {}
  static void acquire() {}
  void polled(bool /*has_failed*/ = true) const { self().deliver(1); }
  void release() const { self().deliver(); }
  void fence() const { release(); }
  void quiet() const { self().deliver(); }

  static void audit(const Extent& /*local*/) {}
  [[nodiscard]] std::size_t offset_of(const void* address) const {
    return static_cast<const char*>(address) - self().heap();
  }

  template <class Done, class Why>
  void wait(const Done& done, const Why& /*goal*/) const {
    while (!done()) {
      self().deliver(1);
      std::this_thread::yield();
    }
  }
};

struct FakeCall : Call<FakeGroup, FakeFabric> {
  template <class T>
  [[nodiscard]] T* heap(std::size_t byte_offset = 0) const {
    return reinterpret_cast<T*>(fabric.self().heap() + byte_offset);
  }

  [[nodiscard]] Team world_team() const {
    char* control = fabric.self().control();
    return {pes, fabric.me, reinterpret_cast<TeamHeader*>(control),
            reinterpret_cast<WordPair*>(control + FakePe::kControlBytes / 2), 256};
  }
};

inline void run_fake_job(int n_pes, unsigned members, unsigned seed,
                         const std::function<void(const FakeCall&)>& program) {
  std::deque<FakePe> pes;
  for (int pe = 0; pe < n_pes; ++pe) pes.emplace_back(members, 1 + seed * 100 + pe);
  std::vector<std::jthread> threads;
  for (int pe = 0; pe < n_pes; ++pe) {
    for (unsigned member = 0; member < members; ++member) {
      const FakeFabric fabric{&pes, pe};
      threads.emplace_back(
          [&program, call = FakeCall{{{&pes[pe], member, members}, fabric, fabric.world()}}] {
            program(call);
            call.fabric.quiet();
          });
    }
  }
}

}  // namespace symheap::core
