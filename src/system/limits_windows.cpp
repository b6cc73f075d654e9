#include <algorithm>
#include <cmath>

#include "system/limits.h"
#include "system/machine.h"

namespace sprat {

std::size_t usable_cores() {
  const auto allowed = static_cast<double>(allowed_cores(this_process()).size());
  const auto quota = process_limits(this_process()).value_or(ProcessLimits{}).quota;
  const double cores = std::min(allowed, std::round(quota.value_or(allowed)));
  return static_cast<std::size_t>(std::max(cores, 1.0));
}

std::size_t available_memory() {
  const ProcessLimits limits = process_limits(this_process()).value_or(ProcessLimits{});
  return static_cast<std::size_t>(limits.free_memory);
}

// Large pages take a privilege that users do not have.
void advise_huge_pages(void* /*address*/, std::size_t /*size*/) {}

}  // namespace sprat
