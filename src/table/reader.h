// From a file or a frame to a Table.
#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/text.h"
#include "base/thread_pool.h"
#include "sprat/paths.h"
#include "sprat/read_options.h"
#include "table/rules.h"
#include "table/table.h"

struct ArrowArrayStream;

namespace sprat::table {

/// How a file is laid out, as detected or as the options say.
struct Layout {
  std::string compression;  ///< "none", "gzip" or "zstd".
  std::string encoding;     ///< "utf-8", "utf-16le", "utf-16be", "gb18030", "windows-1252", ...
  char delimiter = ',';     ///< A space stands for runs of spaces and tabs.
  bool has_header = false;
  std::size_t skipped_lines = 0;  ///< Titles, comments and `sep=` above the table.
  std::vector<std::string> names;
  bool in_memory = false;      ///< A frame, not a file. It has a header if its columns have names.
  bool has_captions = false;   ///< Titles above the header, or units below it.
  std::string format = "csv";  ///< Or "parquet", "arrow", "excel", "jsonl"; of parts, also "mixed".
  std::size_t files = 1;       ///< The other fields are the first's.
  std::string sheet;           ///< Of a workbook: the one that is read, and how many it has.
  std::size_t sheet_count = 0;
};

/// A column of the file that a model was trained on.
struct KnownColumn {
  std::string name;
  std::optional<ColumnKind> kind;   ///< Unset for a column that the model does not read.
  std::vector<std::string> levels;  ///< Its categories or labels.
};

/// What a model knows of its training file. A file to predict may be a single row, too little to
/// detect a layout from, so this settles doubts. Clear evidence in the file still wins.
struct LayoutHints {
  bool had_header = false;
  char delimiter = ',';
  std::vector<KnownColumn> columns;
  bool every_row = true;  ///< Predictions need a row for each row. Scores need only true ones.
  bool had_captions = false;
  std::optional<std::size_t> target;  ///< Among `columns`. A file to predict may lack it.
};

/// How to read one column.
struct ColumnRequest {
  bool skip = false;               ///< Leave it empty but for its name, and warn of nothing in it.
  std::optional<ColumnKind> kind;  ///< Unset: as the options say, or else inferred.
  /// A model's. By the first rules it settles only what the cells leave open.
  std::optional<CellFormat> format;
  bool wide = false;  ///< Keep numbers in double precision, whatever their size.
  /// The levels that must be listed if the budget cannot hold all. Default: the commonest.
  std::function<bool(const std::string&)> needed;
  /// Unlike `format`'s file this one has semicolons, which go with decimal commas; or the reverse.
  bool other_locale = false;
  bool lenient = false;  ///< It may have nothing but placeholders, as a few rows to predict can.
  bool literal = false;  ///< Numbers are never taken for dates or codes on account of its name.
  bool needs_unlisted = true;  ///< The spellings that the budget cannot hold go to disk.
};

/// Some columns as their source has them: neither trimmed, converted nor taken for missing.
struct RawColumns {
  using Row = std::span<std::optional<std::string>>;

  std::vector<std::string> types;  ///< See value_type.h.
  /// Gives each column's cell of the next row that `Reader::read` counts, or nothing for a null.
  std::function<void(Row)> next;
};

/// Small enough to stay in cache and to balance threads. A file below it starts no thread.
inline constexpr std::size_t default_chunk_size = std::size_t{1} << 20;

/// An open table, in a file or in memory. Opening finds the columns; `read` converts the cells.
class Reader {
 public:
  virtual ~Reader() = default;

  const std::string& name() const { return name_; }
  const Layout& layout() const { return layout_; }
  const Rules& rules() const { return rules_; }

  /// The index of a column given by name, or else by position from 1. The error for an unknown
  /// one mentions `flag`, suggests a close name and lists the columns.
  std::size_t find_column(std::string_view column, std::string_view flag) const;

  /// `requests` is empty, or has one entry for each column. Having no rows is not an error: it
  /// gives an empty table and the warning `no_rows`. What the budget cannot hold is kept on disk,
  /// so the table's cells are read through `Cells`.
  virtual Table read(std::span<const ColumnRequest> requests) = 0;
  Table read() { return read({}); }

  /// One column again, as a category, whatever `read` made of it: labels keep their spelling.
  /// Only after `read`.
  virtual Column read_as_category(std::size_t column) = 0;

  /// The first rows, unquoted but neither trimmed nor typed. A frame has none.
  virtual TextRows preview(std::size_t /*rows*/) const { return {}; }

  /// It must not outlive this.
  virtual RawColumns raw(std::span<const std::size_t> columns) const = 0;

 protected:
  std::string name_;
  Layout layout_;
  Rules rules_;
};

struct Frame;

/// Where a table is. What it is made from must outlive it and its readers.
class Data {
 public:
  // Paths and a frame convert implicitly.
  template <std::convertible_to<Paths> Where>
  Data(const Where& paths) : contents_(Paths(paths)) {}
  Data(const Frame& frame) : contents_(&frame) {}

  /// A file's contents.
  Data(std::string name, std::string_view bytes) : name_(std::move(name)), contents_(bytes) {}
  /// Record batches that are produced as they are asked for. Like a pipe, it can be opened once.
  Data(std::string name, ArrowArrayStream& stream) : name_(std::move(name)), contents_(&stream) {}

  /// For messages.
  std::string name() const;
  /// A pipe, or an Arrow stream.
  bool opens_once() const;
  bool is_frame() const { return std::holds_alternative<const Frame*>(contents_); }

  /// With `hints`, the table is one to predict: a row of nothing but separators between other rows
  /// is then kept as a row of missing values, so that rows out line up with rows in. `chunk_size`
  /// is the bytes of a file per task.
  std::unique_ptr<Reader> open(const ReadOptions& options, ThreadPool& pool,
                               const LayoutHints* hints = nullptr, const Budget& budget = {},
                               std::size_t chunk_size = default_chunk_size) const;

  /// A weight for each row that is not one of the columns. Usually there are none.
  std::span<const double> weights() const { return weights_; }
  void set_weights(std::span<const double> weights) { weights_ = weights; }

 private:
  std::string name_;
  std::variant<Paths, std::string_view, const Frame*, ArrowArrayStream*> contents_;
  std::span<const double> weights_;
};

/// Of a file whose first row is its header. None if it is a workbook of several sheets.
std::vector<std::string> stored_names(const std::string& path);

/// An empty name becomes the column's position, and a second "x" becomes "x_2".
/// Returns the names that were repeated.
std::vector<std::string> make_names_unique(std::vector<std::string>& names);

/// The one that `wanted` is most likely a misspelling of, or null.
const std::string* closest_name(std::span<const std::string> names, std::string_view wanted);

/// See `Reader::find_column`.
std::size_t find_name(std::span<const std::string> names, std::string_view column,
                      std::string_view flag, const std::string& table, bool has_header,
                      bool in_memory);

}  // namespace sprat::table
