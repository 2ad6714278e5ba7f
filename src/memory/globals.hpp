// The executable's global and static variables, moved in place onto memory that peers can map.
#pragma once

#include <cstddef>
#include <memory>

#include "memory/source.hpp"

namespace symheap::core {

struct Globals {
  char* base = nullptr;
  std::size_t bytes = 0;
  char* image = nullptr;  // From here to `base`, the executable is read-only.
};

// Moves them if that has not happened yet. Another thread's write during the move would be lost, so
// it is first tried while the library loads, and gives an empty range once threads may be writing.
Globals share_globals();

// A region that is exactly the shared globals.
std::unique_ptr<Source> make_globals_source(const RegionShape& shape);

}  // namespace symheap::core
