#include "infer/intervals/error_scale.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/random.h"

namespace sprat::infer {
namespace {

constexpr std::size_t most_scale_terms = 10;
constexpr std::size_t most_scale_candidates = 32;
constexpr std::size_t scale_folds = 5;
/// In mean sizes. A wild error counts as no more than this.
constexpr double largest_error = 5;
/// Of a category, the commonest so many can each have a scale of their own.
constexpr std::size_t most_scaled_levels = 500;

struct ScaleCurve {
  Intervals::Term term;
  std::vector<features::Interpolation<std::uint32_t, float>> places;  ///< Of each sample.
  /// Each point is drawn towards 0 as by so many rows: the fewer, the more the points differ.
  double prior_rows = 8;

  double at(std::size_t sample) const {
    return log_scale_at(term, {places[sample].row, places[sample].fraction});
  }
};

double value_in(const ErrorSample& sample, std::optional<std::size_t> input) {
  return input ? sample.encoded[*input] : sample.prediction;
}

/// Each value if they are few, and otherwise quantiles: `fineness` times as many as a smooth curve
/// needs.
std::vector<double> points_for(std::optional<std::size_t> input, std::size_t fineness,
                               std::span<const ErrorSample> samples) {
  std::vector<double> values(std::min<std::size_t>(samples.size(), 400));
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] = value_in(samples[at * samples.size() / values.size()], input);
  std::ranges::sort(values);
  std::vector<double> points = values;
  points.erase(std::unique(points.begin(), points.end()), points.end());
  const auto wanted =
      fineness * static_cast<std::size_t>(
                     std::clamp(std::cbrt(static_cast<double>(samples.size())) * 0.6, 3.0, 12.0));
  if (points.size() <= 3 * wanted && 3 * points.size() <= values.size()) return points;
  points.resize(wanted);
  for (std::size_t at = 0; at < wanted; ++at)
    points[at] = values[(values.size() - 1) * (1 + 48 * at / (wanted - 1)) / 50];
  points.erase(std::unique(points.begin(), points.end()), points.end());
  return points;
}

ScaleCurve curve_for(std::optional<std::size_t> input, const std::vector<double>& points,
                     std::span<const ErrorSample> samples) {
  ScaleCurve curve = {{input, points, std::vector<double>(points.size())}};
  curve.places.reserve(samples.size());
  for (const ErrorSample& sample : samples) {
    const auto [left, fraction] = place_among(points, value_in(sample, input));
    curve.places.push_back({static_cast<std::uint32_t>(left), static_cast<float>(fraction)});
  }
  return curve;
}

/// Backfitting of a gamma model with a logarithmic link, on all samples but one fold's.
class ScaleFit {
 public:
  ScaleFit(std::span<const ErrorSample> samples, std::size_t left_out) {
    for (std::size_t at = 0; at < samples.size(); ++at) {
      if (fold_of(at) == left_out) continue;
      used_.push_back(at);
      sizes_.push_back(std::abs(samples[at].error));
    }
    for (int round = 0; round < 4; ++round) normalise(round == 0 ? HUGE_VAL : largest_error);
  }

  static std::size_t fold_of(std::size_t sample) { return scramble(sample) % scale_folds; }

  /// By how much a curve's chi-squared exceeds what the best of `rivals` useless ones would have.
  double merit(const ScaleCurve& curve, std::size_t rivals) const {
    const auto [excess, freedom] = test(curve);
    const double surprise = std::log(static_cast<double>(rivals)) + 1;
    return excess - 2 * std::sqrt(freedom * surprise) - surprise;
  }

  /// By empirical Bayes.
  double prior_rows(const ScaleCurve& curve) const {
    return std::clamp(static_cast<double>(used_.size()) / std::max(test(curve).first, 1.0), 0.5,
                      16.0);
  }
  void refit(std::span<ScaleCurve> curves, int rounds) {
    for (; rounds > 0; --rounds) {
      for (ScaleCurve& curve : curves) improve(curve);
    }
  }

 private:
  struct WeightedSize {
    double size = 0;
    double weight = 0;
  };

  /// What a curve's chi-squared exceeds its degrees of freedom by, and those.
  std::pair<double, double> test(const ScaleCurve& curve) const {
    double chi_squared = 0;
    double freedom = 0;
    for (const auto& [size, weight] : sums_for(curve)) {
      // A point of very few rows is far from normal, so it counts for less.
      chi_squared += (size - weight) * (size - weight) / (weight + 2);
      freedom += weight / (weight + 2);
    }
    return {chi_squared / variance_ - freedom, freedom};
  }

  std::vector<WeightedSize> sums_for(const ScaleCurve& curve) const {
    std::vector<WeightedSize> sums(curve.term.at.size());
    for (std::size_t at = 0; at < used_.size(); ++at) {
      const auto [left, fraction] = curve.places[used_[at]];
      const double size = std::min(sizes_[at], largest_error);
      sums[left].size += (1 - fraction) * size;
      sums[left].weight += 1 - fraction;
      sums[left + 1].size += fraction * size;
      sums[left + 1].weight += fraction;
    }
    return sums;
  }

