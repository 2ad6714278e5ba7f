// The calls that are made to fail. Left out are those that report nothing, and those that only set
// the calling thread's own state, such as its signal mask or its current GPU context.
#include <dlfcn.h>
#include <ucs/type/status.h>

#include <string_view>

#include "base/error.hpp"
#include "failures/thunk.hpp"

namespace symheap::test {

constexpr Failure kSystem{Kind::kSetUp, -1};
constexpr Failure kSystemRelease{Kind::kSetUp, -1, Failure::kAfterwards};
constexpr Failure kSystemTraffic{Kind::kTraffic, -1};
constexpr Failure kNull{Kind::kSetUp, 0};
constexpr Failure kException{Kind::kSetUp, 0, Failure::kThrows};

SYMHEAP_WRAP(bind, kSystem)
SYMHEAP_WRAP(fallocate, kSystem)
SYMHEAP_WRAP(fcntl, kSystem)
SYMHEAP_WRAP(fstat, kSystem)
SYMHEAP_WRAP(getsockname, kSystem)
SYMHEAP_WRAP(madvise, kSystem)
SYMHEAP_WRAP(memfd_create, kSystem)
SYMHEAP_WRAP(mmap, kSystem)
SYMHEAP_WRAP(recvmsg, kSystem)
SYMHEAP_WRAP(sched_getaffinity, kSystem)
SYMHEAP_WRAP(sendmsg, kSystem)
SYMHEAP_WRAP(setenv, kSystem)
SYMHEAP_WRAP(setsockopt, kSystem)
SYMHEAP_WRAP(socket, kSystem)
SYMHEAP_WRAP(stat, kSystem)
SYMHEAP_WRAP(timerfd_create, kSystem)
SYMHEAP_WRAP(uname, kSystem)
SYMHEAP_WRAP(close, kSystemRelease)
SYMHEAP_WRAP(munmap, kSystemRelease)
SYMHEAP_WRAP(unsetenv, kSystemRelease)
SYMHEAP_WRAP(ppoll, kSystemTraffic)
SYMHEAP_WRAP(timerfd_settime, kSystemTraffic)
SYMHEAP_WRAP_SYMBOL(open_file,
                    "_ZNSt13basic_filebufIcSt11char_traitsIcEE4openEPKcSt13_Ios_Openmode", kNull)
SYMHEAP_WRAP_SYMBOL(
    random_device,
    "_ZNSt13random_device7_M_initERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE",
    kException)
SYMHEAP_WRAP_SYMBOL(
    start_thread,
    "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE",
    kException)

constexpr Failure kUcx{Kind::kSetUp, UCS_ERR_NO_MEMORY};
constexpr Failure kUcxRelease{Kind::kSetUp, UCS_ERR_NO_MEMORY, Failure::kAfterwards};
constexpr Failure kUcxTraffic{Kind::kTraffic, UCS_ERR_NO_MEMORY};

SYMHEAP_WRAP(ucp_context_query, kUcx)
SYMHEAP_WRAP(ucp_ep_close_nbx, kUcx)
SYMHEAP_WRAP(ucp_ep_rkey_unpack, kUcx)
SYMHEAP_WRAP(ucp_init_version, kUcx)
SYMHEAP_WRAP(ucp_mem_map, kUcx)
SYMHEAP_WRAP(ucp_rkey_pack, kUcx)
SYMHEAP_WRAP(ucp_worker_create, kUcx)
SYMHEAP_WRAP(ucp_worker_get_efd, kUcx)
SYMHEAP_WRAP(ucp_worker_query, kUcx)
SYMHEAP_WRAP(ucp_worker_set_am_recv_handler, kUcx)
SYMHEAP_WRAP(uct_component_query, kUcx)
SYMHEAP_WRAP(uct_md_config_read, kUcx)
SYMHEAP_WRAP(uct_md_open, kUcx)
SYMHEAP_WRAP(uct_md_query, kUcx)
SYMHEAP_WRAP(uct_md_query_tl_resources, kUcx)
SYMHEAP_WRAP(uct_query_components, kUcx)
SYMHEAP_WRAP(ucp_mem_unmap, kUcxRelease)
SYMHEAP_WRAP(ucp_am_send_nbx, kUcxTraffic)
SYMHEAP_WRAP(ucp_ep_create, kUcxTraffic)
SYMHEAP_WRAP(ucp_ep_flush_nbx, kUcxTraffic)
SYMHEAP_WRAP(ucp_get_nbx, kUcxTraffic)
SYMHEAP_WRAP(ucp_put_nbx, kUcxTraffic)
SYMHEAP_WRAP(ucp_worker_arm, kUcxTraffic)

#if defined(SYMHEAP_GPU_PREFIX)
#define SYMHEAP_WRAP_GPU(name, failure) \
  SYMHEAP_WRAP_SYMBOL(gpu##name, SYMHEAP_GPU_PREFIX #name, failure)

constexpr Failure kGpu{Kind::kGpu, core::GpuError::kOutOfMemory};
constexpr Failure kGpuRelease{Kind::kGpu, core::GpuError::kUnknown, Failure::kAfterwards};
constexpr Failure kGpuWait = kGpuRelease;

SYMHEAP_WRAP_GPU(DeviceGetP2PAttribute, kGpu)
SYMHEAP_WRAP_GPU(DeviceGetStreamPriorityRange, kGpu)
SYMHEAP_WRAP_GPU(FuncGetAttributes, kGpu)
SYMHEAP_WRAP_GPU(FuncSetAttribute, kGpu)
SYMHEAP_WRAP_GPU(GetDevice, kGpu)
SYMHEAP_WRAP_GPU(GetDeviceCount, kGpu)
SYMHEAP_WRAP_GPU(IpcGetMemHandle, kGpu)
SYMHEAP_WRAP_GPU(IpcOpenMemHandle, kGpu)
SYMHEAP_WRAP_GPU(LaunchKernel, kGpu)
SYMHEAP_WRAP_GPU(MemGetInfo, kGpu)
SYMHEAP_WRAP_GPU(Memcpy2DAsync, kGpu)
SYMHEAP_WRAP_GPU(MemcpyAsync, kGpu)
SYMHEAP_WRAP_GPU(MemcpyToSymbolAsync, kGpu)
SYMHEAP_WRAP_GPU(PointerGetAttributes, kGpu)
SYMHEAP_WRAP_GPU(StreamCreateWithPriority, kGpu)
SYMHEAP_WRAP_GPU(StreamQuery, kGpu)
SYMHEAP_WRAP_GPU(Malloc, kGpu)
SYMHEAP_WRAP_GPU(Free, kGpuRelease)
SYMHEAP_WRAP_GPU(IpcCloseMemHandle, kGpuRelease)
SYMHEAP_WRAP_GPU(StreamDestroy, kGpuRelease)
SYMHEAP_WRAP_GPU(DeviceSynchronize, kGpuWait)
SYMHEAP_WRAP_GPU(StreamSynchronize, kGpuWait)
#endif

#if defined(SYMHEAP_BACKEND_hip)
SYMHEAP_WRAP(hipDeviceGetPCIBusId, kGpu)
SYMHEAP_WRAP(hipDeviceTotalMem, kGpu)
SYMHEAP_WRAP(hipExtMallocWithFlags, kGpu)
SYMHEAP_WRAP(hipHostMalloc, kGpu)
SYMHEAP_WRAP(hipHostFree, kGpuRelease)
#elif defined(SYMHEAP_BACKEND_cuda)
SYMHEAP_WRAP(cudaHostAlloc, kGpu)
SYMHEAP_WRAP(cudaFreeHost, kGpuRelease)

constexpr std::array kDriverCalls{
    SYMHEAP_LOOKED_UP(cuCtxCreate_v2, kGpu),
    SYMHEAP_LOOKED_UP(cuDeviceGet, kGpu),
    SYMHEAP_LOOKED_UP(cuDeviceGetAttribute, kGpu),
    SYMHEAP_LOOKED_UP(cuDeviceGetUuid_v2, kGpu),
    SYMHEAP_LOOKED_UP(cuDevicePrimaryCtxGetState, kGpu),
    SYMHEAP_LOOKED_UP(cuDeviceTotalMem_v2, kGpu),
    SYMHEAP_LOOKED_UP(cuMemAddressReserve, kGpu),
    SYMHEAP_LOOKED_UP(cuMemCreate, kGpu),
    SYMHEAP_LOOKED_UP(cuMemExportToShareableHandle, kGpu),
    SYMHEAP_LOOKED_UP(cuMemHostAlloc, kGpu),
    SYMHEAP_LOOKED_UP(cuMemImportFromShareableHandle, kGpu),
    SYMHEAP_LOOKED_UP(cuMemMap, kGpu),
    SYMHEAP_LOOKED_UP(cuMemSetAccess, kGpu),
    SYMHEAP_LOOKED_UP(cuMemcpy2DAsync_v2, kGpu),
    SYMHEAP_LOOKED_UP(cuMemcpyDtoHAsync_v2, kGpu),
    SYMHEAP_LOOKED_UP(cuMemcpyHtoDAsync_v2, kGpu),
    SYMHEAP_LOOKED_UP(cuStreamCreate, kGpu),
    SYMHEAP_LOOKED_UP(cuStreamWriteValue32_v2, kGpu),
    SYMHEAP_LOOKED_UP(cuStreamWriteValue64_v2, kGpu),
    SYMHEAP_LOOKED_UP(cuCtxDestroy_v2, kGpuRelease),
    SYMHEAP_LOOKED_UP(cuMemAddressFree, kGpuRelease),
    SYMHEAP_LOOKED_UP(cuMemFreeHost, kGpuRelease),
    SYMHEAP_LOOKED_UP(cuMemRelease, kGpuRelease),
    SYMHEAP_LOOKED_UP(cuMemUnmap, kGpuRelease),
    SYMHEAP_LOOKED_UP(cuStreamSynchronize, kGpuWait),
};

void* wrap_dlsym(void* library, const char* name) __asm__("__wrap_dlsym");
void* wrap_dlsym(void* library, const char* name) {
  void* found = dlsym(library, name);
  for (const LookedUp& call : kDriverCalls) {
    if (found != nullptr && std::string_view(call.name) == name)
      return reinterpret_cast<void*>(call.thunk_for(reinterpret_cast<Function*>(found)));
  }
  return found;
}
#endif

}  // namespace symheap::test
