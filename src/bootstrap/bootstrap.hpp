// How PEs first find each other. After init, the library uses its own all-gather instead.
#pragma once

#include <memory>

#include "bootstrap/exchange.hpp"

namespace symheap::core {

class Bootstrap : public Exchange {
 public:
  // Whether a second init that names `communicator` means the same PEs in the same order.
  [[nodiscard]] virtual bool spans(const void* communicator) const = 0;

  // Asks the launcher to end every process with `status`. Returns if it can no longer be asked.
  virtual void end_job(int status) = 0;
};

// `communicator` points to an MPI_Comm, or is null for MPI_COMM_WORLD. Starts MPI if the program
// has not, and then finalizes it when the process exits with status 0.
std::unique_ptr<Bootstrap> start_mpi(const void* communicator, bool thread_multiple);

}  // namespace symheap::core
