// Checks a request, and opens its devices.
#include "bench/bench.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "options/validate.h"
#include "runtime/context.h"
#include "runtime/devices.h"

namespace sprat::bench {
namespace {

constexpr std::size_t largest_size = 32768;
constexpr std::size_t largest_batch = 1 << 20;

void validate(const BenchRequest& request) {
  const TrainOptions& options = request.options;
  if (request.benchmark == Benchmark::matmul && (options.members || options.batch_size))
    fail_usage(tr("--members and --batch-size are for `sprat bench train`."));
  for (const std::size_t size : request.sizes)
    options::check_whole(size, tr("each of --sizes"), 1, largest_size);
  options::check_whole(options.batch_size.value_or(1), "--batch-size", 1, largest_batch);
  options::validate(options);
}

Contender named_contender(const std::string& name, Context& context) {
  std::unique_ptr<Backend> backend = open_backend(name, context.pool());
  const std::vector<Device> devices = list_devices();
  const auto found = std::ranges::find(devices, backend->device(), &Device::id);
  if (found == devices.end()) fail(tr("{} is no longer there.", backend->device()));
  return {*found, std::move(backend)};
}

std::vector<Contender> every_contender(Context& context) {
  std::vector<Contender> contenders;
  for (const Device& device : list_devices()) {
    if (!device.usable) {
      context.note("skip", fmt::format("{}: {}", device.id, printable(device.reason)));
      continue;
    }
    try {
      contenders.push_back({device, open_backend(device.id, context.pool())});
    } catch (const Error& error) {
      context.warn(Warning{"device_failed", error.what()});
    }
  }
  return contenders;
}

}  // namespace

BenchResult bench(const BenchRequest& request, BenchObserver& observer) {
  validate(request);
  Options host = request.options;
  host.device = "cpu";
  Context context(host, &observer);
  std::vector<Contender> contenders;
  if (request.options.device == "auto") {
    contenders = every_contender(context);
  } else {
    contenders.push_back(named_contender(request.options.device, context));
  }
  const std::size_t unopened = context.warnings().size();
  BenchResult result = bench(request, contenders, context, observer);
  result.failures += unopened;
  return result;
}

}  // namespace sprat::bench
