// The process-wide state: whether a job is running, and how it starts and ends.
#pragma once

#include <symheap/runtime/device_module.hpp>

#include "runtime/job_plan.hpp"
#include "transport/host_fabric.hpp"

namespace symheap::core {

class Job;

extern __attribute__((visibility("hidden"))) HostView host_view;

SYMHEAP_INLINE HostCall host_call(const char* routine = nullptr) {
  return {{}, {host_view, routine}, HostFabric{host_view}.world()};
}

// Returns false, with the cause printed once, if the job could not start. Calls nest.
bool start_job(const char* routine, const InitRequest& request);
void finish_job();

// For when the GPU's runtime has started after the job, and would otherwise end before it.
void finish_first_at_exit();

bool job_is_running();

// Destructors that run from here on may free and finalize, which then do nothing: the peers will
// not join them.
bool process_is_exiting();

// Throws Error outside a job.
Job& running_job();

[[noreturn]] void exit_globally(int status);

// The C boundary: prints the exception in flight, and ends the job.
[[noreturn]] void end_job_with_current_exception(const char* routine) noexcept;

}  // namespace symheap::core
