#pragma once

#include "memory/gpu.hpp"

namespace symheap::core {

// A SideLane on one of the library's own streams.
class StreamLane final : public SideLane {
 public:
  StreamLane(Gpu& gpu, Queue queue) : gpu_(gpu), queue_(queue) {}

  std::shared_ptr<void> allocate_pinned(std::size_t bytes) override {
    return gpu_.allocate_pinned(bytes);
  }
  void upload(void* to, const void* from, std::size_t bytes) override {
    gpu_.copy(gpu_.stream(queue_), to, from, {bytes});
  }
  void download(void* to, const void* from, std::size_t bytes) override { upload(to, from, bytes); }
  void wait() override { gpu_.wait(queue_); }

 private:
  Gpu& gpu_;
  Queue queue_;
};

}  // namespace symheap::core
