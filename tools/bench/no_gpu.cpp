// Takes the place of the GPU rows in a build with no GPU back end, where they are never chosen.
#include "sweep.hpp"

namespace bench {

bool select_gpu(int /*rank*/) { return false; }
double gpu_mebibytes_used() { return 0; }
void run_kernel_rows(Sweep& /*sweep*/) {}

}  // namespace bench
