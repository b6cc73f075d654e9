#include "table/cells/levels.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <unordered_map>

#include "table/values.h"

namespace sprat::table {
namespace {

constexpr auto blanks =
    std::to_array<std::string_view>({" ", "\t", "\r", "\n", "\u00a0", "\u202f", "\u3000"});

/// Takes a combining accent, U+0300 to U+033F.
bool take_accent(std::string_view& text) {
  if (text.size() < 2 || text[0] != '\xcc') return false;
  text.remove_prefix(2);
  return true;
}

/// Takes a Latin letter that has its accent built in, U+00C0 to U+017F.
bool take_accented_letter(std::string_view& text) {
  if (text.size() < 2 || text[0] < '\xc3' || text[0] > '\xc5') return false;
  text.remove_prefix(2);
  return true;
}

bool has_separate_accent(std::string_view text) {
  return text.find('\xcc') != std::string_view::npos;
}

/// `level` with each accented letter as "?", whether the accent is built in or follows it as a
/// separate character, as macOS writes it.
std::string without_accents(std::string_view level) {
  std::string result;
  while (!level.empty()) {
    if (!result.empty() && take_accent(level)) {
      result.back() = '?';
    } else if (take_accented_letter(level)) {
      result += '?';
    } else {
      result += level.front();
      level.remove_prefix(1);
    }
  }
  return result;
}

/// `level` with each run of blanks as one space, and with quotes and dashes as a keyboard has them.
/// Text from a web page or a word processor has other ones.
std::string as_typed(std::string_view level) {
  std::string result;
  while (!level.empty()) {
    const auto take = [&](std::string_view mark) { return take_prefix(level, mark); };
    if (std::ranges::any_of(blanks, take)) {
      if (!result.ends_with(' ')) result += ' ';
    } else if (take("\u2018") || take("\u2019")) {
      result += '\'';
    } else if (take("\u201c") || take("\u201d")) {
      result += '"';
    } else if (take("\u2013") || take("\u2014")) {
      result += '-';
    } else {
      result += level.front();
      level.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace

std::optional<std::pair<std::size_t, std::size_t>> find_twin_levels(
    std::span<const std::string> levels, std::size_t all) {
  constexpr std::size_t most_levels = 2000;
  if (all > most_levels) return std::nullopt;
  const bool separate_accents = std::any_of(levels.begin(), levels.end(), has_separate_accent);
  std::unordered_map<std::string, std::size_t> seen;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    std::string key = as_typed(narrowed(levels[level]));
    if (key.ends_with('.')) key.pop_back();
    if (key.size() > 1) key = lower_case(key);  // The letters "a" and "A" may well be two classes.
    if (separate_accents) key = without_accents(key);
    const auto [twin, added] = seen.try_emplace(std::move(key), level);
    if (!added) return std::pair(twin->second, level);
  }
  return std::nullopt;
}

std::size_t count_rows_within(std::string_view level, std::size_t width) {
  const std::ptrdiff_t lines = std::ranges::count(level, '\n');
  const auto fits = [&](char delimiter) {
    const auto separators = static_cast<std::ptrdiff_t>(width) - 1;
    return std::abs(std::ranges::count(level, delimiter) - lines * separators) <= 1;
  };
  return width > 1 && lines >= 3 && std::ranges::any_of(std::string_view(",;\t|"), fits) ? lines
                                                                                         : 0;
}

}  // namespace sprat::table
