#include "runtime/parked.hpp"

#include <mutex>
#include <vector>

namespace symheap::core {
namespace {

struct Parked {
  std::mutex mutex;
  std::vector<std::shared_ptr<void>> memory;
};

// Never destroyed, since owners' destructors may run after main.
Parked& parked() {
  static auto* const state = new Parked;
  return *state;
}

}  // namespace

void park(std::shared_ptr<void> memory) {
  const std::scoped_lock lock(parked().mutex);
  parked().memory.push_back(std::move(memory));
}

void free_parked() {
  std::vector<std::shared_ptr<void>> gone;  // Outlives the lock.
  const std::scoped_lock lock(parked().mutex);
  gone.swap(parked().memory);
}

}  // namespace symheap::core
