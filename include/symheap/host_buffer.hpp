// An array in host memory, aligned to 64 bytes, on huge pages from 2 MiB, and pinned if you ask. It
// needs no shmem_init. Like a std::vector, it may not be changed while another thread uses it.
#pragma once

#include <cstddef>
#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>
#include <symheap/base/out_of_memory.hpp>
#include <symheap/toolkit/host_memory.hpp>
#include <type_traits>
#include <utility>

namespace symheap {

// A call that throws leaves the size and the elements as they were.
template <class T>
class HostBuffer {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 64);

 public:
  using value_type = T;

  HostBuffer() = default;

  // The elements are zeroed. Throws OutOfMemory, or std::runtime_error if they cannot be pinned.
  explicit HostBuffer(std::size_t size, Paging paging = Paging::kPageable)
      : memory_(core::allocate_host(size, sizeof(T), paging)), size_(size), paging_(paging) {}

  HostBuffer(HostBuffer&& other) noexcept
      : memory_(std::move(other.memory_)),
        size_(std::exchange(other.size_, 0)),
        paging_(other.paging_) {}
  HostBuffer& operator=(HostBuffer other) noexcept {
    memory_.swap(other.memory_);
    std::swap(size_, other.size_);
    std::swap(paging_, other.paging_);
    return *this;
  }

  // These keep the paging, and move the elements.
  void allocate(std::size_t size) { *this = HostBuffer(size, paging_); }
  void assign(const T* elements, std::size_t count) { *this = copy_of(elements, count); }
  void free() noexcept {
    memory_.reset();
    size_ = 0;
  }

  // Keeps the first `size` elements, and gives the rest of the memory back.
  void shrink(std::size_t size) {
    if (size > size_) {
      throw std::invalid_argument("symheap: a buffer of " + std::to_string(size_) +
                                  " elements cannot shrink to " + std::to_string(size));
    }
    if (size < size_) assign(data(), size);
  }

  [[nodiscard]] HostBuffer copy() const { return copy_of(data(), size_); }

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] Paging paging() const { return paging_; }

  [[nodiscard]] T* data() { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] T* begin() { return data(); }
  [[nodiscard]] T* end() { return data() + size_; }
  T& operator[](std::size_t index) { return data()[index]; }

  [[nodiscard]] const T* data() const { return static_cast<const T*>(memory_.get()); }
  [[nodiscard]] const T* begin() const { return data(); }
  [[nodiscard]] const T* end() const { return data() + size_; }
  const T& operator[](std::size_t index) const { return data()[index]; }

 private:
  HostBuffer copy_of(const T* elements, std::size_t count) const {
    if (elements == nullptr && count != 0) throw std::invalid_argument("symheap: elements is null");
    HostBuffer copy(count, paging_);
    if (count != 0) std::memcpy(copy.data(), elements, count * sizeof(T));
    return copy;
  }

  std::shared_ptr<void> memory_;
  std::size_t size_ = 0;
  Paging paging_ = Paging::kPageable;
};

}  // namespace symheap
