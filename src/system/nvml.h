// NVIDIA's management library, which comes with the driver and is loaded at run time. Many of its
// answers are missing on GeForce cards, under WSL and with MIG.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "system/processes.h"

namespace sprat::system {

struct NvmlDevice {
  std::string name;
  std::string uuid;    ///< "GPU-" and 36 characters. NVML and CUDA number devices differently.
  int capability = 0;  ///< 61 for compute 6.1; 0 if unknown.
  double memory = 0;   ///< Bytes.
};

struct NvmlReading {
  /// Shares of time, from 0 to 1, in which any kernel ran: the driver's samples since the last
  /// reading, or else its latest figure. They do not say how full the GPU was.
  std::vector<double> use;
  std::optional<double> memory;  ///< Bytes in use, by all programs.
};

class Nvml {
 public:
  /// Never fails: without the library or the driver there are no devices.
  Nvml();
  ~Nvml();

  const std::vector<NvmlDevice>& devices() const { return devices_; }
  /// Why the library is there but unusable. Otherwise empty.
  const std::string& fault() const { return fault_; }
  /// The newest CUDA that the driver runs: 12090 for 12.9; 0 if unknown.
  int cuda_version() const { return cuda_version_; }

  NvmlReading read(std::size_t device);
  /// Those that compute on it. In a container the ids are the host's, and match nothing.
  std::vector<ProcessId> processes(std::size_t device) const;

 private:
  struct Session;

  std::unique_ptr<Session> session_;
  std::vector<NvmlDevice> devices_;
  std::string fault_;
  int cuda_version_ = 0;
};

}  // namespace sprat::system
