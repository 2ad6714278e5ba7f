// The owner of a team's heap.
#pragma once

#include <shmemx.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <symheap/placement/strategy.hpp>
#include <utility>

namespace symheap {
namespace core {

SYMHEAP_EXPORT int create_heap(shmem_team_t team, const shmemx_heap_config_t* config,
                               std::unique_ptr<Strategy> strategy, shmemx_heap_t* heap) noexcept;
SYMHEAP_EXPORT bool heap_lives(shmemx_heap_t heap) noexcept;
SYMHEAP_EXPORT std::size_t largest_request(shmemx_heap_t heap, std::size_t size) noexcept;

// For SHMEMX_HEAP_DEFAULT, a handle that no later job's default heap has.
SYMHEAP_EXPORT shmemx_heap_t lasting_handle(shmemx_heap_t heap) noexcept;

}  // namespace core

// Making and destroying one are collective over the team. On a PE that is no member it is
// SHMEMX_HEAP_INVALID. It may outlive its team and the job, and its arrays may outlive it.
class TeamHeap {
 public:
  // With a `strategy`, which must be fresh, that of `config` is ignored.
  explicit TeamHeap(shmem_team_t team, const shmemx_heap_config_t& config = {},
                    std::unique_ptr<Strategy> strategy = nullptr) {
    if (team != SHMEM_TEAM_INVALID &&
        core::create_heap(team, &config, std::move(strategy), &handle_) != 0) {
      throw std::runtime_error("symheap: the heap could not be made; the cause has been printed");
    }
  }
  TeamHeap(TeamHeap&& other) noexcept
      : handle_(std::exchange(other.handle_, SHMEMX_HEAP_INVALID)) {}
  TeamHeap& operator=(TeamHeap other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~TeamHeap() {
    if (core::heap_lives(handle_)) shmemx_heap_destroy(handle_);
  }

  operator shmemx_heap_t() const { return handle_; }

 private:
  shmemx_heap_t handle_ = SHMEMX_HEAP_INVALID;
};

}  // namespace symheap
