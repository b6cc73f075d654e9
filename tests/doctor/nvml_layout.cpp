// Compares sprat's declarations of NVML with NVIDIA's own.
#if __has_include(<nvml.h>)
#include <nvml.h>

#include <cstddef>
#include <type_traits>

#include "system/nvml/api.h"

namespace sprat::system::nvml {
namespace {

static_assert(success == NVML_SUCCESS && not_supported == NVML_ERROR_NOT_SUPPORTED &&
              not_found == NVML_ERROR_NOT_FOUND &&
              driver_not_loaded == NVML_ERROR_DRIVER_NOT_LOADED);
static_assert(utilization_samples == NVML_GPU_UTILIZATION_SAMPLES &&
              unsigned_value == NVML_VALUE_TYPE_UNSIGNED_INT);
static_assert(text_size >= NVML_DEVICE_NAME_V2_BUFFER_SIZE);
static_assert(text_size >= NVML_DEVICE_UUID_V2_BUFFER_SIZE);
static_assert(offsetof(Utilization, gpu) == offsetof(nvmlUtilization_t, gpu));
static_assert(offsetof(Memory, total) == offsetof(nvmlMemory_t, total) &&
              offsetof(Memory, used) == offsetof(nvmlMemory_t, used));
static_assert(offsetof(Sample, microseconds) == offsetof(nvmlSample_t, timeStamp) &&
              offsetof(Sample, value) == offsetof(nvmlSample_t, sampleValue.uiVal));
static_assert(offsetof(Process, id) == offsetof(nvmlProcessInfo_t, pid));

template <typename Ours, typename Theirs>
constexpr bool alike() {
  if constexpr (std::is_same_v<Ours, Device>) {
    return std::is_same_v<Theirs, nvmlDevice_t>;
  } else if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    return alike<std::remove_pointer_t<Ours>, std::remove_pointer_t<Theirs>>();
  } else {
    return std::is_pointer_v<Ours> == std::is_pointer_v<Theirs> && sizeof(Ours) == sizeof(Theirs);
  }
}

template <typename Ours, typename Theirs>
constexpr bool same_call = false;
template <typename Result, typename... Ours, typename TheirResult, typename... Theirs>
constexpr bool same_call<Result (*)(Ours...), TheirResult (*)(Theirs...)> =
    alike<Result, TheirResult>() && (alike<Ours, Theirs>() && ...);

#define SPRAT_COMPARE(symbol, member) \
  static_assert(same_call<decltype(Functions::member), decltype(&(symbol))>)
SPRAT_NVML_FUNCTIONS(SPRAT_COMPARE);

}  // namespace
}  // namespace sprat::system::nvml
#endif
