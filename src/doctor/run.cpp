#include "doctor/run.h"

#include <algorithm>
#include <cmath>

namespace sprat::doctor {

Run::Run(const Recording& source)
    : recording(source),
      machine(source.machine),
      script(source.script),
      loop(script.loop_seconds()),
      whole(source.samples, 0, source.seconds),
      working(script.loop_end - script.loop_start >= 0.5
                  ? Window(source.samples, script.loop_start, script.loop_end)
                  : Window(source.samples, script.imported, source.seconds)),
      cores(machine.quota > 0 ? std::clamp(std::round(machine.quota), 1.0, machine.cores)
                              : machine.cores),
      lines(source, on_gpu()) {}

double Run::own_cores() const {
  return std::max(std::floor(cores / std::max(recording.tree.trainers, 1.0)), 1.0);
}

bool Run::on_gpu() const {
  const std::string& device = script.model.device;
  return device.empty() ? recording.tree.uses_cuda : device.starts_with("cuda");
}

std::optional<double> Run::gpu_use() const {
  // The driver's own period is up to a second long.
  if (!on_gpu() || !machine.gpu_measured || working.seconds() < 2) return {};
  return std::min(working.mean(&Sample::gpu), 1.0);
}

double Run::starting_seconds(const Loader& loader) const {
  if (loader.starts == 0) return 0;
  // The first batches would have to be made and waited for by old workers too.
  const double cpu = ratio(loader.fetch.cpu_seconds, loader.fetch.batches);
  const double making = std::max(ratio(loader.fetch.seconds, loader.fetch.batches),
                                 cpu * loader.workers / own_cores());
  return loader.start_seconds + std::max(loader.first_wait_seconds - loader.starts * making, 0.0);
}

double Run::exposed(double seconds) const {
  return std::clamp(seconds, 0.0, loop * (1 - gpu_use().value_or(0)));
}

double Run::arithmetic_seconds() const {
  // Modest speeds, in operations a second, so that a slow machine is not blamed on the model.
  return script.model.operations / (on_gpu() ? 1e12 : 2e10);
}

bool Run::is_overhead_bound() const {
  if (script.steps < 10 || script.step_seconds <= 0) return false;
  // A step that is longer than its calls explain holds other work, which the graph does not show.
  const double call = on_gpu() ? 150e-6 : 100e-6;
  if (script.step_seconds > 300e-6 + call * script.model.nodes) return false;
  const auto use = gpu_use();
  if (use && *use < 0.5 * (1 - waiting_share())) return true;
  return script.model.operations > 0 && efficiency() < (use ? 0.01 : 0.15);
}

double Run::overhead_seconds() const {
  if (!is_overhead_bound()) return 0;
  const double stepping = std::min(script.steps * script.step_seconds, loop - loader_seconds());
  return stepping * (1 - std::min(efficiency(), 0.5));
}

}  // namespace sprat::doctor
