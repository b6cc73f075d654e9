#include "doctor/totals.h"

#include <algorithm>
#include <cmath>

#include "doctor/run.h"

namespace sprat::doctor {
namespace {

Totals::Extent extent_of(const Recording& recording) {
  using enum Totals::Extent;
  const Ending& ending = recording.ending;
  if (recording.mode == "try") return untrained;
  // A shell passes on its child's Ctrl-C or SIGTERM as a status.
  const bool stopped = ending.status == 130 || ending.status == 143 || ending.signal == "SIGHUP";
  if (stopped || (ending.kind != "exit" && ending.kind != "signal")) return part;
  return ending.status == 0 ? whole : failed;
}

/// The one that gave a batch for each step, which tells it from a loader for validation.
const Loader* training_loader(const Script& script) {
  const auto gap = [&](const Loader& loader) { return std::abs(loader.batches - script.steps); };
  const auto nearest = std::ranges::min_element(script.loaders, {}, gap);
  const bool fits = nearest != script.loaders.end() && gap(*nearest) <= 1 + 0.05 * script.steps;
  return fits && nearest->batch_size > 0 ? &*nearest : nullptr;
}

/// An epoch's last batch may be short.
double mean_batch_size(const Loader& loader) {
  const double most = ratio(loader.rows * loader.epochs, loader.batches);
  return most > 0 ? std::min(loader.batch_size, most) : loader.batch_size;
}

Totals::Figure if_positive(double value) {
  return value > 0 ? Totals::Figure(value) : std::nullopt;
}

}  // namespace

Totals::Totals(const Recording& recording) : extent(extent_of(recording)) {
  const Run run(recording);
  const Script& script = recording.script;
  const Window loop(recording.samples, script.loop_start, script.loop_end);
  const Window& busy = loop.seconds() > 0 ? loop : run.working;
  const Loader* loader = training_loader(script);
  const double speed = ratio(script.steps, run.loop);
  const double rows = loader != nullptr ? mean_batch_size(*loader) : script.network.batch_size;
  const double cores = std::min(busy.mean(&Sample::cpu), run.machine.cores);

  steps = if_positive(script.steps);
  if (steps) batch_size = if_positive(loader != nullptr ? loader->batch_size : rows);
  steps_per_second = if_positive(speed);
  rows_per_second = if_positive(speed * rows);
  loop_seconds = if_positive(run.loop);
  run_seconds = if_positive(recording.seconds);
  if (busy.seconds() > 0) cpu_cores = cores;
  cpu_seconds_per_step = if_positive(ratio(cores, speed));
  peak_memory = if_positive(run.whole.most(&Sample::memory));
  gpu_use = run.gpu_use();
  if (run.on_gpu()) gpu_memory = if_positive(run.whole.most(&Sample::gpu_memory));
  others = std::min(ratio(busy.mean(&Sample::others), run.machine.cores), 1.0);
  // Its threads wait for the cores that are taken, and share caches with those that are not.
  const double lost_cores = std::min(busy.mean(&Sample::queued), busy.mean(&Sample::others));
  delay = std::max(ratio(lost_cores, cores), others / 2);
}

}  // namespace sprat::doctor
