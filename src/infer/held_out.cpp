#include "infer/held_out.h"

#include <algorithm>
#include <cmath>

#include "infer/metrics/scores.h"
#include "infer/metrics/threshold.h"
#include "sprat/names.h"
#include "table/values.h"

namespace sprat::infer {

HeldOut HeldOut::of(std::vector<RowIndex> rows, const Dataset& data,
                    const features::Target& target) {
  const ObjectivePtr objective = objective_for(target);
  HeldOut held_out = {std::move(rows)};
  held_out.predictions.resize(held_out.rows.size() * target.width());
  for (const RowIndex row : held_out.rows) {
    const double actual =
        held_out.actual.emplace_back(objective->decode(target, data.targets(row)));
    const double of_class =
        target.class_weights.empty() ? 1 : target.class_weights[static_cast<std::size_t>(actual)];
    held_out.weights.push_back(of_class > 0 ? data.weight(row) / of_class : 0);
  }
  return held_out;
}

void HeldOut::append(const HeldOut& other) {
  rows.insert(rows.end(), other.rows.begin(), other.rows.end());
  for (const auto field : {&HeldOut::predictions, &HeldOut::actual, &HeldOut::weights})
    (this->*field).insert((this->*field).end(), (other.*field).begin(), (other.*field).end());
}

HeldOut pool_members(std::span<const HeldOutOutputs> bags, const Dataset& data,
                     const features::Target& target) {
  std::vector<RowIndex> rows;
  for (const HeldOutOutputs& bag : bags) {
    for (const Rows own : bag.rows) rows.insert(rows.end(), own.begin(), own.end());
  }
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  HeldOut pooled = HeldOut::of(std::move(rows), data, target);

  const ObjectivePtr objective = objective_for(target);
  const std::size_t outputs = objective->outputs(target);
  const std::size_t width = target.width();
  std::vector<double> totals(pooled.rows.size());
  for (const HeldOutOutputs& bag : bags) {
    for (std::size_t member = 0; member < bag.rows.size(); ++member) {
      for (std::size_t at = 0; at < bag.rows[member].size(); ++at) {
        const auto place = static_cast<std::size_t>(
            std::ranges::lower_bound(pooled.rows, bag.rows[member][at]) - pooled.rows.begin());
        objective->add_prediction(target, bag.outputs[member].subspan(at * outputs, outputs),
                                  bag.logit_scale, bag.weight, &pooled.predictions[place * width]);
        totals[place] += bag.weight;
      }
    }
  }
  for (std::size_t at = 0; at < pooled.predictions.size(); ++at) {
    double& prediction = pooled.predictions[at];
    prediction = bound_and_shift(*objective, target, prediction / totals[at / width], 0);
  }
  return pooled;
}

Scores scores_of(const HeldOut& held_out, const features::Target& target) {
  const ObjectivePtr objective = objective_for(target);
  ScoreSum sum(target, *objective);
  sum.add(held_out.predictions, held_out.actual, held_out.weights);
  return sum.scores();
}

double metric_of(const HeldOut& held_out, const features::Target& target) {
  if (std::ranges::any_of(held_out.predictions, [](double value) { return std::isnan(value); }))
    return table::no_value;
  return scores_of(held_out, target).at(std::string(name_of(*target.metric)));
}

double attainable_metric(const HeldOut& held_out, const features::Target& target) {
  if (target.labels.size() != 2 || target.threshold ||
      (target.metric != Metric::f1 && target.metric != Metric::accuracy))
    return metric_of(held_out, target);
  const std::optional<BestThreshold> best = best_threshold(held_out, target);
  return best ? best->value : table::no_value;
}

double shortfall(Metric metric, double value) {
  return higher_is_better(name_of(metric)) ? 1 - value : value;
}

std::optional<double> choose_threshold(const HeldOut& held_out, const features::Target& target) {
  if (target.labels.size() != 2 || target.metric.value_or(Metric::log_loss) == Metric::log_loss)
    return std::nullopt;
  const std::optional<BestThreshold> best = best_threshold(held_out, target);
  return best ? std::optional(best->threshold) : std::nullopt;
}

}  // namespace sprat::infer
