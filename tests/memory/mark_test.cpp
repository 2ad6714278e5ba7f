// The mark that AMD and older NVIDIA drivers use.
#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "memory/vendor.hpp"

namespace symheap::core {
namespace {

TEST(Mark, AThreadWaitsForEveryStream) {
  hipStream_t stream{};
  std::atomic<bool> told = false;
  check_gpu(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking), "creating a stream");
  check_gpu(hipStreamAddCallback(
                stream,
                [](hipStream_t, hipError_t, void* flag) {
                  static_cast<std::atomic<bool>*>(flag)->wait(false);
                },
                &told, 0),
            "queuing slow work");
  const GpuRuntime::Mark mark = mark_with_a_thread(0);
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  EXPECT_FALSE(mark());
  told = true;
  told.notify_all();
  while (!mark()) std::this_thread::yield();
  check_gpu(hipStreamDestroy(stream), "destroying a stream");
}

}  // namespace
}  // namespace symheap::core
