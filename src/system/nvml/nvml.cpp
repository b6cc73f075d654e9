#include "system/nvml.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "system/library.h"
#include "system/nvml/api.h"

namespace sprat::system {
namespace {

/// An older driver lacks some functions.
template <typename Function, typename... Arguments>
nvml::Result call(Function* function, Arguments... arguments) {
  return function == nullptr ? nvml::not_supported : function(arguments...);
}

template <typename Function>
std::string text_from(Function* function, nvml::Device device) {
  std::array<char, nvml::text_size + 1> text{};
  return call(function, device, text.data(), nvml::text_size) == nvml::success ? text.data() : "";
}

double share(unsigned percent) { return std::min(percent, 100U) / 100.0; }

}  // namespace

struct Nvml::Session {
  nvml::Functions api{};
  std::vector<nvml::Device> handles;
  std::vector<unsigned long long> last_seen;

  std::vector<double> new_samples(std::size_t device) {
    int type = 0;
    unsigned count = 0;
    const auto fetch = [&](nvml::Sample* samples) {
      return call(api.samples, handles[device], nvml::utilization_samples, last_seen[device], &type,
                  &count, samples) == nvml::success;
    };
    if (!fetch(nullptr) || count == 0) return {};
    std::vector<nvml::Sample> samples(count);
    if (!fetch(samples.data()) || type != nvml::unsigned_value) return {};
    samples.resize(std::min<std::size_t>(count, samples.size()));

    const unsigned long long before = last_seen[device];
    std::vector<double> use;
    for (const nvml::Sample& sample : samples) {
      last_seen[device] = std::max(last_seen[device], sample.microseconds);
      // The first call returns the driver's whole history, which is other programs' work.
      if (before != 0 && sample.microseconds > before) use.push_back(share(sample.value));
    }
    return use;
  }
};

Nvml::Nvml() {
  const Library library({"libnvidia-ml.so.1", "nvml.dll"});
  fault_ = library.fault();
  if (!library) return;
  nvml::Functions api{};
#define SPRAT_FIND(symbol, member) library.find(#symbol, api.member)
  SPRAT_NVML_FUNCTIONS(SPRAT_FIND);
#undef SPRAT_FIND
  if (api.processes == nullptr) {
    library.find("nvmlDeviceGetComputeRunningProcesses_v2", api.processes);
  }
  if (const nvml::Result result = call(api.init); result != nvml::success) {
    const char* reason = api.error_string != nullptr ? api.error_string(result) : nullptr;
    // Not translated: a recording holds it.
    fault_ = reason != nullptr ? reason : fmt::format("error {}", result);
    return;
  }

  session_ = std::make_unique<Session>(Session{api});
  call(api.cuda_version, &cuda_version_);
  unsigned count = 0;
  call(api.count, &count);
  for (unsigned index = 0; index < count; ++index) {
    nvml::Device handle = nullptr;
    if (call(api.handle, index, &handle) != nvml::success) continue;  // It may be another user's.
    int major = 0;
    int minor = 0;
    nvml::Memory memory{};
    call(api.capability, handle, &major, &minor);
    call(api.memory, handle, &memory);
    devices_.push_back({text_from(api.name, handle), text_from(api.uuid, handle),
                        major * 10 + minor, static_cast<double>(memory.total)});
    session_->handles.push_back(handle);
    session_->last_seen.push_back(0);
  }
}

Nvml::~Nvml() {
  if (session_) call(session_->api.shutdown);
}

NvmlReading Nvml::read(std::size_t device) {
  const nvml::Device handle = session_->handles[device];
  NvmlReading reading{session_->new_samples(device)};
  nvml::Utilization rates{};
  if (reading.use.empty() && call(session_->api.utilization, handle, &rates) == nvml::success) {
    reading.use.push_back(share(rates.gpu));
  }
  if (nvml::Memory memory{}; call(session_->api.memory, handle, &memory) == nvml::success) {
    reading.memory = static_cast<double>(memory.used);
  }
  return reading;
}

std::vector<ProcessId> Nvml::processes(std::size_t device) const {
  std::vector<nvml::Process> found(256);
  auto count = static_cast<unsigned>(found.size());
  std::vector<ProcessId> ids;
  if (call(session_->api.processes, session_->handles[device], &count, found.data()) ==
      nvml::success) {
    found.resize(std::min<std::size_t>(count, found.size()));
    for (const nvml::Process& process : found) ids.push_back(process.id);
  }
  return ids;
}

}  // namespace sprat::system
