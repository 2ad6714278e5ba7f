// The network's way into GPU heaps. It waits for nothing that the program's kernels, streams or
// threads can hold up: a kernel is only a short cut, which another thread launches.
#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/threads.hpp"
#include "network/courier.hpp"
#include "transport/gpu_access.hpp"

namespace symheap::core {

class GpuCourier final : public Courier {
 public:
  using Fail = std::function<void(const std::string&)>;

  GpuCourier(GpuAccess& access, Fail fail);

  std::size_t run(std::span<const Errand> errands, int source) override;
  void finish() override;
  [[nodiscard]] bool takes_direct_writes() const override {
    return access_.gpu().identity().orders_direct_writes;
  }
  void with_gpu(const std::function<void()>& action) override { access_.gpu().with_gpu(action); }

 private:
  struct Pinned;

  struct Download {
    char* to;
    const char* staged;
    std::size_t bytes;
  };

  bool try_kernel(std::span<const Errand> errands);
  void copy_one(const Errand& errand);
  std::size_t try_atomics(std::span<const Errand> errands, int source);
  char* stage(std::size_t bytes);
  void launch_later(std::function<void()> launch);

  GpuAccess& access_;
  SideLane& lane_;
  Fail fail_;
  std::shared_ptr<Pinned> pinned_;
  Gatekeeper gatekeeper_;
  std::size_t staged_ = 0;
  std::vector<Download> downloads_;
  std::optional<int> mailing_for_;
  std::vector<MailedAtomic> mailed_;
  std::atomic<bool> is_visiting_ = false;
  Helpers launchers_;
};

}  // namespace symheap::core
