// Unpinning memory waits for every running kernel. An owner that must not wait leaves it here, for
// the next call that may. Thread-safe.
#pragma once

#include <memory>

namespace symheap::core {

void park(std::shared_ptr<void> memory);
void free_parked();

}  // namespace symheap::core
