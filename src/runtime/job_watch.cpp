#include "runtime/job_watch.hpp"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <iostream>
#include <symheap/port/atomic.hpp>
#include <utility>

#include "base/log.hpp"
#include "base/owner.hpp"

namespace symheap::core {
namespace {

using namespace std::chrono_literals;

// A futex, because std::atomic's wait does not reach across processes.
void wake(JobStatus& status) {
  apply_atomic(AtomicOp::kAdd, &status.wake, 1);
  syscall(SYS_futex, &status.wake, FUTEX_WAKE, 1);
}

void flush_output() {
  std::cout.flush();
  static_cast<void>(std::fflush(nullptr));
}

// Gives up after a second, in case the PE in question is dead.
template <class Done>
void wait_briefly(const Done& done) {
  for (int i = 0; i < 1000 && !done(); ++i) std::this_thread::sleep_for(1ms);
}

}  // namespace

void exit_now(int status) {
  flush_output();
  _exit(status);
}

JobWatch::JobWatch(JobStatus* mine, const std::vector<std::ptrdiff_t>& to_peer) : mine_(*mine) {
  for (const std::ptrdiff_t distance : to_peer) {
    all_.push_back(reinterpret_cast<JobStatus*>(reinterpret_cast<char*>(mine) + distance));
  }
  // The program's signals are for the program's threads.
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const Undo restore([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
  thread_ = std::thread([this] { watch(); });
}

JobWatch::~JobWatch() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake(mine_);
  thread_.join();
}

void JobWatch::poll_with(std::function<void()> check) {
  const std::scoped_lock lock(mutex_);
  check_ = std::move(check);
  wake(mine_);
}

int JobWatch::announce_end(int status, std::string_view message) {
  JobStatus& job = *all_[0];
  if (apply_atomic(AtomicOp::kSwap, &job.claimed, 1) == 0) {
    if (!message.empty()) log(message);
    store_relaxed(&job.ended, static_cast<std::uint32_t>(status & 0xff) + 1);
    for (JobStatus* pe : all_) wake(*pe);
  }
  wait_briefly([&] { return load_relaxed(&job.ended) != 0; });
  flush_with_all();
  const std::uint32_t ended = load_relaxed(&job.ended);
  return ended == 0 ? status : static_cast<int>(ended) - 1;
}

// The launcher kills the rest as soon as the first exits.
void JobWatch::flush_with_all() {
  flush_output();
  store_relaxed(&mine_.flushed, 1);
  wait_briefly([&] {
    return std::ranges::all_of(all_, [](JobStatus* pe) { return load_relaxed(&pe->flushed) != 0; });
  });
}

void JobWatch::watch() {
  constexpr timespec kPollPeriod{0, 20'000'000};
  for (;;) {
    const std::uint32_t seen = load_relaxed(&mine_.wake);
    if (const std::uint32_t ended = load_relaxed(&all_[0]->ended); ended != 0) {
      follow_end(static_cast<int>(ended) - 1);
    }
    bool polling = false;
    {
      const std::scoped_lock lock(mutex_);
      if (stopping_) return;
      polling = static_cast<bool>(check_);
      if (polling) check_();
    }
    syscall(SYS_futex, &mine_.wake, FUTEX_WAIT, seen, polling ? &kPollPeriod : nullptr);
  }
}

void JobWatch::follow_end(int status) {
  flush_with_all();
  // mpirun turns an exit with 0 and no MPI_Finalize into a failure, so wait for its own abort.
  if (status == 0) std::this_thread::sleep_for(4s);
  _exit(status);
}

}  // namespace symheap::core
