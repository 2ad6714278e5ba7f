// The typed C++ API. What is marked SYMHEAP_INLINE also works inside kernels, where the last
// argument says who calls: by_thread (the default), by_wave or by_block.
#pragma once

#include <shmemx.h>

#include <cstddef>
#include <new>
#include <stdexcept>
#include <symheap/algorithms/combine.hpp>
#include <symheap/api/typed.hpp>
#include <symheap/heap.hpp>
#include <type_traits>
#include <utility>

namespace symheap {

// Keeps the library initialized for its lifetime.
class Session {
 public:
  explicit Session(unsigned mask = 0, const shmemx_init_attr_t& attributes = {}) {
    if (shmemx_init_attr(mask, &attributes) != 0)
      throw std::runtime_error("symheap could not start");
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { shmem_finalize(); }
};

// Any contiguous elements: a pointer and a count, an array, or a container such as std::vector.
template <class T>
class Span {
 public:
  SYMHEAP_INLINE Span(T* data, std::size_t size) : data_(data), size_(size) {}

  template <std::size_t kSize>
  SYMHEAP_INLINE Span(T (&array)[kSize]) : Span(array, kSize) {}

#if defined(__CUDACC__)
#pragma nv_exec_check_disable
#endif
  template <class Range,
            class = std::enable_if_t<std::is_convertible_v<
                std::remove_pointer_t<decltype(std::declval<Range&>().data())> (*)[], T (*)[]>>>
  SYMHEAP_INLINE Span(Range&& range)
      : Span(range.data(), range.size()) {}  // NOLINT(bugprone-forwarding-reference-overload)

  [[nodiscard]] SYMHEAP_INLINE T* data() const { return data_; }
  [[nodiscard]] SYMHEAP_INLINE std::size_t size() const { return size_; }
  [[nodiscard]] SYMHEAP_INLINE T* begin() const { return data_; }
  [[nodiscard]] SYMHEAP_INLINE T* end() const { return data_ + size_; }
  SYMHEAP_INLINE T& operator[](std::size_t index) const { return data_[index]; }

 private:
  T* data_;
  std::size_t size_;
};

// Symmetric elements. Kernels take it by value. The host may index it only on a host heap.
template <class T>
class View : public Span<T> {
 public:
  SYMHEAP_INLINE View(T* symmetric, std::size_t size) : Span<T>(symmetric, size) {}

  [[nodiscard]] SYMHEAP_INLINE View slice(std::size_t first, std::size_t count) const {
    core::require_within("View::slice", "first", first, this->size());
    core::require_within("View::slice", "count", count, this->size() - first);
    return {this->data() + first, count};
  }
};

// Owns zeroed symmetric elements. Making one is collective over its heap's team. Destroying one
// waits for nothing: it may happen in any order, on any thread, and after the heap or the job has
// ended. The space returns once every PE has destroyed its own.
template <class T>
class Array : public View<T> {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) <= 64);

 public:
  // Throws std::bad_alloc on every PE if any is out of memory. With SHMEMX_HEAP_INVALID, which a
  // PE outside the team has, it is empty.
  explicit Array(std::size_t size, shmemx_heap_t heap = SHMEMX_HEAP_DEFAULT)
      : View<T>(static_cast<T*>(shmemx_heap_calloc(heap, size, sizeof(T))),
                heap == SHMEMX_HEAP_INVALID ? 0 : size),
        heap_(core::lasting_handle(heap)) {
    if (this->size() != 0 && this->data() == nullptr) throw std::bad_alloc();
  }

  // Has as many elements as the largest `size` that any PE passes.
  static Array largest(std::size_t size, shmemx_heap_t heap = SHMEMX_HEAP_DEFAULT) {
    return Array(core::largest_request(heap, size), heap);
  }

  Array(Array&& other) noexcept
      : View<T>(std::exchange(other.view(), {nullptr, 0})), heap_(other.heap_) {}
  Array& operator=(Array other) noexcept {
    std::swap(view(), other.view());
    std::swap(heap_, other.heap_);
    return *this;
  }
  ~Array() { shmemx_heap_release(heap_, this->data()); }

  View<T>& view() { return *this; }

 private:
  shmemx_heap_t heap_;
};

// A handle that kernels take by value. By default it is the world.
class Team {
 public:
  SYMHEAP_INLINE Team(shmem_team_t handle = SHMEM_TEAM_WORLD) : handle_(handle) {}

  [[nodiscard]] SYMHEAP_INLINE shmem_team_t handle() const { return handle_; }
  [[nodiscard]] SYMHEAP_INLINE bool includes_me() const { return handle_ != SHMEM_TEAM_INVALID; }
  [[nodiscard]] SYMHEAP_INLINE int rank() const { return shmem_team_my_pe(handle_); }
  [[nodiscard]] SYMHEAP_INLINE int size() const { return shmem_team_n_pes(handle_); }

 protected:
  shmem_team_t handle_;
};

// Owns the team of the PEs start, start + stride, ... of `parent`, all of whose PEs construct it.
class Subteam : public Team {
 public:
  Subteam(Team parent, int start, int stride, int size) {
    if (shmem_team_split_strided(parent.handle(), start, stride, size, nullptr, 0, &handle_) != 0) {
      throw std::invalid_argument(
          "symheap: the PEs are no part of the parent team, or there are too many teams");
    }
  }
  Subteam(Subteam&& other) noexcept : Team(std::exchange(other.handle_, SHMEM_TEAM_INVALID)) {}
  Subteam& operator=(Subteam other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Subteam() {
    int initialized = 0;
    shmem_query_initialized(&initialized);
    if (initialized != 0) shmem_team_destroy(handle_);
  }
};

using core::by_thread;
using core::Op;
#if defined(SYMHEAP_GPU_COMPILER)
using core::by_block;
using core::by_wave;
#endif

// Copies all of `source` to the start of `dest` on a PE.
template <class T, class By = by_thread>
SYMHEAP_INLINE void put(View<T> dest, Span<const std::common_type_t<T>> source, int pe,
                        By by = {}) {
  core::require_within("symheap::put", "source.size()", source.size(), dest.size());
  by.put(dest.data(), source.data(), source.size() * sizeof(T), pe);
}

// Fills `dest` from the start of `source` on a PE.
template <class T, class By = by_thread>
SYMHEAP_INLINE void get(Span<std::remove_const_t<std::common_type_t<T>>> dest, View<T> source,
                        int pe, By by = {}) {
  core::require_within("symheap::get", "dest.size()", dest.size(), source.size());
  by.get(dest.data(), source.data(), dest.size() * sizeof(T), pe);
}

// Combines every member's `source`, element by element, into every member's `dest`, which may be
// the same. A PE that is no member does nothing.
template <Op kOp = Op::kSum, class T, class By = by_thread>
SYMHEAP_INLINE void reduce(Team team, View<T> dest, View<T> source, By by = {}) {
  core::require_within("symheap::reduce", "source.size()", source.size(), dest.size());
  by.template reduce<kOp>(team.handle(), dest.data(), source.data(), source.size());
}

// Completes the caller's puts, and waits for the team.
template <class By = by_thread>
SYMHEAP_INLINE void barrier(Team team = {}, By by = {}) {
  by.barrier(team.handle());
}

}  // namespace symheap
