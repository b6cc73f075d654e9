#include "runtime/devices.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "backend/cpu/cpu.h"
#include "backend/gpu/gpu.h"
#include "base/error.h"
#include "base/text.h"
#include "system/machine.h"
#include "system/processes.h"

namespace sprat {
namespace {

using gpu::Offer;

/// `family` is "cuda", "opencl", or "gpu" for both.
std::vector<Offer> offers_of(std::string_view family) {
  // A driver's threads do not survive a fork, and a child that used it would wait for them for
  // ever.
  static const system::ProcessId loader = system::this_process();
  if (loader != system::this_process()) {
    return {{{.id = std::string(family),
              .reason = "this process was forked after its parent had loaded the GPU drivers. "
                        "Start it with spawn instead."}}};
  }
  std::vector<Offer> offers;
  if (family != "opencl") offers = gpu::cuda_offers();
  if (family != "cuda") std::ranges::move(gpu::opencl_offers(), std::back_inserter(offers));
  return offers;
}

/// A card before the processor's own graphics, and those before a CPU. Ties go to the first.
const Offer& most_promising(const std::vector<Offer>& offers) {
  return *std::ranges::max_element(offers, {}, [](const Offer& offer) {
    return std::tuple(offer.device.usable, offer.device.gpu, !offer.integrated);
  });
}

bool is_usable_gpu(const Offer& offer) { return offer.device.usable && offer.device.gpu; }

[[noreturn]] void fail_without_gpu(const std::vector<Offer>& offers) {
  std::string reasons;
  for (const Offer& offer : offers) {
    const Device& device = offer.device;
    reasons += fmt::format("{}{}: {}", reasons.empty() ? "" : "\n  ", device.id,
                           device.usable ? "it is a CPU; name it to use it." : device.reason);
  }
  fail("--device gpu: there is no usable GPU.", reasons);
}

Offer find_offer(const std::string& name) {
  const std::string family = name.substr(0, name.find(':'));
  const bool numbered = family != name;
  std::size_t index = 0;
  const char* end = name.data() + name.size();
  const auto whole_number = [&] {
    const auto [stop, error] = std::from_chars(name.data() + family.size() + 1, end, index);
    return error == std::errc() && stop == end;
  };
  if (name != "gpu" &&
      ((family != "cuda" && family != "opencl") || (numbered && !whole_number()))) {
    fail_usage(fmt::format("--device must be auto, cpu, gpu, cuda[:N] or opencl[:N], not {}.",
                           quote(name)));
  }

  const std::vector<Offer> offers = offers_of(family);
  if (name == "gpu" && !is_usable_gpu(most_promising(offers))) fail_without_gpu(offers);
  const bool no_devices = offers[0].device.id == family;
  if (numbered && !no_devices && index >= offers.size()) {
    fail(fmt::format("--device {}: there {} only {}, counted from 0.", name,
                     offers.size() == 1 ? "is" : "are", count_of(offers.size(), "such device")),
         "`sprat devices` lists them.");
  }
  const Offer& offer = numbered && !no_devices ? offers[index] : most_promising(offers);
  if (!offer.device.usable) {
    fail(fmt::format("--device {}: {} cannot be used.", name,
                     offer.device.name.empty() ? "it" : offer.device.name),
         offer.device.reason);
  }
  return offer;
}

}  // namespace

std::vector<Device> list_devices() {
  std::vector<Device> devices = {{.id = "cpu",
                                  .name = printable(system::processor_name()) + ", " +
                                          count_of(system::usable_cores(), "core"),
                                  .memory = system::available_memory(),
                                  .capability = std::string(cpu::instruction_sets().front().name),
                                  .usable = true}};
  for (const Offer& offer : offers_of("gpu")) devices.push_back(offer.device);
  return devices;
}

std::unique_ptr<Backend> open_backend(const std::string& name, ThreadPool& pool) {
  if (name == "auto" || name == "cpu") return make_cpu_backend(pool);
  return make_gpu_backend(find_offer(name), pool);
}

std::unique_ptr<Backend> open_gpu(ThreadPool& pool) {
  const std::vector<Offer> offers = offers_of("gpu");
  const Offer& offer = most_promising(offers);
  return is_usable_gpu(offer) ? make_gpu_backend(offer, pool) : nullptr;
}

}  // namespace sprat
