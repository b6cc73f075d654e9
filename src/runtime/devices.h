// From a device's name to its back end.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backend/backend.h"
#include "base/thread_pool.h"
#include "sprat/devices.h"

namespace sprat {

std::vector<Device> list_devices();

/// `name` is as --device takes it, and "auto" is the CPU. `pool` must outlive the back end.
std::unique_ptr<Backend> open_backend(const std::string& name, ThreadPool& pool);

/// The GPU that `--device gpu` means. Null if none is usable.
std::unique_ptr<Backend> open_gpu(ThreadPool& pool);

}  // namespace sprat
