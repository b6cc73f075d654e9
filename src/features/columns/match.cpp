#include "features/encode.h"

#include <algorithm>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "features/columns/level_matcher.h"
#include "table/spelling.h"

namespace sprat::features {
namespace {

ColumnPlaces by_name(const Encoding& encoding, const std::vector<std::string>& names) {
  std::vector<std::string> wanted;
  wanted.reserve(encoding.columns.size());
  for (const SourceColumn& column : encoding.columns) wanted.push_back(column.name);
  return table::match_names(wanted, names);
}

std::vector<std::string> absent_columns(const Encoding& encoding, const ColumnPlaces& places) {
  std::vector<std::string> absent;
  for (std::size_t index = 0; index < places.size(); ++index) {
    if (encoding.columns[index].used && !places[index])
      absent.push_back(encoding.columns[index].name);
  }
  return absent;
}

/// Only two widths leave no doubt about which column is which: all of them, or all but the target.
ColumnPlaces by_position(const Encoding& encoding, const Target& target,
                         const table::Reader& reader) {
  const std::size_t expected = encoding.columns.size();
  const std::size_t found = reader.layout().names.size();
  if (found != expected && found + 1 != expected) {
    fail(tr("{}: found {}, but the model was trained on {} ({} without the target).", reader.name(),
            count_of(found, "column"), grouped(expected), grouped(expected - 1)),
         !encoding.had_header
             ? tr("The training table had no header, so columns are matched by position.")
         : reader.layout().in_memory
             ? tr("Columns that have names are matched by name instead.")
             : tr("With a header line, columns are matched by name instead."));
  }
  ColumnPlaces places(expected);
  for (std::size_t index = 0, place = 0; index < expected; ++index) {
    if (found == expected || index != target.column) places[index] = place++;
  }
  return places;
}

/// Whether a spelling stands for one of `levels`, which outlive the result.
auto among(const std::vector<std::string>& levels, table::Rules rules) {
  return [matcher = LevelMatcher(levels, rules)](const std::string& level) mutable {
    return matcher.find(level).has_value();
  };
}

}  // namespace

table::LayoutHints layout_hints(const Encoding& encoding, const Target& target) {
  table::LayoutHints hints = {encoding.had_header, encoding.delimiter};
  hints.had_captions = encoding.had_captions;
  hints.target = target.column;
  for (const SourceColumn& column : encoding.columns) {
    hints.columns.push_back(
        {column.name, column.used ? std::optional(column.kind) : std::nullopt, column.levels});
  }
  table::KnownColumn& known = hints.columns[target.column];
  known.kind = target.task == Task::regression ? ColumnKind::number : ColumnKind::category;
  known.levels = target.labels;
  return hints;
}

Warning matched_by_position(const std::string& table, bool has_header, bool in_memory) {
  const std::string cause = has_header  ? (in_memory ? tr("the training table had no header")
                                                     : tr("the training file had no header"))
                            : in_memory ? tr("this table has no header")
                                        : tr("this file has no header");
  return {"columns_matched_by_position", tr("{}: {}, so columns are matched by position. They must "
                                            "be in the same order as in training.",
                                            table, cause)};
}

ColumnPlaces match_columns(const Encoding& encoding, const Target& target, bool needs_target,
                           const table::Reader& reader, std::vector<Warning>& warnings) {
  const table::Layout& layout = reader.layout();
  const std::string_view holder = layout.in_memory ? translated("table") : translated("file");
  ColumnPlaces places;
  if (encoding.had_header && layout.has_header) {
    places = by_name(encoding, layout.names);
    if (const auto absent = absent_columns(encoding, places); !absent.empty()) {
      fail(tr("{}: the model needs {} {}.", reader.name(),
              absent.size() == 1 ? "column" : "columns", quote_list(absent)),
           tr("The {} has {}.", holder, quote_list(layout.names, 20)));
    }
  } else {
    places = by_position(encoding, target, reader);
    if (encoding.had_header != layout.has_header)
      warnings.push_back(matched_by_position(reader.name(), layout.has_header, layout.in_memory));
  }
  if (needs_target && !places[target.column]) {
    fail(tr("{}: the target, column {}, is not in the {}.", reader.name(),
            quote(encoding.columns[target.column].name), holder),
         tr("Scoring needs the true values. For predictions alone, use `sprat predict`."),
         "target_absent");
  }
  return places;
}

std::vector<table::ColumnRequest> column_requests(const Encoding& encoding, const Target& target,
                                                  bool needs_target, const ColumnPlaces& places,
                                                  const table::Layout& layout) {
  const bool same_locale =
      (encoding.delimiter == ';') == (layout.delimiter == ';') || layout.names.size() == 1;
  const auto format_of = [&](const SourceColumn& column) {
    // By the first rules, training settles only what it had to, and for a file of its own kind.
    const bool settled = column.kind == ColumnKind::date ? column.format.uses_order : same_locale;
    return settled || encoding.rules.fixed_formats() ? std::optional(column.format) : std::nullopt;
  };
  std::vector<table::ColumnRequest> requests(layout.names.size(), {.skip = true});
  for (std::size_t index = 0; index < places.size(); ++index) {
    const SourceColumn& column = encoding.columns[index];
    if (column.used)
      requests[*places[index]] = {
          .kind = column.kind == ColumnKind::text ? ColumnKind::category : column.kind,
          .format = format_of(column),
          .wide = column.wide,
          .needed = among(column.levels, encoding.rules),
          .other_locale = !same_locale,
          .lenient = true,
          .needs_unlisted = std::ranges::count(encoding.texts, index, &NGrams::column) > 0};
  }
  if (needs_target) {
    const ColumnKind kind =
        target.task == Task::regression ? ColumnKind::number : ColumnKind::category;
    requests[*places[target.column]] = {.kind = kind,
                                        .format = format_of(encoding.columns[target.column]),
                                        .wide = true,
                                        .needed = among(target.labels, {}),
                                        .other_locale = !same_locale};
  }
  return requests;
}

}  // namespace sprat::features
