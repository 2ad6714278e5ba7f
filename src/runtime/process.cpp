#include "runtime/process.hpp"

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "base/environment.hpp"
#include "base/error.hpp"
#include "base/format.hpp"
#include "base/log.hpp"
#include "memory/globals.hpp"
#include "runtime/job.hpp"
#include "runtime/modules.hpp"
#include "runtime/start_alarm.hpp"

namespace symheap::core {

HostView host_view;

namespace {

// Never destroyed: a failing process must exit without waiting for its GPU or its peers.
struct Process {
  std::mutex mutex;
  std::unique_ptr<Bootstrap> bootstrap;
  std::unique_ptr<Job> job;
  std::atomic<int> inits = 0;
  pid_t pid = 0;
  std::atomic<bool> exiting = false;
  std::atomic<bool> exiting_globally = false;
};

Process& process() {
  static auto* const state = new Process;
  return *state;
}

void stop_job(Process& self, Board::State how) {
  self.job->finish(how);
  self.inits = 0;
  self.job.reset();
  if (!self.bootstrap->serves_later_jobs()) self.bootstrap.reset();
}

void handle_exit(int status, void* /*unused*/) {
  Process& self = process();
  if (!self.job || getpid() != self.pid) return;
  self.exiting = true;
  if (self.exiting_globally) {
    status = self.job->watch().announce_end(status, {});
    if (status == 0) self.bootstrap->end_job(0);
    exit_now(status);
  }
  if (status != 0) {
    // The others may be about to say why they fail too.
    self.job->watch().let_exit();
    std::this_thread::sleep_for(std::chrono::seconds(1));
    self.job->watch().announce_end(
        status,
        formatted("PE {} exited with status {} before shmem_finalize", host_view.my_pe, status));
    self.job->stop_threads();
    return;
  }
  try {
    note_routine("exit");
    stop_job(self, Board::kExited);
  } catch (...) {
    end_job_with_current_exception("exit");
  }
}

}  // namespace

bool start_job(const char* routine, const InitRequest& request) {
  Process& self = process();
  const std::scoped_lock lock(self.mutex);
  if (self.job) {
    if (request.communicator != nullptr && !self.bootstrap->spans(request.communicator)) {
      throw Error("the library is already initialized with another mpi_comm");
    }
    if (const auto& own = request.own;
        own && (own->rank != host_view.my_pe || own->size != host_view.n_pes))
      throw Error("the library is already initialized with another rank or size");
    self.job->require_match(request);
    ++self.inits;
    return true;
  }

  share_globals();  // Before any thread starts.
  const StartAlarm alarm(routine);
  std::unique_ptr<Bootstrap> fresh;  // A kept one outlives an init that fails.
  try {
    if (request.own) {
      fresh = request.own->start();
    } else if (!self.bootstrap || request.communicator != nullptr) {
      fresh = start_mpi(request.communicator, request.thread_multiple);
    }
  } catch (const StartFailure& failure) {
    if (*failure.what() != '\0') log_failure(routine, failure);
    return false;
  }
  Bootstrap& bootstrap = fresh ? *fresh : *self.bootstrap;
  try {
    self.job = std::make_unique<Job>(host_view, bootstrap, request);
  } catch (const SharedError& error) {
    if (bootstrap.rank() == 0) log(formatted("{}: {}", routine, error.what()));
    bootstrap.meet();  // No PE exits, and so has PE 0 killed, before the message is out.
    return false;
  }
  if (fresh) self.bootstrap = std::move(fresh);
  self.pid = getpid();
  self.inits = 1;
  finish_first_at_exit();
  return true;
}

// Registered last, so that it runs before MPI and the GPU runtime shut down.
void finish_first_at_exit() { on_exit(handle_exit, nullptr); }

void finish_job() {
  Process& self = process();
  if (self.exiting) return;
  const std::scoped_lock lock(self.mutex);
  if (self.inits > 1) {
    self.job->barrier();
    --self.inits;
  } else if (self.job) {
    stop_job(self, Board::kFinalized);
  }
}

bool job_is_running() { return process().inits > 0; }

bool process_is_exiting() { return process().exiting; }

Job& running_job() {
  Job* job = process().job.get();
  if (job == nullptr) throw Error(kNotInitialized);
  return *job;
}

void exit_globally(int status) {
  Process& self = process();
  self.exiting = self.exiting_globally = true;
  // The program's destructors run first, and one may wait for a kernel that will never end.
  std::thread([&self, status] {
    std::this_thread::sleep_for(std::chrono::seconds(3));
    exit_now(self.job ? self.job->watch().announce_end(status, {}) : status);
  }).detach();
  std::exit(status);
}

void end_job_with_current_exception(const char* routine) noexcept {
  std::string cause = "unknown failure";
  try {
    throw;
  } catch (const std::exception& error) {
    cause = error.what();
  }
  const Job* job = process().job.get();
  if (job == nullptr) {
    // Without a job, PEs cannot agree on who prints. If the first does, the launcher ends the rest.
    if (!is_first_rank_of_launcher()) std::this_thread::sleep_for(std::chrono::seconds(3));
    log(formatted("{}: {}", routine, cause));
    exit_now(1);
  }
  exit_now(
      job->watch().announce_end(1, formatted("PE {}: {}: {}", host_view.my_pe, routine, cause)));
}

void symheap_register_module(UploadState upload, int layout, const char* version) try {
  if (layout != kDeviceLayout) {
    throw Error(formatted(
        "they were compiled with the headers of symheap {} (layout {}), but the library is {} "
        "(layout {}). Compile them again",
        version, layout, SYMHEAP_VERSION, kDeviceLayout));
  }
  Modules::instance().add(upload);
} catch (...) {
  end_job_with_current_exception("loading kernels");
}

void symheap_unregister_module(UploadState upload) { Modules::instance().remove(upload); }

}  // namespace symheap::core
