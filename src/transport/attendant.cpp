#include "transport/attendant.hpp"

#include <algorithm>
#include <array>

namespace symheap::core {

bool Attendant::comes(Size size) {
  if (is_there() && size_ >= size) return true;
  if (!exists() || presence() + 1 < 2 * visits_) return false;
  dismiss();
  const Visit visit{&desk_, visits_, orders_ + 1};
  gpu_.launch(gpu_.stream(Queue::kKernels),
              size == Size::kLight
                  ? Launch{kernels_.attend_lightly, 1, gpu_.identity().lanes, &visit}
                  : Launch{kernels_.attend_fully, 1, kWorkThreads, &visit});
  size_ = size;
  ++visits_;
  is_dismissed_ = false;
  const auto deadline = Clock::now() + patience_for(size);
  while (presence() + 1 < 2 * visits_ && Clock::now() < deadline) pause();
  return is_there();
}

bool Attendant::is_at_hand(Size size) {
  constexpr int kRun = 3;
  const auto now = Clock::now();
  run_ = now - last_call_ < std::chrono::microseconds(25) ? std::min(run_ + 1, kRun) : 0;
  last_call_ = now;
  return (is_there() && size_ >= size) || (run_ == kRun && comes(size));
}

void Attendant::post(const Work& work) {
  const auto words = bit_cast<std::array<std::uint32_t, kOrderWords>>(work);
  ++orders_;
  // Each store releases what the host has staged; the kernel acquires once it has them all.
  for (unsigned i = 0; i < kOrderWords; ++i)
    store_relaxed(desk_.order + i, flagged(orders_, words[i]));
}

std::optional<std::uint64_t> Attendant::order(const Work& work) {
  constexpr unsigned kPollsPerCheck = 1U << 16;
  post(work);
  for (unsigned polls = 1;; ++polls) {
    const bool has_left = !is_there();  // Read first: it leaves only after its last answer.
    const WordPair answer = load_relaxed(&desk_.answer);
    if (answer.first >> 32 == orders_ && answer.second >> 32 == orders_) return data_of(answer);
    if (has_left) return std::nullopt;
    if (polls % kPollsPerCheck == 0) gpu_.wait(Queue::kKernels);  // Throws if the GPU has failed.
    pause();
  }
}

void Attendant::dismiss() {
  if (is_there()) post({Work::Kind::kLeave});
  is_dismissed_ = true;
}

}  // namespace symheap::core
