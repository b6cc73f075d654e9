#include "train/prepare/choose_loss.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "features/rounding.h"
#include "sprat/names.h"

namespace sprat::training {
namespace {

/// The values of a target, or a sample of them.
class Distribution {
 public:
  explicit Distribution(const features::Labelled& labelled) {
    constexpr std::size_t most = 65536;
    std::size_t seen = 0;
    labelled.for_each([&](std::size_t, double value) {
      if (scramble(seen++) % labelled.rows.size() < most) sorted_.push_back(value);
      least = std::min(least, value);
      whole = whole && value == std::floor(value);
    });
    std::ranges::sort(sorted_);
  }

  double quantile(double share) const {
    return sorted_[static_cast<std::size_t>(share * static_cast<double>(sorted_.size() - 1))];
  }
  double mean(const auto& of) const {
    double sum = 0;
    for (const double value : sorted_) sum += of(value);
    return sum / static_cast<double>(sorted_.size());
  }
  double zeros() const {
    return mean([](double value) { return value == 0 ? 1 : 0; });
  }
  double skewness() const {
    const double centre = mean([](double value) { return value; });
    const double deviation =
        std::sqrt(mean([&](double value) { return std::pow(value - centre, 2); }));
    return mean([&](double value) { return std::pow((value - centre) / deviation, 3); });
  }

  double least = HUGE_VAL;
  bool whole = true;

