#include "table/cells/inference.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "table/cells/levels.h"
#include "table/profile.h"

namespace sprat::table {
namespace {

/// Which of two spellings, such as the decimal marks, some cells prove.
template <typename Choice>
class Votes {
 public:
  Votes(Choice first, Choice second) : first_(first), second_(second) {}

  void add(Choice choice, std::size_t count = 1) {
    (choice == first_ ? for_first_ : for_second_) += count;
  }
  bool split() const { return for_first_ > 0 && for_second_ > 0; }
  std::optional<Choice> winner() const {
    if (for_first_ + for_second_ == 0) return std::nullopt;
    return for_first_ >= for_second_ ? first_ : second_;
  }

 private:
  Choice first_;
  Choice second_;
  std::size_t for_first_ = 0;
  std::size_t for_second_ = 0;
};

Votes<char> decimal_votes(const ColumnStats& stats) {
  Votes<char> votes('.', ',');
  votes.add('.', stats.count(Form::point));
  votes.add(',', stats.count(Form::comma));
  return votes;
}

Votes<DateOrder> order_votes(const ColumnStats& stats) {
  Votes<DateOrder> votes(DateOrder::day_first, DateOrder::month_first);
  votes.add(DateOrder::day_first, stats.count(Form::day_first));
  votes.add(DateOrder::month_first, stats.count(Form::month_first));
  return votes;
}

/// The option, the column's own cells, the other columns and the model's format, in that order.
template <typename Choice>
std::optional<Choice> settle(std::optional<Choice> option, const Votes<Choice>& own,
                             const Votes<Choice>& others, const ColumnRequest& request,
                             Choice CellFormat::*member) {
  if (option) return option;
  if (own.winner()) return own.winner();
  if (others.winner() && !others.split()) return others.winner();
  if (request.format) return *request.format.*member;
  return std::nullopt;
}

/// What the whole file says of a format. A column that agrees with the model's format for it
/// tells nothing new, and so leaves the other columns to their own formats.
template <typename Choice>
Votes<Choice> file_votes(std::span<const ColumnState> columns,
                         Votes<Choice> (*votes_of)(const ColumnStats&),
                         Choice CellFormat::*member) {
  Votes<Choice> votes = votes_of({});
  for (const ColumnState& state : columns) {
    const ColumnStats& stats = state.stats;
    const std::optional<Choice> proven = votes_of(stats).winner();
    const std::optional<CellFormat>& format = state.request.format;
    const std::size_t proofs =
        stats.count({Form::point, Form::comma, Form::day_first, Form::month_first});
    if (proven && proofs > stats.count(Form::word) && !(format && *format.*member == proven)) {
      votes.add(*proven);
    }
  }
  return votes;
}

/// One cell in twenty may be a stray, or up to two cells of a small table.
bool has_few_strays(std::size_t good, std::size_t present) {
  const std::size_t strays = present - good;
  return 20 * strays <= present || (strays <= 2 && good >= 2 * strays);
}

bool holds_codes(const ColumnStats& stats) {
  return stats.count(Form::code) > 0 && stats.count(fraction_forms) == 0 && stats.least >= 0;
}

ColumnKind infer_kind(const ColumnState& state, std::size_t rows) {
  const ColumnStats& stats = state.stats;
  const std::size_t present = rows - stats.count(Form::missing);
  if (has_few_strays(count_numbers(state), present)) {
    return holds_codes(stats) ? ColumnKind::category : ColumnKind::number;
  }
  const bool day_first = state.column.format.date_order != DateOrder::month_first;
  const std::size_t dates = stats.count(
      {Form::date, Form::time, Form::either_date, day_first ? Form::day_first : Form::month_first});
  return has_few_strays(dates, present) ? ColumnKind::date : ColumnKind::category;
}

/// Measurements, with a placeholder such as "unknown" in up to half of the cells.
bool is_numbers_with_placeholders(const ColumnState& state, std::size_t rows) {
  const Column& column = state.column;
  return !holds_codes(state.stats) && 2 * count_numbers(state) >= rows - column.missing &&
         are_numbers_and_placeholders(column.listed_levels(), column.format.decimal);
}

/// Long codes that would be ignored, but are microseconds or nanoseconds since 1970.
bool is_timestamps(const Column& column, const ColumnStats& stats, std::size_t rows) {
  // From September 2001 to September 2039.
  const auto counts = [&](double per_second) {
    return stats.least >= 1e9 * per_second && stats.greatest < 2.2e9 * per_second;
  };
  return holds_codes(stats) && has_few_strays(stats.count(Form::code), rows - column.missing) &&
         (counts(1e6) || counts(1e9)) && is_ignored_on_its_values_alone(column, rows);
}

bool is_free_text(const Column& column, std::size_t rows) {
  const std::size_t levels = column.level_count();
  if (levels < 10 || 2 * levels <= rows - column.missing) return false;
  std::size_t spaces = column.unlisted ? column.unlisted->spaces : 0;
  std::size_t bytes = column.unlisted ? column.unlisted->bytes : 0;
  for (const std::string& level : column.levels) {
    spaces += std::count(level.begin(), level.end(), ' ');
    bytes += level.size();
  }
  return spaces >= 2 * levels || bytes > 64 * levels;
}

}  // namespace

void plan_columns(std::span<ColumnState> columns, std::size_t rows, const ReadOptions& options,
                  char delimiter) {
  const auto file_decimal = file_votes(columns, decimal_votes, &CellFormat::decimal);
  const auto file_order = file_votes(columns, order_votes, &CellFormat::date_order);
  for (ColumnState& state : columns) {
    if (state.request.skip || state.typed) continue;
    const ColumnStats& stats = state.stats;
    const ColumnRequest& request = state.request;
    ColumnPlan& plan = state.plan;
    CellFormat& format = state.column.format;

    // Semicolons are used where the comma is the decimal mark. Elsewhere 1.234 is no cause for
    // doubt, but 1,234 always is.
    const std::size_t points = stats.count(Form::point_or_group);
    const std::size_t commas = stats.count(Form::comma_or_group);
    const auto decimal =
        settle(options.decimal, decimal_votes(stats), file_decimal, request, &CellFormat::decimal);
    format.decimal = decimal.value_or(delimiter == ';' && commas > 0 ? ',' : '.');
    plan.decimal_guessed = !decimal && (commas > 0 || (points > 0 && delimiter == ';'));
    if (!options.decimal && decimal_votes(stats).split())
      plan.decimal_guessed = points + commas > 0;

    const auto order = settle(options.date_order, order_votes(stats), file_order, request,
                              &CellFormat::date_order);
    format.date_order = order.value_or(DateOrder::day_first);
    format.uses_order = stats.count({Form::either_date, Form::day_first, Form::month_first}) > 0;
    format.times_only = 2 * stats.count(Form::time) > stats.count(date_forms);
    format.percent = stats.percents > 0;
    plan.order_guessed = stats.count(Form::either_date) > 0 &&
                         (!order || (!options.date_order && order_votes(stats).split()));

    plan.order_given = options.date_order || request.format;

    const bool zeros_and_ones =
        stats.least >= 0 && stats.greatest <= 1 && stats.count({Form::point, Form::comma}) == 0;
    plan.booleans =
        zeros_and_ones || 2 * stats.count(Form::boolean) > rows - stats.count(Form::missing);
    state.column.kind = request.kind ? *request.kind : infer_kind(state, rows);
  }
}

std::size_t count_numbers(const ColumnState& state) {
  return state.stats.count({Form::whole, Form::code, Form::point_or_group, Form::comma_or_group,
                            state.column.format.decimal == '.' ? Form::point : Form::comma}) +
         (state.plan.booleans ? state.stats.count(Form::boolean) : 0);
}

bool needs_double(double least, double greatest) {
  if (least > greatest) return false;
  const double size = std::max(-least, greatest);
  // From 2^24 on, float32 skips whole numbers. A range that is 2^-10 of the size, as one city's
  // coordinates have, would be cut into only about 10,000 steps.
  const bool crowded = least < greatest && greatest - least < size * 0x1p-10;
  return size >= 0x1p24 || crowded || (size > 0 && size < 0x1p-100);
}

ColumnKind kind_from_levels(const ColumnState& state, std::size_t rows) {
  if (is_numbers_with_placeholders(state, rows) || is_timestamps(state.column, state.stats, rows))
    return ColumnKind::number;
  return is_free_text(state.column, rows) ? ColumnKind::text : ColumnKind::category;
}

}  // namespace sprat::table
