// A stand-in for NVIDIA's driver and NVRTC, written against their real headers. It poses as a
// GTX 1050 Ti, and runs the kernels on the first OpenCL device: its "machine code" is their source.
// It aborts if the driver API is misused, or if anything is left at the end.
//
//   STAND_IN_FAIL=NAME:STATUS[:N]  the function NAME returns STATUS from its Nth call on
//   STAND_IN_NVRTC=13              is a version that cannot compile for the card
//   STAND_IN_MEMORY=BYTES          is what the card has free
//   STAND_IN_KERNELS=instant|slow  kernels do nothing, at once or in 100 ms
#pragma GCC visibility push(default)
#include <cuda.h>
#include <nvrtc.h>
#pragma GCC visibility pop

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <sstream>
#include <thread>

#include "backend/gpu/drivers/driver.h"

// NOLINTBEGIN(readability-*,bugprone-reserved-identifier): the names are NVIDIA's.
namespace gpu = sprat::gpu;

struct CUmod_st {
  std::string text;
  std::unique_ptr<gpu::Kernel> kernel;
  std::size_t threads = 0;
};
struct CUgraph_st {
  std::vector<gpu::Launch> launches;
};
struct CUgraphExec_st : CUgraph_st {};
struct CUstream_st {
  std::unique_ptr<CUgraph_st> capture;
};
struct CUevent_st {
  std::unique_ptr<gpu::Fence> fence;
};
struct _nvrtcProgram {
  std::string text;
};

