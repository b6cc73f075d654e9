// The parts of CUDA's driver API, NVRTC and cuBLAS that sprat calls. They are declared here so that
// building needs no toolkit; tests/gpu/cuda_headers_test.cpp checks them against NVIDIA's headers.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "backend/gpu/drivers/driver.h"

namespace sprat::gpu::cuda {

using Address = unsigned long long;
using Context = struct ContextTag*;
using Stream = struct StreamTag*;
using Event = struct EventTag*;
using Module = struct ModuleTag*;
using Function = struct FunctionTag*;
using Capture = struct CaptureTag*;
using Executable = struct ExecutableTag*;
using Program = struct ProgramTag*;
using BlasHandle = struct BlasTag*;
using std::size_t;

// Each is a symbol and its parameters. All return a status, of which 0 is success.
#define SPRAT_CUDA_FUNCTIONS(X)                                                           \
  X(cuInit, unsigned)                                                                     \
  X(cuDriverGetVersion, int*)                                                             \
  X(cuGetErrorName, int, const char**)                                                    \
  X(cuDeviceGetCount, int*)                                                               \
  X(cuDeviceGet, int*, int)                                                               \
  X(cuDeviceGetName, char*, int, int)                                                     \
  X(cuDeviceGetAttribute, int*, int, int)                                                 \
  X(cuDeviceTotalMem_v2, size_t*, int)                                                    \
  X(cuDevicePrimaryCtxRetain, Context*, int)                                              \
  X(cuDevicePrimaryCtxRelease_v2, int)                                                    \
  X(cuCtxPushCurrent_v2, Context)                                                         \
  X(cuCtxPopCurrent_v2, Context*)                                                         \
  X(cuMemGetInfo_v2, size_t*, size_t*)                                                    \
  X(cuMemAlloc_v2, Address*, size_t)                                                      \
  X(cuMemFree_v2, Address)                                                                \
  X(cuMemcpyHtoDAsync_v2, Address, const void*, size_t, Stream)                           \
  X(cuMemcpyDtoHAsync_v2, void*, Address, size_t, Stream)                                 \
  X(cuMemsetD32Async, Address, unsigned, size_t, Stream)                                  \
  X(cuModuleLoadData, Module*, const void*)                                               \
  X(cuModuleGetFunction, Function*, Module, const char*)                                  \
  X(cuModuleUnload, Module)                                                               \
  X(cuLaunchKernel, Function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, Stream, void**, void**)                                                     \
  X(cuStreamCreate, Stream*, unsigned)                                                    \
  X(cuStreamQuery, Stream)                                                                \
  X(cuStreamDestroy_v2, Stream)                                                           \
  X(cuEventCreate, Event*, unsigned)                                                      \
  X(cuEventRecord, Event, Stream)                                                         \
  X(cuEventSynchronize, Event)                                                            \
  X(cuEventDestroy_v2, Event)                                                             \
  X(cuStreamBeginCapture_v2, Stream, int)                                                 \
  X(cuStreamEndCapture, Stream, Capture*)                                                 \
  X(cuGraphInstantiateWithFlags, Executable*, Capture, unsigned long long)                \
  X(cuGraphLaunch, Executable, Stream)                                                    \
  X(cuGraphDestroy, Capture)                                                              \
  X(cuGraphExecDestroy, Executable)

#define SPRAT_NVRTC_FUNCTIONS(X)                                                     \
  X(nvrtcVersion, int*, int*)                                                        \
  X(nvrtcGetNumSupportedArchs, int*)                                                 \
  X(nvrtcGetSupportedArchs, int*)                                                    \
  X(nvrtcCreateProgram, Program*, const char*, const char*, int, const char* const*, \
    const char* const*)                                                              \
  X(nvrtcCompileProgram, Program, int, const char* const*)                           \
  X(nvrtcGetProgramLogSize, Program, size_t*)                                        \
  X(nvrtcGetProgramLog, Program, char*)                                              \
  X(nvrtcGetCUBINSize, Program, size_t*)                                             \
  X(nvrtcGetCUBIN, Program, char*)                                                   \
  X(nvrtcGetPTXSize, Program, size_t*)                                               \
  X(nvrtcGetPTX, Program, char*)                                                     \
  X(nvrtcDestroyProgram, Program*)

#define SPRAT_CUBLAS_FUNCTIONS(X)                                                         \
  X(cublasCreate_v2, BlasHandle*)                                                         \
  X(cublasDestroy_v2, BlasHandle)                                                         \
  X(cublasSetStream_v2, BlasHandle, Stream)                                               \
  X(cublasSgemm_v2, BlasHandle, int, int, int, int, int, const float*, const float*, int, \
    const float*, int, const float*, float*, int)

// Each is our name, NVIDIA's, and the value.
#define SPRAT_CUDA_CONSTANTS(X)                                         \
  X(out_of_memory, CUDA_ERROR_OUT_OF_MEMORY, 2)                         \
  X(stub_library, CUDA_ERROR_STUB_LIBRARY, 34)                          \
  X(device_unavailable, CUDA_ERROR_DEVICE_UNAVAILABLE, 46)              \
  X(no_device, CUDA_ERROR_NO_DEVICE, 100)                               \
  X(ecc_uncorrectable, CUDA_ERROR_ECC_UNCORRECTABLE, 214)               \
  X(launch_timeout, CUDA_ERROR_LAUNCH_TIMEOUT, 702)                     \
  X(context_destroyed, CUDA_ERROR_CONTEXT_IS_DESTROYED, 709)            \
  X(launch_failed, CUDA_ERROR_LAUNCH_FAILED, 719)                       \
  X(driver_mismatch, CUDA_ERROR_SYSTEM_DRIVER_MISMATCH, 803)            \
  X(unknown_error, CUDA_ERROR_UNKNOWN, 999)                             \
  X(group_size, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1)           \
  X(local_bytes, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 8)    \
  X(multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 16)      \
  X(capability_major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 75) \
  X(capability_minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 76) \
  X(independent_stream, CU_STREAM_NON_BLOCKING, 1)                      \
  X(sleeping_event, CU_EVENT_BLOCKING_SYNC, 1)                          \
  X(untimed_event, CU_EVENT_DISABLE_TIMING, 2)                          \
  X(capture_this_thread, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, 1)

#define SPRAT_DEFINE(name, theirs, value) inline constexpr int name = value;
SPRAT_CUDA_CONSTANTS(SPRAT_DEFINE)
#undef SPRAT_DEFINE

// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name.
#define SPRAT_DECLARE(name, ...) int (*name)(__VA_ARGS__) = nullptr;
struct DriverApi {
  SPRAT_CUDA_FUNCTIONS(SPRAT_DECLARE)
  /// Why it cannot be used, or empty. It outlives the call, so it is translated when it is shown.
  std::string fault;
  std::string loader_fault;  ///< For the `{}` in `fault`.
};
struct NvrtcApi {
  SPRAT_NVRTC_FUNCTIONS(SPRAT_DECLARE)
};
struct BlasApi {
  SPRAT_CUBLAS_FUNCTIONS(SPRAT_DECLARE)
};
#undef SPRAT_DECLARE

/// With one of the lists, sets `api`'s functions from `library`, and clears `whole` if one is
/// missing.
#define SPRAT_CUDA_FIND(name, ...) whole &= library.find(#name, api.name);

const DriverApi& driver_api();

/// Fails unless `status` is success.
void check(std::string_view device, std::string_view call, int status);

}  // namespace sprat::gpu::cuda
