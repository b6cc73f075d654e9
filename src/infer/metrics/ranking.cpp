#include "infer/metrics/ranking.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "table/values.h"

namespace sprat::infer {
namespace {

// Bins are even in the inverse hyperbolic sine of the logit. So they are finest around even odds,
// yet tell 1e-100 from 1e-99.
constexpr double lowest_place = -7.3;
constexpr double highest_place = 4.4;

std::size_t bin_of(double chance, std::size_t bins) {
  const double place = std::asinh(std::log(chance / std::max(1 - chance, 1e-17)));
  const auto count = static_cast<double>(bins);
  return static_cast<std::size_t>(
      std::clamp((place - lowest_place) / (highest_place - lowest_place) * count, 0.0, count - 1));
}

double least_in(std::size_t bin, std::size_t bins) {
  const double share = static_cast<double>(bin) / static_cast<double>(bins);
  return 1 / (1 + std::exp(-std::sinh(std::lerp(lowest_place, highest_place, share))));
}

/// Calls `visit(rank, the rows down to it and in it)`, and returns them all.
LabelWeights descend(const Ranking& ranking, const auto& visit) {
  LabelWeights seen{};
  for (const Rank& rank : ranking) {
    seen = {seen[0] + rank.rows[0], seen[1] + rank.rows[1]};
    visit(rank, seen);
  }
  return seen;
}

}  // namespace

double area_under_roc(const Ranking& ranking) {
  double wins = 0;
  const LabelWeights all = descend(ranking, [&](const Rank& rank, const LabelWeights& seen) {
    wins += rank.rows[0] * (seen[1] - rank.rows[1] / 2);
  });
  return all[0] > 0 && all[1] > 0 ? wins / (all[0] * all[1]) : table::no_value;
}

double average_precision(const Ranking& ranking) {
  double sum = 0;
  const LabelWeights all = descend(ranking, [&](const Rank& rank, const LabelWeights& seen) {
    if (rank.rows[1] > 0) sum += rank.rows[1] * seen[1] / (seen[0] + seen[1]);
  });
  return all[1] > 0 ? sum / all[1] : table::no_value;
}

std::vector<OperatingPoint> precision_recall_curve(const Ranking& ranking,
                                                   std::size_t most_points) {
  const double positives = descend(ranking, [](const Rank&, const LabelWeights&) {})[1];
  const auto step_of = [&](double recall) {
    return std::floor(recall * static_cast<double>(most_points - 1));
  };
  std::vector<OperatingPoint> curve;
  descend(ranking, [&](const Rank& rank, const LabelWeights& seen) {
    const double recall = seen[1] / positives;
    if (rank.rows[1] > 0 && (curve.empty() || step_of(recall) > step_of(curve.back().recall)))
      curve.push_back({rank.chance, seen[1] / (seen[0] + seen[1]), recall});
  });
  return curve;
}

void Rankings::add(std::span<const double> chances, std::size_t label, double weight) {
  // A vector that grows holds up to three times its contents, and a positive row makes two ranks.
  const std::size_t row_bytes = 3 * (count_ * sizeof(double) + sizeof(Row)) + 2 * sizeof(Rank);
  if (exact() && rows_.size() >= exact_bytes_ / row_bytes) {
    bins_.resize(count_ *
                 std::clamp<std::size_t>(exact_bytes_ / 4 / count_ / sizeof(Rank), 64, 1 << 16));
    const std::vector<double> kept = std::exchange(chances_, {});
    for (std::size_t at = 0; const Row& row : std::exchange(rows_, {}))
      add_to_bins(std::span(kept).subspan(count_ * at++, count_), row);
  }
  const auto ranked = chances.subspan(first_, count_);
  const Row row = {weight, label - first_};
  if (!exact()) return add_to_bins(ranked, row);
  chances_.insert(chances_.end(), ranked.begin(), ranked.end());
  rows_.push_back(row);
}

void Rankings::add_to_bins(std::span<const double> chances, const Row& row) {
  const std::size_t bins = bins_.size() / count_;
  for (std::size_t label = 0; label < count_; ++label)
    bins_[label * bins + bin_of(chances[label], bins)][label == row.label ? 1 : 0] += row.weight;
}

std::vector<Ranking> Rankings::from_bins() const {
  const std::size_t bins = bins_.size() / count_;
  std::vector<Ranking> rankings(count_);
  for (std::size_t at = bins_.size(); at-- > 0;) {
    if (bins_[at] != LabelWeights{})
      rankings[at / bins].push_back({least_in(at % bins, bins), bins_[at]});
  }
  return rankings;
}

/// Only a label's own rows are sorted, and the others are looked up among them. With many labels
/// those are few, and most others lie below them all. There is a rank for each chance that a
/// positive has, and one on either side of it.
std::vector<Ranking> Rankings::from_rows() const {
  std::vector<std::vector<double>> positives(count_);
  for (std::size_t at = 0; at < rows_.size(); ++at) {
    if (const std::size_t label = rows_[at].label; label < count_)
      positives[label].push_back(chances_[at * count_ + label]);
  }
  std::vector<Ranking> rankings;
  for (std::vector<double>& own : positives) {
    std::ranges::sort(own, std::greater());
    own.erase(std::unique(own.begin(), own.end()), own.end());
    Ranking& ranking = rankings.emplace_back(2 * own.size() + 1);
    for (std::size_t at = 0; at < own.size(); ++at) ranking[2 * at + 1].chance = own[at];
  }
  for (std::size_t at = 0; at < rows_.size(); ++at) {
    for (std::size_t label = 0; label < count_; ++label) {
      const std::vector<double>& own = positives[label];
      const double chance = chances_[at * count_ + label];
      std::size_t rank = 2 * own.size();
      if (!own.empty() && chance >= own.back()) {
        const auto found = std::ranges::lower_bound(own, chance, std::greater());
        rank = 2 * static_cast<std::size_t>(found - own.begin()) + (*found == chance ? 1 : 0);
      }
      rankings[label][rank].rows[label == rows_[at].label ? 1 : 0] += rows_[at].weight;
    }
  }
  return rankings;
}

}  // namespace sprat::infer
