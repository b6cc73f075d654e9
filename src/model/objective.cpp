#include "model/objective.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/objectives/registry.h"
#include "table/values.h"

namespace sprat {
namespace {

std::vector<ObjectivePtr> objectives_with(std::optional<double> parameter) {
  std::vector<ObjectivePtr> objectives;
  for (const auto factories : {classification_objectives(), regression_objectives()}) {
    for (const ObjectiveFactory make : factories) {
      if (ObjectivePtr objective = make(parameter)) objectives.push_back(std::move(objective));
    }
  }
  return objectives;
}

}  // namespace

std::string Objective::name() const {
  return parameter_ ? fmt::format("{}:{}", traits_.kind, *parameter_) : std::string(traits_.kind);
}

WeightedMean Objective::total_loss(std::span<const float> outputs, const Dataset& data,
                                   std::span<const RowIndex> rows, double logit_scale) const {
  if (rows.empty()) return {};
  std::vector<double> scaled(outputs.size() / rows.size());
  const float* next = outputs.data();
  WeightedMean total;
  for (const RowIndex row : rows) {
    for (double& output : scaled) output = logit_scale * *next++;
    const double weight = data.weight(row);
    total.add({weight * loss(scaled, data.targets(row)), weight});
  }
  return total;
}

WeightedMean Objective::baseline_loss(std::size_t outputs, const Dataset& data,
                                      std::span<const RowIndex> train,
                                      std::span<const RowIndex> scored) const {
  const std::vector<double> constant = best_constant(outputs, data, train);
  // A class's loss is worked out once, since it takes as long as there are classes.
  std::vector<std::optional<double>> of_class(traits_.output_per_class ? outputs : 0);
  WeightedMean total;
  for (const RowIndex row : scored) {
    std::optional<double> own;
    auto& known = of_class.empty() ? own : of_class[static_cast<std::size_t>(data.target(row))];
    if (!known) known = loss(constant, data.targets(row));
    total.add({data.weight(row) * *known, data.weight(row)});
  }
  return total;
}

double bound_and_shift(const Objective& objective, const features::Target& target, double predicted,
                       double shift) {
  if (target.bounds.empty()) return predicted;
  predicted = std::clamp(predicted, target.bounds[0], target.bounds[1]);
  predicted += objective.traits().inverse_link.empty()
                   ? target.spread * shift
                   : (predicted - target.centre) * (shift > 0 ? shift : std::expm1(shift));
  return std::clamp(predicted, target.floor(), target.ceiling());
}

std::vector<ObjectivePtr> all_objectives() { return objectives_with({}); }

ObjectivePtr make_objective(std::string_view name) {
  const std::size_t colon = name.find(':');
  std::optional<double> parameter;
  if (colon != std::string_view::npos) {
    parameter = table::parse_number(name.substr(colon + 1), '.');
    if (!parameter) return nullptr;
  }
  for (ObjectivePtr& objective : objectives_with(parameter)) {
    if (objective->traits().kind == name.substr(0, colon)) return std::move(objective);
  }
  return nullptr;
}

ObjectivePtr objective_for(const features::Target& target) {
  // A stored model that names no objective has one of these, so they can never change.
  const std::string_view usual = target.task == Task::regression ? "squared"
                                 : target.labels.size() == 2     ? "binary"
                                                                 : "softmax";
  ObjectivePtr objective = make_objective(target.objective.empty() ? usual : target.objective);
  const bool suits = objective && objective->traits().task == target.task &&
                     (objective->traits().output_per_class || target.labels.size() <= 2);
  return suits ? objective : nullptr;
}

}  // namespace sprat
