#include "features/columns/drift.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "base/arithmetic.h"
#include "base/text.h"
#include "base/wide_vectors.h"
#include "table/values.h"

namespace sprat::features {
namespace {

using Finding = std::optional<std::string>;

/// Fewer rows than this show no distribution, and may well be a few cases made up by hand.
constexpr double telling_rows = 20;

/// Whether `count` of `rows` is far more than a share of `usual`, and could not be so by chance.
bool is_surge(double count, double rows, double usual) {
  const double share = count / rows;
  usual = std::max(usual, 0.01);
  if (usual >= 1 || share < usual + std::min(0.3, (1 - usual) / 2)) return false;
  // Chernoff's bound on the chance is e to the minus this.
  const double rest = share < 1 ? (1 - share) * std::log((1 - share) / (1 - usual)) : 0;
  return rows * (share * std::log(share / usual) + rest) > 12;
}

/// Of a column that has one value throughout.
bool is_stuck(const SourceColumn& source, bool at_the_usual, double rows) {
  if (rows < telling_rows || (at_the_usual && !source.usual_share)) return false;
  const double usual = source.usual_share.value_or(0);
  return is_surge(rows, rows, at_the_usual ? usual : std::min(0.5, 1 - usual));
}

/// Where a column's numbers lay in training.
struct Extent {
  double centre = 0;
  double spread = 0;  ///< About the interquartile range.
  double low = 0;
  double high = 0;
};

/// Nothing for a plain model of the first release, which stored the mean alone.
std::optional<Extent> extent_of(const SourceColumn& source, const Input& input) {
  if (const auto* curve = std::get_if<PiecewiseLinear>(&input.form)) {
    const auto unscaled = [&](double knot) {
      const double share = knot / PiecewiseLinear::limit;
      const double value = curve->centre + curve->spread * knot / std::sqrt(1 - share * share);
      return std::abs(value) < 1e-9 * curve->spread ? 0 : value;  // The way back is not exact.
    };
    const std::vector<double>& knots = curve->knots;
    if (knots.size() < 3) return std::nullopt;
    return Extent{curve->centre, curve->spread, unscaled(knots[1]), unscaled(knots.end()[-2])};
  }
  if (source.extent.size() != 4) return std::nullopt;
  return Extent{source.extent[0], source.extent[1], source.extent[2], source.extent[3]};
}

PlausibleRange plausible_range(const Extent& extent) {
  const auto [centre, spread, low, high] = extent;
  const double width = std::max(high - low, spread);
  // Weights of 50 to 100 are never 0.07, though that is only one width away.
  return {low - 5 * width, high + 5 * width, low > 0 && 20 * low > high ? low / 20 : -HUGE_VAL};
}

std::string spelled(double value, ColumnKind kind) {
  if (kind != ColumnKind::date) return fmt::format("{:.5g}", value);
  const table::CivilTime time = table::civil_time(value);
  return fmt::format("{}-{:02}-{:02}", time.year, time.month, time.day);
}

/// One pass over a column, which counts the numbers that are unlike those of training.
struct NumberCounts {
  double present = 0;
  double sum = 0;
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;
  double outside = 0;  ///< Of the range.
  double far = 0;      ///< Outside it by several times its width.
  double over = 0;     ///< The median by more than the spread, and so past the upper quartile.
  double under = 0;
  double large = 0;  ///< Beside the usual size.
  double small = 0;
  double tiny = 0;
  double zeros = 0;
  double central = 0;

  NumberCounts(const table::Column& column, std::size_t rows, const Extent& extent) {
    table::Cells cells(column);
    std::array<double, block> values;
    for (std::size_t first = 0; first < rows; first += block) {
      const std::size_t count = std::min(block, rows - first);
      cells.numbers(first, std::span(values).first(count));
      const std::size_t padded = round_up(count, lanes);
      std::fill(values.begin() + count, values.begin() + padded, table::no_value);
      with_wide_vectors([&] {
        add_counts(std::span(values).first(padded), extent);
        add_range(std::span(values).first(padded));
      });
    }
  }

 private:
  static constexpr std::size_t block = 512;
  static constexpr std::size_t lanes = 8;

  // Neither has a branch, so both can work in vectors. NaN fails every comparison.

