// Puts and gets in kernels change exactly their bytes.
#include <algorithm>

#include "gpu/support.hpp"

namespace symheap::test {
namespace {

using std::size_t;
using std::uint8_t;

struct Transfer {
  size_t to;
  size_t from;
  size_t bytes;
};

// Each group of the launch takes every so many transfers.
template <class Scope, bool kPut>
__global__ void transfer(uint8_t* dest, const uint8_t* source, const Transfer* transfers, int count,
                         int pe) {
  const unsigned width = std::is_same_v<Scope, ByBlock> ? ByBlock::size() : Scope::kLanes;
  const unsigned groups = (ByBlock::size() + width - 1) / width;
  for (int i = static_cast<int>(blockIdx.x * groups + ByBlock::rank() / width); i < count;
       i += static_cast<int>(gridDim.x * groups)) {
    const Transfer t = transfers[i];
    if constexpr (kPut) {
      Scope::putmem(dest + t.to, source + t.from, t.bytes, pe);
    } else {
      Scope::getmem(dest + t.to, source + t.from, t.bytes, pe);
    }
  }
}

class Copies {
 public:
  void add(size_t to_offset, size_t from, size_t bytes) {
    transfers_.push_back({dest_bytes_ + to_offset, from, bytes});
    dest_bytes_ += (to_offset + bytes + 47) / 16 * 16;
    source_bytes_ = std::max(source_bytes_, from + bytes);
  }

  template <class Scope>
  void check(std::initializer_list<dim3> shapes) const {
    const Symmetric<uint8_t> source(source_bytes_);
    write(source.get(), random_bytes(source_bytes_, shmem_my_pe()));
    const Bytes theirs = random_bytes(source_bytes_, left_pe());
    Bytes expected(dest_bytes_);
    for (const Transfer& t : transfers_)
      std::copy_n(theirs.data() + t.from, t.bytes, &expected[t.to]);
    const Symmetric<Transfer> list(transfers_.size());
    write(list.get(), transfers_);
    const auto count = static_cast<int>(transfers_.size());

    for (const dim3 shape : shapes) {
      for (const bool put : {true, false}) {
        const Symmetric<uint8_t> dest(dest_bytes_);
        (put ? transfer<Scope, true> : transfer<Scope, false>)<<<16, shape>>>(
            dest.get(), source.get(), list.get(), count, put ? right_pe() : left_pe());
        finish_kernels();
        shmem_barrier_all();
        EXPECT_TRUE(dest.values() == expected)
            << (put ? "put" : "get") << " by " << shape.x << "x" << shape.y << "x" << shape.z;
      }
    }
  }

  void check_every_scope() const {
    check<ByThread>({64});
    check<ByWave>({1024, {5, 3, 7}});
    check<ByBlock>({1, 7, 32, 100, {16, 16}, {5, 3, 7}, 1024});
  }

 private:
  std::vector<Transfer> transfers_;
  size_t dest_bytes_ = 0;
  size_t source_bytes_ = 0;
};

TEST(KernelCopy, EveryShortLengthAtEveryAlignment) {
  Copies copies;
  for (size_t bytes = 0; bytes <= 300; ++bytes) {
    for (size_t ends = 0; ends < 256; ++ends) copies.add(ends / 16, ends % 16, bytes);
  }
  copies.check_every_scope();
}

TEST(KernelCopy, RandomLongLengths) {
  std::mt19937 random(5);
  Copies copies;
  for (int i = 0; i < 100; ++i) {
    const size_t bytes =
        i % 2 == 0 ? random() % 150'000 : 4096 * (1 + random() % 40) - 20 + random() % 40;
    copies.add(random() % 128, random() % 128, bytes);
  }
  copies.check_every_scope();
}

__global__ void put_one(uint8_t* dest, const uint8_t* source, size_t bytes, int pe) {
  shmemx_putmem_block(dest, source, bytes, pe);
}

TEST(KernelCopy, MoreThanFourGibibytesInOneCall) {
  constexpr size_t kBytes = (size_t{4} << 30) + 4099;
  if (shmem_n_pes() > 2 || heap_stats().size < 6 * kBytes) GTEST_SKIP() << "needs a large heap";
  const Symmetric<uint8_t> source(kBytes);
  const Symmetric<uint8_t> dest(kBytes + 2);
  write(source.get() + kBytes - 5000, random_bytes(5000, shmem_my_pe()));
  put_one<<<1, 1024>>>(dest.get() + 1, source.get(), kBytes, right_pe());
  finish_kernels();
  shmem_barrier_all();
  Bytes expected = random_bytes(5000, left_pe());
  expected.push_back(0);
  EXPECT_TRUE(read(dest.get() + 1 + kBytes - 5000, 5001) == expected);
}

__global__ void put_from_shared_and_local(int* dest, int* sums, int pe) {
  __shared__ int staged[300];
  for (unsigned i = threadIdx.x; i < 300; i += blockDim.x) staged[i] = static_cast<int>(i);
  shmemx_int_put_block(dest, staged + 1, 299, pe);
  shmemx_barrier_all_block();
  int mine[20];
  shmem_int_get(mine, dest + threadIdx.x, 20, pe);
  for (const int value : mine) sums[threadIdx.x] += value;
}

TEST(KernelCopy, TheLocalBufferMayBeSharedOrLocalMemory) {
  const Symmetric<int> dest(299);
  const Symmetric<int> sums(128);
  put_from_shared_and_local<<<1, 128>>>(dest.get(), sums.get(), right_pe());
  finish_kernels();
  const std::vector<int> values = sums.values();
  for (int i = 0; i < 128; ++i) EXPECT_EQ(values[i], 20 * i + 210);
}

}  // namespace
}  // namespace symheap::test
