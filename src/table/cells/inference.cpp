#include "table/cells/inference.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "table/cells/cell_parser.h"
#include "table/cells/quantity_inference.h"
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

/// What the whole file says of a format. By the first rules, a column that agrees with the model's
/// format for it tells nothing new, and so leaves the other columns to their own formats.
template <typename Choice>
Votes<Choice> file_votes(std::span<const ColumnState> columns,
                         Votes<Choice> (*votes_of)(const ColumnStats&),
                         Choice CellFormat::*member) {
  Votes<Choice> votes = votes_of({});
  for (const ColumnState& state : columns) {
    if (state.has_decimal_point) continue;
    const ColumnStats& stats = state.stats;
    const std::optional<Choice> proven = votes_of(stats).winner();
    const std::optional<CellFormat>& format = state.request.format;
    const std::size_t proofs =
        stats.count({Form::point, Form::comma, Form::day_first, Form::month_first});
    const bool known = !state.is_fixed() && format && *format.*member == proven;
    if (proven && proofs > stats.count(Form::word) && !known) votes.add(*proven);
  }
  return votes;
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
         has_numbers_and_placeholders(state);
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

void infer_decimal(ColumnState& state, const Votes<char>& file, std::optional<char> given,
                   char delimiter) {
  const ColumnStats& stats = state.stats;
  ColumnPlan& plan = state.plan;
  CellFormat& format = state.column.format;
  // Semicolons are used where the comma is the decimal mark. Elsewhere 1.234 is no cause for
  // doubt, but 1,234 always is.
  const std::size_t points = stats.count(Form::point_or_group);
  const std::size_t commas = stats.count(Form::comma_or_group);
  const Votes<char> own = decimal_votes(stats);
  const auto decimal = settle(given, own, file, state.request, &CellFormat::decimal);
  format.decimal = decimal.value_or(delimiter == ';' && commas > 0 ? ',' : '.');
  format.groups = (format.decimal == '.' ? commas : points) > 0;
  plan.point_mark = plan.comma_mark = format.decimal;
  plan.decimal_open = !decimal;
  format.unmarked = state.rules.fixed_formats() && delimiter == ';' && !decimal &&
                    points + commas == 0 && stats.count(Form::whole) > 0;
  plan.decimal_shown = given || own.winner();
  plan.decimal_guessed = !decimal && (commas > 0 || (points > 0 && delimiter == ';'));
  if (!given && own.split()) plan.decimal_guessed = points + commas > 0;
}

void infer_order(ColumnState& state, const Votes<DateOrder>& file, const ReadOptions& options) {
  const ColumnStats& stats = state.stats;
  CellFormat& format = state.column.format;
  const Votes<DateOrder> own = order_votes(stats);
  const auto order = settle(options.date_order, own, file, state.request, &CellFormat::date_order);
  format.date_order = order.value_or(DateOrder::day_first);
  format.uses_order = stats.count({Form::either_date, Form::day_first, Form::month_first}) > 0;
  format.times_only = 2 * stats.count(Form::time) > stats.count(date_forms);
  state.plan.order_guessed =
      stats.count(Form::either_date) > 0 && (!order || (!options.date_order && own.split()));
}

/// The other rows decide only whether to warn.
void follow_decimal(ColumnState& state, std::optional<char> given) {
  const ColumnStats& stats = state.stats;
  ColumnPlan& plan = state.plan;
  CellFormat& format = state.column.format;
  plan.point_mark = plan.comma_mark = format.decimal = given.value_or(format.decimal);
  if (given) return;
  plan.either_mark = true;
  const bool by_size = state.request.other_locale || format.unmarked;
  if (by_size) {
    plan.point_mark = format.groups ? ',' : '.';
    plan.comma_mark = format.groups ? '.' : ',';
  }
  const std::optional<char> shown = decimal_votes(stats).winner();
  const auto doubtful = [&](Form form, char mark) {
    return stats.count(form) > 0 && (shown ? shown != mark : by_size);
  };
  plan.decimal_guessed = doubtful(Form::point_or_group, plan.point_mark) ||
                         doubtful(Form::comma_or_group, plan.comma_mark);
}

/// A model that has seen no date such as 03/04/2025 has no order to go by. Only then do the other
/// rows decide how a cell is read.
void follow_order(ColumnState& state, const Votes<DateOrder>& file, const ReadOptions& options) {
  ColumnPlan& plan = state.plan;
  CellFormat& format = state.column.format;
  format.date_order = options.date_order.value_or(format.date_order);
  if (options.date_order || format.date_order == DateOrder::year_first) return;
  plan.either_order = format.uses_order;
  if (format.uses_order) return;

  const Votes<DateOrder> own = order_votes(state.stats);
  const auto shown = settle(options.date_order, own, file, {}, &CellFormat::date_order);
  // An American spreadsheet writes 3/4/2025, and most others 03/04/2025 or 03.04.2025.
  const bool american = state.stats.annotations().unpadded_dates;
  format.date_order = shown.value_or(american ? DateOrder::month_first : format.date_order);
  plan.either_order = own.split();
  plan.order_guessed = state.stats.count(Form::either_date) > 0 && (!shown || own.split());
}

}  // namespace