  void add_counts(std::span<const double> values, const Extent& extent) {
    const auto [centre, spread, low, high] = extent;
    const double margin = std::max(high - low, spread) / 10;
    const double inner_low = low >= 0 ? std::max(low - margin, 0.0) : low - margin;
    const double inner_high = high <= 0 ? std::min(high + margin, 0.0) : high + margin;
    const double size = std::abs(centre) + spread;
    const double small_size = std::max(size / 5, std::abs(centre) / 2);
    const PlausibleRange plausible = plausible_range(extent);
    const auto count = [&](const auto& holds) {
      std::int64_t found = 0;
      for (const double value : values) found += holds(value) ? 1 : 0;
      return static_cast<double>(found);
    };
    const auto below = [&](double limit) {
      return count([=](double value) { return value < limit; });
    };
    const auto above = [&](double limit) {
      return count([=](double value) { return value > limit; });
    };
    const auto equal = [&](double other) {
      return count([=](double value) { return value == other; });
    };
    const double own_zeros = equal(0);
    const auto smaller = [&](double limit) {
      return limit > 0 ? count([=](double value) { return std::abs(value) < limit; }) - own_zeros
                       : 0;
    };
    present += count([](double value) { return !std::isnan(value); });
    outside += below(inner_low) + above(inner_high);
    const double floor = std::max(plausible.low, plausible.floor);
    far +=
        below(floor) + above(plausible.high) - (floor > 0 && plausible.contains(0) ? own_zeros : 0);
    over += above(centre + spread);
    under += below(centre - spread);
    large += count([=](double value) { return std::abs(value) > 5 * size; });
    small += smaller(small_size);
    tiny += smaller(std::abs(centre) / 50);
    zeros += own_zeros;
    central += equal(centre);
  }

  void add_range(std::span<const double> values) {
    std::array<double, lanes> sums{};
    std::array<double, lanes> lows;
    std::array<double, lanes> highs;
    lows.fill(least);
    highs.fill(greatest);
    for (std::size_t first = 0; first < values.size(); first += lanes) {
#pragma GCC unroll 1
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const double value = values[first + lane];
        sums[lane] += std::isnan(value) ? 0 : value;
        lows[lane] = value < lows[lane] ? value : lows[lane];
        highs[lane] = value > highs[lane] ? value : highs[lane];
      }
    }
    sum = std::accumulate(sums.begin(), sums.end(), sum);
    least = std::ranges::min(lows);
    greatest = std::ranges::max(highs);
  }
};

/// A quarter or more of the training values reach a third of the usual size, and at most a half
/// pass it. So chance seldom makes nearly all small, or most large.
const char* kind_of_move(const NumberCounts& seen, const Extent& extent,
                         const SourceColumn& source) {
  const double rows = seen.present;
  const bool above = seen.sum / rows > extent.centre;
  const char* direction = above ? tr_later("far above") : tr_later("far below");
  if (20 * seen.far >= rows && (seen.far >= 3 || 2 * seen.far >= rows)) return direction;
  if (source.kind == ColumnKind::date) return nullptr;  // Time moves on.
  if (rows >= 5 && seen.outside >= rows / 4 + std::sqrt(rows))
    return above ? tr_later("above") : tr_later("below");
  if (rows >= telling_rows && 4 * std::max(seen.over, seen.under) >= 3 * rows)
    return seen.over > seen.under ? tr_later("above most of") : tr_later("below most of");
  if (rows >= telling_rows && seen.large >= 0.6 * rows) return tr_later("many times as large as");
  const double nonzero = rows - seen.zeros;
  const bool at_centre = extent.centre != 0 && 4 * seen.central >= rows;
  if ((nonzero >= telling_rows && seen.small >= 0.9 * nonzero + 1.5 && !at_centre) ||
      (rows >= 5 && seen.tiny >= 0.75 * rows + 1))
    return tr_later("a small fraction of");
  return nullptr;
}

Finding drift_of_numbers(const SourceColumn& source, const Input& input,
                         const table::Column& column, std::size_t rows) {
  const std::optional<Extent> extent = extent_of(source, input);
  const NumberCounts seen(column, rows, extent.value_or(Extent{}));
  if (seen.present == 0) return std::nullopt;
  const auto text = [&](double value) { return spelled(value, source.kind); };
  const std::string now = seen.least == seen.greatest
                              ? text(seen.least)
                              : tr("{} to {}", text(seen.least), text(seen.greatest));
  const std::string_view advice = translated("Check its unit and its source");
  if (!extent) {
    const auto* raw = std::get_if<Passthrough>(&input.form);
    const double mean = seen.sum / seen.present;
    if (raw == nullptr || seen.present < telling_rows ||
        std::abs(mean - raw->fill) < (seen.greatest - seen.least) / 3 ||
        std::max(std::abs(mean), std::abs(raw->fill)) <=
            10 * std::min(std::abs(mean), std::abs(raw->fill)) ||
        seen.least == seen.greatest)
      return std::nullopt;
    return tr("has a mean of {}, but had one of {} in training. {}", text(mean), text(raw->fill),
              advice);
  }
  if (const char* move = kind_of_move(seen, *extent, source)) {
    return tr("has values {} those of training: {}, where it had {} to {}. {}", translated(move),
              now, text(extent->low), text(extent->high), advice);
  }
  const bool varied = extent->low < extent->high && source.kind != ColumnKind::date;
  const bool usual = std::abs(seen.least - extent->centre) <= 1e-3 * extent->spread;
  if (varied && seen.least == seen.greatest && is_stuck(source, usual, seen.present))
    return tr("is {} in every row, but varied in training. Check its source", now);
  return std::nullopt;
}

/// Unseen levels have a warning of their own.
Finding drift_of_levels(const SourceColumn& source, const Input& input, const table::Table& table,
                        const table::Column& column, std::span<const Level> level_of_code,
                        std::vector<Warning>& warnings) {
  const Level unseen = source.levels.size();
  const auto present = static_cast<double>(table.rows - column.missing);
  if (present == 0) return std::nullopt;
  if (std::ranges::find(level_of_code, unseen) == level_of_code.end()) {
    const Level only = level_of_code[0];
    const bool constant =
        std::ranges::all_of(level_of_code, [&](Level own) { return own == only; });
    // One-hot levels are sorted, so any may be the commonest.
    const bool usual = only == 0 || std::holds_alternative<OneHot>(input.form);
    if (!constant || !is_stuck(source, usual, present)) return std::nullopt;
    return tr("is {} in every row, but varied in training. Check its source",
              quote(source.levels[only]));
  }

  std::size_t count = 0;
  std::size_t first = 0;
  table::Cells cells(column);
  for (std::size_t row = 0; row < table.rows; ++row) {
    if (!cells.is_missing(row) && level_of_code[cells.code(row)] == unseen && count++ == 0)
      first = row;
  }
  // The model cannot tell a new level from one that training saw once, so it expects some.
  const double expected = source.rare_share;
  const auto unknown = static_cast<double>(count);
  if (unknown <= 2 * expected * present && !is_surge(unknown, present, expected))
    return std::nullopt;
  warnings.push_back(
      {"unseen_categories",
       tr("{}: column {} has {}, which training {} ({} like it{}).{}", table.place(first),
          quote(source.name), quote(column.levels[cells.code(first)]),
          expected > 0 ? tr("saw too seldom to learn, or never") : tr("never saw"),
          count_of(count, "row"),
          count > 2 && 2 * unknown > present ? tr(", so most of the column") : "",
          source.levels.empty() ? "" : tr(" It knows {}.", quote_list(source.levels, 4)))});
  return std::nullopt;
}

/// A column that had none has a warning of its own.
Finding drift_of_gaps(const SourceColumn& source, const table::Column& column, std::size_t rows,
                      std::size_t training_rows) {
  if (source.missing == 0 || training_rows == 0) return std::nullopt;
  const double usual = static_cast<double>(source.missing) / static_cast<double>(training_rows);
  if (!is_surge(static_cast<double>(column.missing), static_cast<double>(rows), usual))
    return std::nullopt;
  return tr("is missing in {} of {}, but was in {:.3g}% in training. Check its source",
            grouped(column.missing), count_of(rows, "row"), 100 * usual);
}

}  // namespace

