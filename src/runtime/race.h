// How --device auto decides: by timing the same work on the CPU and on a GPU.
#pragma once

#include "runtime/context.h"

namespace sprat {

/// For a shorter job no GPU library is even loaded.
bool outlasts_gpu_start(double products, Context& context);

/// The seconds that one unit takes, where `work(count)` does `count` of them.
double time_units(Context& context, FunctionRef<void(std::size_t)> work);

/// Takes up the GPU if `time` shows that it is faster. Returns the reason either way.
std::string race_gpu(Context& context, std::string_view unit, FunctionRef<double(Backend&)> time);

}  // namespace sprat
