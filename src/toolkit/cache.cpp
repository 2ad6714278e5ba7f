// Turns BlockCache's exceptions into a message and the vendor's status.
#include <symheap/toolkit/cache.hpp>

#include "base/log.hpp"
#include "toolkit/block_cache.hpp"

namespace symheap::core {
namespace {

template <class Action>
int status_of(const char* routine, const Action& action) noexcept {
  try {
    action();
    return 0;
  } catch (const std::exception& error) {
    log_failure(routine, error);
    const auto* known = dynamic_cast<const GpuError*>(&error);
    return known != nullptr ? known->status : GpuError::kUnknown;
  }
}

}  // namespace

Cache::Cache(const CacheOptions& options)
    : blocks_(std::make_unique<BlockCache>(gpu_runtime, options)) {}
Cache::~Cache() = default;

int Cache::allocate(int gpu, void** block, std::size_t bytes, void* stream) noexcept {
  return status_of("DeviceAllocate", [&] {
    if (block == nullptr) throw GpuError(GpuError::kInvalidValue, "d_ptr is null");
    *block = nullptr;
    *block = blocks_->allocate(gpu, bytes, stream);
  });
}

int Cache::free(void* block) noexcept {
  return status_of("DeviceFree", [&] { blocks_->free(block); });
}

int Cache::set_cap(std::size_t bytes) noexcept {
  return status_of("SetMaxCachedBytes", [&] { blocks_->set_cap(bytes); });
}

int Cache::flush() noexcept {
  return status_of("FreeAllCached", [&] { blocks_->flush(); });
}

CacheUsage Cache::usage(int gpu) const { return blocks_->usage(gpu); }

}  // namespace symheap::core