namespace {

std::string setting(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void insist(bool holds, const char* rule) {
  if (holds) return;
  std::fprintf(stderr, "the stand-in driver was misused: %s\n", rule);
  std::abort();
}

/// An address is a buffer's number, and then this many bits of offset.
constexpr int offset_bits = 40;

std::unique_ptr<gpu::Queue> queue;
std::map<CUdeviceptr, std::unique_ptr<gpu::Memory>> buffers;
CUdeviceptr buffers_made = 0;
int objects = 0;
thread_local int pushed = 0;

gpu::Memory& buffer_at(CUdeviceptr address) { return *buffers.at(address >> offset_bits); }
std::size_t offset_of(CUdeviceptr address) { return address & ((1ULL << offset_bits) - 1); }

int planned_failure(const char* name) {
  static int calls = 0;
  std::istringstream plan(setting("STAND_IN_FAIL"));
  std::string failing;
  int status = 0;
  char colon = 0;
  int first = 1;
  std::getline(plan, failing, ':') >> status >> colon >> first;
  return failing == name && ++calls >= first ? status : 0;
}

/// Does `work` unless the function is to fail.
template <typename Status = CUresult, typename Work>
Status serve(const char* name, const Work& work) {
  const int status = planned_failure(name);
  if (status == 0) work();
  return static_cast<Status>(status);
}

template <typename Work>
CUresult in_context(const char* name, const Work& work) {
  insist(pushed > 0, "a context must be current");
  return serve(name, work);
}

template <typename Object>
CUresult create(const char* name, Object** object) {
  return in_context(name, [&] {
    *object = new Object();
    ++objects;
  });
}

template <typename Object>
CUresult destroy(Object* object) {
  return in_context("destroy", [&] {
    delete object;
    --objects;
  });
}

void run(const gpu::Launch& launch) {
  const std::string kernels = setting("STAND_IN_KERNELS");
  if (kernels.empty()) queue->launch(launch);
  if (kernels == "slow") std::this_thread::sleep_for(std::chrono::milliseconds(100));
}

std::vector<int> capabilities() {
  return setting("STAND_IN_NVRTC") == "13" ? std::vector{75, 90} : std::vector{50, 61, 75, 90};
}

}  // namespace

#define ANSWER(...) serve(__func__, [&] { __VA_ARGS__; })
#define IN_CONTEXT(...) in_context(__func__, [&] { __VA_ARGS__; })
#define COMPILER(...) serve<nvrtcResult>(__func__, [&] { __VA_ARGS__; })

CUresult cuInit(unsigned flags) { return ANSWER(insist(flags == 0, "cuInit takes 0")); }
CUresult cuDriverGetVersion(int* version) { return ANSWER(*version = 13000); }
CUresult cuDeviceGetCount(int* count) { return ANSWER(*count = 1); }
CUresult cuDeviceGet(CUdevice* device, int ordinal) { return ANSWER(*device = ordinal); }
CUresult cuDeviceTotalMem(size_t* bytes, CUdevice) { return ANSWER(*bytes = 4ULL << 30); }

CUresult cuDeviceGetName(char* name, int size, CUdevice) {
  return ANSWER(std::snprintf(name, size, "Stand-in GTX 1050 Ti"));
}

CUresult cuGetErrorName(CUresult status, const char** name) {
  *name = status == CUDA_ERROR_OUT_OF_MEMORY    ? "CUDA_ERROR_OUT_OF_MEMORY"
          : status == CUDA_ERROR_LAUNCH_TIMEOUT ? "CUDA_ERROR_LAUNCH_TIMEOUT"
                                                : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute key, CUdevice) {
  const std::map<int, int> attributes = {{CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 1024},
                                         {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK, 49152},
                                         {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 6},
                                         {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 6},
                                         {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 1}};
  return ANSWER(*value = attributes.at(key));
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice) {
  return serve(__func__, [&] {
    insist(!queue, "the stand-in serves one user at a time");
    const gpu::Adapter adapter = gpu::opencl_adapters().front();
    queue = adapter.open(adapter.device);
    *context = reinterpret_cast<CUcontext>(queue.get());
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice) {
  insist(objects == 0 && buffers.empty() && pushed == 0, "everything must be released");
  return ANSWER(queue.reset());
}

CUresult cuCtxPushCurrent(CUcontext context) {
  insist(context == reinterpret_cast<CUcontext>(queue.get()), "the context must be alive");
  return ANSWER(++pushed);
}

CUresult cuCtxPopCurrent(CUcontext*) { return IN_CONTEXT(--pushed); }

CUresult cuMemGetInfo(size_t* free, size_t* total) {
  const std::string given = setting("STAND_IN_MEMORY");
  return IN_CONTEXT(*total = 4ULL << 30; *free = given.empty() ? *total : std::stoull(given));
}

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return in_context(__func__, [&] {
    const auto& buffer = buffers[++buffers_made] = queue->allocate(bytes);
    if (!setting("STAND_IN_KERNELS").empty()) queue->fill(*buffer, {0, bytes / 4}, 0);
    *address = buffers_made << offset_bits;
    queue->fence()->wait();
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  return IN_CONTEXT(insist(buffers.erase(address >> offset_bits) == 1, "free a buffer once"));
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t size, CUstream) {
  const std::span bytes(static_cast<const std::byte*>(from), size);
  return IN_CONTEXT(queue->write(buffer_at(to), offset_of(to), bytes));
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t size, CUstream) {
  const std::span bytes(static_cast<std::byte*>(to), size);
  return IN_CONTEXT(queue->read(buffer_at(from), offset_of(from), bytes));
}

CUresult cuMemsetD32Async(CUdeviceptr to, unsigned value, size_t count, CUstream) {
  const std::size_t first = offset_of(to) / 4;
  return IN_CONTEXT(queue->fill(buffer_at(to), {first, first + count}, value));
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  const CUresult status = create(__func__, module);
  if (status == CUDA_SUCCESS) (*module)->text = static_cast<const char*>(image);
  return status;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return in_context(__func__, [&] {
    module->threads = std::stoul(module->text.substr(std::strlen("#define THREADS ")));
    if (setting("STAND_IN_KERNELS").empty())
      module->kernel = queue->compile({name, module->text, module->threads});
    *function = reinterpret_cast<CUfunction>(module);
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned grid_y, unsigned grid_z,
                        unsigned threads, unsigned block_y, unsigned block_z, unsigned,
                        CUstream stream, void** arguments, void**) {
  const CUmod_st& module = *reinterpret_cast<CUmodule>(function);
  insist(groups > 0 && threads == module.threads && grid_y * grid_z * block_y * block_z == 1,
         "a launch must have the kernel's shape");
  const auto buffer = [&]() -> const gpu::Memory* {
    const CUdeviceptr address = *static_cast<CUdeviceptr*>(*arguments++);
    return address != 0 ? &buffer_at(address) : nullptr;
  };
  const auto number = [&] { return *static_cast<unsigned*>(*arguments++); };
  const gpu::Launch launch = {module.kernel.get(),
                              groups,
                              {buffer(), buffer(), buffer(), buffer(), buffer(), buffer(), buffer(),
                               buffer(), buffer(), buffer(), buffer()},
                              {number(), number(), number(), number()}};
  return IN_CONTEXT(stream->capture ? stream->capture->launches.push_back(launch) : run(launch));
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  insist((flags & CU_EVENT_BLOCKING_SYNC) != 0, "a wait must sleep");
  return create(__func__, event);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  insist(!stream->capture, "a capture must have ended");
  return IN_CONTEXT(event->fence = queue->fence());
}

CUresult cuStreamBeginCapture(CUstream stream, CUstreamCaptureMode) {
  return IN_CONTEXT(stream->capture = std::make_unique<CUgraph_st>());
}

CUresult cuStreamEndCapture(CUstream stream, CUgraph* graph) {
  std::unique_ptr<CUgraph_st> capture = std::move(stream->capture);
  return IN_CONTEXT(*graph = capture.release(); ++objects);
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec* executable, CUgraph graph, unsigned long long) {
  return IN_CONTEXT(*executable = new CUgraphExec_st{*graph}; ++objects);
}

CUresult cuGraphLaunch(CUgraphExec executable, CUstream) {
  return IN_CONTEXT(std::ranges::for_each(executable->launches, run));
}

CUresult cuStreamDestroy(CUstream stream) {
  insist(!stream->capture, "a capture must have ended");
  return destroy(stream);
}

CUresult cuStreamCreate(CUstream* stream, unsigned) { return create(__func__, stream); }
CUresult cuEventSynchronize(CUevent event) { return IN_CONTEXT(event->fence->wait()); }
CUresult cuStreamQuery(CUstream) { return CUDA_ERROR_NOT_READY; }
CUresult cuEventDestroy(CUevent event) { return destroy(event); }
CUresult cuModuleUnload(CUmodule module) { return destroy(module); }
CUresult cuGraphDestroy(CUgraph graph) { return destroy(graph); }
CUresult cuGraphExecDestroy(CUgraphExec executable) { return destroy(executable); }

nvrtcResult nvrtcVersion(int* major, int* minor) {
  return COMPILER(*major = setting("STAND_IN_NVRTC") == "13" ? 13 : 12; *minor = 0);
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) {
  return COMPILER(*count = static_cast<int>(capabilities().size()));
}

nvrtcResult nvrtcGetSupportedArchs(int* list) {
  return COMPILER(std::ranges::copy(capabilities(), list));
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* text, const char*, int,
                               const char* const*, const char* const*) {
  return COMPILER(*program = new _nvrtcProgram{text});
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram, int, const char* const* options) {
  return COMPILER(insist(std::strstr(options[0], "=sm_61") != nullptr, "compile for the card"));
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) {
  return COMPILER(*size = program->text.size());
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image) {
  return COMPILER(std::ranges::copy(program->text, image));
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram, size_t* size) { return COMPILER(*size = 1); }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram, char* log) { return COMPILER(*log = 0); }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram, size_t*) { return NVRTC_ERROR_INVALID_PROGRAM; }
nvrtcResult nvrtcGetPTX(nvrtcProgram, char*) { return NVRTC_ERROR_INVALID_PROGRAM; }
nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) { return COMPILER(delete *program); }
// NOLINTEND(readability-*,bugprone-reserved-identifier)
