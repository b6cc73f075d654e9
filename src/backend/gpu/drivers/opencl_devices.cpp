// Loads OpenCL, and lists its devices.
#include <fmt/core.h>

#include "backend/gpu/drivers/opencl_api.h"
#include "base/text.h"
#include "system/library.h"

namespace sprat::gpu {
namespace {

constexpr const char* install_advice = tr_later(
    "Install the graphics card's driver: NVIDIA's, AMD's and Intel's all come with OpenCL.");

OpenclApi load_opencl() {
  OpenclApi api;
  const system::Library library({"libOpenCL.so.1", "libOpenCL.so", "OpenCL.dll"});
  if (!library) {
    api.fault =
        library.fault().empty() ? tr_later("no OpenCL library is installed") : library.fault();
    return api;
  }
  const char* too_old = tr_later("the OpenCL library is older than 1.2");
#define SPRAT_FIND(name) \
  if (!library.find(#name, api.name)) api.fault = too_old;
  SPRAT_OPENCL_FUNCTIONS(SPRAT_FIND)
#undef SPRAT_FIND
  return api;
}

std::string opencl_status(cl_int status) {
  switch (status) {
#define SPRAT_NAME(name) \
  case name: return #name;
    SPRAT_NAME(CL_DEVICE_NOT_FOUND)
    SPRAT_NAME(CL_DEVICE_NOT_AVAILABLE)
    SPRAT_NAME(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    SPRAT_NAME(CL_OUT_OF_RESOURCES)
    SPRAT_NAME(CL_OUT_OF_HOST_MEMORY)
    SPRAT_NAME(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    SPRAT_NAME(CL_INVALID_COMMAND_QUEUE)
    SPRAT_NAME(CL_INVALID_BUFFER_SIZE)
    SPRAT_NAME(CL_INVALID_WORK_GROUP_SIZE)
#undef SPRAT_NAME
    default: return tr("error {}", status);
  }
}

/// 0 if the driver will not say.
template <typename Number>
Number number_of(cl_device_id id, cl_device_info key) {
  Number number = 0;
  opencl_api().clGetDeviceInfo(id, key, sizeof number, &number, nullptr);
  return number;
}

template <typename Get, typename Id>
std::string text_of(Get get, Id id, cl_uint key) {
  std::size_t size = 0;
  get(id, key, 0, nullptr, &size);
  std::string text(size + 1, '\0');
  get(id, key, size, text.data(), nullptr);
  text.resize(text.find('\0'));
  return printable(trim(text));
}

std::string obstacle(cl_device_id id, const Adapter& adapter) {
  const std::string& language = adapter.device.capability;
  if (number_of<cl_bool>(id, CL_DEVICE_AVAILABLE) == CL_FALSE)
    return tr("its driver says that it is not available.");
  if (number_of<cl_bool>(id, CL_DEVICE_COMPILER_AVAILABLE) == CL_FALSE)
    return tr("its driver has no compiler. Install the maker's full driver.");
  if (language.starts_with("OpenCL C 1.0") || language.starts_with("OpenCL C 1.1"))
    return tr("sprat needs OpenCL C 1.2. Update the driver.");
  if (adapter.limits.local_bytes < 32768 || adapter.limits.group_size < modest_tile.threads())
    return tr("sprat needs groups of 128 threads with 32 KiB of local memory.");
  return {};
}

Adapter adapter_of(cl_platform_id platform, cl_device_id id, std::size_t index) {
  const OpenclApi& api = opencl_api();
  const auto text = [&](cl_device_info key) { return text_of(api.clGetDeviceInfo, id, key); };
  const auto type = number_of<cl_device_type>(id, CL_DEVICE_TYPE);
  Adapter adapter = {
      {.id = fmt::format("opencl:{}", index),
       .name = text(CL_DEVICE_NAME),
       // A simulator claims to be of every type.
       .gpu = (type & CL_DEVICE_TYPE_GPU) != 0 && (type & CL_DEVICE_TYPE_CPU) == 0,
       .memory = number_of<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE),
       .driver = text_of(api.clGetPlatformInfo, platform, CL_PLATFORM_NAME) + " " +
                 text(CL_DRIVER_VERSION),
       .capability = text(CL_DEVICE_OPENCL_C_VERSION)},
      {.largest_buffer = number_of<cl_ulong>(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE),
       .local_bytes = number_of<cl_ulong>(id, CL_DEVICE_LOCAL_MEM_SIZE),
       .group_size = number_of<std::size_t>(id, CL_DEVICE_MAX_WORK_GROUP_SIZE),
       .units = std::max<cl_uint>(number_of<cl_uint>(id, CL_DEVICE_MAX_COMPUTE_UNITS), 1)}};
  // Mesa's software renderer can be told to call itself a GPU.
  if (adapter.device.name.starts_with("llvmpipe")) adapter.device.gpu = false;
  // Intel counts execution units, eight or more of which share what a group runs on.
  constexpr cl_uint intel = 0x8086;
  if (adapter.device.gpu && number_of<cl_uint>(id, CL_DEVICE_VENDOR_ID) == intel)
    adapter.limits.units = divide_up(adapter.limits.units, 8);
  adapter.integrated = number_of<cl_bool>(id, CL_DEVICE_HOST_UNIFIED_MEMORY) == CL_TRUE;
  adapter.device.reason = obstacle(id, adapter);
  adapter.device.usable = adapter.device.reason.empty();
  adapter.open = [platform, id](const Device& device) { return open_opencl(device, platform, id); };
  return adapter;
}

/// Calls a function that first counts and then lists. A failure means that there are none.
template <typename Id, typename List>
std::vector<Id> ids_from(const List& list) {
  cl_uint count = 0;
  if (list(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Id> ids(count);
  if (list(count, ids.data(), nullptr) != CL_SUCCESS) return {};
  return ids;
}

}  // namespace

const OpenclApi& opencl_api() {
  static const OpenclApi api = load_opencl();
  return api;
}

void check_opencl(std::string_view device, std::string_view call, cl_int status) {
  if (status == CL_SUCCESS) return;
  Fault fault = Fault::other;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE) fault = Fault::out_of_memory;
  // Drivers report a reset in any of these ways.
  if (status == CL_DEVICE_NOT_AVAILABLE || status == CL_INVALID_COMMAND_QUEUE ||
      status == CL_OUT_OF_RESOURCES || status == CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST) {
    fault = Fault::lost;
  }
  fail_in_driver(device, fault, call, opencl_status(status));
}

std::vector<Adapter> opencl_adapters() {
  const OpenclApi& api = opencl_api();
  const auto none = [](const std::string& cause) -> std::vector<Adapter> {
    return {{{.id = "opencl", .reason = tr("{}. {}", cause, translated(install_advice))}}};
  };
  if (!api.fault.empty()) return none(printable(translated(api.fault)));
  std::vector<Adapter> adapters;
  for (cl_platform_id platform : ids_from<cl_platform_id>(api.clGetPlatformIDs)) {
    const auto list = [&](cl_uint size, cl_device_id* ids, cl_uint* count) {
      return api.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, size, ids, count);
    };
    for (cl_device_id id : ids_from<cl_device_id>(list))
      adapters.push_back(adapter_of(platform, id, adapters.size()));
  }
  return adapters.empty() ? none(tr("no OpenCL driver offers a device")) : adapters;
}

}  // namespace sprat::gpu