PlausibleRange plausible_range(const SourceColumn& source, const Input& input) {
  const std::optional<Extent> extent = extent_of(source, input);
  return extent ? plausible_range(*extent) : PlausibleRange{};
}

bool had_days(const Encoding& encoding, std::size_t column) {
  return std::ranges::any_of(encoding.inputs, [&](const Input& input) {
    const auto* form = std::get_if<PiecewiseLinear>(&input.form);
    return input.column == column && form != nullptr && form->part == DatePart::whole &&
           has_day(form->centre);
  });
}

std::vector<Warning> find_drift(const Encoding& encoding, const table::Table& table,
                                const ColumnPlaces& places,
                                std::span<const std::vector<Level>> level_of_code) {
  std::vector<Warning> warnings;
  std::optional<std::size_t> previous;
  for (const Input& input : encoding.inputs) {
    // A column's first input is the one that takes its whole value.
    if (table.rows == 0 || std::exchange(previous, input.column) == input.column) continue;
    const SourceColumn& source = encoding.columns[input.column];
    const table::Column& column = table.columns[*places[input.column]];
    Finding finding = column.is_coded() ? drift_of_levels(source, input, table, column,
                                                          level_of_code[input.column], warnings)
                                        : drift_of_numbers(source, input, column, table.rows);
    if (!finding) finding = drift_of_gaps(source, column, table.rows, encoding.rows);
    if (finding) {
      warnings.push_back(
          {"input_drift", tr("{}: column {} {}.", table.name, quote(source.name), *finding)});
    }
  }
  return warnings;
}

}  // namespace sprat::features
