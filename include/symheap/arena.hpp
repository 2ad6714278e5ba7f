// Bump allocation: an Arena over memory that you have, and each GPU's own DeviceArena. Neither
// needs shmem_init.
#pragma once

#include <symheap/base/export.h>

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <symheap/base/out_of_memory.hpp>
#include <symheap/port/compiler.hpp>

namespace symheap {

// A plain value that never touches its memory, so it works on the host and in kernels alike. It is
// not thread-safe: each thread has a copy, and copies that get the same calls give the same blocks.
// Over a symmetric block those are symmetric too.
class Arena {
 public:
  static constexpr std::size_t kAlignment = 16;

  struct Mark {
    std::size_t used;
  };

  Arena() = default;
  SYMHEAP_INLINE Arena(void* memory, std::size_t bytes)
      : base_(static_cast<char*>(memory)), size_(memory == nullptr ? 0 : bytes) {}

  // Null, with nothing changed, for zero bytes, for want of room, or if the alignment is no power
  // of two.
  [[nodiscard]] SYMHEAP_INLINE void* allocate(std::size_t bytes,
                                              std::size_t alignment = kAlignment) {
    if (bytes == 0 || bytes > available(alignment)) return nullptr;
    char* block = base_ + used_ + padding(alignment);
    used_ = block + bytes - base_;
    if (used_ > peak_) peak_ = used_;
    return block;
  }

  template <class T>
  [[nodiscard]] SYMHEAP_INLINE T* allocate(std::size_t count, std::size_t alignment = alignof(T)) {
    return count > size_ / sizeof(T) ? nullptr
                                     : static_cast<T*>(allocate(count * sizeof(T), alignment));
  }

  // The largest request with that alignment that would succeed.
  [[nodiscard]] SYMHEAP_INLINE std::size_t available(std::size_t alignment = kAlignment) const {
    if (alignment == 0 || (alignment & (alignment - 1)) != 0) return 0;
    return padding(alignment) < size_ - used_ ? size_ - used_ - padding(alignment) : 0;
  }

  [[nodiscard]] SYMHEAP_INLINE std::size_t size() const { return size_; }
  [[nodiscard]] SYMHEAP_INLINE std::size_t used() const { return used_; }
  [[nodiscard]] SYMHEAP_INLINE std::size_t peak() const { return peak_; }

  [[nodiscard]] SYMHEAP_INLINE Mark mark() const { return {used_}; }

  // Takes back what was allocated since. False, with nothing changed, if it is below the mark now.
  SYMHEAP_INLINE bool rewind(Mark mark) {
    if (mark.used > used_) return false;
    used_ = mark.used;
    return true;
  }

  SYMHEAP_INLINE void reset() { used_ = 0; }

  // One of `parts` equal arenas in what is available, for a block or a thread to have to itself.
  [[nodiscard]] SYMHEAP_INLINE Arena part(std::size_t index, std::size_t parts) const {
    const std::size_t each = index < parts ? available() / parts / kAlignment * kAlignment : 0;
    return each == 0 ? Arena() : Arena(base_ + used_ + padding(kAlignment) + index * each, each);
  }

 private:
  [[nodiscard]] SYMHEAP_INLINE std::size_t padding(std::size_t alignment) const {
    return (0 - reinterpret_cast<std::uintptr_t>(base_ + used_)) & (alignment - 1);
  }

  char* base_ = nullptr;
  std::size_t size_ = 0;
  std::size_t used_ = 0;
  std::size_t peak_ = 0;
};

// A GPU's one arena of local memory, for the host to hand out. Thread-safe. A call that throws has
// changed nothing. Rewinding waits for no stream: later users of that memory must be ordered after
// earlier ones.
class SYMHEAP_EXPORT DeviceArena {
 public:
  static constexpr std::size_t kAlignment = 256;
  static constexpr int kCurrentDevice = -1;

  // It has no memory at first. Throws std::runtime_error if there is no such GPU.
  static DeviceArena& of(int device = kCurrentDevice);

  // A change needs the arena empty, and starts the peak anew. Zero gives the memory back.
  void set_size(std::size_t bytes);

  // Null for zero bytes. Throws OutOfMemory, or std::invalid_argument for a bad alignment.
  [[nodiscard]] void* allocate(std::size_t bytes, std::size_t alignment = kAlignment) {
    return allocate_elements(bytes, 1, alignment);
  }
  template <class T>
  [[nodiscard]] T* allocate(std::size_t count, std::size_t alignment = alignof(T) < kAlignment
                                                                           ? kAlignment
                                                                           : alignof(T)) {
    return static_cast<T*>(allocate_elements(count, sizeof(T), alignment));
  }

  [[nodiscard]] std::size_t available(std::size_t alignment = kAlignment) const {
    return now().available(alignment);
  }
  [[nodiscard]] std::size_t size() const { return now().size(); }
  [[nodiscard]] std::size_t used() const { return now().used(); }
  [[nodiscard]] std::size_t peak() const { return now().peak(); }
  [[nodiscard]] Arena::Mark mark() const { return now().mark(); }

  // Throws std::invalid_argument if it is below the mark now.
  void rewind(Arena::Mark mark);
  void reset() { rewind({0}); }

 private:
  explicit DeviceArena(int device) : device_(device) {}

  [[nodiscard]] Arena now() const;
  void* allocate_elements(std::size_t count, std::size_t element, std::size_t alignment);

  int device_;
  mutable std::mutex mutex_;
  void* memory_ = nullptr;
  Arena arena_;
};

}  // namespace symheap
