#include "table/reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/text.h"
#include "table/spelling.h"
#include "table/values.h"

namespace sprat::table {
namespace {

/// Levenshtein's distance, blind to letter case.
std::size_t edit_distance(std::string_view first, std::string_view second) {
  std::vector<std::size_t> row(second.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : first) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replace = diagonal + (to_lower(c) != to_lower(second[at - 1]));
      diagonal = row[at];
      row[at] = std::min({replace, row[at] + 1, row[at - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

const std::string* closest_name(std::span<const std::string> names, std::string_view wanted) {
  constexpr std::size_t compared = 64;
  const std::string* closest = nullptr;
  std::size_t least = std::min(wanted.size(), compared) / 3 + 1;
  for (const std::string& name : names) {
    const std::size_t distance =
        edit_distance(wanted.substr(0, compared), std::string_view(name).substr(0, compared));
    if (distance < least) {
      least = distance;
      closest = &name;
    }
  }
  return closest;
}

std::vector<std::string> make_names_unique(std::vector<std::string>& names) {
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, std::size_t> uses;
  std::vector<std::string> repeated;
  for (std::size_t index = 0; index < names.size(); ++index) {
    const bool unnamed = names[index].empty();
    const std::string base = unnamed ? std::to_string(index + 1) : names[index];
    if (unnamed && taken.insert(base).second) {
      names[index] = base;
      continue;
    }
    if (!unnamed && uses.try_emplace(base, 1).second) continue;
    std::size_t next = unnamed ? 1 : uses[base];
    if (!unnamed && next == 1) repeated.push_back(base);
    do {
      names[index] = fmt::format("{}_{}", base, ++next);
    } while (!taken.insert(names[index]).second);
    if (!unnamed) uses[base] = next;
  }
  return repeated;
}

std::size_t find_name(std::span<const std::string> names, std::string_view column,
                      std::string_view flag, const std::string& table, bool has_header,
                      bool in_memory) {
  column = trim(column);
  const auto exact = std::find(names.begin(), names.end(), column);
  if (exact != names.end()) return exact - names.begin();

  std::size_t position = 0;
  const char* end = column.data() + column.size();
  const bool numeric = std::from_chars(column.data(), end, position).ptr == end;
  if (numeric && position >= 1 && position <= names.size()) return position - 1;
  const std::string wanted(column);
  if (const auto alike = match_names({&wanted, 1}, names)[0]) return *alike;

  std::string hint;
  if (!has_header && in_memory) {
    hint = tr("Its columns have no names, so give a position from 1 to {}.", names.size());
  } else if (!has_header) {
    hint =
        tr("The file has no header, so give a position from 1 to {}. If its first "
           "line does hold names, add --header.",
           names.size());
  } else {
    if (const std::string* close = closest_name(names, column)) {
      hint = tr("Did you mean {}? ", quote(*close));
    }
    hint += tr("The columns are {}.", quote_list(names, 20));
  }
  fail(flag.empty() ? tr("{}: there is no column {}.", table, quote(column))
                    : tr("{}: there is no column {} for {}.", table, quote(column), flag),
       hint);
}

std::size_t Reader::find_column(std::string_view column, std::string_view flag) const {
  return find_name(layout_.names, column, flag, name_, layout_.has_header, layout_.in_memory);
}

}  // namespace sprat::table
