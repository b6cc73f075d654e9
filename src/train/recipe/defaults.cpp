// Every size and rate that sprat picks. docs/training.md gives the reasons.
#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "train/recipe.h"
#include "train/recipe/initialization.h"

namespace sprat::training {
namespace {

std::size_t root_of(std::size_t rows, double factor, double least, double most) {
  return static_cast<std::size_t>(
      std::clamp(factor * std::sqrt(static_cast<double>(rows)), least, most));
}

std::size_t rounded(double count) {
  return static_cast<std::size_t>(std::max(std::round(count), 1.0));
}

class Defaults {
 public:
  Defaults(const Prepared& prepared, const Hyperparameters& options)
      : prepared_(prepared), effort_(options.effort.value_or(Effort::normal)) {}

  /// On a noisy table the members agree, so a larger bag gains next to nothing. On a small one it
  /// is cheap.
  std::size_t members() const {
    const double cells = count() * static_cast<double>(prepared_.encoding.width() + 32);
    const double by_size = std::clamp(std::sqrt(2e5 / cells), 1.0, 2.5) *
                           std::pow(std::min(60000 / count(), 1.0), 0.3);
    const double for_text = std::clamp(20000 / count(), 2.0, 6.0);
    const double usual =
        std::min((text_ ? for_text : by_clarity(3, regression_ ? 2.2 : 5)) * by_size, 10.0);
    return std::max<std::size_t>(rounded(usual * by_effort(0.5, 2.5)), 2);
  }

  std::vector<std::size_t> hidden() const {
    const std::size_t classes = prepared_.target.labels.size();
    if (text_) return {classes > 128 ? 256U : 64U};
    const bool large = rows_ >= 100000 || classes > 16 ||
                       (rows_ >= 3000 && (inputs_ > 64 || effort_ == Effort::thorough));
    const std::size_t width = classes > 128 ? 256 : large ? 128 : 64;
    return {width, width};
  }

  /// With few rows for each input, detail could only be noise.
  std::size_t waves() const { return std::min(root_of(rows_, 0.2, 12, 32), rows_ / inputs_ / 2); }

  /// The noise in the curves' detail adds up over the curves.
  double smoothness() const {
    const auto curves =
        std::ranges::count_if(prepared_.encoding.inputs, &features::Input::interpolated);
    return static_cast<double>(std::clamp<std::ptrdiff_t>(curves / 8 + 7, 9, 14)) / 10;
  }

  /// Decay on both an input's scale and its weights acts as a lasso on that input. This is the
  /// scales' decay as a multiple of the weights': none, unless the table is wide for its rows.
  double selection() const {
    return std::clamp(8 * (static_cast<double>(inputs_) / count() - 0.05), 0.0, 3.0);
  }

  double dropout() const {
    if (regression_) return by_clarity(0.05, 0.01);
    return text_ ? 0.3 : 0.15;
  }

  /// Batches of nearly equal size: a very short last one would add noise.
  static std::size_t batch_size(std::size_t rows) {
    const std::size_t wanted = std::max(root_of(rows, 2, 32, 512), root_of(rows, 1, 32, 2048));
    return divide_up(rows, divide_up(rows, wanted));
  }

  /// Larger tables need fewer passes, and past some 30,000 rows far fewer.
  std::size_t epochs() const {
    const double by_size =
        std::pow(5000 / count(), 0.3) * std::pow(std::min(30000 / count(), 1.0), 0.3);
    const double usual = std::max((text_ ? 17 : by_clarity(36, 50)) * by_size, 2.0);
    return rounded(usual * by_effort(0.5, by_clarity(1, 2.5)));
  }

  /// Adam's step for a layer with one input. A layer's own is this over the root of its inputs.
  double rate() const { return by_clarity(0.07, 0.14); }

  /// Weight decay is set by its total effect: left to it, a weight would end the run smaller by
  /// exp(-shrinkage), whatever the number of steps. More rows need less.
  double decay(std::size_t steps) const {
    const double shrinkage = by_clarity(6, 4.5) * std::sqrt(std::min(5000 / count(), 1.0));
    return shrinkage / (rate() / 2 * std::max(static_cast<double>(steps), 300.0));
  }

  /// At a high rate the score jitters, and may still fall once the rate does.
  std::size_t patience() const {
    return rounded((text_ ? 3 : by_clarity(2.5, regression_ ? 4 : 6)) * by_effort(0.7, 2));
  }

 private:
  double count() const { return static_cast<double>(rows_); }

  /// A noisy table is soon overfitted, and one whose inputs decide its target repays faster and
  /// longer training. A class is never explained as fully as a quantity can be.
  double by_clarity(double noisy, double clear) const {
    const double clarity =
        regression_ ? (prepared_.explained - 0.45) / 0.5 : (prepared_.explained - 0.25) / 0.35;
    return noisy * std::pow(clear / noisy, std::clamp(clarity, 0.0, 1.0));
  }

  double by_effort(double quick, double thorough) const {
    return effort_ == Effort::quick ? quick : effort_ == Effort::thorough ? thorough : 1;
  }

  const Prepared& prepared_;
  Effort effort_;
  std::size_t rows_ = prepared_.total_rows();
  /// A member uses only some of a screened table's.
  std::size_t inputs_ =
      prepared_.encoding.texts.size() +
      prepared_.encoding.inputs.size() / (prepared_.encoding.screened_from > 0 ? 8 : 1);
  bool regression_ = prepared_.target.task == Task::regression;
  bool text_ = is_mostly_text(prepared_.encoding);
};

}  // namespace

std::size_t curve_bins(std::size_t rows) { return root_of(rows, 0.5, 8, 64); }

BagSizes default_sizes(const Prepared& prepared, const Hyperparameters& options) {
  const Defaults usual(prepared, options);
  return {options.members.value_or(usual.members()), options.hidden.value_or(usual.hidden()),
          options.epochs ? 0 : usual.patience()};
}

Recipe default_recipe(const Prepared& prepared, const Hyperparameters& options,
                      std::size_t member_rows) {
  const Defaults usual(prepared, options);
  Recipe recipe = {.hidden = options.hidden.value_or(usual.hidden()),
                   .activation = options.activation.value_or(Activation::silu),
                   .optimizer = options.optimizer.value_or(Optimizer::adamw),
                   .schedule = options.schedule.value_or(Schedule::cosine),
                   .momentum = options.momentum.value_or(0),
                   .dropout = options.dropout.value_or(std::round(100 * usual.dropout()) / 100),
                   .batch_size = std::min(
                       options.batch_size.value_or(Defaults::batch_size(member_rows)), member_rows),
                   .epochs = options.epochs.value_or(usual.epochs()),
                   .knots = options.knots.value_or(curve_bins(prepared.total_rows())),
                   .waves = options.waves.value_or(usual.waves()),
                   .smoothness = options.smoothness.value_or(usual.smoothness()),
                   .selection = options.selection.value_or(usual.selection()),
                   .shuffle = options.shuffle,
                   .sparse_lr = options.sparse_lr.value_or(1),
                   .precision = options.precision.value_or(Precision::float32)};
  const std::size_t steps = recipe.epochs * divide_up(member_rows, recipe.batch_size);
  recipe.lr = options.lr.value_or(usual.rate() / last_root(recipe));
  recipe.weight_decay = options.weight_decay.value_or(
      recipe.optimizer == Optimizer::adamw ? usual.decay(steps) * last_root(recipe) : 0);
  return recipe;
}

}  // namespace sprat::training
