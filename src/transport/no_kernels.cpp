// Takes the place of kernels.hip when SYMHEAP_GPU is none, where no Gpu can be opened.
#include "transport/kernels.hpp"

namespace symheap::core {

Kernels library_kernels() { return {}; }

}  // namespace symheap::core
