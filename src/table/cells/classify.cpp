#include "table/values.h"

#include <algorithm>
#include <cmath>

#include "table/cells/date.h"

namespace sprat::table {
namespace {

/// A digit, or the first byte of a full-width one.
constexpr auto may_be_digit = [](char c) { return is_digit(c) || c == '\xef'; };

/// `text` is a plain number.
Spelling spelling_of(std::string_view text, char decimal) {
  Spelling spelling;
  spelling.negative = take_prefix(text, "-");
  spelling.leading_zero = text.starts_with('0');
  spelling.whole = take_digits(text).size();
  spelling.marked = take_prefix(text, {&decimal, 1});
  spelling.places = take_digits(text).size();
  spelling.exponent = !text.empty();
  return spelling;
}

/// Whether two digits have a dash, slash or colon between them, as no number's do.
bool has_date_mark(std::string_view text) {
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    const char mark = text[at];
    if ((mark == '-' || mark == '/' || mark == ':') && is_digit(text[at - 1]) &&
        is_digit(text[at + 1]))
      return true;
  }
  return false;
}

std::optional<Cell> as_number(std::string_view text, char decimal) {
  const std::optional<Amount> point = parse_amount(text, '.');
  const std::optional<Amount> comma = parse_amount(text, ',');
  if (!point && !comma) return std::nullopt;
  Cell cell{point ? Form::point : Form::comma, no_value, point ? point->unit : comma->unit};
  if (point && comma) {
    if (point->value == comma->value) {
      cell.form = Form::whole;
    } else {
      const bool has_point = std::abs(point->value) < std::abs(comma->value);
      cell.form = has_point ? Form::point_or_group : Form::comma_or_group;
    }
  }
  if (const auto& chosen = decimal == '.' ? point : comma) cell.value = chosen->value;
  return cell;
}

/// Whether its first number is short, with a mark after it.
bool may_need_order(std::string_view text) {
  text = {std::ranges::find_if(text, is_digit), text.end()};
  return take_digits(text).size() <= 2 && text.find_first_of("/.-") == 0;
}

Cell as_date(std::string_view text, bool extended) {
  const auto day = parse_moment(text, {.order = DateOrder::day_first, .extended = extended});
  const auto month =
      may_need_order(text)
          ? parse_moment(text, {.order = DateOrder::month_first, .extended = extended})
          : day;
  if (!day && !month) return {Form::word};
  Form form = day ? Form::day_first : Form::month_first;
  if (day && month) form = day->clock == month->clock ? Form::date : Form::either_date;
  const Moment& moment = day ? *day : *month;
  return {.form = day && is_time_of_day(text) ? Form::time : form,
          .offset = moment.offset,
          .short_year = moment.short_year};
}

/// For a whole number: whether it is a telephone number, or has an E that no program writes so.
bool is_spelled_as_code(std::string_view text) {
  constexpr std::ptrdiff_t shortest_telephone = 10;
  if (text.starts_with('+'))
    return std::ranges::count_if(text, is_digit) >= shortest_telephone &&
           text.find(',') == std::string_view::npos;
  const std::string_view before = take_digits(text);
  const bool capital = take_prefix(text, "E");
  if (before.empty() || !(capital || take_prefix(text, "e"))) return false;
  const std::string_view after = take_digits(text);
  if (before.size() == 1) return text.empty() && after.size() > 2 && after[0] == '0';
  return text.empty() && (capital || before[0] == '0' || after.size() > 2 || before.size() > 3 ||
                          (after.size() == 2 && after[0] > '1'));
}

}  // namespace

std::string_view trim_cell(std::string_view text) {
  const auto is_padding = [](char c) { return c == ' ' || c == '\0' || (c >= '\t' && c <= '\r'); };
  while (!text.empty()) {
    if (is_padding(text.front())) {
      text.remove_prefix(1);
    } else if (is_padding(text.back())) {
      text.remove_suffix(1);
    } else if (((text.front() | text.back()) & 0x80) == 0 ||
               !(take_prefix(text, "\u00a0") || take_suffix(text, "\u00a0") ||
                 take_prefix(text, "\u3000") || take_suffix(text, "\u3000") ||
                 take_prefix(text, "\ufeff"))) {
      break;
    }
  }
  return text;
}

std::string narrowed(std::string_view text) {
  if (std::ranges::none_of(text, [](char c) { return (c & 0x80) != 0; })) return std::string(text);
  std::string result;
  while (!text.empty()) {
    const bool in_block = text.size() >= 3 && text[0] == '\xef' && (text[1] & 0xfe) == 0xbc;
    const int offset = in_block ? (text[1] & 1) << 6 | (text[2] & 0x3f) : 0;
    if (offset >= 0x01 && offset <= 0x5e) {  // U+FF01 to U+FF5E stand for '!' to '~'.
      result += static_cast<char>(' ' + offset);
      text.remove_prefix(3);
    } else if (take_prefix(text, "\u2212")) {
      result += '-';
    } else {
      result += text.front();
      text.remove_prefix(1);
    }
  }
  return result;
}

std::optional<bool> parse_boolean(std::string_view text) {
  if (equal_ignoring_case(text, "true")) return true;
  if (equal_ignoring_case(text, "false")) return false;
  return std::nullopt;
}

MissingValues::MissingValues(const ReadOptions& options)
    // Not in every letter case: "Na" is sodium and "Nan" a name. "None" is often a real category.
    : spellings_(options.missing.value_or(
          std::vector<std::string>{"?", "NA", "na", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL",
                                   "Null", "\\N", "NaN", "nan", "NAN", "-nan", "NaT"})) {
  for (std::string& spelling : spellings_) {
    spelling = std::string(trim_cell(spelling));
    longest_ = std::max(longest_, spelling.size());
    first_bytes_.set(static_cast<unsigned char>(spelling[0]));
    has_numbers_ = has_numbers_ || std::any_of(spelling.begin(), spelling.end(), is_digit);
  }
}

bool MissingValues::contains(std::string_view text) const {
  if (text.empty()) return true;
  return text.size() <= longest_ && first_bytes_[static_cast<unsigned char>(text[0])] &&
         std::find(spellings_.begin(), spellings_.end(), text) != spellings_.end();
}

std::vector<double> MissingValues::numbers() const {
  std::vector<double> values;
  for (const std::string& spelling : spellings_) {
    if (const auto value = parse_plain_number(spelling, '.')) values.push_back(*value);
  }
  return values;
}

Cell classify_number(std::string_view text, char decimal) {
  if (has_date_mark(text)) return {Form::word};
  if (const auto value = parse_plain_number(text, decimal))
    return {form_of(spelling_of(text, decimal), decimal), *value};
  return as_number(text, decimal).value_or(Cell{Form::word});
}

Cell classify(std::string_view text, char decimal, const MissingValues& missing, Rules rules) {
  if (missing.contains(text)) return {};
  if (const auto truth = parse_boolean(text)) return {Form::boolean, *truth ? 1.0 : 0.0};
  if (std::none_of(text.begin(), text.end(), may_be_digit))
    return {.form = Form::word, .digitless = true};
  Cell cell = classify_number(text, decimal);
  if (cell.form == Form::word) return as_date(text, rules.reads_annotations());
  if (cell.form == Form::whole && rules.reads_annotations() && is_spelled_as_code(text))
    cell.form = Form::code;
  return cell;
}

}  // namespace sprat::table
