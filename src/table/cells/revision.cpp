#include "table/cells/revision.h"

#include <algorithm>
#include <string>
#include <utility>

#include "table/spelling.h"

namespace sprat::table {
namespace {

/// Among the codes of continents, sales regions or countries, NA is North America or Namibia.
/// Among American states, or any words, it is R's missing value.
bool revise_missing_word(ColumnState& state) {
  const Column& column = state.column;
  const std::vector<std::string>& levels = column.levels;
  constexpr std::size_t most_codes = 300;
  if (column.missing == 0 || levels.empty() || column.level_count() > most_codes ||
      column.unlisted || column.verbatim)
    return false;
  const auto is_code = [](const std::string& level) {
    return level.size() >= 2 && level.size() <= 4 && std::ranges::all_of(level, is_upper);
  };
  const auto is_pair = [](const std::string& level) { return level.size() == 2; };
  const auto is_america = [](const std::string& level) {
    return lower_case(level).find("america") != std::string::npos;
  };
  const auto is_region = [](const std::string& level) {
    return is_among(lower_case(level), {"eu", "emea", "apac", "latam", "anz", "mea", "apj", "euw",
                                        "eune", "intl", "europe", "asia"});
  };
  const auto is_continent = [](const std::string& level) {
    return is_among(lower_case(level), {"af", "an", "as", "eu", "oc", "sa"});
  };
  const auto is_state = [](const std::string& level) {
    constexpr std::string_view states =
        "AK AL AR AZ CA CO CT DC DE FL GA HI IA ID IL IN KS KY LA MA MD ME MI MN MO MS MT NC ND NE "
        "NH NJ NM NV NY OH OK OR PA PR RI SC SD TN TX UT VA VT WA WI WV WY GU VI";
    return states.find(level) != std::string_view::npos;
  };
  const bool regions =
      (std::ranges::any_of(levels, is_region) && std::ranges::none_of(levels, is_america)) ||
      std::ranges::all_of(levels, is_continent);
  const bool pairs = levels.size() > 1 && std::ranges::all_of(levels, is_code) &&
                     std::ranges::count_if(levels, is_pair) > std::ssize(levels) / 2 &&
                     !std::ranges::all_of(levels, is_state);
  if (!regions && !pairs) return false;
  state.column.format.kept_word = std::ranges::all_of(levels[0], is_lower) ? "na" : "NA";
  state.plan.word_guessed = !regions;
  return true;
}

}  // namespace

bool revise(ColumnState& state, std::size_t rows, const ReadOptions& options) {
  Column& column = state.column;
  if (state.request.skip || state.is_fixed() || !state.rules.revises_columns()) return false;
  if (std::exchange(state.revised_as, column.kind) == column.kind) {
    // The word was tried, and may not have been there.
    std::string& word = column.format.kept_word;
    if (std::ranges::find(column.levels, word) == column.levels.end()) word.clear();
    return false;
  }
  switch (column.kind) {
    case ColumnKind::number: return revise_numbers(state, rows);
    case ColumnKind::date: return revise_dates(state, rows);
    case ColumnKind::category:
      if (state.stats.count(Form::code) > 0 && !state.request.kind && !state.request.literal &&
          !column.declared && !column.verbatim)
        return revise_as_dates(state, rows);
      return !options.missing && revise_missing_word(state);
    case ColumnKind::text: break;
  }
  return false;
}

}  // namespace sprat::table