  void improve(ScaleCurve& curve) {
    Intervals::Term change = curve.term;
    const std::vector<WeightedSize> sums = sums_for(curve);
    for (std::size_t point = 0; point < sums.size(); ++point) {
      double& log_scale = curve.term.log_scale[point];
      log_scale += change.log_scale[point] =
          std::log((sums[point].size + curve.prior_rows * std::exp(-log_scale)) /
                   (sums[point].weight + curve.prior_rows));
    }
    for (std::size_t at = 0; at < used_.size(); ++at) {
      const auto [left, fraction] = curve.places[used_[at]];
      sizes_[at] *= std::exp(static_cast<float>(-log_scale_at(change, {left, fraction})));
    }
    normalise(largest_error);
  }

  /// To a mean of 1, with none counting as more than `most`.
  void normalise(double most) {
    double sum = 0;
    double squares = 0;
    for (const double size : sizes_) {
      sum += std::min(size, most);
      squares += std::min(size, most) * std::min(size, most);
    }
    if (!(sum > 0)) return;
    const auto count = static_cast<double>(sizes_.size());
    for (double& size : sizes_) size *= count / sum;
    variance_ = std::max(squares * count / (sum * sum) - 1, 0.1);
  }

  std::vector<std::size_t> used_;
  std::vector<double> sizes_;  ///< Over the scale so far.
  double variance_ = 1;
};

std::vector<ScaleCurve> choose_curves(std::span<const ErrorSample> samples,
                                      std::span<const features::Input> inputs) {
  ScaleFit fit(samples, scale_folds);
  const auto merit = [&](const ScaleCurve& curve) { return fit.merit(curve, inputs.size() + 1); };
  std::vector<std::pair<double, ScaleCurve>> candidates;
  const auto rank = [&] {
    std::ranges::stable_sort(candidates, std::greater(),
                             [](const auto& entry) { return entry.first; });
  };
  const auto offer = [&](std::optional<std::size_t> input, const std::vector<double>& points) {
    if (points.size() < 2) return;
    ScaleCurve curve = curve_for(input, points, samples);
    const double own = merit(curve);
    candidates.emplace_back(own, std::move(curve));
    rank();
    if (candidates.size() > most_scale_candidates) candidates.pop_back();
  };
  for (std::size_t at = 0; at <= inputs.size(); ++at) {
    const auto input = at < inputs.size() ? std::optional(at) : std::nullopt;
    // Levels come by falling frequency, so a smooth curve can still tell the rare from the common.
    offer(input, points_for(input, 1, samples));
    if (!input || inputs[at].interpolated()) {
      offer(input, points_for(input, 3, samples));
      continue;
    }
    std::vector<double> levels(std::min(inputs[at].positions(), most_scaled_levels));
    std::iota(levels.begin(), levels.end(), 0);
    offer(input, levels);
  }
  std::vector<ScaleCurve> chosen;
  while (!candidates.empty() && candidates[0].first > 0 && chosen.size() < most_scale_terms) {
    chosen.push_back(std::move(candidates[0].second));
    candidates.erase(candidates.begin());
    chosen.back().prior_rows = fit.prior_rows(chosen.back());
    fit.refit(std::span(chosen).last(1), 3);
    for (auto& [own, curve] : candidates) own = merit(curve);
    rank();
  }
  return chosen;
}

}  // namespace

std::vector<Intervals::Term> fit_error_scale(std::span<ErrorSample> samples,
                                             std::span<const features::Input> inputs) {
  std::vector<ScaleCurve> curves = choose_curves(samples, inputs);
  std::vector<Intervals::Term> terms;
  for (ScaleCurve& curve : curves) {
    std::ranges::fill(curve.term.log_scale, 0);
    terms.push_back(curve.term);
  }
  // The model's scale is the mean of the folds'.
  std::vector<double> log_scales(samples.size());
  for (std::size_t fold = 0; fold < scale_folds && !curves.empty(); ++fold) {
    ScaleFit(samples, fold).refit(curves, 4);
    for (std::size_t index = 0; index < curves.size(); ++index) {
      for (std::size_t at = 0; at < samples.size(); ++at) {
        if (ScaleFit::fold_of(at) == fold) log_scales[at] += curves[index].at(at);
      }
      for (std::size_t point = 0; point < terms[index].at.size(); ++point)
        terms[index].log_scale[point] +=
            std::exchange(curves[index].term.log_scale[point], 0) / scale_folds;
    }
  }
  for (std::size_t at = 0; at < samples.size(); ++at) samples[at].error /= std::exp(log_scales[at]);
  return terms;
}

}  // namespace sprat::infer
