#include "tune/ensemble/blend.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/random.h"

namespace sprat::tuning {
namespace {

constexpr std::size_t resamples = 16;
constexpr std::size_t picks = 8;
constexpr std::size_t most_rows = 6000;

/// With this many candidates or more, each resample sees only half, so that near equals share.
constexpr std::size_t least_to_halve = 8;

/// Adds one to `votes` for each pick from `among`.
void pick_greedily(std::span<const RowPredictions> candidates, std::span<const std::size_t> among,
                   const Scorer& scorer, std::span<const std::size_t> places,
                   std::vector<double>& votes) {
  std::vector<double> sums(places.size());
  for (std::size_t count = 1; count <= picks; ++count) {
    std::size_t best = among.front();
    double least = std::numeric_limits<double>::infinity();
    for (const std::size_t index : among) {
      double loss = 0;
      for (std::size_t i = 0; i < places.size(); ++i) {
        const double prediction =
            (sums[i] + candidates[index][places[i]]) / static_cast<double>(count);
        loss += scorer.weight(places[i]) * scorer.row_loss(places[i], prediction);
      }
      if (loss < least) {
        least = loss;
        best = index;
      }
    }
    ++votes[best];
    for (std::size_t i = 0; i < places.size(); ++i) sums[i] += candidates[best][places[i]];
  }
}

}  // namespace

std::vector<double> blend_weights(std::span<const RowPredictions> candidates, const Scorer& scorer,
                                  std::size_t most, std::uint64_t seed) {
  if (candidates.size() == 1) return {1};
  Random random(seed);
  std::vector<double> votes(candidates.size());
  std::vector<std::size_t> places(std::min(scorer.size(), most_rows));
  std::vector<std::size_t> order(votes.size());
  std::iota(order.begin(), order.end(), 0);
  const std::size_t seen = order.size() < least_to_halve ? order.size() : order.size() / 2;
  for (std::size_t round = 0; round < resamples; ++round) {
    for (std::size_t& place : places) place = random.below(scorer.size());
    if (seen < order.size()) random.shuffle(std::span(order));
    pick_greedily(candidates, std::span(order).first(seen), scorer, places, votes);
  }

  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) { return votes[index]; });
  // A bag with so few votes would cost its memory and time, and change nothing.
  for (std::size_t rank = 1; rank < order.size(); ++rank) {
    if (rank >= most || votes[order[rank]] < 4) votes[order[rank]] = 0;
  }
  const double total = std::accumulate(votes.begin(), votes.end(), 0.0);
  for (double& vote : votes) vote /= total;
  return votes;
}

RowPredictions mix(std::span<const RowPredictions> parts, std::span<const double> weights) {
  RowPredictions mixed(parts.front().size());
  for (std::size_t part = 0; part < parts.size(); ++part) {
    for (std::size_t place = 0; place < mixed.size(); ++place)
      mixed[place] += weights[part] * parts[part][place];
  }
  return mixed;
}

}  // namespace sprat::tuning
