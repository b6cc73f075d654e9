#include "table/cells/revision.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <string>
#include <vector>

#include "table/cells/date.h"
#include "table/spelling.h"

namespace sprat::table {
namespace {

/// Whether `holds(value)` for each number that is present.
bool each_number(const Column& column, std::size_t rows, const auto& holds) {
  Cells cells(column, std::min<std::size_t>(rows, 8192));
  for (std::size_t row = 0; row < rows; ++row) {
    const double value = cells.number(row);
    if (!std::isnan(value) && !holds(value)) return false;
  }
  return true;
}

/// Whoever writes 750 and not 750.000 does not write 5.000 for 5. So where each mark has three
/// digits after it, and the numbers without one run up to a thousand, the marks group thousands.
bool revise_grouping(ColumnState& state, std::size_t rows) {
  const ColumnStats& stats = state.stats;
  ColumnPlan& plan = state.plan;
  CellFormat& format = state.column.format;
  const std::size_t points = stats.count(Form::point_or_group);
  const std::size_t commas = stats.count(Form::comma_or_group);
  if (plan.decimal_shown || (points > 0) == (commas > 0) || stats.annotations().units.size() > 1)
    return false;
  const char if_grouped = points > 0 ? ',' : '.';
  const bool grouped = format.decimal == if_grouped;
  const bool money = !format.currency.empty();
  if (grouped && money) plan.decimal_guessed = false;
  if (!grouped && format.currency == "€") plan.decimal_guessed = true;
  if (stats.count(Form::whole) == 0) return false;

  std::set<double> hundreds;
  bool has_thousands = false;  // From 1.000 to 9.999, just above those.
  bool ungrouped = false;
  each_number(state.column, rows, [&](double value) {
    const double size = std::abs(value);
    if (size >= 100 && size < 1000 && size == std::floor(size) && hundreds.size() < 3)
      hundreds.insert(size);
    has_thousands = has_thousands || (grouped ? size >= 1e3 && size < 1e4 : size >= 1 && size < 10);
    ungrouped = ungrouped || (!grouped && size >= 1000);
    return true;
  });
  // One or two large numbers among small ones may be codes, as 999 is.
  const bool evident =
      !ungrouped && !hundreds.empty() && (money || (has_thousands && hundreds.size() == 3));
  if (!evident) {
    const bool odd = !ungrouped && !hundreds.empty() && hundreds != std::set{999.0};
    plan.decimal_guessed = plan.decimal_guessed || (odd && !grouped && plan.decimal_open);
    return false;
  }
  // Other columns may have shown the other mark.
  plan.decimal_guessed = !grouped && !plan.decimal_open && !money;
  plan.point_mark = plan.comma_mark = format.decimal = if_grouped;
  format.groups = true;
  return !grouped;
}

/// The last word of a name, short of one such as "number".
std::string subject_of(const Column& column) {
  std::vector<std::string> words = words_of(column.name);
  if (words.size() > 1 && is_among(words.back(), {"number", "num", "no", "nr", "code"})) {
    words.pop_back();
    words.back() += " code";
  }
  return words.empty() ? "" : words.back();
}

/// Whole numbers under a name such as "phone" or "zip code".
bool are_named_codes(const ColumnState& state, std::size_t rows) {
  if (state.stats.least < 0 || state.stats.greatest < 1000) return false;
  const std::string subject = subject_of(state.column);
  const std::string_view thing = std::string_view(subject).substr(0, subject.find(' '));
  const bool named =
      is_among(thing, {"zip", "zipcode", "postcode", "postalcode", "pincode", "plz", "邮编", "sku",
                       "isbn", "ean", "upc", "barcode", "imei", "ssn"}) ||
      is_among(subject, {"postal code", "post code", "pin code", "part code"}) ||
      (state.stats.greatest >= 1e6 &&
       (is_among(thing, {"phone", "telephone", "tel", "mobile", "fax", "cellphone", "phonenumber",
                         "msisdn", "telefon", "电话", "手机", "手机号"}) ||
        is_among(subject, {"contact code", "cell code"})));
  return named &&
         each_number(state.column, rows, [](double value) { return value == std::floor(value); });
}

/// Text such as 1.10, under a name such as "version" or "diagnosis code".
bool are_dotted_codes(const ColumnState& state) {
  if (state.stats.least < 0 || state.stats.count({Form::point, Form::point_or_group}) == 0)
    return false;
  const std::vector<std::string> words = words_of(state.column.name);
  return !words.empty() && is_among(words.back(), {"version", "ver", "code", "icd", "版本"});
}

bool is_named_as_date(const Column& column) {
  return std::ranges::any_of(words_of(column.name), [](const std::string& word) {
    return word.ends_with("date") || word.starts_with("yyyy") || word.ends_with("日期") ||
           word.ends_with("时间") ||
           is_among(word, {"day", "month", "period", "time", "datetime", "timestamp", "dt", "ym",
                           "yearmonth", "dob", "born", "birthday", "created", "updated", "datum",
                           "fecha", "月份"});
  });
}

/// 202403, 20240305 or 20240305103000 in every row. Few numbers of eight digits are a date, so with
/// enough different ones no name is needed.
bool are_compact_dates(const ColumnState& state, std::size_t rows) {
  const auto within = [&](double year) {
    return state.stats.least >= 1900 * year && state.stats.greatest < 2100 * year;
  };
  const bool months = within(1e2);
  if (!months && !within(1e4) && !within(1e8) && !within(1e10)) return false;
  std::set<double> different;
  const bool valid = each_number(state.column, rows, [&](double value) {
    if (different.size() < many_quantities) different.insert(value);
    return parse_moment(fmt::format("{}{}", value, months ? "01" : ""), {}).has_value();
  });
  // A counter may be valid by chance, but not for longer than a month.
  const bool telling = !months && different.size() == many_quantities &&
                       state.stats.greatest - state.stats.least > state.stats.least / 250'000;
  return valid && (telling || is_named_as_date(state.column));
}

/// Judged by its first rows.
bool has_large_whole_numbers(const Column& column, std::size_t rows) {
  bool large = false;
  const bool whole = each_number(column, std::min<std::size_t>(rows, 256), [&](double value) {
    large = large || std::abs(value) >= 100;
    return value == std::floor(value);
  });
  return whole && large;
}

}  // namespace

bool revise_numbers(ColumnState& state, std::size_t rows) {
  if (revise_grouping(state, rows)) return true;
  if (has_large_whole_numbers(state.column, rows)) state.column.format.groups = true;
  const Annotations& seen = state.stats.annotations();
  if (state.request.kind || state.request.literal || state.column.missing == rows ||
      seen.quantities.count(number_forms) + seen.currencies.total() + seen.percents > 0)
    return false;
  if (are_named_codes(state, rows) || are_dotted_codes(state)) {
    state.column.kind = ColumnKind::category;
    state.column.keeps_spelling = true;
  } else if (are_compact_dates(state, rows)) {
    state.column.kind = ColumnKind::date;
  } else {
    return false;
  }
  state.typed = false;
  return true;
}

}  // namespace sprat::table
