#include "train/recipe/initialization.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/random.h"

namespace sprat::training {
namespace {

/// Where a knot lies from 0 to 1, half by rank and half by value: the first gives the crowded
/// middle its detail, and the second the tails theirs. The two end knots follow their neighbours.
double place_of(std::span<const double> knots, std::size_t knot) {
  const std::size_t last = knots.size() - 2;
  knot = std::clamp<std::size_t>(knot, 1, last);
  const double by_rank = (static_cast<double>(knot) - 0.5) / static_cast<double>(last);
  return (by_rank + (knots[knot] - knots[1]) / (knots[last] - knots[1])) / 2;
}

Basis curve_basis(std::span<const double> knots, bool learns_missing, std::size_t waves,
                  double smoothness) {
  const std::size_t values = knots.size() - 2;
  waves = values > 2 ? std::min(waves, values - 1) : 0;
  const std::size_t extra = learns_missing ? 1 : 0;
  Basis basis = {1 + waves + extra};
  basis.values.resize((knots.size() + extra) * basis.terms);
  for (std::size_t knot = 0; knot < knots.size(); ++knot) {
    float* row = &basis.values[knot * basis.terms];
    row[0] = static_cast<float>(knots[knot]);
    // Faster waves are weaker, so they are learned later, and only where the data insists.
    for (std::size_t wave = 1; wave <= waves; ++wave) {
      const auto frequency = static_cast<double>(wave);
      row[wave] =
          static_cast<float>(0.5 / std::pow(frequency, smoothness) *
                             std::cos(std::numbers::pi * frequency * place_of(knots, knot)));
    }
  }
  if (learns_missing) basis.values.back() = 1;
  return basis;
}

}  // namespace

std::vector<Basis> bases_for(const features::Encoding& encoding, std::size_t waves,
                             double smoothness) {
  std::vector<Basis> bases;
  bases.reserve(encoding.inputs.size());
  for (const features::Input& input : encoding.inputs) {
    bases.push_back(!input.knots().empty()
                        ? curve_basis(input.knots(), input.learns_missing, waves, smoothness)
                        : Basis{input.positions()});
  }
  return bases;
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
    const double deviation = 1 / std::sqrt(static_cast<double>(shapes[layer].inputs));
    if (layer > 0) {
      draw(weight, shapes[layer].weights(), deviation);
    } else {
      // Waves and categories start small: what the data never corrects stays in as noise.
      for (const Basis& basis : job.bases) {
        const std::size_t linear_terms = basis.values.empty() ? 0 : 1;
        draw(weight, linear_terms * outputs, deviation);
        draw(weight, (basis.terms - linear_terms) * outputs, 0.3 * deviation);
      }
    }
    draw(parameters[layer].bias, outputs, 0.5);
  }
  parameters.back() = {std::vector<float>(shapes.back().weights()), prior};
  return parameters;
}

}  // namespace sprat::training
