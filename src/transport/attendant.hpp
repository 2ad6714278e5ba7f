// The host's side of the Desk. It is for one thread at a time.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "memory/gpu.hpp"
#include "transport/desk.hpp"

namespace symheap::core {

class Attendant {
 public:
  using Clock = std::chrono::steady_clock;

  // A light one is a single wave, and does no collectives. A full one does all that it does.
  enum class Size : std::uint8_t { kLight, kFull };

  // A light kernel is not worth waiting for unless it starts at once.
  static constexpr std::chrono::microseconds patience_for(Size size) {
    return std::chrono::microseconds(size == Size::kLight ? 20 : 200);
  }

  Attendant(Gpu& gpu, const Kernels& kernels, Desk& desk, bool exists)
      : gpu_(gpu), kernels_(kernels), desk_(desk), exists_(exists) {}

  [[nodiscard]] bool exists() const { return exists_; }
  [[nodiscard]] Size size() const { return size_; }

  // Whether it is there. If not, it is sent for, unless it is still stuck from the last time.
  bool comes(Size size = Size::kLight);

  // For calls that have another way: only a run of them sends for it.
  bool is_at_hand(Size size = Size::kLight);

  // A call that has gone another way has ended.
  void note_end_of_call() { last_call_ = Clock::now(); }

  // Once it is there. Returns when the work is done; or with nothing, if it has just left and never
  // will do it.
  std::optional<std::uint64_t> order(const Work& work);

  // Later orders go to a new kernel.
  void dismiss();

 private:
  [[nodiscard]] bool is_there() const { return !is_dismissed_ && presence() + 1 == 2 * visits_; }
  [[nodiscard]] std::uint64_t presence() const { return load_relaxed(&desk_.presence); }
  void post(const Work& work);

  Gpu& gpu_;
  const Kernels& kernels_;
  Desk& desk_;
  bool exists_;
  Size size_ = Size::kLight;
  std::uint64_t visits_ = 0;
  std::uint32_t orders_ = 0;
  bool is_dismissed_ = false;
  int run_ = 0;
  Clock::time_point last_call_;
};

}  // namespace symheap::core
