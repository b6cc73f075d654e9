#include "train/survey/screening.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

namespace sprat::training {
namespace {

constexpr std::size_t least_inputs_to_screen = 200;
constexpr std::size_t inputs_at_once = 512;
constexpr std::size_t fewest_chosen = 3;
/// The inputs are kept by all rows, held-out ones too. But so many more are kept than a member may
/// choose that its choice is all but surely the one that it would make from the whole table.
constexpr std::size_t kept_for_each_chosen = 12;
constexpr std::size_t fewest_kept = 252;
constexpr std::size_t most_kept = 768;
/// The share of the chosen inputs that may be noise.
constexpr double false_discovery_rate = 0.1;

/// The chance of so large a chi-squared, by Wilson and Hilferty's cube root.
double chance_of(double chi_squared, double degrees) {
  if (degrees < 1 || !(chi_squared > 0)) return 1;
  const double variance = 2 / (9 * degrees);
  const double z = (std::cbrt(chi_squared / degrees) - 1 + variance) / std::sqrt(variance);
  return std::erfc(z / std::numbers::sqrt2) / 2;
}

/// The chance that the means of `values` would differ so much between groups drawn at random.
double chance_of_difference(std::span<const float> groups, const auto& value_at) {
  std::map<float, std::pair<double, double>> sums;
  double sum = 0;
  double squares = 0;
  for (std::size_t row = 0; row < groups.size(); ++row) {
    const double value = value_at(row);
    auto& [own, count] = sums[groups[row]];
    own += value;
    ++count;
    sum += value;
    squares += value * value;
  }
  const auto rows = static_cast<double>(groups.size());
  double between = -sum * sum / rows;
  const double total = squares + between;
  for (const auto& [group, own] : sums) between += own.first * own.first / own.second;
  return total > 1e-9
             ? chance_of((rows - 1) * between / total, static_cast<double>(sums.size() - 1))
             : 1;
}

/// Pearson's test of a contingency table.
double chance_of_association(std::span<const float> first, std::span<const float> second) {
  std::map<float, double> of_first;
  std::map<float, double> of_second;
  std::map<std::pair<float, float>, double> of_both;
  for (std::size_t row = 0; row < first.size(); ++row) {
    ++of_first[first[row]];
    ++of_second[second[row]];
    ++of_both[{first[row], second[row]}];
  }
  double sum = -1;
  for (const auto& [cell, count] : of_both)
    sum += count * count / (of_first[cell.first] * of_second[cell.second]);
  return chance_of(static_cast<double>(first.size() - 1) * sum,
                   static_cast<double>((of_first.size() - 1) * (of_second.size() - 1)));
}

/// Tests each input against the target, on ranks so that no outlier decides.
class Screen {
 public:
  Screen(std::vector<float> targets, Task task)
      : task_(task), ranks_(ranks_of(targets)), classes_(std::move(targets)) {
    if (task == Task::regression) {
      std::ranges::transform(ranks_, classes_.begin(),
                             [](float rank) { return std::floor(3 * rank); });
    }
  }

  double chance(const features::Input& input, std::span<const float> positions) const {
    if (!input.interpolated()) {
      if (task_ == Task::classification) return chance_of_association(positions, classes_);
      return chance_of_difference(positions, [&](std::size_t row) { return ranks_[row]; });
    }
    const std::vector<float> own = ranks_of(positions);
    const double slope =
        task_ == Task::regression
            ? chance_of_correlation(own)
            : chance_of_difference(classes_, [&](std::size_t row) { return own[row]; });
    // An effect at both ends is rarer, so it must be plainer.
    const double bend =
        chance_of_difference(classes_, [&](std::size_t row) { return std::abs(own[row] - 0.5); });
    return std::min(slope, 10 * bend);
  }

