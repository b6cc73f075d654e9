// The part of NVML that sprat calls. tests/doctor/nvml_layout.cpp compares it with NVIDIA's nvml.h.
#pragma once

namespace sprat::system::nvml {

using Result = int;
constexpr Result success = 0;
constexpr Result not_supported = 3;
constexpr Result not_found = 6;
constexpr Result driver_not_loaded = 9;

constexpr int utilization_samples = 1;
constexpr int unsigned_value = 1;
constexpr unsigned text_size = 96;

using Device = struct OpaqueDevice*;

struct Utilization {
  unsigned gpu;
  unsigned memory;
};

struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

struct Sample {
  unsigned long long microseconds;
  union {
    double widest;
    unsigned value;
  };
};

struct Process {
  unsigned id;
  unsigned long long memory;
  unsigned gpu_instance;
  unsigned compute_instance;
};

struct Functions {
  Result (*init)();
  Result (*shutdown)();
  const char* (*error_string)(Result);
  Result (*cuda_version)(int*);
  Result (*count)(unsigned*);
  Result (*handle)(unsigned, Device*);
  Result (*name)(Device, char*, unsigned);
  Result (*uuid)(Device, char*, unsigned);
  Result (*capability)(Device, int*, int*);
  Result (*memory)(Device, Memory*);
  Result (*utilization)(Device, Utilization*);
  Result (*samples)(Device, int, unsigned long long, int*, unsigned*, Sample*);
  Result (*processes)(Device, unsigned*, Process*);
};

/// Calls `visit(symbol, member)` for each function.
#define SPRAT_NVML_FUNCTIONS(visit)                      \
  visit(nvmlInit_v2, init);                              \
  visit(nvmlShutdown, shutdown);                         \
  visit(nvmlErrorString, error_string);                  \
  visit(nvmlSystemGetCudaDriverVersion, cuda_version);   \
  visit(nvmlDeviceGetCount_v2, count);                   \
  visit(nvmlDeviceGetHandleByIndex_v2, handle);          \
  visit(nvmlDeviceGetName, name);                        \
  visit(nvmlDeviceGetUUID, uuid);                        \
  visit(nvmlDeviceGetCudaComputeCapability, capability); \
  visit(nvmlDeviceGetMemoryInfo, memory);                \
  visit(nvmlDeviceGetUtilizationRates, utilization);     \
  visit(nvmlDeviceGetSamples, samples);                  \
  visit(nvmlDeviceGetComputeRunningProcesses_v3, processes)

}  // namespace sprat::system::nvml
