#include "train/prepare/weights.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "features/encode.h"

namespace sprat::training {
namespace {

std::vector<double> class_weights(const features::FittedTarget& fitted,
                                  const ColumnOptions& options) {
  const features::Target& target = fitted.target;
  if (!options.balance_classes && options.class_weights.empty()) return {};
  if (target.task == Task::regression)
    fail_usage(tr("--class-weights needs classes, and the task is regression."));
  std::vector<double> weights(target.labels.size(), 1);
  for (const auto& [label, weight] : options.class_weights) {
    const auto index = target.find_label(label);
    const std::vector<std::string>& all = fitted.labelled.column->levels;
    // A class may be gone because none of its rows has any weight.
    if (!index && fitted.weightless > 0 && std::ranges::find(all, label) != all.end()) continue;
    if (!index) {
      fail(tr("--class-weights: the target has no label {}.", quote(label)),
           tr("Its labels are {}.", quote_list(target.labels)));
    }
    weights[*index] = weight;
  }
  if (options.balance_classes) {
    std::vector<double> counts(weights.size());
    fitted.labelled.for_each(
        [&](std::size_t, double label) { ++counts[static_cast<std::size_t>(label)]; });
    for (std::size_t label = 0; label < weights.size(); ++label) weights[label] = 1 / counts[label];
  }
  return weights;
}

}  // namespace

RowWeights::RowWeights(const table::Table& table, std::optional<std::size_t> column,
                       std::span<const double> given, std::optional<std::size_t> exposure)
    : table_(table),
      column_(column ? &table.columns[*column] : nullptr),
      given_(given),
      exposure_(exposure ? &table.columns[*exposure] : nullptr) {
  if (exposure) exposures_.emplace(*exposure_);
  if (column) cells_.emplace(*column_);
  if (given.empty() || given.size() == table.rows) return;
  fail(tr("{}: it has {}, but was given {}.", table.name, count_of(table.rows, "row"),
          count_of(given.size(), "weight")));
}

double RowWeights::checked(double weight, std::size_t row, const table::Column* column) const {
  if (weight >= 0 && weight <= 1e100) return weight;
  fail(tr("{}: the weight{} is {}.", table_.place(row),
          column != nullptr ? tr(" in column {}", quote(column->name)) : tr(" given for it"),
          std::isnan(weight) ? tr("missing") : fmt::format("{:g}", weight)),
       tr("Each row needs a weight from 0 to 1e100."));
}

double RowWeights::operator()(std::size_t row) const {
  return (column_ != nullptr ? checked(cells_->number(row), row, column_) : 1) *
         (given_.empty() ? 1 : checked(given_[row], row, nullptr)) * (exposure(row) > 0 ? 1 : 0);
}

double RowWeights::exposure(std::size_t row) const {
  return exposure_ != nullptr ? features::exposure_at(table_, *exposure_, *exposures_, row) : 1;
}

double RowWeights::of_rate(std::size_t row, const Objective& objective) const {
  if (exposure_ == nullptr) return (*this)(row);
  return (*this)(row)*std::pow(exposure(row), 2 - objective.traits().variance_power);
}

LossScale RowWeights::loss_scale(const features::FittedTarget& fitted,
                                 const ColumnOptions& options) const {
  LossScale scale = {class_weights(fitted, options)};
  const ObjectivePtr objective = objective_for(fitted.target);
  double sum = 0;
  fitted.labelled.for_each(
      [&](std::size_t row, double value) { sum += scale.apply(of_rate(row, *objective), value); });
  scale.mean = sum / static_cast<double>(fitted.labelled.rows.size());
  if (scale.mean == 0) fail(tr("{}: every row's weight is zero.", table_.name));
  return scale;
}

}  // namespace sprat::training
