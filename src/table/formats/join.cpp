// Several files as one table. Each has its own layout, and their columns are matched by name.
#include <algorithm>
#include <map>

#include "base/error.h"
#include "table/formats/formats.h"
#include "table/formats/text_builder.h"
#include "table/spelling.h"
#include "table/value_type.h"

namespace sprat::table {
namespace {

std::optional<char> decimal_mark_of(const TextTable& part) {
  const bool has_fractions = std::ranges::any_of(part.types, [](const StoredType& type) {
    return is_number_type(type.name) && !is_integer_type(type.name);
  });
  return has_fractions ? '.' : part.structure.shown_decimal;
}

class Joiner {
 public:
  Joiner(const std::string& name, const ReadContext& context)
      : source_(std::make_unique<Source>(name, "", "", context.pool, context.budget)),
        builder_(*source_, context) {}

  void add(const TextTable& part, const Part& file) {
    RawRows rows(part);
    std::vector<std::string> names = names_of(part, rows);
    std::vector<StoredType> types = part.types;
    // The folders' keys come first, since the last column is the default target.
    std::vector<std::string> values;
    for (const auto& [key, value] : file.keys) {
      if (match_names({&key, 1}, names)[0]) continue;
      names.insert(names.begin() + std::ssize(values), key);
      types.emplace(types.begin());
      values.push_back(value);
    }
    const std::vector<std::size_t> places = match(part, names, types);
    check_decimal_mark(part);

    const Origins* origins = part.structure.body.origins.get();
    builder_.start_file(part.source->name(), origins == nullptr || origins->files[0].has_lines);
    std::vector<std::optional<std::string_view>> cells(types_.size());
    for (std::size_t key = 0; key < values.size(); ++key) {
      if (!values[key].empty()) cells[places[key]] = values[key];
    }
    std::size_t count = 0;
    for (bool more = std::exchange(row_in_hand_, false) || rows.next(); more; more = rows.next()) {
      for (std::size_t at = values.size(); at < places.size(); ++at)
        cells[places[at]] = rows.cell(at - values.size());
      const std::size_t line = rows.cursor().line();
      builder_.add_row(cells, origins != nullptr ? origins->numbers.line(line) : line);
      ++count;
    }
    for (const Warning& warning : part.warnings(rows.cursor().issues(), count)) warn(warning);
    layout_->has_captions = layout_->has_captions || part.layout.has_captions;
    if (layout_->format != part.layout.format) layout_->format = "mixed";
    ++files_;
  }

  TextTable finish() && {
    TextTable table =
        std::move(builder_).finish(std::move(source_), columns_.names(), types_, columns_.order());
    layout_->names = table.layout.names;
    layout_->files = files_;
    table.layout = *layout_;
    table.structure.likely_decimal = decimal_ ? decimal_->first : '.';
    for (Warning& warning : warnings_) {
      if (const auto others = std::exchange(warned_[warning.code], {}); others.size() > 1)
        warning.message += tr(" The like holds for {}.", count_of(others.size() - 1, "other file"));
      table.structure.warnings.push_back(std::move(warning));
    }
    return table;
  }

 private:
  /// Of a part's own columns. An unnamed index has an empty one.
  std::vector<std::string> names_of(const TextTable& part, RawRows& rows) {
    const std::string& name = part.source->name();
    std::vector<std::string> names = part.layout.names;
    if (part.structure.unnamed_index) names[0].clear();
    if (!layout_) {
      layout_ = part.layout;
      first_ = {name, names};
    }
    if (part.layout.has_header == layout_->has_header) return names;
    if (part.layout.has_header) {
      fail(tr("{}: it has a header, but {} seems to have none.", name, first_.first),
           tr("Put a file with a header first, or give --header or --no-header."));
    }
    if (names.size() != first_.second.size()) {
      fail(tr("{}: it has no header and {}, but {} has {}.", name, count_of(names.size(), "column"),
              first_.first, grouped(first_.second.size())),
           tr("The files of one table need the same columns."));
    }
    // Among words alone, a header can pass for a row.
    row_in_hand_ = rows.next();
    for (std::size_t at = 0; row_in_hand_ && at < names.size(); ++at)
      names[at] = trim_cell(rows.cell(at).value_or(""));
    if (row_in_hand_ && std::ranges::is_permutation(names, first_.second)) {
      row_in_hand_ = false;
      return names;
    }
    warn({"columns_matched_by_position",
          tr("{}: it has no header, so its columns are taken to be in the order of {}.", name,
             first_.first)});
    return first_.second;
  }

