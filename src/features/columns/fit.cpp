#include "features/fit.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "features/rounding.h"
#include "table/profile.h"
#include "table/table.h"

namespace sprat::features {
namespace {

/// Quantiles from this many values are as good as exact ones.
constexpr std::size_t quantile_sample = 100000;
/// From fewer rows than this, what a missing value means would be learned from chance.
constexpr std::size_t least_missing_to_learn = 10;
/// Fewer are summed sooner than a thread starts.
constexpr std::size_t least_cells_to_share = 100000;
/// So many values that one row holds are likelier to be people's than a few rare kinds.
constexpr std::size_t many_single_levels = 10;
/// Enough for the drift of a plain encoding's numbers.
constexpr std::size_t extent_sample = 512;

/// Fits the encodings of one column, and completes its `source`.
struct ColumnFitter {
  const table::Table& table;
  const table::Column& column;
  const RowSet& rows;
  SourceColumn& source;
  std::vector<Warning>& warnings;

  std::vector<Form> fit(const EncodingOptions& options) const {
    if (source.kind == ColumnKind::text) {
      table::Cells cells(column);
      for (const std::uint32_t row : rows) source.missing += cells.is_missing(row) ? 1 : 0;
      return {};
    }
    if (!options.plain)
      return source.kind == ColumnKind::category ? std::vector<Form>{ordinal()} : curves(options);
    if (source.kind != ColumnKind::number) return one_hot();
    measure_extent();
    if (options.standardize) return {standardized()};
    return {passthrough()};
  }

  /// Calls `visit` with each number that is present, and counts the others.
  void for_each_number(const auto& visit) const {
    table::Cells cells(column);
    std::size_t missing = 0;
    for (const std::uint32_t row : rows) {
      if (const double value = cells.number(row); std::isnan(value)) {
        ++missing;
      } else {
        visit(value);
      }
    }
    source.missing = missing;
  }

  double mean_of(double sum) const {
    const std::size_t present = rows.size() - source.missing;
    return present == 0 ? 0 : sum / static_cast<double>(present);
  }

  /// Lists the levels that the rows have, the commonest first, and returns their counts.
  std::vector<std::size_t> list_levels() const {
    std::vector<std::size_t> counts(column.levels.size());
    std::vector<std::size_t> order;
    table::Cells cells(column);
    for (const std::uint32_t row : rows) {
      const std::int32_t code = cells.code(row);
      if (code == table::missing_code) {
        ++source.missing;
      } else if (counts[code]++ == 0 && code < std::ssize(column.listed_levels())) {
        order.push_back(code);
      }
    }
    if (!table.rules.heeds_only_used_rows()) std::ranges::sort(order);
    std::ranges::stable_sort(order,
                             [&](std::size_t a, std::size_t b) { return counts[a] > counts[b]; });
    std::vector<std::size_t> listed;
    listed.reserve(order.size());
    for (const std::size_t level : order) {
      source.levels.push_back(column.levels[level]);
      listed.push_back(counts[level]);
    }
    if (!listed.empty()) source.usual_share = mean_of(static_cast<double>(listed[0]));
    return listed;
  }

  /// Forgets all but the first `kept`, and notes how many new values will be none of them.
  void keep_levels(std::span<const std::size_t> counts, std::size_t kept) const {
    source.levels.resize(kept);
    std::size_t rare = rows.size() - source.missing;
    std::size_t in_pairs = 0;
    for (const std::size_t count : counts.first(kept)) {
      rare -= count;
      in_pairs += count == 2 ? 2 : 0;
    }
    // Without one of its rows, a level that two rows hold would be rare too.
    if (rare > 0) source.rare_share = mean_of(static_cast<double>(rare + in_pairs));
  }

  /// Levels seen once share a row, which thereby learns what to expect of an unseen one.
  Ordinal ordinal() const {
    const std::vector<std::size_t> counts = list_levels();
    const bool hides = table.rules.hides_single_values();
    // Among addresses, one that occurs twice is a row that was entered twice.
    const std::size_t frequent = table::frequent_count(rows.size());
    const bool only_frequent = hides && !counts.empty() && counts[0] >= frequent &&
                               table::has_mostly_single_levels(column, rows);
    const std::size_t least = only_frequent ? frequent : 2;
    Ordinal form;
    while (form.common < std::min(counts.size(), table::most_common_levels) &&
           counts[form.common] >= least)
      ++form.common;
    if (hides) keep_levels(counts, form.common);
    return form;
  }

  /// One for each level, in sorted order.
  std::vector<Form> one_hot() const {
    if (column.unlisted) {
      fail(tr("{}: column {} has {}, too many for --plain to give each an input.", table.name,
              quote(column.name), count_of(column.level_count(), "category", "categories")),
           tr("Leave it out with --ignore, leave out --plain, or allow more --memory."),
           "too_many_categories");
    }
    const std::vector<std::size_t> counts = list_levels();
    const auto singles = static_cast<std::size_t>(std::ranges::count(counts, 1U));
    if (singles >= many_single_levels) {
      // A column of nothing else is an input only because a flag asked for it.
      const bool hidden = table.rules.hides_single_values() && singles < counts.size();
      if (hidden) keep_levels(counts, counts.size() - singles);
      warnings.push_back(
          {"single_values",
           tr("{}: column {} has {} that only one row holds. {}", table.name, quote(column.name),
              count_of(singles, "value"),
              hidden ? tr("They get no inputs, so that the model does not list them.")
                     : tr("The model lists them, since --plain gives each an input."))});
    }
    std::ranges::sort(source.levels);
    std::vector<Form> forms(source.levels.size());
    for (Level level = 0; level < forms.size(); ++level) forms[level] = OneHot{level};
    return forms;
  }

