// Stream-ordered reuse of local GPU memory, with the interface of hipcub::CachingDeviceAllocator.
// It needs no shmem_init. Thread-safe.
#pragma once

#include <cstddef>
#include <symheap/port/stream.hpp>
#include <symheap/toolkit/cache.hpp>

namespace symheap {

// A failure prints its cause, and returns the vendor's code for it.
class CachingDeviceAllocator {
 public:
  static constexpr unsigned INVALID_BIN = ~0U;
  static constexpr std::size_t INVALID_SIZE = ~std::size_t{0};
  static constexpr int INVALID_DEVICE_ORDINAL = -1;

  // Sizes are rounded up to a power of `bin_growth`, from the `min_bin`th to the `max_bin`th.
  // Larger blocks are not cached. Throws std::invalid_argument if that leaves no bin.
  CachingDeviceAllocator(unsigned bin_growth, unsigned min_bin = 1, unsigned max_bin = INVALID_BIN,
                         std::size_t max_cached_bytes = INVALID_SIZE, bool skip_cleanup = false,
                         bool debug = false)
      : cache_({bin_growth, min_bin, max_bin, max_cached_bytes, skip_cleanup, debug}) {}

  // Bins from 512 bytes to 2 MiB, and a cap just below 6 MiB.
  CachingDeviceAllocator(bool skip_cleanup = false, bool debug = false)
      : CachingDeviceAllocator(8, 3, 7, (std::size_t{6} << 20) - 1, skip_cleanup, debug) {}

  virtual ~CachingDeviceAllocator() = default;

  // The block is for `active_stream`, which may be destroyed at any time afterwards. Always
  // inlined, since translation units may differ in their default stream.
  __attribute__((always_inline)) core::GpuStatus DeviceAllocate(
      int device, void** d_ptr, std::size_t bytes, core::GpuStream active_stream = nullptr) {
    return status(cache_.allocate(
        device, d_ptr, bytes, active_stream != nullptr ? active_stream : SYMHEAP_DEFAULT_STREAM));
  }
  __attribute__((always_inline)) core::GpuStatus DeviceAllocate(
      void** d_ptr, std::size_t bytes, core::GpuStream active_stream = nullptr) {
    return DeviceAllocate(INVALID_DEVICE_ORDINAL, d_ptr, bytes, active_stream);
  }

  // A block knows its device.
  core::GpuStatus DeviceFree(int /*device*/, void* d_ptr) { return DeviceFree(d_ptr); }
  core::GpuStatus DeviceFree(void* d_ptr) { return status(cache_.free(d_ptr)); }

  // For each device. What is cached beyond it is freed now.
  core::GpuStatus SetMaxCachedBytes(std::size_t max_cached_bytes) {
    return status(cache_.set_cap(max_cached_bytes));
  }
  core::GpuStatus FreeAllCached() { return status(cache_.flush()); }

  [[nodiscard]] CacheUsage usage(int device) const { return cache_.usage(device); }

 private:
  static core::GpuStatus status(int code) { return static_cast<core::GpuStatus>(code); }

  core::Cache cache_;
};

}  // namespace symheap
