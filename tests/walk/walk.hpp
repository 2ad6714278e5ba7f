// A walk over the API table. generate_walk.py gives every name an Entry that calls it with the
// fields of Arguments, and the checks here set those up and look at what the call did.
#pragma once

#include <symheap/base/constants.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <symheap/port/compiler.hpp>
#include <vector>

namespace symheap::test {

// One element of any type.
struct Raw {
  alignas(16) unsigned char bytes[16];

  template <class T>
  [[nodiscard]] SYMHEAP_INLINE T as() const {
    T value;
    memcpy(&value, bytes, sizeof value);
    return value;
  }

  template <class T>
  SYMHEAP_INLINE void set(T value) {
    memcpy(bytes, &value, sizeof value);
  }
};

// A constant, so that the compiler drops the long copy loop from each of the many kernels.
inline constexpr std::size_t kWalkElements = 2;

// The fields have the names of the specification's parameters.
struct Arguments {
  void* dest;
  void* source;
  void* ivar;
  void* ivars;
  void* sig_addr;
  void* lock;
  void* recv_counts;
  void* send_counts;
  void* pSync;
  void* pWrk;
  void* stream;
  shmem_team_t team;
  shmem_ctx_t ctx;
  Raw value;
  Raw cond;
  Raw cmp_value;
  Raw signal;
  Raw fetch[1];
  Raw cmp_values[1];
  std::size_t indices[kWalkElements];
  int status[kWalkElements];
  int target_pes[1];
  std::size_t npes = 1;
  std::ptrdiff_t dst = 3;
  std::ptrdiff_t sst = 2;
  int sig_op;
  int cmp;
  int pe;
  int PE_root;
  int PE_start;
  int logPE_stride;
  int PE_size;
};

enum class Number : std::uint8_t { kSigned, kUnsigned, kReal, kComplex, kHalf, kBFloat16 };

struct Entry {
  const char* name;
  const char* operation;  // The name without its type and scope.
  Number number;
  std::size_t element;
  Raw (*invoke)(int index, Arguments&);
  int index;
};

// Generated sources add their entries before main.
inline std::vector<Entry>& walk_entries() {
  static std::vector<Entry> entries;
  return entries;
}

inline bool add_entries(std::initializer_list<Entry> entries) noexcept {
  walk_entries().insert(walk_entries().end(), entries);
  return true;
}

}  // namespace symheap::test
