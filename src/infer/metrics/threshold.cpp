#include "infer/metrics/threshold.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "infer/metrics/scores.h"

namespace sprat::infer {
namespace {

constexpr std::size_t logit_bins = 256;
/// Float32 tells no higher probabilities apart.
constexpr double largest_threshold_logit = 12;

double logistic(double logit) { return 1 / (1 + std::exp(-logit)); }

/// Of the rows that are not positive and those that are: `all`, and those that are `called` so.
double decision_value(Metric metric, const LabelWeights& all, const LabelWeights& called) {
  if (metric == Metric::accuracy) return (called[1] + all[0] - called[0]) / (all[0] + all[1]);
  if (metric == Metric::auc) return (called[1] / all[1] + 1 - called[0] / all[0]) / 2;
  return 2 * called[1] / (called[0] + called[1] + all[1]);
}

}  // namespace

std::optional<BestThreshold> best_threshold(const HeldOut& held_out,
                                            const features::Target& target) {
  const auto label_of = [&](std::size_t row) {
    return held_out.actual[row] == static_cast<double>(target.positive) ? 1U : 0U;
  };
  std::vector<double> logits;
  RunningVariance spread;
  LabelWeights all{};
  LabelWeights counts{};
  for (std::size_t row = 0; row < held_out.rows.size(); ++row) {
    const double* chances = &held_out.predictions[2 * row];
    spread.add(logits.emplace_back(
        std::clamp(std::log(chances[target.positive] / chances[1 - target.positive]),
                   -largest_threshold_logit, largest_threshold_logit)));
    all[label_of(row)] += held_out.weights[row];
    ++counts[label_of(row)];
  }
  if (!(all[0] > 0 && all[1] > 0) || std::isnan(spread.mean)) return std::nullopt;

  // A kernel's width falls with the fifth root of the rows that it has to go by.
  const double blur = 0.5 * std::clamp(std::sqrt(spread.squares / spread.count), 0.01, 1.0) *
                      std::pow(std::ranges::min(counts), -0.2);
  const double low = std::ranges::min(logits) - 4 * blur;
  const double step = (std::ranges::max(logits) + 4 * blur - low) / (logit_bins - 1);
  std::vector<LabelWeights> bins(logit_bins);
  for (std::size_t row = 0; row < logits.size(); ++row)
    bins[static_cast<std::size_t>(std::lround((logits[row] - low) / step))][label_of(row)] +=
        held_out.weights[row];
  std::vector<double> above(2 * logit_bins);
  for (std::size_t at = 0; at < above.size(); ++at)
    above[at] = logistic((static_cast<double>(at) - logit_bins) * step / blur);

  BestThreshold best = {0, -1};
  for (std::size_t cut = 0; cut < logit_bins; ++cut) {
    LabelWeights called{};
    for (std::size_t bin = 0; bin < logit_bins; ++bin) {
      for (const std::size_t label : {0U, 1U})
        called[label] += bins[bin][label] * above[logit_bins + bin - cut];
    }
    const double value = decision_value(*target.metric, all, called);
    if (value > best.value) best = {logistic(low + static_cast<double>(cut) * step), value};
  }
  // To digits that can be read, and typed again.
  const double places =
      std::pow(10, 2 - std::floor(std::log10(std::min(best.threshold, 1 - best.threshold))));
  best.threshold = std::round(best.threshold * places) / places;
  return best;
}

}  // namespace sprat::infer
