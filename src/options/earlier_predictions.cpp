// Telling sprat's own predictions from a user's table, in any format.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "options/file_kind.h"
#include "system/files.h"
#include "table/reader.h"
#include "table/spelling.h"

namespace sprat::options {
namespace {

/// A key for the cache, and what changes when the file is written to.
std::pair<std::string, std::string> receipt_of(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const fs::path file = fs::canonical(system::as_path(path), ignored);
  return {fmt::format("predictions/{:x}", std::hash<std::string>()(system::path_text(file))),
          fmt::format("{}/{}", fs::file_size(file, ignored),
                      fs::last_write_time(file, ignored).time_since_epoch().count())};
}

/// None unless it is a table, and all that the file holds.
std::vector<std::string> header_of(const std::string& path) {
  try {
    return table::stored_names(path);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

void remember_predictions(const std::string& path) {
  if (system::is_stream(path)) return;
  const auto [key, state] = receipt_of(path);
  system::write_cached(key, state);
}

bool holds_predictions(const std::string& path, std::span<const std::string> carried) {
  if (const auto [key, state] = receipt_of(path); system::read_cached(key) == state) return true;
  const std::vector<std::string> names = header_of(path);
  auto next = std::ranges::find(names, "prediction");
  if (next == names.end()) return false;
  const auto places = table::match_names({names.begin(), next++}, carried);
  if (!std::ranges::all_of(places, [](auto place) { return place.has_value(); })) return false;
  const auto skip_all = [&](std::string_view prefix) {
    const auto first = next;
    while (next != names.end() && next->starts_with(prefix)) ++next;
    return next != first;
  };
  skip_all("probability_");
  if (names.end() - next >= 2 && next[0] == "lower" && next[1] == "upper") next += 2;
  if (next == names.end()) return true;
  return *next++ == "base" && skip_all("contribution_") && next == names.end();
}

}  // namespace sprat::options