 private:
  std::vector<double> sorted_;
};

struct Choice {
  std::string loss;
  std::string reason;
};

Task task_of(Metric metric) {
  return metric >= Metric::rmse ? Task::regression : Task::classification;
}

/// Unless a metric asks otherwise, each of these estimates the mean. They differ in how much an
/// error in a large value counts.
Choice choose(const Distribution& values, bool exposed, std::optional<Metric> metric) {
  if (!exposed && metric == Metric::mae)
    return {"absolute", tr("it is what --metric mae measures")};
  if (!exposed && metric == Metric::rmsle) return {"log", tr("it is what --metric rmsle measures")};
  const double zeros = values.zeros();
  // Counts pass through their small values, and amounts that are rounded do not.
  const bool counts = values.whole && values.quantile(zeros + (1 - zeros) / 20) <= 20;
  if (exposed)
    return {counts ? "poisson" : "tweedie", tr("the target is in proportion to an exposure")};
  if (values.least < 0 || !(values.skewness() > 0.7)) return {"squared", ""};
  if (counts && values.least <= 1) return {"poisson", tr("the target is a count")};
  if (zeros >= 0.2) return {"tweedie", tr("{:.0f}% of the amounts are zero", 100 * zeros)};
  if (values.quantile(0.95) > 100 * values.quantile(zeros + (1 - zeros) / 20))
    return {values.least > 0 ? "gamma" : "tweedie", tr("the amounts span many magnitudes")};
  return {"squared", ""};
}

void make_rare_label_positive(features::FittedTarget& fitted, Context& context) {
  features::Target& target = fitted.target;
  if (target.labels.size() != 2) return;
  std::size_t others = 0;
  fitted.labelled.for_each([&](std::size_t, double label) {
    others += label != static_cast<double>(target.positive) ? 1 : 0;
  });
  if (4 * others > fitted.labelled.rows.size()) return;
  target.positive = 1 - target.positive;
  context.note("metric", tr("it is of {}, the rare label (--positive overrides)",
                            quote(target.labels[target.positive])));
}

bool takes_exposure(const Objective& objective) {
  return objective.traits().variance_power >= 1 && objective.traits().variance_power < 2;
}

void require_values_for(const Objective& objective, const features::FittedTarget& fitted,
                        const table::Table& table) {
  if (objective.traits().inverse_link.empty()) return;
  const bool takes_zero = objective.traits().variance_power < 2;
  fitted.labelled.for_each([&](std::size_t row, double value) {
    if (value > 0 || (value == 0 && takes_zero)) return;
    fail(
        tr("{}: the target is {:g}, but the {} loss needs values {}.", table.place(row), value,
           objective.traits().kind, takes_zero ? tr("of 0 or more") : tr("above 0")),
        value == 0
            ? tr("Use --loss tweedie, which allows zeros.")
            : tr("Use another --loss, or name the value with --missing if it marks a missing one."),
        "unusable_target");
  });
}

void scale_for_deviance(features::FittedTarget& fitted, const table::Table& table,
                        std::optional<std::size_t> exposure) {
  features::Target& target = fitted.target;
  if (exposure) {
    table::Cells cells(table.columns[*exposure]);
    double sum = 0;
    double exposed = 0;
    double greatest = 0;
    fitted.labelled.for_each([&](std::size_t row, double value) {
      sum += value;
      exposed += cells.number(row);
      greatest = std::max(greatest, value / cells.number(row));
    });
    target.centre = sum / exposed;
    target.bounds = {0, features::round_up(greatest, greatest / 10)};
  }
  target.spread = std::max(std::exchange(target.centre, 0), 1e-150);
}

/// Null for "auto". Fails for a loss that does not exist, or does not go with the other options.
ObjectivePtr requested_loss(const ColumnOptions& options) {
  const bool named = options.loss && *options.loss != "auto";
  if (options.task == Task::classification && (named || options.exposure)) {
    fail_usage(
        tr("{} is for regression, and --task is classification.", named ? "--loss" : "--exposure"));
  }
  if (!named) return nullptr;
  ObjectivePtr objective = make_objective(*options.loss);
  if (!objective || objective->traits().task != Task::regression) {
    fail_usage(tr("--loss: {} is no loss.", quote(*options.loss)),
               tr("Use auto, squared, absolute, huber, log, poisson, gamma, tweedie, or a quantile "
                  "between 0 "
                  "and 1 as in quantile:0.9. Tweedie's power may be from 1.01 to 1.99, as in "
                  "tweedie:1.3."));
  }
  if (options.exposure && !takes_exposure(*objective))
    fail_usage(tr("--exposure needs --loss poisson or tweedie."),
               tr("Leave out --loss, and sprat picks one of them."));
  return objective;
}

}  // namespace

std::optional<Task> requested_task(const ColumnOptions& options) {
  const bool by_metric = options.metric && task_of(*options.metric) == Task::regression;
  return requested_loss(options) || options.exposure ? Task::regression
         : by_metric                                 ? options.task.value_or(Task::regression)
                                                     : options.task;
}

void set_metric(features::FittedTarget& fitted, const table::Table& table,
                const ColumnOptions& options, Context& context) {
  fitted.target.metric = options.metric;
  if (options.metric && task_of(*options.metric) != fitted.target.task) {
    fail_usage(
        fitted.target.task == Task::regression
            ? tr("--metric {} is for labels, and the task is regression.", name_of(*options.metric))
            : tr("--metric {} is for a regression, and the task is classification.",
                 name_of(*options.metric)),
        tr("Choose another metric, or another --task."));
  }
  if ((options.metric == Metric::f1 || options.metric == Metric::average_precision) &&
      !options.positive)
    make_rare_label_positive(fitted, context);
  if (options.metric != Metric::rmsle) return;
  fitted.labelled.for_each([&](std::size_t row, double value) {
    if (value < 0)
      fail(tr("{}: the target is {:g}, but --metric rmsle needs values of 0 or more.",
              table.place(row), value));
  });
}

void choose_loss(features::FittedTarget& fitted, const table::Table& table,
                 const ColumnOptions& options, bool plain, Context& context) {
  ObjectivePtr objective = requested_loss(options);
  const bool chooses =
      options.exposure || options.loss || (!plain && table.rules.fits_regression_closely());
  if (fitted.target.task != Task::regression || !chooses) return;
  const Distribution values(fitted.labelled);
  if (!objective) {
    const Choice choice = choose(values, options.exposure.has_value(), options.metric);
    objective = make_objective(choice.loss);
    if (!choice.reason.empty())
      context.note("loss", tr("{}: {} (--loss overrides)", choice.loss, choice.reason));
  }
  require_values_for(*objective, fitted, table);
  if (objective->name() != "squared") fitted.target.objective = objective->name();
  // As in the usual RMSLE, 1 is added if the logarithm of 0 would otherwise be taken.
  if (objective->traits().kind == "log")
    fitted.target.centre = values.least == 0 || options.metric == Metric::rmsle ? -1 : 0;
}

void scale_for_loss(features::FittedTarget& fitted, const table::Table& table,
                    std::optional<std::size_t> exposure) {
  features::Target& target = fitted.target;
  const double offset = target.centre;
  features::scale_target(fitted, table.rules);
  const ObjectivePtr objective = objective_for(target);
  const std::string_view kind = objective->traits().kind;
  if (kind == "squared") return;
  if (objective->traits().variance_power > 0) return scale_for_deviance(fitted, table, exposure);

  const Distribution values(fitted.labelled);
  if (kind == "log") {
    target.centre = offset;
    target.spread = std::exp(values.mean([&](double value) { return std::log(value - offset); }));
    return;
  }
  // Wild values, which these losses are for, must not set the scale.
  const double width = values.quantile(0.9) - values.quantile(0.1);
  if (width > 0) target.spread = std::max(width / 2.5, 1e-150);
  target.centre = features::round_down(
      values.quantile(kind == "quantile" ? objective->parameter() : 0.5), target.spread / 20);
}

}  // namespace sprat::training
