// Everything that ties a job to one GPU per PE: the mapped memory, the host's way into it, and the
// state that kernels see.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "runtime/cluster.hpp"
#include "runtime/kernel_service.hpp"
#include "runtime/kernel_waits.hpp"

namespace symheap::core {

class GpuBinding {
 public:
  // Collective; throws SharedError. Starts the network if any two GPUs are not mapped.
  GpuBinding(HostView& view, Cluster& cluster, HostTeam& world, int ordinal, const JobPlan& plan);
  GpuBinding(const GpuBinding&) = delete;
  GpuBinding& operator=(const GpuBinding&) = delete;
  ~GpuBinding();

  [[nodiscard]] Gpu& gpu() const { return *gpu_; }
  [[nodiscard]] GpuAccess& access() const { return *access_; }
  [[nodiscard]] MappedRegion& region() const { return *region_; }
  [[nodiscard]] const Chosen<std::size_t>& capacity() const { return capacity_; }
  [[nodiscard]] const std::vector<GpuIdentity>& gpus() const { return gpus_; }
  // Of GPUs that map each other.
  [[nodiscard]] const Topology& islands() const { return islands_; }

  [[nodiscard]] bool grows(MemoryKind memory) const {
    return can_grow_ && memory == MemoryKind::kGpu;
  }
  [[nodiscard]] std::size_t smallest_memory() const;
  [[nodiscard]] MappedRegion::MakeSource source_of(MemoryKind memory) const;

  // Returns a team heap's number among those that kernels know; the default heap's is zero. Throws
  // Error if there are too many.
  int add_heap(char* base, std::size_t capacity, const PeSet& members,
               std::span<const std::ptrdiff_t> to_peer);
  void remove_heap(int heap);

  // Lets kernels address that much of a heap, even running ones that started after its first time.
  void publish(int heap, std::size_t bytes);

  // Gives a new team fresh counters and shows it to kernels, or hides one that has been destroyed.
  void publish_team(int slot, const TeamEntry& entry);

  // Gives the state as it is now, or none, to a module that has been loaded at run time.
  void serve_module(void* module, bool is_library, bool gives);

  // Takes the state away from kernels, which then stop with a message.
  void withdraw();

  // The message of a kernel that has failed a check, and now waits for `release_failed_kernel`.
  [[nodiscard]] std::optional<std::string> kernel_fault() const;
  void release_failed_kernel() const;

  // The status that a kernel has ended the job with.
  [[nodiscard]] std::optional<int> kernel_exit() const;

  void list_kernel_waits() { kernel_waits_.poll(view_, state_); }

  // Prints, once, a mistake that a kernel has survived.
  void print_kernel_notice() const;

 private:
  void map_region(Cluster& cluster, HostTeam& world, MemoryKind memory);
  void open_to_kernels(Cluster& cluster, HostTeam& world);
  void publish_locked(int heap, std::size_t bytes);
  [[nodiscard]] std::optional<std::string> message_of(const FaultRecord& record) const;
  [[nodiscard]] const PeSet& island() const { return islands_.node_of(view_.my_pe); }

  HostView& view_;
  std::unique_ptr<Gpu> gpu_;
  std::vector<GpuIdentity> gpus_;
  Topology islands_;
  bool can_grow_ = false;
  Chosen<std::size_t> capacity_{};
  std::unique_ptr<MappedRegion> region_;
  std::unique_ptr<GpuAccess> access_;
  std::unique_ptr<KernelService> service_;
  std::mutex mutex_;  // Threads may change different heaps at once.
  DeviceState state_{};
  KernelWaits kernel_waits_;
};

// Tells kernels, if there is a GPU to run them, that the heap is out of their reach.
void publish_host_heap(int my_pe, int n_pes);

}  // namespace symheap::core
