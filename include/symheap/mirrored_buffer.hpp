// A pinned host copy and a device copy of one array. Unless it is symmetric it needs no shmem_init.
// Threads may fill, upload and download at once.
#pragma once

#include <cstddef>
#include <symheap/base/out_of_memory.hpp>
#include <symheap/toolkit/mirror.hpp>
#include <type_traits>
#include <utility>

namespace symheap {

// Ranges are in elements; one that does not fit throws std::out_of_range and copies nothing. The
// blocking calls follow earlier work as hipMemcpy does. The others take a hipStream_t or a
// cudaStream_t.
template <class T>
class MirroredBuffer {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 64);

 public:
  static constexpr std::size_t kToTheEnd = core::Mirror::kToTheEnd;

  MirroredBuffer() = default;

  // Zeroed, on the current GPU. Throws OutOfMemory.
  explicit MirroredBuffer(std::size_t size) : mirror_(size, sizeof(T)) {}

  // The device side is symmetric, in a shmemx_heap_t, and is made and released like an Array.
  MirroredBuffer(std::size_t size, symheap_heap* heap)
      : mirror_(core::make_symmetric_mirror(heap, size, sizeof(T))) {}

  MirroredBuffer(MirroredBuffer&& other) noexcept : mirror_(std::exchange(other.mirror_, {})) {}
  MirroredBuffer& operator=(MirroredBuffer other) noexcept {
    std::swap(mirror_, other.mirror_);
    return *this;
  }

  [[nodiscard]] std::size_t size() const { return mirror_.size(); }
  [[nodiscard]] T* host() const { return static_cast<T*>(mirror_.host()); }
  [[nodiscard]] T* device() const { return static_cast<T*>(mirror_.device()); }

  // Sets both copies.
  void fill(const T& value, std::size_t first = 0, std::size_t count = kToTheEnd) {
    mirror_.fill(&value, {first, count, {}});
  }
  void upload(std::size_t first = 0, std::size_t count = kToTheEnd) {
    mirror_.upload({first, count, {}});
  }
  void download(std::size_t first = 0, std::size_t count = kToTheEnd) {
    mirror_.download({first, count, {}});
  }

  void fill_on_stream(void* stream, const T& value, std::size_t first = 0,
                      std::size_t count = kToTheEnd) {
    mirror_.fill(&value, {first, count, stream});
  }
  void upload_on_stream(void* stream, std::size_t first = 0, std::size_t count = kToTheEnd) {
    mirror_.upload({first, count, stream});
  }
  void download_on_stream(void* stream, std::size_t first = 0, std::size_t count = kToTheEnd) {
    mirror_.download({first, count, stream});
  }

 private:
  core::Mirror mirror_;
};

}  // namespace symheap
