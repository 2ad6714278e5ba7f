// The untyped memory behind HostBuffer.
#pragma once

#include <symheap/base/export.h>

#include <cstddef>
#include <memory>

namespace symheap {

enum class Paging : bool { kPageable, kPinned };

namespace core {

// Zeroed. Null for no bytes. Pinned memory is reached by all GPUs, and its end waits for `gpu`, by
// default the current one. Throws OutOfMemory, or std::runtime_error if it cannot be pinned.
SYMHEAP_EXPORT std::shared_ptr<void> allocate_host(std::size_t count, std::size_t element,
                                                   Paging paging, int gpu = -1);

}  // namespace core
}  // namespace symheap