  /// Where each of a part's columns goes.
  std::vector<std::size_t> match(const TextTable& part, const std::vector<std::string>& names,
                                 const std::vector<StoredType>& types) {
    const std::string& name = part.source->name();
    const auto refuse = [](const std::string& lacking, const std::string& column,
                           const std::string& having) {
      if (column.empty()) return;  // pandas writes an index only for some frames.
      fail(tr("{}: there is no column {}, which {} has.", lacking, quote(column), having),
           tr("The files of one table need the same columns, in any order."));
    };
    const auto known = match_names(columns_.names(), names);
    std::vector<std::size_t> places(names.size(), SIZE_MAX);
    for (std::size_t column = 0; column < known.size(); ++column) {
      if (known[column]) {
        places[*known[column]] = column;
      } else if (!part.omits_empty_columns) {
        refuse(name, columns_.names()[column], owners_[column]);
      }
    }
    for (std::size_t at = 0; at < names.size(); ++at) {
      if (places[at] == SIZE_MAX) {
        if (complete_) refuse(*complete_, names[at], name);
        places[at] = columns_.find_or_add(names[at]);
        types_.push_back(types[at]);
        owners_.push_back(name);
      }
      StoredType& type = types_[places[at]];
      type = {common_type(type.name, types[at].name), type.categorical && types[at].categorical};
      if (at > 0) columns_.precedes(places[at - 1], places[at]);
    }
    if (!complete_ && !part.omits_empty_columns) complete_ = name;
    return places;
  }

  /// A column has one decimal mark, and with the wrong one 1,234 is a thousand times too large.
  void check_decimal_mark(const TextTable& part) {
    const std::optional<char> mark = decimal_mark_of(part);
    if (!mark) return;
    const std::string& name = part.source->name();
    if (!decimal_) decimal_.emplace(*mark, name);
    if (decimal_->first == *mark) return;
    fail(tr("{}: its numbers have a decimal comma, but those of {} have a point.",
            *mark == ',' ? name : decimal_->second, *mark == ',' ? decimal_->second : name),
         tr("Save the files of one table with the same decimal mark."));
  }

  /// Only the first file with such a warning is quoted.
  void warn(const Warning& warning) {
    std::set<std::size_t>& files = warned_[warning.code];
    files.insert(files_);
    if (files.size() == 1) warnings_.push_back(warning);
  }

  std::unique_ptr<Source> source_;
  TextBuilder builder_;
  std::size_t files_ = 0;
  std::optional<Layout> layout_;
  std::pair<std::string, std::vector<std::string>> first_;  ///< That file's name and columns.
  bool row_in_hand_ = false;

  ColumnSet columns_;
  std::vector<StoredType> types_;
  std::vector<std::string> owners_;      ///< The first file that had each column.
  std::optional<std::string> complete_;  ///< The first file that must have them all.
  std::optional<std::pair<char, std::string>> decimal_;

  std::vector<Warning> warnings_;
  std::map<std::string, std::set<std::size_t>> warned_;  ///< The files, by code.
};

}  // namespace

TextTable join_parts(const std::string& name, const Parts& parts, const ReadContext& context,
                     FunctionRef<TextTable(const std::string& path)> open) {
  Joiner joiner(name, context);
  for (const Part& file : parts.files) {
    context.budget.poll();
    joiner.add(open(file.path), file);
  }
  TextTable table = std::move(joiner).finish();
  std::vector<Warning>& warnings = table.structure.warnings;
  warnings.insert(warnings.begin(), parts.warnings.begin(), parts.warnings.end());
  return table;
}

}  // namespace sprat::table
