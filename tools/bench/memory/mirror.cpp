// A mirror's blocking copies, beside the runtime's own from its own pinned memory.
#include <shmemx.h>

#include <cstring>
#include <symheap/mirrored_buffer.hpp>

#include "support.hpp"

namespace bench {
namespace {

template <class Copy>
void time_copies(benchmark::State& state, void* host, const Copy& copy) {
  std::memset(host, 0x5a, state.range(1));
  copy(state.range(0) != 0);
  while (state.KeepRunning()) copy(state.range(0) != 0);
  state.SetBytesProcessed(state.iterations() * state.range(1));
}

void mirrored(benchmark::State& state) {
  if (!has_gpu(state)) return;
  symheap::MirroredBuffer<char> mirror(state.range(1));
  time_copies(state, mirror.host(), [&](bool up) { up ? mirror.upload() : mirror.download(); });
}

void mirrored_in_c(benchmark::State& state) {
  shmemx_mirror_t mirror{};
  if (!has_gpu(state) || shmemx_mirror_create(state.range(1), 1, &mirror) != 0) return;
  time_copies(state, shmemx_mirror_host(mirror), [&](bool up) {
    (up ? shmemx_mirror_upload : shmemx_mirror_download)(mirror, 0, SHMEMX_TO_THE_END);
  });
  shmemx_mirror_destroy(mirror);
}

void pinned(benchmark::State& state) {
  if (!has_gpu(state)) return;
  void* host = nullptr;
  void* device = nullptr;
  check(hipHostMalloc(&host, state.range(1), 0));
  check(hipMalloc(&device, state.range(1)));
  time_copies(state, host, [&](bool up) {
    check(hipMemcpy(up ? device : host, up ? host : device, state.range(1), hipMemcpyDefault));
  });
  check(hipFree(device));
  check(hipHostFree(host));
}

void sizes(benchmark::internal::Benchmark* row) {
  row->ArgNames({"upload", "bytes"})->ArgsProduct({{1, 0}, {4096, 1 << 20, 5'000'000, 256 << 20}});
  row->UseRealTime()->Unit(benchmark::kMicrosecond);
}

BENCHMARK(mirrored)->Name("mirror/C++")->Apply(sizes);
BENCHMARK(mirrored_in_c)->Name("mirror/C")->Apply(sizes);
BENCHMARK(pinned)->Name("mirror/pinned copy")->Apply(sizes);

}  // namespace
}  // namespace bench
