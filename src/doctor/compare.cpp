#include "doctor/compare.h"

#include <algorithm>
#include <cmath>

#include "doctor/run.h"
#include "doctor/totals.h"

namespace sprat::doctor {
namespace {

using Extent = Totals::Extent;

constexpr double least_noise = 0.05;
constexpr double memory_noise = 0.15;    ///< PSS falls when another program maps the same library.
constexpr double jitter_seconds = 0.05;  ///< Warming up, and a few turns of the scheduler.

bool is_near(double a, double b, double margin = 0.1) {
  return std::max(a, b) <= std::min(a, b) * (1 + margin);
}

struct Side {
  explicit Side(const Recording& source)
      : recording(source), totals(source), diagnosis(diagnose(source)) {}

  bool is_busy() const {
    return std::ranges::count(diagnosis.notes, "busy_machine", &Note::code) > 0;
  }

  const Recording& recording;
  Totals totals;
  Diagnosis diagnosis;
};

/// What the two runs have in common, which decides the measures that mean anything.
struct Sides {
  Side before;
  Side after;

  bool both(Totals::Figure Totals::*figure) const {
    return before.totals.*figure && after.totals.*figure;
  }
  bool differ(Totals::Figure Totals::*figure) const {
    return both(figure) && before.totals.*figure != after.totals.*figure;
  }
  bool either(Extent extent) const {
    return before.totals.extent == extent || after.totals.extent == extent;
  }
  bool are_whole() const {
    return before.totals.extent == Extent::whole && after.totals.extent == Extent::whole;
  }
  /// A block's time has no start of Python in it.
  bool span_alike() const {
    return are_whole() && (before.recording.mode == "block") == (after.recording.mode == "block");
  }

  /// Whether a step is as much work in both. Without the batch's size, its arithmetic tells.
  bool step_alike() const {
    if (!both(&Totals::steps_per_second)) return false;
    if (both(&Totals::batch_size)) return !differ(&Totals::batch_size);
    if (are_whole() && !differ(&Totals::steps)) return true;
    const double was = before.recording.script.model.operations;
    const double is = after.recording.script.model.operations;
    return was > 0 && is > 0 ? is_near(was, is) : !are_whole();
  }

