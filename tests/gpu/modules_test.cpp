// Kernels in other shared libraries see the runtime too.
#include <dlfcn.h>
#include <gtest/gtest.h>

#include "support/symmetric.hpp"

extern "C" bool send_from_linked(int* dest);

namespace symheap::test {
namespace {

TEST(Modules, KernelsInLinkedAndLateLoadedLibrariesBothWork) {
  for (int load = 0; load < 2; ++load) {
    const Symmetric<int> inbox(2);
    void* library = dlopen(SYMHEAP_LOADED_PLUGIN, RTLD_NOW);
    ASSERT_NE(library, nullptr) << dlerror();
#if defined(__HIP_PLATFORM_AMD__)
    shmem_barrier_all();
#endif
    EXPECT_TRUE(reinterpret_cast<bool (*)(int*)>(dlsym(library, "send_from_loaded"))(inbox.get()));
    dlclose(library);
    EXPECT_TRUE(send_from_linked(inbox.get() + 1));
    shmem_barrier_all();
    EXPECT_EQ(inbox.values(), std::vector<int>(2, 100 + left_pe()));
  }
}

}  // namespace
}  // namespace symheap::test
