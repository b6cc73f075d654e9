#include "doctor/rules/rule.h"

namespace sprat::doctor::frequent_validation {

constexpr Text title{"The model is evaluated too often", "模型评估得太频繁"};
constexpr Text validate_less{
    "Evaluate once an epoch or less, on a fixed sample of the rows if they are many, in large "
    "batches and without gradients.",
    "每轮最多评估一次；行数很多时只用固定的一部分；使用大批次，并且不计算梯度。"};

/// A framework's setting, or the loop's call of the function that runs the model.
Place decider(const Suspect& suspect, const Run& run) {
  if (suspect.in_validation) return run.script.setting("validation").place;
  const SourceLine* caller = suspect.caller;
  if (caller == nullptr || suspect.share_in({"_call_impl"}) < 0.5) return {};
  return place_of(*caller);
}

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  const bool evaluates = suspect.calls({"_call_impl", "forward(", "evaluation_loop", ".evaluate",
                                        ".predict", "sklearn.metrics", "torchmetrics"});
  if (!is_repeated(suspect, run) || !run.lines.knows_learning || !evaluates) return {};
  if (grows(suspect, run)) return {};
  // A pass over as many rows as were trained on is a third of an epoch, and is no fault.
  const double apart = run.lines.steps_apart(suspect);
  const bool is_frequent = apart > 0 && apart <= 4;
  return Cure{.fix = {{validate_less}},
              .least_share = is_frequent ? 1.0 / 3 : 0.45,
              .decider = decider(suspect, run)};
}

const Rule rule{.title = title, .cure_line = cure, .tie_break = 1300};

}  // namespace sprat::doctor::frequent_validation
