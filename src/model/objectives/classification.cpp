// Objectives whose target is a class.
#include <algorithm>
#include <array>
#include <cmath>

#include "base/language.h"
#include "model/objectives/registry.h"
#include "model/objectives/softmax_moments.h"

namespace sprat {
namespace {

/// Beyond this, exp() of a double is 0 or infinite.
constexpr double largest_logit = 700;
/// Past so many classes, validation sums their odds in single precision.
constexpr std::size_t most_exact_classes = 128;

class CrossEntropy : public Objective {
 public:
  CrossEntropy(std::string_view kind, bool output_per_class)
      : Objective({.kind = kind,
                   .task = Task::classification,
                   .output_per_class = output_per_class,
                   .has_logits = true,
                   .description = tr_later("cross-entropy"),
                   .baseline = tr_later("the class shares"),
                   .main_score = "log_loss"}) {}

  /// Each class's log-odds against the first, with one row more of each.
  std::vector<float> initial_bias(std::size_t outputs, const Dataset& data) const override {
    std::vector<double> counts(std::max<std::size_t>(outputs, 2), 1);
    for (std::size_t row = 0; row < data.rows(); ++row)
      counts[static_cast<std::size_t>(data.target(row))] += data.weight(row);
    std::vector<float> logits;
    for (const double count : std::span(counts).last(outputs))
      logits.push_back(static_cast<float>(std::log(count / counts[0])));
    return logits;
  }

  /// A class that the rows lack counts as half a row, or it would have an infinite loss.
  std::vector<double> best_constant(std::size_t outputs, const Dataset& data,
                                    std::span<const RowIndex> rows) const override {
    std::vector<double> counts(std::max<std::size_t>(outputs, 2));
    for (const RowIndex row : rows)
      counts[static_cast<std::size_t>(data.target(row))] += data.weight(row);
    std::ranges::replace(counts, 0.0, 0.5);
    std::vector<double> logits;
    for (const double count : std::span(counts).last(outputs))
      logits.push_back(std::log(count / counts[0]));
    return logits;
  }

  void add_scale_derivatives(std::span<const float> outputs, const Dataset& data,
                             std::span<const RowIndex> rows, double logit_scale,
                             Derivatives& sums) const override {
    if (rows.empty()) return;
    const std::size_t width = outputs.size() / rows.size();
    if (width > most_exact_classes) {
      for (std::size_t at = 0; at < rows.size(); ++at) {
        const auto own = outputs.subspan(at * width, width);
        const SoftmaxMoments moments = softmax_moments(own, logit_scale);
        const double weight = data.weight(rows[at]);
        sums.slope +=
            weight * (moments.mean - own[static_cast<std::size_t>(data.target(rows[at]))]);
        sums.curvature += weight * moments.variance;
      }
      return;
    }
    std::vector<double> logits(std::max<std::size_t>(width, 2));  // One logit is set against a 0.
    const float* output = outputs.data();
    for (const RowIndex row : rows) {
      std::copy_n(output, width, logits.end() - static_cast<std::ptrdiff_t>(width));
      output += width;
      const double largest = std::ranges::max(logits);
      double total = 0;
      double first = 0;
      double second = 0;
      for (const double logit : logits) {
        const double odds = std::exp(logit_scale * (logit - largest));
        total += odds;
        first += odds * logit;
        second += odds * logit * logit;
      }
      sums.slope +=
          data.weight(row) * (first / total - logits[static_cast<std::size_t>(data.target(row))]);
      sums.curvature += data.weight(row) * (second / total - first * first / (total * total));
    }
  }

  double prediction_error(const features::Target&, double predicted,
                          std::span<const float>) const override {
    return -std::log(predicted);
  }
};

/// One logit, for the positive label, whose target is 1.
class Binary final : public CrossEntropy {
 public:
  Binary() : CrossEntropy("binary", false) {}

