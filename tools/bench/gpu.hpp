// What the rows with kernels share.
#pragma once

#include "check.hpp"
#include "sweep.hpp"

namespace bench {

// The GPU's own time for what `launch` queues on the default stream. If all PEs call, their streams
// can meet first.
double gpu_seconds_of(const std::function<void()>& launch, bool meets = false);

void run_thread_rows(Sweep& sweep);
void run_wave_rows(Sweep& sweep);
void run_block_rows(Sweep& sweep);
void run_stream_rows(Sweep& sweep);
void run_limit_rows(Harness& harness, const Buffers& buffers);
void run_network_kernel_rows(Harness& harness, const Buffers& buffers);

}  // namespace bench
