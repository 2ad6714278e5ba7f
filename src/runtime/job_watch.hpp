// Ends every PE when one of them ends the job, whatever they are doing, and prints the cause once.
// Its thread sleeps, and calls no MPI.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

namespace symheap::core {

// One in each PE's control segment. The job's fate is kept in PE 0's.
struct alignas(64) JobStatus {
  std::uint32_t claimed;
  std::uint32_t ended;  // The exit status plus one.
  std::uint32_t flushed;
  std::uint32_t wake;
};

class JobWatch {
 public:
  JobWatch(JobStatus* mine, const std::vector<std::ptrdiff_t>& to_peer);
  JobWatch(const JobWatch&) = delete;
  JobWatch& operator=(const JobWatch&) = delete;
  ~JobWatch();

  // Has the thread call `check` every few milliseconds. An empty one stops that.
  void poll_with(std::function<void()> check);

  // Tells every PE to flush its output and exit. Only the job's first `message` is printed, and
  // that caller's status is returned to all.
  int announce_end(int status, std::string_view message);

 private:
  void flush_with_all();
  void watch();
  [[noreturn]] void follow_end(int status);

  JobStatus& mine_;
  std::vector<JobStatus*> all_;
  std::mutex mutex_;
  std::function<void()> check_;
  bool stopping_ = false;
  std::thread thread_;
};

// Flushes C and C++ output and exits without running destructors, which could wait for a kernel.
[[noreturn]] void exit_now(int status);

}  // namespace symheap::core