void plan_columns(std::span<ColumnState> columns, std::size_t rows, const ReadOptions& options,
                  char delimiter) {
  for (ColumnState& state : columns) {
    if (state.request.skip || state.typed) continue;
    plan_quantities(state, rows);
  }
  const auto file_decimal = file_votes(columns, decimal_votes, &CellFormat::decimal);
  const auto file_order = file_votes(columns, order_votes, &CellFormat::date_order);
  for (ColumnState& state : columns) {
    if (state.request.skip) continue;
    const ColumnStats& stats = state.stats;
    Column& column = state.column;
    column.format.percent = stats.annotations().percents > 0;
    if (state.typed) continue;
    const std::optional<char> decimal = state.has_decimal_point ? '.' : options.decimal;
    if (state.is_fixed()) {
      follow_decimal(state, decimal);
      follow_order(state, file_order, options);
    } else {
      infer_decimal(state, file_decimal, decimal, delimiter);
      infer_order(state, file_order, options);
    }
    plan_clock(state);
    state.plan.order_given = options.date_order || state.request.format;

    const bool zeros_and_ones =
        stats.least >= 0 && stats.greatest <= 1 && stats.count({Form::point, Form::comma}) == 0;
    state.plan.booleans = state.is_fixed() || zeros_and_ones ||
                          2 * stats.count(Form::boolean) > rows - stats.count(Form::missing);
    column.kind = state.request.kind ? *state.request.kind : infer_kind(state, rows);
    column.has_bounds = stats.annotations().bounds > 0;
    // Here `declared` still means that an option names it.
    column.keeps_spelling = state.rules.revises_columns() && column.kind == ColumnKind::category &&
                            (column.declared || holds_codes(stats));
  }
}

bool has_few_strays(std::size_t good, std::size_t present) {
  const std::size_t strays = present - good;
  return 20 * strays <= present || (strays <= 2 && good >= 2 * strays);
}

void plan_clock(ColumnState& state) {
  constexpr int summer_time = 3600;
  std::optional<int>& usual = state.column.format.utc_offset;
  if (!state.rules.keeps_local_time()) usual = 0;
  const auto& offsets = state.stats.annotations().offsets;
  if (!state.rules.keeps_local_time() || state.is_fixed() || offsets.entries().empty()) return;
  const auto* local = offsets.commonest([](int offset) { return offset != 0; });
  usual = local != nullptr ? local->key : 0;
  // Where the winter's time is UTC, an offset of 0 is local too.
  const bool one_place = std::ranges::all_of(offsets.entries(), [&](const auto& entry) {
    const bool near = std::abs(entry.key - *usual) <= summer_time;
    return entry.key == 0 ? *usual == 0 || !near : near;
  });
  if (!one_place) usual.reset();
}

std::size_t count_numbers(const ColumnState& state) {
  const ColumnStats& stats = state.stats;
  const CellFormat& format = state.column.format;
  const std::size_t cells =
      stats.count({Form::whole, Form::code, Form::point_or_group, Form::comma_or_group,
                   format.decimal == '.' ? Form::point : Form::comma}) +
      (state.plan.booleans ? stats.count(Form::boolean) : 0) +
      (format.dash_is_zero ? stats.annotations().dashes : 0);
  return cells - std::min(cells, state.plan.other_units);
}

bool has_numbers_and_placeholders(const ColumnState& state) {
  constexpr std::size_t fewest_numbers = 13;
  const std::span<const std::string> levels = state.column.listed_levels();
  std::size_t words = 0;
  for (const std::string& level : levels) {
    if (!read_number(level, state) && ++words > Strays::most_placeholders) return false;
  }
  return levels.size() - words >= fewest_numbers;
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
