// Collecting the rows of another format, or of several files, as comma-separated text.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "table/csv/text_table.h"
#include "table/dictionary.h"

namespace sprat::table {

/// As a field of comma-separated text: a null is empty, and an empty string is in quotes. It is
/// also quoted for other separators, on which a spreadsheet may split instead.
void append_field(std::optional<std::string_view> cell, std::string& line, char delimiter = ',');

/// The columns of rows that each have some of them.
class ColumnSet {
 public:
  /// Numbered in order of first appearance.
  std::size_t find_or_add(std::string_view name);
  const std::vector<std::string>& names() const { return names_.levels(); }

  /// Notes that some row has `column` just before `next`.
  void precedes(std::size_t column, std::size_t next);
  /// As all the rows have them. Where they disagree, the first decides.
  std::vector<std::size_t> order() const;

 private:
  Dictionary names_;
  std::set<std::pair<std::size_t, std::size_t>> pairs_;
  std::vector<std::size_t> last_next_;
};

/// The text goes to disk once the budget cannot hold it.
class TextBuilder {
 public:
  /// `source` and `context` outlive it.
  TextBuilder(const Source& source, const ReadContext& context);

  /// The rows from now on come from that file.
  void start_file(const std::string& name, bool has_lines);
  /// `number` is its line or row in that file. It may lack columns at its end.
  void add_row(std::span<const std::optional<std::string_view>> cells, std::size_t number);
  /// Rows that are spelled already, and are numbered from 1.
  void add_text(std::string_view text);

  /// The rows are a sheet's: their header has yet to be found.
  TextTable finish_sheet(std::unique_ptr<Source> source) &&;
  /// The table has just the columns in `order`. Both `names` and `types` are in the rows' order.
  TextTable finish(std::unique_ptr<Source> source, std::span<const std::string> names,
                   std::span<const StoredType> types, std::span<const std::size_t> order) &&;

 private:
  void start_row(std::size_t number);
  Bytes rearranged(const Bytes& text, std::span<const std::size_t> order) const;

  const std::string& name_;
  const ReadContext& context_;
  Spool spool_;
  std::shared_ptr<Origins> origins_ = std::make_shared<Origins>();
  std::string row_;
  std::size_t line_ = 1;
  std::size_t rows_ = 0;
  std::set<std::size_t> widths_;
};

}  // namespace sprat::table