  /// Whether both did the same amount of training, as far as can be told.
  bool length_alike() const {
    if (!are_whole()) return false;
    if (step_alike()) return is_near(*before.totals.steps, *after.totals.steps, least_noise);
    const auto rows = [](const Totals& run) { return *run.rows_per_second * *run.loop_seconds; };
    return !both(&Totals::rows_per_second) || is_near(rows(before.totals), rows(after.totals));
  }
};

/// How far apart two runs of one script may be. Other programs can only have held back the slower.
double noise_between(const Sides& sides, const Side& slower, bool of_loop) {
  const auto least = [&](Totals::Figure Totals::*figure) {
    return std::min((sides.before.totals.*figure).value_or(0),
                    (sides.after.totals.*figure).value_or(0));
  };
  const double seconds = least(of_loop ? &Totals::loop_seconds : &Totals::run_seconds);
  // A loop may start or end in the middle of a step.
  const double a_step = of_loop ? ratio(1, least(&Totals::steps)) : 0;
  const double of_length = std::min(std::max(ratio(jitter_seconds, seconds), a_step), 1.0);
  return least_noise + of_length + (slower.is_busy() ? slower.totals.delay : 0);
}

/// Adds the measures, and judges speed by the first that can show it.
void measure_both(const Sides& sides, Comparison& result) {
  using enum Measure::Unit;
  enum class Aim { none, speed, time, cost };
  const auto add = [&](std::string_view key, Text title, Measure::Unit unit,
                       Totals::Figure Totals::*figure, Aim aim = Aim::none, bool tells = true) {
    const Totals::Figure was = sides.before.totals.*figure;
    const Totals::Figure is = sides.after.totals.*figure;
    Measure& measure = result.measures.emplace_back(Measure{key, title, unit, was, is});
    if (aim == Aim::none || !tells || !was || !is || sides.either(Extent::untrained)) return;
    const double gain = aim == Aim::speed ? *is / *was : *was / *is;
    const double noise = unit == bytes ? memory_noise
                                       : noise_between(sides, gain > 1 ? sides.before : sides.after,
                                                       figure != &Totals::run_seconds);
    if (!is_near(gain, 1, noise))
      measure.change = gain > 1 ? Measure::Change::better : Measure::Change::worse;
    if (aim == Aim::cost || !result.basis.empty()) return;
    result.basis = key;
    result.speedup = gain;
    result.noise = noise;
  };
  const bool step_alike = sides.step_alike();
  const bool length_alike = sides.length_alike();
  add("steps", {"steps", "训练步数"}, count, &Totals::steps);
  add("batch_size", {"batch size", "批次大小"}, count, &Totals::batch_size);
  add("steps_per_second", {"steps a second", "每秒步数"}, rate, &Totals::steps_per_second,
      Aim::speed, step_alike);
  add("rows_per_second", {"rows a second", "每秒行数"}, rate, &Totals::rows_per_second, Aim::speed);
  add("loop_seconds", {"the loop's time", "循环用时"}, seconds, &Totals::loop_seconds, Aim::time,
      length_alike);
  add("run_seconds", {"the run's time", "总用时"}, seconds, &Totals::run_seconds, Aim::time,
      length_alike && sides.span_alike());
  add("cpu_cores", {"CPU, in cores", "CPU（核）"}, rate, &Totals::cpu_cores);
  add("cpu_seconds_per_step", {"CPU time a step", "每步 CPU 时间"}, seconds,
      &Totals::cpu_seconds_per_step, Aim::cost, step_alike);
  add("peak_memory", {"peak memory", "内存峰值"}, bytes, &Totals::peak_memory, Aim::cost,
      !sides.either(Extent::failed));
  add("gpu_use", {"GPU use", "GPU 使用率"}, share, &Totals::gpu_use);
  add("gpu_memory", {"peak GPU memory", "显存峰值"}, bytes, &Totals::gpu_memory, Aim::cost,
      !sides.either(Extent::failed));
}

Verdict verdict_on(const Sides& sides, const Comparison& result) {
  if (sides.after.totals.extent == Extent::failed) return Verdict::failed;
  if (sides.before.totals.extent == Extent::failed && sides.after.totals.extent == Extent::whole)
    return Verdict::fixed;
  if (result.basis.empty()) return Verdict::unknown;
  const Measure::Change change = result.measure(result.basis).change;
  return change == Measure::Change::none     ? Verdict::no_clear_change
         : change == Measure::Change::better ? Verdict::faster
                                             : Verdict::slower;
}

/// Empty if the two look like one machine.
std::vector<Sentence> differences(const Machine& was, const Machine& is) {
  const auto cores = [](const Machine& machine) {
    return machine.quota > 0 ? std::min(machine.quota, machine.cores) : machine.cores;
  };
  const Text lead{"The machines or their limits differ.", "两次运行的机器或资源限制不同。"};
  std::vector<Sentence> sentences = {{lead}};
  if (cores(was) != cores(is)) {
    sentences.push_back({{"The cores went from {0:x} to {1:x}.", "核心数从 {0:x} 变为 {1:x}。"},
                         {cores(was), cores(is)}});
  }
  if (!is_near(was.memory, is.memory)) {
    sentences.push_back({{"The memory went from {0:b} to {1:b}.", "内存从 {0:b} 变为 {1:b}。"},
                         {was.memory, is.memory}});
  }
  if (was.gpus.empty() != is.gpus.empty()) {
    sentences.push_back({{"Only one had a GPU.", "只有其中一次有 GPU。"}});
  } else if (!was.gpus.empty() && was.gpus[0].name != is.gpus[0].name) {
    sentences.push_back({{"The GPU went from {0} to {1}.", "GPU 从 {0} 变为 {1}。"},
                         {was.gpus[0].name, is.gpus[0].name}});
  }
  if (sentences.size() == 1) sentences.clear();
  return sentences;
}

std::optional<Text> doubt_about(const Sides& sides, double speedup) {
  if (!differences(sides.before.recording.machine, sides.after.recording.machine).empty())
    return Text{"But the machines differ.", "但两次的机器不同。"};
  const Side& slower = speedup > 1 ? sides.before : sides.after;
  const Side& faster = speedup > 1 ? sides.after : sides.before;
  if (slower.is_busy() && slower.totals.others > faster.totals.others + 0.15)
    return Text{"But the machine was busier in the slower run.", "但较慢的那次运行时机器更忙。"};
  return {};
}

std::vector<Note> notes_between(const Sides& sides) {
  const Side& before = sides.before;
  const Side& after = sides.after;
  std::vector<Note> notes;
  const auto note = [&](bool applies, std::string_view code, Text text,
                        const std::vector<Value>& values = {}) {
    if (applies) notes.push_back({code, {{text, values}}});
  };
  const auto pair = [&](Totals::Figure Totals::*figure) -> std::vector<Value> {
    return {(before.totals.*figure).value_or(0), (after.totals.*figure).value_or(0)};
  };

  if (sides.either(Extent::untrained)) {
    note(true, "no_training",
         {"--try-workers ends a run before it trains. Save one without that flag.",
          "--try-workers 会在训练开始前结束运行。请去掉这个选项再保存一次。"});
    return notes;
  }
  const bool stepped = sides.both(&Totals::steps_per_second);
  note(!sides.are_whole(), "partial_run",
       {"Not both runs were seen to finish, so their lengths say nothing, and a finding may be "
        "missing only because its run ended early.",
        "至少有一次运行没有观测到正常结束，因此总用时不可比；某项发现没有出现，也可能只是因为运行提"
        "前结束。"});
  note(!stepped, "no_steps",
       {"Steps were not seen in both runs, so it is not known whether they did the same work.",
        "至少有一次运行没有观测到训练步，因此无法确定两次的工作量是否相同。"});
  note(stepped && sides.differ(&Totals::batch_size), "batch_size_changed",
       {"The batch size went from {0:n} to {1:n}, so rows are compared and not steps. Check that "
        "the model still learns as well.",
        "批次大小从 {0:n} 变为 {1:n}，因此比较的是行数而不是步数。请确认模型的效果没有变差。"},
       pair(&Totals::batch_size));
  note(stepped && !sides.both(&Totals::batch_size) && !sides.step_alike(), "step_changed",
       {"The runs took {0:n} and {1:n} steps, and a step may not be the same work in both, as when "
        "the batch size changes.",
        "两次运行分别有 {0:n} 步和 {1:n} 步，而每步的工作量可能不同，例如批次大小变了。"},
       pair(&Totals::steps));
  note(sides.are_whole() && !sides.length_alike(), "length_changed",
       {"One run trained for longer than the other, so only their rates are compared.",
        "两次运行的训练量不同，因此只比较速率。"});
  note(before.recording.profile.calls.empty() != after.recording.profile.calls.empty(),
       "one_profile",
       {"The stack was sampled in only one of the runs, so only that one can have findings about "
        "slow lines.",
        "只有一次运行采样了调用栈，因此只有那一次可能有关于耗时代码行的发现。"});
  const double was = before.recording.script.model.weights;
  const double is = after.recording.script.model.weights;
  note(was > 0 && is > 0 && !is_near(was, is, 0.01), "model_changed",
       {"The model went from {0:weight} to {1:n}.", "模型的权重数从 {0:n} 变为 {1:n}。"},
       {was, is});
  if (auto sentences = differences(before.recording.machine, after.recording.machine);
      !sentences.empty()) {
    notes.push_back({"machine_changed", std::move(sentences)});
  }
  note(before.is_busy() || after.is_busy(), "busy_machine",
       {"Other programs took {0:%} of the cores in the first run, and {1:%} in the second. A small "
        "change shows only on an idle machine.",
        "其他程序在第一次运行中占用了 {0:%} 的核心，在第二次中占用了 {1:%}。在空闲的机器上才能分辨"
        "更小的变化。"},
       {before.totals.others, after.totals.others});
  return notes;
}

}  // namespace

const Measure& Comparison::measure(std::string_view key) const {
  return *std::ranges::find(measures, key, &Measure::key);
}

Comparison compare(const Recording& before, const Recording& after) {
  const Sides sides{Side(before), Side(after)};
  Comparison result;
  measure_both(sides, result);
  result.verdict = verdict_on(sides, result);
  if (!result.basis.empty()) result.doubt = doubt_about(sides, result.speedup);
  result.notes = notes_between(sides);
  // --try-workers runs few of the rules, so the others' findings would only seem to go or come.
  if (!sides.either(Extent::untrained))
    result.findings =
        match_findings(sides.before.diagnosis.findings, sides.after.diagnosis.findings);
  return result;
}

}  // namespace sprat::doctor
