// For sections of a few nanoseconds, where a mutex's sleep would cost a thousand times the wait.
#pragma once

#include <atomic>
#include <symheap/port/atomic.hpp>
#include <thread>

namespace symheap::core {

class SpinLock {
 public:
  void lock() {
    if (held_.exchange(true, std::memory_order_acquire)) wait_for_turn();
  }
  void unlock() { held_.store(false, std::memory_order_release); }

 private:
  // Backing off lets the holder take many turns while the data is in its cache.
  __attribute__((noinline)) void wait_for_turn() {
    constexpr int kLongestPause = 1024;
    for (int pauses = 128; held_.load(std::memory_order_relaxed) ||
                           held_.exchange(true, std::memory_order_acquire);) {
      for (int i = 0; i < pauses; ++i) pause();
      if (pauses < kLongestPause) {
        pauses *= 2;
      } else {
        std::this_thread::yield();
      }
    }
  }

  std::atomic<bool> held_ = false;
};

}  // namespace symheap::core