  /// A random sample of the values that are present.
  std::vector<double> sample_values() const {
    Random random(0);
    std::vector<double> sample;
    std::size_t present = 0;
    for_each_number([&](double value) {
      if (++present <= quantile_sample) {
        sample.push_back(value);
      } else if (const std::size_t slot = random.below(present); slot < quantile_sample) {
        sample[slot] = value;
      }
    });
    if (sample.empty()) sample.push_back(0);
    return sample;
  }

  void measure_usual_share(const std::vector<double>& sample, double centre) const {
    source.usual_share = static_cast<double>(std::ranges::count(sample, centre)) /
                         static_cast<double>(sample.size());
  }

  /// What a curve would tell.
  void measure_extent() const {
    const std::size_t step = rows.size() / extent_sample | 1;
    std::vector<double> sample;
    std::size_t until_next = 0;
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;
    for_each_number([&](double value) {
      least = std::min(least, value);
      greatest = std::max(greatest, value);
      if (until_next-- > 0) return;
      sample.push_back(value);
      until_next = step - 1;
    });
    if (sample.empty() || !std::isfinite(2 * (greatest - least))) return;
    const PiecewiseLinear curve = PiecewiseLinear::fit(sample, 1, true);
    measure_usual_share(sample, curve.centre);
    const double width = greatest - least;
    source.extent = {curve.centre, curve.spread, round_down(least, width / 10),
                     round_up(greatest, width / 10)};
  }

  /// One for a number, and for a date one more for each part that varies.
  std::vector<Form> curves(const EncodingOptions& options) const {
    const std::vector<double> sample = sample_values();
    PiecewiseLinear whole =
        PiecewiseLinear::fit(sample, options.knots, table.rules.hides_single_values());
    measure_usual_share(sample, whole.centre);
    std::vector<Form> forms = {std::move(whole)};
    if (column.kind != ColumnKind::date) return forms;

    // A part tells something new only if its cycle comes round again within the data.
    const double span = std::ranges::max(sample) - std::ranges::min(sample);
    for (const auto& [part, days] :
         {std::pair{DatePart::day_of_year, 365}, std::pair{DatePart::day_of_month, 31},
          std::pair{DatePart::weekday, 7}, std::pair{DatePart::time_of_day, 1}}) {
      if (span <= days * seconds_per_day) continue;
      std::vector<double> values = sample;
      for (double& value : values) value = date_part(value, part);
      if (std::ranges::min(values) == std::ranges::max(values)) continue;
      // Enough knots for each month, day or hour, however small the table.
      auto curve =
          PiecewiseLinear::fit(std::move(values), std::max<std::size_t>(options.knots, 32));
      curve.part = part;
      forms.emplace_back(std::move(curve));
    }
    return forms;
  }

  Passthrough passthrough() const {
    double sum = 0;
    bool rounded = false;
    for_each_number([&](double value) {
      sum += value;
      rounded |= source.wide && std::abs(value) < 1e38 && static_cast<float>(value) != value;
    });
    if (source.missing > 0) {
      table::Cells cells(column);
      auto first = rows.begin();
      while (!cells.is_missing(*first)) ++first;
      warnings.push_back(
          {"missing_values_filled", tr("{}: column {} has {}, the first here. --plain uses the "
                                       "column's mean, {:.6g}, for them.",
                                       table.place(*first), quote(column.name),
                                       count_of(source.missing, "missing value"), mean_of(sum))});
    }
    if (rounded) {
      warnings.push_back(
          {"precision_lost",
           tr("{}: column {} needs more digits than float32 has, so --plain, which does "
              "not scale it, merges close values. Leave out --plain to keep them apart.",
              table.name, quote(column.name))});
    }
    return {mean_of(sum)};
  }

  Standardized standardized() const {
    double sum = 0;
    double least = HUGE_VAL;
    double greatest = -HUGE_VAL;
    for_each_number([&](double value) {
      sum += value;
      least = std::min(least, value);
      greatest = std::max(greatest, value);
    });
    const double mean = mean_of(sum);
    if (!(least < greatest)) return {mean};
    const double span = greatest - least;  // Squares must not overflow.
    double squares = 0;
    for_each_number([&](double value) { squares += std::pow((value - mean) / span, 2); });
    return {mean, span * std::sqrt(mean_of(squares))};
  }
};

}  // namespace

void fit_inputs(Encoding& encoding, const table::Table& table, const RowSet& rows,
                const EncodingOptions& options, ThreadPool& pool, std::vector<Warning>& warnings) {
  const std::size_t count = encoding.columns.size();
  encoding.rows = rows.size();
  std::vector<std::vector<Form>> forms(count);
  std::vector<std::vector<Warning>> found(count);
  ThreadPool alone(1);
  const bool shared = !options.plain || rows.size() * count >= least_cells_to_share;
  (shared ? pool : alone).for_each(count, [&](std::size_t index) {
    SourceColumn& source = encoding.columns[index];
    const ColumnFitter fitter = {table, table.columns[index], rows, source, found[index]};
    if (source.used && index != encoding.exposure) forms[index] = fitter.fit(options);
  });
  for (std::size_t index = 0; index < count; ++index) {
    const bool learns_missing =
        !options.plain && encoding.columns[index].missing >= least_missing_to_learn;
    for (Form& form : forms[index])
      encoding.inputs.push_back({index, std::move(form), learns_missing});
    warnings.insert(warnings.end(), found[index].begin(), found[index].end());
  }
}

}  // namespace sprat::features
