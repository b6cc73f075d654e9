#include "doctor/rules/rule.h"

namespace sprat::doctor::memory_leak {

constexpr Text title{"Memory grows for as long as the script runs", "内存随着运行不断增长"};
constexpr Text memory_grows{"Memory grew steadily, by {0:b} in {1:s}.",
                            "内存持续增长，{1:s}内增加了 {0:b}。"};
constexpr Text gpu_memory_grows{
    "GPU memory grew steadily, by {0:b} in {1:s}, which is {2:b} a step.",
    "显存持续增长，{1:s}内增加了 {0:b}，平均每步 {2:b}。"};
constexpr Text memory_grows_with_steps{
    "Memory grew steadily, by {0:b} in {1:s}, which is {2:b} a step.",
    "内存持续增长，{1:s}内增加了 {0:b}，平均每步 {2:b}。"};
constexpr Text detach_loss{
    "This line keeps each step's loss, and with it the step's whole graph. Keep loss.detach() or "
    "loss.item() instead.",
    "这一行保留了每一步的损失，也就保留了该步的整个计算图。请改为保留 loss.detach() 或 "
    "loss.item()。"};
constexpr Text find_leak{
    "Look for a sum, list or cache that grows in the loop. `total += loss` keeps every step's "
    "graph: use loss.detach().",
    "检查循环里不断增长的累加值、列表或缓存。`total += loss` 会保留每一步的计算图，请改用 "
    "loss.detach()。"};
constexpr Text memory_runs_out{"At that rate it runs out in {0:s}.",
                               "照此速度，内存将在 {0:s}后耗尽。"};

/// The share of the work in which caches and allocators may still be filling: the first fifth, or
/// the whole first epoch of a dataset that is read again in this process.
double settling_share(const Run& run) {
  double share = 0.2;
  for (const Loader& each : run.script.loaders) {
    if (each.workers == 0 && each.epochs >= 2) share = std::max(share, 1 / each.epochs + 0.05);
  }
  return share;
}

/// The time by which that share of the work is done.
double time_at(const Run& run, double share) {
  return run.working.from() + share * run.working.seconds();
}

/// Bytes a second, if the floor under a column rises through the whole of the settled work.
std::optional<double> steady_growth(const Run& run, Column column) {
  const double from = time_at(run, settling_share(run));
  // The last sample may already show the process ending.
  const double to = time_at(run, run.loop > 0 ? 1 : 0.9);
  std::vector<Sample> samples = run.recording.samples;
  std::erase_if(samples, [&](const Sample& each) { return each.time < from || each.time >= to; });
  if (samples.size() < 5) return {};

  // The probe's readings are some tenths of a second or a step apart, and each part needs its own.
  const double apart = 0.3 + ratio(run.loop, run.script.steps);
  const std::size_t parts = std::min(
      samples.size(), static_cast<std::size_t>(std::clamp((to - from) / apart / 1.5, 3.0, 6.0)));
  const auto floor = [&](std::size_t part) {
    const auto edge = [&](std::size_t at) { return samples.data() + samples.size() * at / parts; };
    return std::ranges::min_element(edge(part), edge(part + 1), {}, column);
  };
  const double growth = floor(parts - 1)->*column - floor(0)->*column;
  const double rate = ratio(growth, floor(parts - 1)->time - floor(0)->time);
  if (floor(0)->*column <= 0 || rate * run.working.seconds() < 8 * mebibyte) return {};
  for (std::size_t part = 1; part < parts; ++part) {
    const double rise = floor(part)->*column - floor(part - 1)->*column;
    if (rise < 0.2 * growth / static_cast<double>(parts - 1)) return {};
  }
  return rate;
}

/// From the floor early in the work to the floor late in it. 0 without an early reading.
double net_growth(const Run& run, Column column) {
  const auto floor = [&](double at) {
    return Window(run.recording.samples, time_at(run, at), time_at(run, at + 0.15)).least(column);
  };
  const double early = settling_share(run) + 0.1;
  return floor(early) > 0 ? floor(std::min(early + 0.4, 0.8)) - floor(early) : 0;
}

std::optional<Finding> check(const Run& run) {
  const Script& script = run.script;
  const double seconds = run.working.seconds();
  const bool stepping = script.steps >= 10 && run.loop >= 1;
  if (!stepping && (seconds < 3 || !script.torch.empty())) return {};
  const auto on_gpu = steady_growth(run, &Sample::gpu_heap);
  const auto resident = on_gpu ? on_gpu : steady_growth(run, &Sample::heap);
  // Readings of what is allocated may be too few to show a steady rise by themselves.
  const double enough = std::max(0.25 * net_growth(run, &Sample::heap), mebibyte);
  const bool confirmed = resident && (on_gpu || net_growth(run, &Sample::allocated) > enough);
  const auto unfreed = confirmed ? resident : steady_growth(run, &Sample::allocated);
  // A fragmenting heap grows too, for a while. Only time tells that from a leak.
  const bool lasting = seconds >= (stepping ? 60 : 20);
  if (!unfreed && !lasting && run.working.most(&Sample::allocated) > 0) return {};
  if (!unfreed && !resident) return {};

  const double rate = resident ? *resident : *unfreed;
  const double growth = rate * seconds;
  const Sample& last = *run.working.parts().back().sample;
  const double gpu_memory = run.machine.gpus.empty() ? 0 : run.machine.gpus[0].memory;
  const double left = (on_gpu ? gpu_memory - last.gpu_memory : last.free_memory) / rate;
  const bool found = !script.kept_graph.file.empty();
  const auto may_cache = [](const Loader& each) { return each.epochs == 1 && each.workers == 0; };
  const bool first_epoch =
      !script.loaders.empty() && std::ranges::all_of(script.loaders, may_cache);
  const bool matters = (found && stepping) || ((unfreed || lasting) && growth >= 32 * mebibyte);
  const bool certain = unfreed && (found || !first_epoch);

  const Text grows = !stepping ? memory_grows : on_gpu ? gpu_memory_grows : memory_grows_with_steps;
  Finding finding{.severity = severity_of(matters, certain && left > 0 && left < 6 * 3600),
                  .evidence = {{grows, {growth, seconds, ratio(growth, script.steps)}}},
                  .fix = {{found ? detach_loss : find_leak}},
                  .place = found ? script.kept_graph : script.model.place,
                  .weight = 1.9};
  if (left > 0) finding.evidence.push_back({memory_runs_out, {left}});
  return finding;
}

const Rule rule{.title = title, .check_run = check, .tie_break = 80};

}  // namespace sprat::doctor::memory_leak
