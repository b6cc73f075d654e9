// Stands in for NVIDIA's library. It has two cards: the first idles, and the second's use is a
// comb. STAND_IN_NVML may name a quirk of real drivers, and STAND_IN_PID the second's user.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>

#include "system/nvml/api.h"

using namespace sprat::system::nvml;

struct sprat::system::nvml::OpaqueDevice {
  const char* name;
  int major;
  int minor;
  unsigned peak;
};

namespace {

OpaqueDevice cards[] = {{"Stand-in A", 8, 6, 0}, {"Stand-in <1050 Ti>", 6, 1, 100}};
constexpr unsigned long long period = 50'000;
constexpr unsigned history = 100;

bool quirk(std::string_view name) {
  const char* value = std::getenv("STAND_IN_NVML");
  return value != nullptr && name == value;
}

unsigned long long microseconds() {
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Result nvmlInit_v2() { return quirk("no_driver") ? driver_not_loaded : success; }
Result nvmlShutdown() { return success; }
const char* nvmlErrorString(Result /*result*/) { return "Driver Not Loaded"; }

Result nvmlSystemGetCudaDriverVersion(int* version) {
  *version = 12090;
  return success;
}

Result nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 2;
  return success;
}

Result nvmlDeviceGetHandleByIndex_v2(unsigned index, Device* device) {
  *device = &cards[index];
  return success;
}

Result nvmlDeviceGetName(Device device, char* name, unsigned size) {
  std::snprintf(name, size, "%s", device->name);
  return success;
}

Result nvmlDeviceGetCudaComputeCapability(Device device, int* major, int* minor) {
  *major = device->major;
  *minor = device->minor;
  return success;
}

Result nvmlDeviceGetMemoryInfo(Device /*device*/, Memory* memory) {
  *memory = {4ULL << 30, 3ULL << 30, 1ULL << 30};
  return success;
}

Result nvmlDeviceGetUtilizationRates(Device device, Utilization* rates) {
  *rates = {device->peak / 2, 0};
  return quirk("unsupported") ? not_supported : success;
}

Result nvmlDeviceGetSamples(Device device, int /*kind*/, unsigned long long seen, int* type,
                            unsigned* count, Sample* samples) {
  if (quirk("unsupported") || quirk("no_samples")) return not_supported;
  *type = unsigned_value;
  if (samples == nullptr) {
    *count = history;
    return success;
  }
  const unsigned long long last = microseconds() / period;
  unsigned found = 0;
  for (auto tick = std::max(seen / period, last - history) + 1; tick <= last && found < *count;
       ++tick) {
    samples[found].microseconds = tick * period;
    samples[found++].value = tick % 2 == 0 ? device->peak : 0;
  }
  *count = found;
  return found == 0 ? not_found : success;
}

// The older version, as in drivers before 510. nvmlDeviceGetUUID is left out altogether.
Result nvmlDeviceGetComputeRunningProcesses_v2(Device device, unsigned* count, Process* processes) {
  const char* user = std::getenv("STAND_IN_PID");
  *count = user != nullptr && device == &cards[1] ? 1 : 0;
  if (*count == 1) processes[0] = {static_cast<unsigned>(std::strtoul(user, nullptr, 10))};
  return success;
}
}
// NOLINTEND(readability-identifier-naming)
