#include "features/columns/level_matcher.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <vector>

#include "features/encoding.h"
#include "table/spelling.h"
#include "table/values.h"

namespace sprat::features {
namespace {

constexpr std::size_t several = SIZE_MAX;

using Keys = std::vector<std::string>;

/// Without what makes a spreadsheet keep a code as text: '007 or ="007".
std::string_view unguarded(std::string_view text) {
  if (table::take_prefix(text, "=\"")) table::take_suffix(text, "\"");
  table::take_prefix(text, "'");
  return text;
}

/// The same for 02134, 2134.0 and 2,134, and for 5% and 5.00%.
Keys digit_keys(std::string_view spelling) {
  std::string_view text = unguarded(spelling);
  table::take_prefix(text, "+");
  if (!text.empty() && std::ranges::all_of(text, table::is_digit))
    return {std::string(text.substr(std::min(text.find_first_not_of('0'), text.size() - 1)))};
  std::optional<table::Amount> amount = table::parse_amount(text, '.');
  if (!amount) amount = table::parse_amount(text, ',');
  if (!amount || std::abs(amount->value) >= 1e15) return {};
  return {fmt::format("{}{}", amount->value + 0.0, amount->unit)};
}

std::optional<double> plain_number(std::string_view text) {
  const std::optional<double> number = table::parse_plain_number(text, '.');
  return number ? number : table::parse_plain_number(text, ',');
}

/// The decimal places that a spreadsheet has left of a long number: 2 in 1.23E+11. It also keeps
/// only 15 digits of one that it writes in full.
std::optional<int> places_left(std::string_view text) {
  if (text.size() > table::exact_digits && text.ends_with('0') &&
      std::ranges::all_of(text, table::is_digit) &&
      text.find_first_not_of('0', table::exact_digits) == std::string_view::npos)
    return static_cast<int>(table::exact_digits);
  const std::size_t exponent = std::min(text.find("E+"), text.find("e+"));
  if (exponent > table::exact_digits + 1 || !plain_number(text)) return std::nullopt;
  return std::max(static_cast<int>(exponent) - 2, 0);
}

Keys rounded_keys(std::string_view text, int places) {
  const std::optional<double> number = plain_number(text);
  if (!number) return {};
  if (places < static_cast<int>(table::exact_digits))
    return {fmt::format("{:.{}e}", *number, places)};
  return {fmt::format("{} {}", text.substr(0, table::exact_digits), text.size())};
}

/// A key for each order, so that the codes 1.2.10 and 2.1.10 do not meet by one of each.
Keys date_keys(std::string_view text) {
  const auto day_first = table::parse_date(text, DateOrder::day_first);
  const auto month_first = table::parse_date(text, DateOrder::month_first);
  if (!day_first && !month_first) return {};
  return {fmt::format("d{}", day_first ? *day_first : *month_first),
          fmt::format("m{}", month_first ? *month_first : *day_first)};
}

/// A spreadsheet turns the range 1-2 into 2-Jan or 1-Feb, and 10/49 into Oct-49.
Keys day_and_month_keys(std::string_view spelling) {
  constexpr auto months = std::to_array<std::string_view>(
      {"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"});
  const std::size_t cut = spelling.find_first_of("-/");
  if (cut == std::string_view::npos) return {};
  std::vector<double> parts;
  for (const std::string_view part : {spelling.substr(0, cut), spelling.substr(cut + 1)}) {
    const auto* month = std::ranges::find(months, table::lower_case(part));
    const std::optional<double> number = month == months.end()
                                             ? table::parse_plain_number(part, '.')
                                             : static_cast<double>(month - months.begin() + 1);
    if (!number) return {};
    parts.push_back(*number);
  }
  return {fmt::format("{} {}", std::min(parts[0], parts[1]), std::max(parts[0], parts[1]))};
}

}  // namespace

Keys LevelMatcher::keys_of(const std::string& text, Likeness likeness, int places) const {
  switch (likeness) {
    case Likeness::same: return {text};
    case Likeness::value: return {spelling_key(text, decimal_)};
    case Likeness::text: return {table::folded(text)};
    case Likeness::digits: return digit_keys(text);
    case Likeness::rounded: return rounded_keys(text, places);
    case Likeness::date: return date_keys(text);
    case Likeness::day_and_month: return day_and_month_keys(text);
  }
  return {};
}

const LevelMatcher::Index& LevelMatcher::index(Likeness likeness, int places) {
  const auto [entry, is_new] = indices_.try_emplace({likeness, places});
  for (std::size_t level = 0; is_new && level < levels_.size(); ++level) {
    for (std::string& key : keys_of(levels_[level], likeness, places)) {
      std::size_t& known = entry->second.try_emplace(std::move(key), level).first->second;
      if (known != level && rules_.matches_respellings()) known = several;
    }
  }
  return entry->second;
}

std::optional<std::size_t> LevelMatcher::find(const std::string& spelling) {
  std::optional<std::size_t> found;
  const auto look_up = [&](Likeness likeness, int places = 0) {
    const Index& known = index(likeness, places);
    if (known.empty()) return false;
    for (const std::string& key : keys_of(spelling, likeness, places)) {
      const auto entry = known.find(key);
      if (entry != known.end()) found = !found || found == entry->second ? entry->second : several;
    }
    return found.has_value();
  };
  if (look_up(Likeness::same)) return found;
  // 1.23E+11 has lost digits, so it is no more 123000000000 than any number that rounds to it.
  const std::optional<int> places =
      rules_.matches_respellings() ? places_left(spelling) : std::nullopt;
  if (!(places && look_up(Likeness::rounded, *places)) && !look_up(Likeness::value) &&
      rules_.matches_respellings() && !look_up(Likeness::text) && !look_up(Likeness::digits) &&
      !look_up(Likeness::date) && std::ranges::any_of(spelling, table::is_letter))
    look_up(Likeness::day_and_month);
  return found == several ? std::nullopt : found;
}

}  // namespace sprat::features
