// NVIDIA's run-time compiler.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/gpu/drivers/cuda_api.h"

namespace sprat::gpu::cuda {

/// Versions are 1000 × major + 10 × minor, and capabilities 10 × major + minor.
struct Nvrtc {
  int version = 0;
  std::vector<int> capabilities;  ///< That it compiles for, in rising order.
  NvrtcApi api;
};

/// One of each major version that is installed.
const std::vector<Nvrtc>& installed_nvrtcs();

/// "12.9"
std::string version_name(int version);

/// How kernels are made for one card.
struct Compiler {
  const Nvrtc* nvrtc = nullptr;  ///< Null if none will do.
  /// "sm_61" for machine code, or "compute_90" for PTX that the driver finishes.
  std::string target;
  std::string obstacle;  ///< Why none will do, and what to do about it.
};

Compiler choose_compiler(std::span<const Nvrtc> nvrtcs, int capability, int driver_version);

/// OpenCL's arithmetic. Exact quotients and roots would each branch, and be slow for zeros.
inline constexpr std::array arithmetic_options = {"--fmad=false", "--prec-div=false",
                                                  "--prec-sqrt=false"};

struct Compiled {
  std::string image;
  std::string log;
};

Compiled compile(const Compiler& compiler, std::string_view device, const Source& source,
                 std::vector<const char*> extra_options = {});

/// The queue of a usable device.
std::unique_ptr<Queue> open_queue(const Device& device, int handle, const Compiler& compiler);

}  // namespace sprat::gpu::cuda
