#include "memory/globals.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cstdlib>
#include <span>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/log.hpp"

namespace symheap::core {
namespace {

Globals shared;
int shared_file = -1;
thread_local void* copy_for_child = nullptr;

std::size_t page_bytes() { return getauxval(AT_PAGESZ); }

// The first run of writable pages that the loader does not make read-only afterwards.
int find_data(dl_phdr_info* executable, std::size_t /*size*/, void* result) {
  const std::span headers(executable->dlpi_phdr, executable->dlpi_phnum);
  std::uintptr_t first = 0;
  for (const auto& header : headers) {
    if (header.p_type == PT_GNU_RELRO) first = header.p_vaddr + header.p_memsz;
  }
  std::uintptr_t end = 0;
  for (const auto& header : headers) {
    const std::uintptr_t header_end = header.p_vaddr + header.p_memsz;
    if (header.p_type != PT_LOAD || (header.p_flags & PF_W) == 0 || header_end <= first) continue;
    if (end == 0) first = std::max(first, header.p_vaddr) / page_bytes() * page_bytes();
    if (end == 0 || header.p_vaddr < end + page_bytes()) end = round_up(header_end, page_bytes());
  }
  if (end != 0)
    *static_cast<Globals*>(result) = {reinterpret_cast<char*>(executable->dlpi_addr + first),
                                      end - first};
  return 1;
}

// If so, main has not started when this library loads, and any threads belong to other libraries.
bool executable_links_this_library() {
  const ElfW(Dyn)* dynamic = _r_debug.r_map->l_ld;
  const char* strings = nullptr;
  for (const auto* entry = dynamic; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_STRTAB) strings = reinterpret_cast<const char*>(entry->d_un.d_ptr);
  }
  for (const auto* entry = dynamic; strings != nullptr && entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == DT_NEEDED &&
        std::string_view(strings + entry->d_un.d_val).starts_with("libsymheap"))
      return true;
  }
  return false;
}

// This, and the raw system calls below, keep AddressSanitizer from objecting to the padding that it
// puts between globals.
__attribute__((no_sanitize_address)) bool is_zero(const char* page, std::size_t bytes) {
  const auto* words = reinterpret_cast<const std::uint64_t*>(page);
  std::uint64_t any = 0;
  for (std::size_t i = 0; i < bytes / sizeof any; ++i) any |= words[i];
  return any == 0;
}

// A forked child must not share the parent's variables. Its copy is taken before the fork, since by
// the time the child runs, the parent may have moved on.
void copy_before_fork() {
  if (shared_file < 0) return;
  copy_for_child =
      mmap(nullptr, shared.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (off_t at = 0;
       copy_for_child != MAP_FAILED && (at = lseek(shared_file, at, SEEK_DATA)) >= 0;) {
    const long bytes = syscall(SYS_pread64, shared_file, static_cast<char*>(copy_for_child) + at,
                               lseek(shared_file, at, SEEK_HOLE) - at, at);
    if (bytes <= 0) break;
    at += bytes;
  }
}

void drop_copy_in_parent() {
  if (shared_file >= 0 && copy_for_child != MAP_FAILED) munmap(copy_for_child, shared.bytes);
}

void adopt_copy_in_child() {
  if (shared_file < 0) return;
  if (copy_for_child == MAP_FAILED ||
      mremap(copy_for_child, shared.bytes, shared.bytes, MREMAP_MAYMOVE | MREMAP_FIXED,
             shared.base) == MAP_FAILED) {
    log("fork: there is no memory for the child's copy of the global variables");
    _exit(EXIT_FAILURE);
  }
  close(shared_file);
  shared_file = -1;
  shared = {};
}

// A failure leaves the variables as they were: private, and so not symmetric.
void move_to_shared_memory() noexcept {
  Globals data;
  dl_iterate_phdr(find_data, &data);
  const int file = memfd_create("symheap-globals", MFD_CLOEXEC);
  bool copied =
      file >= 0 && data.bytes != 0 && ftruncate(file, static_cast<off_t>(data.bytes)) == 0;
  const std::size_t page = page_bytes();
  for (std::size_t at = 0; copied && at < data.bytes; at += page) {
    copied = is_zero(data.base + at, page) ||
             syscall(SYS_pwrite64, file, data.base + at, page, at) == static_cast<long>(page);
  }
  if (copied && syscall(SYS_mmap, data.base, data.bytes, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_FIXED, file, 0) != -1) {
    shared = data;
    shared_file = file;
  } else if (file >= 0) {
    close(file);
  }
}

__attribute__((constructor)) void share_at_load() {
  pthread_atfork(copy_before_fork, drop_copy_in_parent, adopt_copy_in_child);
  if (__libc_single_threaded != 0 || executable_links_this_library()) move_to_shared_memory();
}

class GlobalsSource final : public Source {
 public:
  explicit GlobalsSource(const RegionShape& shape) : bases_(shape.size) {
    bases_[shape.rank] = shared.base;
  }

  [[nodiscard]] bool grows() const override { return false; }
  [[nodiscard]] std::size_t alignment() const override { return page_bytes(); }
  [[nodiscard]] char* base(int rank) const override { return bases_[rank]; }

  Piece commit(std::size_t /*offset*/, std::size_t /*bytes*/) override {
    return {{Descriptor(
                check_system(fcntl(shared_file, F_DUPFD_CLOEXEC, 0), "sharing global variables"))},
            {}};
  }

  Undo attach(int rank, std::size_t /*offset*/, std::size_t /*bytes*/,
              const Share& share) override {
    void* mapped =
        mmap(nullptr, shared.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, share.descriptor.get(), 0);
    if (mapped == MAP_FAILED) check_system(-1, "mapping a peer's global variables");
    bases_[rank] = static_cast<char*>(mapped);
    return Undo([mapped, bytes = shared.bytes] { munmap(mapped, bytes); });
  }

 private:
  std::vector<char*> bases_;
};

}  // namespace

Globals share_globals() {
  if (shared_file < 0 && __libc_single_threaded != 0) move_to_shared_memory();
  return shared;
}

std::unique_ptr<Source> make_globals_source(const RegionShape& shape) {
  return std::make_unique<GlobalsSource>(shape);
}

}  // namespace symheap::core
