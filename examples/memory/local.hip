// The parts that need no shmem_init: squares some numbers by way of scratch memory.
//   local-memory
#include <algorithm>
#include <cstdio>
#include <numeric>
#include <symheap/arena.hpp>
#include <symheap/caching_allocator.hpp>
#include <symheap/host_buffer.hpp>
#include <symheap/mirrored_buffer.hpp>

constexpr int kCount = 1024;

__global__ void multiply(int* product, const int* a, const int* b) {
  product[threadIdx.x] = a[threadIdx.x] * b[threadIdx.x];
}

int main() try {
  symheap::HostBuffer<int> ones(kCount, symheap::Paging::kPinned);  // Kernels can read it.
  std::fill(ones.begin(), ones.end(), 1);

  symheap::MirroredBuffer<int> numbers(kCount);
  std::iota(numbers.host(), numbers.host() + kCount, 0);
  numbers.upload();

  symheap::DeviceArena& arena = symheap::DeviceArena::of();
  arena.set_size(1 << 20);
  int* copy = arena.allocate<int>(kCount);
  multiply<<<1, kCount>>>(copy, numbers.device(), ones.data());

  symheap::CachingDeviceAllocator allocator;
  void* squares = nullptr;
  if (allocator.DeviceAllocate(&squares, kCount * sizeof(int)) != 0) return 1;
  multiply<<<1, kCount>>>(static_cast<int*>(squares), copy, copy);
  multiply<<<1, kCount>>>(numbers.device(), static_cast<int*>(squares), ones.data());
  if (allocator.DeviceFree(squares) != 0) return 1;  // The kernels need not have run yet.
  arena.reset();

  numbers.download();
  std::printf("1000 squared is %d\n", numbers.host()[1000]);
  return numbers.host()[1000] == 1'000'000 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