  void encode(const features::Target& target, std::span<const double> values,
              std::span<float> targets) const override {
    targets[0] = values[0] == static_cast<double>(target.positive) ? 1 : 0;
  }
  double decode(const features::Target& target, std::span<const float> targets) const override {
    return static_cast<double>(scored_column(target, targets));
  }
  std::size_t scored_column(const features::Target& target,
                            std::span<const float> targets) const override {
    return targets[0] > 0 ? target.positive : 1 - target.positive;
  }

  double loss(std::span<const double> outputs, std::span<const float> targets) const override {
    const double wrong = targets[0] > 0 ? -outputs[0] : outputs[0];
    return std::max(wrong, 0.0) + std::log1p(std::exp(-std::abs(wrong)));
  }
  void gradient(std::span<double> outputs, std::span<const float> targets) const override {
    outputs[0] = 1 / (1 + std::exp(-outputs[0])) - targets[0];
  }

  void add_prediction(const features::Target& target, std::span<const float> outputs,
                      double logit_scale, double share, double* sums) const override {
    const double odds =
        std::exp(std::clamp(logit_scale * outputs[0], -largest_logit, largest_logit));
    sums[target.positive] += share * odds / (1 + odds);
    sums[1 - target.positive] += share / (1 + odds);
  }
};

/// A logit for each label. The target is the label's index.
class Softmax final : public CrossEntropy {
 public:
  Softmax() : CrossEntropy("softmax", true) {}

  void encode(const features::Target&, std::span<const double> values,
              std::span<float> targets) const override {
    targets[0] = static_cast<float>(values[0]);
  }
  double decode(const features::Target&, std::span<const float> targets) const override {
    return targets[0];
  }
  std::size_t scored_column(const features::Target&,
                            std::span<const float> targets) const override {
    return static_cast<std::size_t>(targets[0]);
  }

  double loss(std::span<const double> outputs, std::span<const float> targets) const override {
    const double largest = std::ranges::max(outputs);
    double sum = 0;
    for (const double output : outputs) sum += std::exp(output - largest);
    return largest + std::log(sum) - outputs[static_cast<std::size_t>(targets[0])];
  }
  using Objective::total_loss;
  WeightedMean total_loss(std::span<const float> outputs, const Dataset& data,
                          std::span<const RowIndex> rows, double logit_scale) const override {
    if (outputs.size() <= most_exact_classes * rows.size())
      return Objective::total_loss(outputs, data, rows, logit_scale);
    const std::size_t width = outputs.size() / rows.size();
    WeightedMean total;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const auto own = outputs.subspan(at * width, width);
      const double chosen = logit_scale * own[static_cast<std::size_t>(data.target(rows[at]))];
      const double weight = data.weight(rows[at]);
      total.add({weight * (softmax_moments(own, logit_scale).log_total - chosen), weight});
    }
    return total;
  }
  void gradient(std::span<double> outputs, std::span<const float> targets) const override {
    const double largest = std::ranges::max(outputs);
    double sum = 0;
    for (double& output : outputs) sum += output = std::exp(output - largest);
    for (double& output : outputs) output /= sum;
    outputs[static_cast<std::size_t>(targets[0])] -= 1;
  }

  void add_prediction(const features::Target&, std::span<const float> outputs, double logit_scale,
                      double share, double* sums) const override {
    const double largest = std::ranges::max(outputs);
    const auto odds = [&](std::size_t at) {
      return std::exp(std::max(logit_scale * (outputs[at] - largest), -largest_logit));
    };
    // The rest are worked out twice, so that nothing is allocated.
    std::array<double, 1024> kept;
    double total = 0;
    for (std::size_t at = 0; at < outputs.size(); ++at)
      total += at < kept.size() ? kept[at] = odds(at) : odds(at);
    for (std::size_t at = 0; at < outputs.size(); ++at)
      sums[at] += share * (at < kept.size() ? kept[at] : odds(at)) / total;
  }
};

}  // namespace

std::span<const ObjectiveFactory> classification_objectives() {
  static constexpr std::array factories = {&without_parameter<Binary>, &without_parameter<Softmax>};
  return factories;
}

}  // namespace sprat