 private:
  double chance_of_correlation(std::span<const float> own) const {
    double product = 0;
    double own_squares = 0;
    double squares = 0;
    for (std::size_t row = 0; row < own.size(); ++row) {
      product += (own[row] - 0.5) * (ranks_[row] - 0.5);
      own_squares += (own[row] - 0.5) * (own[row] - 0.5);
      squares += (ranks_[row] - 0.5) * (ranks_[row] - 0.5);
    }
    return product == 0 ? 1
                        : chance_of(static_cast<double>(own.size() - 1) * product * product /
                                        (own_squares * squares),
                                    1);
  }

  Task task_;
  std::vector<float> ranks_;
  std::vector<float> classes_;  ///< Of a quantity, its thirds.
};

void add_chances(const Screen& screen, const features::Encoding& encoding, const Dataset& data,
                 std::span<const RowIndex> rows, std::vector<double>& chances) {
  std::vector<float> positions(rows.size());
  for (std::size_t input = 0; input < encoding.inputs.size(); ++input) {
    std::ranges::transform(rows, positions.begin(),
                           [&](RowIndex row) { return data.row(row)[input]; });
    chances.push_back(screen.chance(encoding.inputs[input], positions));
  }
}

/// By Benjamini and Hochberg's procedure, where `chances` are the least of `tests`.
std::size_t count_discoveries(std::vector<double> chances, std::size_t tests) {
  std::ranges::sort(chances);
  std::size_t count = chances.size();
  while (count > 0 && chances[count - 1] * static_cast<double>(tests) >
                          false_discovery_rate * static_cast<double>(count))
    --count;
  return count;
}

std::vector<bool> least(std::span<const double> chances, std::size_t count) {
  std::vector<std::size_t> order(chances.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t input) { return chances[input]; });
  std::vector<bool> chosen(chances.size());
  for (const std::size_t input : std::span(order).first(std::min(count, order.size())))
    chosen[input] = true;
  return chosen;
}

}  // namespace

void screen_inputs(features::Encoding& encoding, const Subject& subject,
                   const std::vector<bool>& kept_columns) {
  const std::size_t count = encoding.inputs.size();
  if (count < least_inputs_to_screen || count < 2 * encoding.rows) return;
  const Sample sample(subject, encoding.rows);
  const Screen screen(sample.targets, subject.fitted.target.task);
  std::vector<RowIndex> rows(sample.rows.size());
  std::iota(rows.begin(), rows.end(), 0);

  const std::vector<features::Input> all = std::move(encoding.inputs);
  std::vector<double> chances;
  for (std::size_t first = 0; first < count; first += inputs_at_once) {
    const auto some = std::span(all).subspan(first, std::min(inputs_at_once, count - first));
    encoding.inputs.assign(some.begin(), some.end());
    add_chances(screen, encoding, encode_rows(encoding, subject, sample.rows), rows, chances);
  }
  const std::vector<bool> kept = least(
      chances,
      std::clamp(kept_for_each_chosen * count_discoveries(chances, count), fewest_kept, most_kept));
  encoding.inputs.clear();
  for (std::size_t input = 0; input < count; ++input) {
    const std::size_t column = all[input].column;
    if (kept[input] || kept_columns[column]) encoding.inputs.push_back(all[input]);
    if (kept_columns[column]) encoding.unscreened.push_back(column);
  }
  encoding.screened_from = count;
}

std::vector<bool> chosen_inputs(const features::Encoding& encoding, const Dataset& data,
                                std::span<const RowIndex> rows, Task task) {
  std::vector<float> targets(rows.size());
  std::ranges::transform(rows, targets.begin(), [&](RowIndex row) { return data.target(row); });
  std::vector<double> chances;
  add_chances({std::move(targets), task}, encoding, data, rows, chances);
  const std::size_t most = std::max(chances.size() / kept_for_each_chosen, fewest_chosen);
  std::vector<bool> chosen = least(
      chances, std::clamp(count_discoveries(chances, encoding.screened_from), fewest_chosen, most));
  for (std::size_t input = 0; input < chosen.size(); ++input) {
    if (std::ranges::binary_search(encoding.unscreened, encoding.inputs[input].column))
      chosen[input] = true;
  }
  return chosen;
}

}  // namespace sprat::training
