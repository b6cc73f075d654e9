#include "tune/search/space.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "train/recipe.h"

namespace sprat::tuning {
namespace {

/// A factor of `least` at -1, of 1 at 0 and of `most` at 1.
double factor(double at, double least, double most) {
  return at < 0 ? std::pow(least, -at) : std::pow(most, at);
}

/// `least` at -1, `centre` at 0 and `most` at 1.
double between(double at, double least, double centre, double most) {
  return centre + std::abs(at) * ((at < 0 ? least : most) - centre);
}

/// To two digits, so that a setting is trained exactly as it is shown.
double tidy(double value) {
  if (value <= 0) return 0;
  const double exponent = std::floor(std::log10(value)) - 1;
  const double power = std::pow(10, std::abs(exponent));
  return exponent < 0 ? std::round(value * power) / power : std::round(value / power) * power;
}

std::size_t scaled(std::size_t count, double by) {
  return static_cast<std::size_t>(std::max(1.0, std::round(static_cast<double>(count) * by)));
}

std::vector<std::size_t> layers(std::size_t usual, double width_at, double depth_at) {
  const std::size_t width = width_at < -0.5   ? usual / 2
                            : width_at < 0.3  ? usual
                            : width_at < 0.85 ? usual * 2
                                              : usual * 4;
  const std::size_t depth = depth_at < -0.75 ? 1 : depth_at < 0.2 ? 2 : depth_at < 0.8 ? 3 : 4;
  std::vector<std::size_t> hidden(depth, width);
  return hidden;
}

Activation activation_at(double at) {
  if (at < -0.7) return Activation::selu;
  return at < 0.3 ? Activation::silu : Activation::relu;
}

template <typename Field, typename Value>
void unless_given(std::optional<Field>& field, Value value) {
  if (!field) field = std::move(value);
}

template <std::size_t size>
std::array<double, size> crossed(const std::array<double, size>& first,
                                 const std::array<double, size>& second, Random& random) {
  std::array<double, size> child{};
  for (std::size_t axis = 0; axis < size; ++axis) {
    child[axis] = random.below(2) == 0 ? first[axis] : second[axis];
    if (random.below(2) == 0)
      child[axis] = std::clamp(child[axis] + random.uniform(-0.5, 0.5), -1.0, 1.0);
  }
  return child;
}

}  // namespace

SearchPoint random_point(Random& random) {
  SearchPoint point;
  for (double& at : point.shape) at = random.uniform(-1, 1);
  for (double& at : point.rates) at = random.uniform(-1, 1);
  return point;
}

SearchPoint cross(const SearchPoint& first, const SearchPoint& second, Random& random) {
  return {crossed(first.shape, second.shape, random), crossed(first.rates, second.rates, random)};
}

Space::Space(const training::Prepared& prepared, const Hyperparameters& options,
             std::size_t member_rows)
    : prepared_(prepared),
      options_(options),
      member_rows_(member_rows),
      centre_(training::default_recipe(prepared, options, member_rows)),
      has_sparse_tables_(std::ranges::any_of(training::empty_plan(prepared, centre_).job.bases,
                                             &Basis::is_sparse)) {
  for (const features::Input& input : prepared.encoding.inputs) {
    if (!input.knots().empty()) most_waves_ = std::max(most_waves_, input.knots().size() - 2);
  }
}

Recipe Space::recipe(const SearchPoint& point) const {
  const auto [width, depth, activation, batch, epochs, waves, smoothness, sparse_rate] =
      point.shape;
  const auto [rate, decay, dropout, selection] = point.rates;
  Hyperparameters options = options_;
  unless_given(options.hidden, layers(centre_.hidden.front(), width, depth));
  unless_given(options.activation, activation_at(activation));
  const std::size_t batches =
      scaled(divide_up(member_rows_, centre_.batch_size), factor(-batch, 0.7, 3));
  unless_given(options.batch_size, divide_up(member_rows_, batches));
  unless_given(options.epochs, scaled(centre_.epochs, factor(epochs, 0.7, 5)));
  // Detail pays more often than it harms, so most of the range lies above the usual.
  const auto usual_waves = static_cast<double>(centre_.waves);
  const double most_waves = std::max(static_cast<double>(most_waves_), usual_waves);
  unless_given(options.waves, static_cast<std::size_t>(between(std::clamp(1.4 * waves, -1.0, 1.0),
                                                               0, usual_waves, most_waves)));
  unless_given(options.smoothness, tidy(between(smoothness, 0.3, centre_.smoothness, 1.6)));
  if (has_sparse_tables_) unless_given(options.sparse_lr, tidy(factor(sparse_rate, 0.1, 3)));
  unless_given(
      options.dropout,
      std::round(100 * between(dropout, 0, centre_.dropout, centre_.dropout + 0.25)) / 100);
  unless_given(
      options.selection,
      std::round(10 * between(selection * std::abs(selection), 0, centre_.selection, 8)) / 10);

  // The usual rate and decay depend on the shape, so they are worked out for it first.
  Recipe recipe = training::default_recipe(prepared_, options, member_rows_);
  const double speed = factor(rate, 0.25, 2.5);
  if (!options.lr) recipe.lr = tidy(recipe.lr * speed);
  if (!options.weight_decay)
    recipe.weight_decay = tidy(recipe.weight_decay * factor(decay, 0.3, 6) / speed);
  return recipe;
}

}  // namespace sprat::tuning
