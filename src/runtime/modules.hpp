// The translation units with kernels, each with its own copy of the device state.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <span>
#include <symheap/runtime/device_module.hpp>
#include <vector>

namespace symheap::core {

class Modules {
 public:
  // Gives the state to each unit, and returns those that could not take it.
  using Publisher = std::function<std::vector<UploadState>(std::span<const UploadState>)>;

  // Never destroyed, since units register before main and unregister after it.
  static Modules& instance();

  void add(UploadState unit);
  void remove(UploadState unit);
  [[nodiscard]] bool empty();

  // Serves every unit now, and later ones as they load. An empty publisher serves none.
  void publish(Publisher publisher);

  // HIP, and relocatable CUDA code, register a unit's variables only after its constructors have
  // run. Such a unit in a library loaded after init is served by the next collective call.
  void serve_latecomers() {
    if (has_latecomers_.load(std::memory_order_relaxed)) retry();
  }

 private:
  void retry();

  std::mutex mutex_;
  std::vector<UploadState> units_;
  std::vector<UploadState> latecomers_;
  std::atomic<bool> has_latecomers_ = false;
  Publisher publisher_;
};

}  // namespace symheap::core
