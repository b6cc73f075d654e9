// Every tuned back end that this machine can run, for the suites that they all must pass.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cctype>
#include <functional>
#include <ostream>
#include <string>
#include <vector>

#include "backend/cpu/cpu.h"
#include "backend/gpu/gpu.h"

namespace sprat::test {

struct BackendChoice {
  std::string name;
  bool takes_embeddings;
  std::function<std::unique_ptr<Backend>(ThreadPool&)> make;
  bool compiles = false;  ///< For each new shape, which takes a second or so.
};

inline void PrintTo(const BackendChoice& choice, std::ostream* out) { *out << choice.name; }

/// Every usable CUDA and OpenCL device. Drivers are not built for the sanitizers, and their threads
/// meet in ways that ThreadSanitizer cannot see.
inline std::vector<gpu::Adapter> usable_adapters() {
  if (SPRAT_UNDER_TSAN) return {};
  std::vector<gpu::Adapter> adapters = gpu::cuda_adapters();
  std::ranges::move(gpu::opencl_adapters(), std::back_inserter(adapters));
  std::erase_if(adapters, [](const gpu::Adapter& adapter) { return !adapter.device.usable; });
  return adapters;
}

/// "opencl0"
inline std::string test_name(const gpu::Adapter& adapter) {
  std::string name = adapter.device.id;
  std::erase(name, ':');
  return name;
}

inline std::vector<BackendChoice> host_backends() {
  std::vector<BackendChoice> choices;
  for (const cpu::InstructionSet& set : cpu::instruction_sets()) {
    std::string name(set.name);
    std::erase(name, '-');
    for (const cpu::Engine engine : {cpu::Engine::narrow, cpu::Engine::tiled}) {
      const bool tiled = engine == cpu::Engine::tiled;
      choices.push_back({name + (tiled ? "_tiled" : "_narrow"), tiled,
                         [=](ThreadPool& pool) { return cpu::make_backend(pool, set, engine); }});
    }
  }
  return choices;
}

inline std::vector<BackendChoice> tuned_backends() {
  std::vector<BackendChoice> choices;
  for (const gpu::Adapter& adapter : usable_adapters()) {
    for (const gpu::Path path : {gpu::Path::group, gpu::Path::tiled}) {
      const bool tiled = path == gpu::Path::tiled;
      const gpu::Overrides overrides = {.path = path, .tile = gpu::modest_tile};
      choices.push_back(
          {test_name(adapter) + (tiled ? "_tiled" : "_group"), tiled,
           [=](ThreadPool& pool) { return gpu::make_backend(adapter, pool, overrides); }, !tiled});
    }
  }
  std::ranges::move(host_backends(), std::back_inserter(choices));
  return choices;
}

}  // namespace sprat::test
