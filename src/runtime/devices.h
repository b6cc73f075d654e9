// From a device's name to its back end. --device auto times the same work on the CPU and a GPU.
#pragma once

#include "runtime/context.h"

namespace sprat {

std::vector<Device> list_devices();

/// `name` is as --device takes it, and "auto" is the CPU. `pool` must outlive the back end.
std::unique_ptr<Backend> open_backend(const std::string& name, ThreadPool& pool);

/// For a shorter job no GPU library is even loaded.
bool outlasts_gpu_start(double products, Context& context);

/// The seconds that one unit takes, where `work(count)` does `count` of them.
double time_units(Context& context, FunctionRef<void(std::size_t)> work);

/// Takes up the GPU if `time` shows that it is faster. Returns the reason either way.
std::string use_gpu_if_faster(Context& context, std::string_view unit,
                              FunctionRef<double(Backend&)> time);

}  // namespace sprat
