#include "train/recipe/initialization.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/random.h"
#include "train/prepare/row_hashes.h"
#include "train/survey/screening.h"

namespace sprat::training {
namespace {

/// A category with more rows learns them by AdaGrad, which reads only those of a batch.
constexpr std::size_t most_dense_rows = 256;

/// How a sparse table learns: see `Basis`. The floor is for the gradient of a batch's sum.
struct SparseRate {
  double gain;
  double floor;
};
constexpr SparseRate for_levels = {5, 3};
constexpr SparseRate for_crosses = {10, 25};

/// Beside other inputs, or for a quantity, n-grams would learn the noise before the rest had learnt
/// the signal.
SparseRate rate_for_texts(const Prepared& prepared) {
  if (!is_mostly_text(prepared.encoding) || prepared.target.task == Task::regression)
    return {5, 1.5};
  return {prepared.target.labels.size() > 16 ? 4.0 : 2.0, 0.05};
}

/// Where each knot lies from 0 to 1, partly by rank and partly by value: the first gives the
/// crowded middle its detail, and the second the tails theirs. The two end knots follow their
/// neighbours.
std::vector<double> places_of(std::span<const double> knots, const Dataset& data,
                              std::size_t input) {
  // A value that many rows have, such as 0, thus stands well apart from the next.
  std::vector<double> rows(knots.size() + 1, 0.3);
  const Embedding table = {rows.size(), true};
  const std::size_t count = std::min<std::size_t>(data.rows(), 4096);
  const double each = static_cast<double>(knots.size()) / static_cast<double>(count);
  for (std::size_t at = 0; at < count; ++at) {
    table.read(data.row(sampled_row(data, count, at))[input],
               [&](std::size_t knot, float share) { rows[knot] += share * each; });
  }
  const std::size_t last = knots.size() - 2;
  std::vector<double> below(last + 1);
  std::partial_sum(rows.begin() + 1, rows.begin() + static_cast<std::ptrdiff_t>(last) + 1,
                   below.begin() + 1);
  std::vector<double> places;
  for (std::size_t at = 0; at < knots.size(); ++at) {
    const std::size_t knot = std::clamp<std::size_t>(at, 1, last);
    const double by_rank = (below[knot] - rows[knot] / 2) / below[last];
    places.push_back(std::lerp(by_rank, (knots[knot] - knots[1]) / (knots[last] - knots[1]), 0.33));
  }
  return places;
}

Basis curve_basis(const features::Input& input, const Dataset& data, std::size_t index,
                  const Recipe& recipe, bool level_outside) {
  const std::span<const double> knots = input.knots();
  const std::size_t values = knots.size() - 2;
  const std::size_t waves = values > 2 ? std::min(recipe.waves, values - 1) : 0;
  const std::vector<double> places =
      waves > 0 ? places_of(knots, data, index) : std::vector<double>();
  const std::size_t extra = input.learns_missing ? 1 : 0;
  Basis basis = {1 + waves + extra};
  basis.values.resize((knots.size() + extra) * basis.terms);
  for (std::size_t knot = 0; knot < knots.size(); ++knot) {
    float* row = &basis.values[knot * basis.terms];
    row[0] = static_cast<float>(
        knots[level_outside && values > 0 ? std::clamp<std::size_t>(knot, 1, values) : knot]);
    // Faster waves are weaker, so they are learned later, and only where the data insists.
    for (std::size_t wave = 1; wave <= waves; ++wave) {
      const auto frequency = static_cast<double>(wave);
      row[wave] = static_cast<float>(0.5 / std::pow(frequency, recipe.smoothness) *
                                     std::cos(std::numbers::pi * frequency * places[knot]));
    }
  }
  if (input.learns_missing) basis.values.back() = 1;
  return basis;
}

}  // namespace

bool is_mostly_text(const features::Encoding& encoding) {
  return encoding.inputs.size() <= 6 &&
         std::ranges::any_of(encoding.texts, [&](const features::NGrams& text) {
           return encoding.columns[text.column].kind == ColumnKind::text;
         });
}

std::vector<Basis> bases_for(const Prepared& prepared, const Recipe& recipe) {
  const features::Encoding& encoding = prepared.encoding;
  const auto embeddings =
      static_cast<double>(encoding.inputs.size() + encoding.texts.size() + encoding.crosses.size());
  const auto sparse = [&](std::size_t rows, SparseRate rate) {
    return Basis{.terms = rows,
                 .sparse_gain = recipe.sparse_lr * rate.gain * std::sqrt(embeddings),
                 .sparse_floor = rate.floor / static_cast<double>(recipe.batch_size)};
  };
  // A regression's trends take over where its numbers' ranges end.
  const bool has_trends =
      prepared.target.task == Task::regression && encoding.rules.fits_regression_closely();
  std::vector<Basis> bases;
  for (const features::Input& input : encoding.inputs) {
    if (!input.knots().empty()) {
      bases.push_back(curve_basis(input, prepared.data, bases.size(), recipe, has_trends));
    } else if (input.positions() > most_dense_rows) {
      bases.push_back(sparse(input.positions(), for_levels));
    } else {
      bases.push_back({input.positions()});
    }
  }
  for (const features::NGrams& text : encoding.texts)
    bases.push_back(sparse(text.rows(), rate_for_texts(prepared)));
  for (const features::Cross& cross : encoding.crosses)
    bases.push_back(sparse(cross.rows(), for_crosses));
  return bases;
}

std::size_t fan_in(const Network& network, std::size_t layer) {
  return layer == 0 && !network.embeddings().empty() ? network.embeddings().size()
                                                     : network.shapes()[layer].inputs;
}

Parameters starting_parameters(const Job& job, const std::vector<float>& prior,
                               std::uint64_t seed) {
  const std::vector<LayerShape>& shapes = job.network.shapes();
  Random random(seed);
  const auto draw = [&](std::vector<float>& values, std::size_t count, double deviation) {
    const double bound = std::numbers::sqrt3 * deviation;
    for (std::size_t i = 0; i < count; ++i)
      values.push_back(static_cast<float>(random.uniform(-bound, bound)));
  };

  Parameters parameters(shapes.size());
  for (std::size_t layer = 0; layer + 1 < shapes.size(); ++layer) {
    std::vector<float>& weight = parameters[layer].weight;
    const std::size_t outputs = shapes[layer].outputs;
    const double deviation = 1 / std::sqrt(static_cast<double>(fan_in(job.network, layer)));
    if (layer > 0) {
      draw(weight, shapes[layer].weights(), deviation);
    } else {
      // Waves and categories start small: what the data never corrects stays in as noise.
      for (const Basis& basis : job.bases) {
        if (basis.is_sparse()) {
          weight.resize(weight.size() + basis.terms * outputs);
          continue;
        }
        const std::size_t linear_terms = basis.values.empty() ? 0 : 1;
        draw(weight, linear_terms * outputs, 0.5 * deviation);
        draw(weight, (basis.terms - linear_terms) * outputs, 0.3 * deviation);
      }
    }
    draw(parameters[layer].bias, outputs, 0.5);
  }
  parameters.back() = {std::vector<float>(shapes.back().weights()), prior};
  return parameters;
}

void screen_start(Member& member, const Job& job, const Prepared& prepared,
                  std::span<const RowIndex> rows) {
  if (prepared.encoding.screened_from == 0) return;
  const std::vector<bool> chosen =
      chosen_inputs(prepared.encoding, prepared.data, rows, prepared.target.task);
  float* coefficients = member.start[0].weight.data();
  for (std::size_t input = 0; input < chosen.size(); ++input) {
    // The scale and the coefficients are each a factor of the other's gradient.
    const std::size_t count = job.bases[input].terms * job.network.shapes()[0].outputs;
    if (!chosen[input]) std::fill_n(coefficients, count, 0.0F);
    member.start_scales.push_back(chosen[input] || job.bases[input].is_sparse() ? 1 : 0);
    coefficients += count;
  }
}

}  // namespace sprat::training
