#include "train/decisions.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "infer/intervals.h"

namespace sprat::training {
namespace {

/// From rates to totals.
void apply_exposures(infer::HeldOut& held_out, std::span<const float> exposures,
                     const Objective& objective) {
  for (std::size_t at = 0; at < held_out.rows.size(); ++at) {
    const double exposure = exposures[held_out.rows[at]];
    held_out.predictions[at] *= exposure;
    held_out.actual[at] *= exposure;
    if (exposure > 0)
      held_out.weights[at] /= std::pow(exposure, 2 - objective.traits().variance_power);
  }
}

void note_threshold(const infer::HeldOut& held_out, const features::Target& target,
                    Context& context) {
  const Scores scores = infer::scores_of(held_out, target);
  context.note("decide", tr("{} from a probability of {} on: it finds {:.0f}% of them, and {:.0f}% "
                            "of those it names are right",
                            quote(target.labels[target.positive]), *target.threshold,
                            100 * scores.at("recall"), 100 * scores.at("precision")));
}

void note_missed_label(const infer::HeldOut& held_out, features::Target target, Context& context) {
  const auto positives = static_cast<std::size_t>(
      std::ranges::count(held_out.actual, static_cast<double>(target.positive)));
  const bool is_positive = 2 * positives < held_out.rows.size();
  if (!is_positive) target.positive = 1 - target.positive;
  const std::size_t rare = is_positive ? positives : held_out.rows.size() - positives;
  if (rare == 0 || 5 * rare > held_out.rows.size()) return;
  const double recall = infer::scores_of(held_out, target).at("recall");
  if (recall >= 0.5) return;
  context.note(
      "decide",
      tr("{} is rare, and only {:.0f}% of its rows are predicted as it; --metric f1 finds more",
         quote(target.labels[target.positive]), 100 * recall));
}

}  // namespace

infer::HeldOut predict_validation(const ModelData& model, const Prepared& prepared,
                                  Context& context) {
  const auto& [matched, labelled, rows] = *prepared.validation;
  infer::HeldOut held_out = infer::HeldOut::of(rows, prepared.data, model.target);
  held_out.actual = labelled.values;
  held_out.predictions =
      infer::predict_rows(model, matched.table, {model.encoding, matched.table, matched.places},
                          labelled.rows, context);
  if (!model.encoding.exposure) return held_out;
  table::Cells exposures(matched.table.columns[*matched.places[*model.encoding.exposure]]);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    if (const double exposure = exposures.number(labelled.rows[at]); exposure > 0)
      held_out.weights[at] /= std::pow(exposure, 2 - model.objective().traits().variance_power);
  }
  return held_out;
}

void fit_decisions(ModelData& model, infer::HeldOut& held_out, const Prepared& prepared,
                   Context& context) {
  features::Target& target = model.target;
  if (held_out.rows.empty()) return;
  if (target.task == Task::regression) {
    if (!prepared.exposures.empty())
      apply_exposures(held_out, prepared.exposures, model.objective());
    // The latest rows have a bias of their own, which the model has learnt since.
    const bool symmetric = !prepared.keys.times.empty() && !prepared.validation;
    model.intervals = infer::fit_intervals(model, held_out, prepared.data, symmetric);
    return;
  }
  if (!target.threshold) target.threshold = infer::choose_threshold(held_out, target);
  if (target.threshold) return note_threshold(held_out, target, context);
  if (target.width() != 2) return;
  if (target.metric.value_or(Metric::log_loss) == Metric::log_loss)
    return note_missed_label(held_out, target, context);
  context.warn({"no_threshold", tr("the held-out rows have only one label, so no threshold was "
                                   "chosen. Give --threshold, or more rows of the rare label.")});
}

std::optional<MetricScore> metric_score(const infer::HeldOut& held_out,
                                        const features::Target& target) {
  if (!target.metric) return std::nullopt;
  return MetricScore{*target.metric, infer::metric_of(held_out, target)};
}

}  // namespace sprat::training
