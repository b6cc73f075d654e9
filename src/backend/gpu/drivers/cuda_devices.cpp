// Loads NVIDIA's driver, and lists its devices.
#include <fmt/core.h>

#include "backend/gpu/drivers/nvrtc.h"
#include "base/error.h"
#include "base/text.h"
#include "system/library.h"

namespace sprat::gpu {
namespace cuda {
namespace {

constexpr const char* no_driver = tr_later(
    "NVIDIA's driver is not installed. If there is an NVIDIA card, install its driver; in a "
    "container, start it with access to the GPU.");

DriverApi load_cuda() {
  DriverApi api;
  const system::Library library({"libcuda.so.1", "nvcuda.dll"});
  bool whole = true;
  SPRAT_CUDA_FUNCTIONS(SPRAT_CUDA_FIND)
  if (!library.fault().empty()) {
    api.fault = tr_later("{}. Install NVIDIA's driver again.");
    api.loader_fault = printable(library.fault());
  } else if (!library) {
    api.fault = no_driver;
  } else if (!whole) {
    api.fault =
        tr_later("NVIDIA's driver is older than CUDA 11.4. Update it, or use --device opencl.");
  }
  return api;
}

std::string cuda_status(int status) {
  const char* name = nullptr;
  if (driver_api().cuGetErrorName(status, &name) == 0 && name != nullptr) return name;
  return tr("error {}", status);
}

std::string start_fault(int status) {
  switch (status) {
    case stub_library: return std::string(translated(no_driver));
    case no_device: return tr("NVIDIA's driver finds no card. Check CUDA_VISIBLE_DEVICES.");
    case driver_mismatch:
      return tr("NVIDIA's library and kernel module differ in version. Restart the machine.");
    default:
      return tr("NVIDIA's driver did not start ({}). See what nvidia-smi says.",
                cuda_status(status));
  }
}

/// Fills in as much as the driver will say.
void describe(int ordinal, Adapter& adapter) {
  const DriverApi& api = driver_api();
  Device& device = adapter.device;
  int handle = 0;
  int version = 0;
  std::array<char, 256> name{};
  check(device.id, "cuDeviceGet", api.cuDeviceGet(&handle, ordinal));
  check(device.id, "cuDeviceGetName", api.cuDeviceGetName(name.data(), name.size() - 1, handle));
  device.name = printable(name.data());
  check(device.id, "cuDeviceTotalMem", api.cuDeviceTotalMem_v2(&device.memory, handle));
  check(device.id, "cuDriverGetVersion", api.cuDriverGetVersion(&version));
  device.driver = "CUDA " + version_name(version);
  const auto attribute = [&](int key) {
    int value = 0;
    check(device.id, "cuDeviceGetAttribute", api.cuDeviceGetAttribute(&value, key, handle));
    return static_cast<std::size_t>(value);
  };
  const std::size_t major = attribute(capability_major);
  const std::size_t minor = attribute(capability_minor);
  // Not translated: a name, as in JSON.
  device.capability = fmt::format("compute {}.{}", major, minor);
  adapter.limits = {device.memory, attribute(local_bytes), attribute(group_size),
                    attribute(multiprocessors)};

  const Compiler compiler =
      choose_compiler(installed_nvrtcs(), static_cast<int>(10 * major + minor), version);
  device.reason = compiler.obstacle;
  device.usable = compiler.nvrtc != nullptr;
  if (!device.usable) return;
  device.driver += ", NVRTC " + version_name(compiler.nvrtc->version);
  adapter.open = [handle, compiler](const Device& own) {
    return open_queue(own, handle, compiler);
  };
}

}  // namespace

const DriverApi& driver_api() {
  static const DriverApi api = load_cuda();
  return api;
}

void check(std::string_view device, std::string_view call, int status) {
  if (status == 0) return;
  Fault fault = status == out_of_memory ? Fault::out_of_memory : Fault::other;
  for (const int lost : {device_unavailable, ecc_uncorrectable, launch_timeout, context_destroyed,
                         launch_failed, unknown_error}) {
    if (status == lost) fault = Fault::lost;
  }
  fail_in_driver(device, fault, call.substr(0, call.find("_v2")), cuda_status(status));
}

}  // namespace cuda

std::vector<Adapter> cuda_adapters() {
  const cuda::DriverApi& api = cuda::driver_api();
  if (!api.fault.empty())
    return {{{.id = "cuda",
              .reason = format_translated(api.fault, fmt::make_format_args(api.loader_fault))}}};
  int count = 0;
  int status = api.cuInit(0);
  if (status == 0) status = api.cuDeviceGetCount(&count);
  if (status == 0 && count == 0) status = cuda::no_device;
  if (status != 0) return {{{.id = "cuda", .reason = cuda::start_fault(status)}}};

  std::vector<Adapter> adapters;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    Adapter adapter = {{.id = fmt::format("cuda:{}", ordinal), .gpu = true}};
    try {
      cuda::describe(ordinal, adapter);
    } catch (const Error& error) {
      // One broken card must not hide the others. The message starts with the card's id.
      adapter.device.reason =
          std::string(error.what()).substr(tr("{}: {}", adapter.device.id, "").size());
    }
    adapters.push_back(std::move(adapter));
  }
  return adapters;
}

}  // namespace sprat::gpu
