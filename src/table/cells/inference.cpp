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

Votes<char> decimal_votes(const Tally& tally) {
  Votes<char> votes('.', ',');
  votes.add('.', tally.count(Form::point));
  votes.add(',', tally.count(Form::comma));
  return votes;
}

Votes<DateOrder> order_votes(const Tally& tally) {
  Votes<DateOrder> votes(DateOrder::day_first, DateOrder::month_first);
  votes.add(DateOrder::day_first, tally.count(Form::day_first));
  votes.add(DateOrder::month_first, tally.count(Form::month_first));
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
Votes<Choice> file_votes(std::span<const Tally> tallies, std::span<const ColumnRequest> requests,
                         Votes<Choice> (*votes_of)(const Tally&), Choice CellFormat::*member) {
  Votes<Choice> votes = votes_of({});
  for (std::size_t column = 0; column < tallies.size(); ++column) {
    const Tally& tally = tallies[column];
    const std::optional<Choice> proven = votes_of(tally).winner();
    const std::optional<CellFormat>& format = requests[column].format;
    const std::size_t proofs =
        tally.count({Form::point, Form::comma, Form::day_first, Form::month_first});
    if (proven && proofs > tally.count(Form::word) && !(format && *format.*member == proven)) {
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

bool holds_codes(const Tally& tally) {
  return tally.count(Form::code) > 0 && tally.count(marked_forms) == 0 && tally.least >= 0;
}

ColumnKind infer_kind(const Tally& tally, const ColumnPlan& plan, std::size_t rows) {
  const std::size_t present = rows - tally.count(Form::missing);
  if (has_few_strays(count_numbers(tally, plan), present)) {
    return holds_codes(tally) ? ColumnKind::category : ColumnKind::number;
  }
  const bool day_first = plan.format.date_order != DateOrder::month_first;
  const std::size_t dates = tally.count(
      {Form::date, Form::time, Form::either_date, day_first ? Form::day_first : Form::month_first});
  return has_few_strays(dates, present) ? ColumnKind::date : ColumnKind::category;
}

}  // namespace

std::vector<ColumnPlan> plan_columns(std::span<const Tally> tallies,
                                     std::span<const ColumnRequest> requests, std::size_t rows,
                                     const ReadOptions& options, char delimiter) {
  const auto file_decimal = file_votes(tallies, requests, decimal_votes, &CellFormat::decimal);
  const auto file_order = file_votes(tallies, requests, order_votes, &CellFormat::date_order);
  std::vector<ColumnPlan> plans(tallies.size());
  for (std::size_t column = 0; column < tallies.size(); ++column) {
    const Tally& tally = tallies[column];
    const ColumnRequest& request = requests[column];
    ColumnPlan& plan = plans[column];

    // Semicolons are used where the comma is the decimal mark. Elsewhere 1.234 is no cause for
    // doubt, but 1,234 always is.
    const std::size_t points = tally.count(Form::point_or_group);
    const std::size_t commas = tally.count(Form::comma_or_group);
    const auto decimal =
        settle(options.decimal, decimal_votes(tally), file_decimal, request, &CellFormat::decimal);
    plan.format.decimal = decimal.value_or(delimiter == ';' && commas > 0 ? ',' : '.');
    plan.decimal_guessed = !decimal && (commas > 0 || (points > 0 && delimiter == ';'));
    if (!options.decimal && decimal_votes(tally).split())
      plan.decimal_guessed = points + commas > 0;

    const auto order = settle(options.date_order, order_votes(tally), file_order, request,
                              &CellFormat::date_order);
    plan.format.date_order = order.value_or(DateOrder::day_first);
    plan.format.uses_order =
        tally.count({Form::either_date, Form::day_first, Form::month_first}) > 0;
    plan.format.times_only = 2 * tally.count(Form::time) > tally.count(date_forms);
    plan.format.percent = tally.percents > 0;
    plan.order_guessed = tally.count(Form::either_date) > 0 &&
                         (!order || (!options.date_order && order_votes(tally).split()));

    plan.order_given = options.date_order || request.format;

    const bool zeros_and_ones =
        tally.least >= 0 && tally.greatest <= 1 && tally.count({Form::point, Form::comma}) == 0;
    plan.booleans =
        zeros_and_ones || 2 * tally.count(Form::boolean) > rows - tally.count(Form::missing);
    plan.kind = request.kind ? *request.kind : infer_kind(tally, plan, rows);
  }
  return plans;
}

std::size_t count_numbers(const Tally& tally, const ColumnPlan& plan) {
  return tally.count({Form::whole, Form::code, Form::point_or_group, Form::comma_or_group,
                      plan.format.decimal == '.' ? Form::point : Form::comma}) +
         (plan.booleans ? tally.count(Form::boolean) : 0);
}

bool needs_double(double least, double greatest) {
  if (least > greatest) return false;
  const double size = std::max(-least, greatest);
  // From 2^24 on, float32 skips whole numbers. A range that is 2^-10 of the size, as one city's
  // coordinates have, would be cut into only about 10,000 steps.
  const bool crowded = least < greatest && greatest - least < size * 0x1p-10;
  return size >= 0x1p24 || crowded || (size > 0 && size < 0x1p-100);
}

bool is_numbers_with_placeholders(const Column& column, const Tally& tally, const ColumnPlan& plan,
                                  std::size_t rows) {
  return !holds_codes(tally) && 2 * count_numbers(tally, plan) >= rows - column.missing &&
         are_numbers_and_placeholders(column.listed_levels(), plan.format.decimal);
}

bool is_timestamps(const Column& column, const Tally& tally, std::size_t rows) {
  // From September 2001 to September 2039.
  const auto counts = [&](double per_second) {
    return tally.least >= 1e9 * per_second && tally.greatest < 2.2e9 * per_second;
  };
  return holds_codes(tally) && has_few_strays(tally.count(Form::code), rows - column.missing) &&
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

}  // namespace sprat::table
