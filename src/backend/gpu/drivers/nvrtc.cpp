#include "backend/gpu/drivers/nvrtc.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/language.h"
#include "system/library.h"

namespace sprat::gpu::cuda {
namespace {

constexpr const char* get_nvrtc_12 = tr_later(
    "Run `pip install \"nvidia-cuda-nvrtc-cu12==12.9.*\"` where sprat is installed, or name the "
    "folder of NVRTC 12 in SPRAT_LIBRARY_PATH; or use --device opencl, which needs nothing.");

std::vector<Nvrtc> load_all() {
  std::vector<Nvrtc> found;
  for (const system::Library& library :
       {system::Library({"libnvrtc.so.13", "nvrtc64_130_0.dll"}),
        system::Library({"libnvrtc.so.12", "nvrtc64_120_0.dll"}),
        system::Library({"libnvrtc.so.11.2", "nvrtc64_112_0.dll"})}) {
    NvrtcApi api;
    bool whole = true;
    SPRAT_NVRTC_FUNCTIONS(SPRAT_CUDA_FIND)
    int major = 0;
    int minor = 0;
    int count = 0;
    if (!whole || api.nvrtcVersion(&major, &minor) != 0 ||
        api.nvrtcGetNumSupportedArchs(&count) != 0 || count <= 0) {
      continue;
    }
    // It opens this by its bare name, and so would not find it in its own folder.
    const system::Library builtins(
        {fmt::format("{}/libnvrtc-builtins.so.{}.{}", library.folder(), major, minor),
         fmt::format("{}/nvrtc-builtins64_{}{}.dll", library.folder(), major, minor)});
    std::vector<int> capabilities(count);
    if (api.nvrtcGetSupportedArchs(capabilities.data()) != 0) continue;
    found.push_back({1000 * major + 10 * minor, std::move(capabilities), api});
  }
  return found;
}

Compiler try_compiler(const Nvrtc& nvrtc, int capability, int driver_version) {
  const auto above = std::ranges::upper_bound(nvrtc.capabilities, capability);
  if (above == nvrtc.capabilities.begin()) {
    return {.obstacle = tr("NVRTC {} is too new for a card of compute {}.{}. {}",
                           version_name(nvrtc.version), capability / 10, capability % 10,
                           translated(get_nvrtc_12))};
  }
  // Machine code needs a driver of the same major version. PTX needs one that is no older at all.
  const int nearest = *std::prev(above);
  const bool exact = nearest == capability;
  if (driver_version < (exact ? nvrtc.version / 1000 * 1000 : nvrtc.version)) {
    return {.obstacle = tr("NVRTC {} is too new for the driver, which is for CUDA {}. "
                           "Update the driver, or use --device opencl.",
                           version_name(nvrtc.version), version_name(driver_version))};
  }
  return {&nvrtc, fmt::format("{}_{}", exact ? "sm" : "compute", nearest)};
}

}  // namespace

const std::vector<Nvrtc>& installed_nvrtcs() {
  static const std::vector<Nvrtc> nvrtcs = load_all();
  return nvrtcs;
}

std::string version_name(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

Compiler choose_compiler(std::span<const Nvrtc> nvrtcs, int capability, int driver_version) {
  Compiler compiler = {.obstacle = tr("NVRTC is not installed. {}", translated(get_nvrtc_12))};
  for (const Nvrtc& nvrtc : nvrtcs) {
    compiler = try_compiler(nvrtc, capability, driver_version);
    if (compiler.nvrtc != nullptr) break;
  }
  return compiler;
}

Compiled compile(const Compiler& compiler, std::string_view device, const Source& source,
                 std::vector<const char*> extra_options) {
  const NvrtcApi& api = compiler.nvrtc->api;
  const auto check_status = [&](int status) {
    if (status != 0) fail_compiling(device, source, tr("NVRTC gave error {}.", status));
  };
  Program program = nullptr;
  check_status(api.nvrtcCreateProgram(&program, source.text.c_str(), source.name.c_str(), 0,
                                      nullptr, nullptr));
  const std::unique_ptr<Program, int (*)(Program*)> owner(&program, api.nvrtcDestroyProgram);
  const auto output = [&](auto size_of, auto get) {
    std::size_t size = 0;
    check_status(size_of(program, &size));
    std::string bytes(size, '\0');
    check_status(get(program, bytes.data()));
    return bytes;
  };

  const std::string architecture = "--gpu-architecture=" + compiler.target;
  extra_options.push_back(architecture.c_str());
  extra_options.insert(extra_options.end(), arithmetic_options.begin(), arithmetic_options.end());
  const int status = api.nvrtcCompileProgram(program, static_cast<int>(extra_options.size()),
                                             extra_options.data());
  std::string log = output(api.nvrtcGetProgramLogSize, api.nvrtcGetProgramLog);
  log.resize(std::min(log.size(), log.find('\0')));
  if (status != 0 && !log.empty()) fail_compiling(device, source, log);
  check_status(status);
  return {compiler.target.starts_with("sm") ? output(api.nvrtcGetCUBINSize, api.nvrtcGetCUBIN)
                                            : output(api.nvrtcGetPTXSize, api.nvrtcGetPTX),
          std::move(log)};
}

}  // namespace sprat::gpu::cuda
