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
#include <vector>

#include "base/thread_pool.h"
#include "sprat/read_options.h"
#include "table/table.h"

namespace sprat::table {

/// How a file is laid out, as detected or as the options say.
struct Layout {
  std::string compression;  ///< "none", "gzip" or "zstd".
  std::string encoding;     ///< "utf-8", "utf-16le", "utf-16be", "gb18030", "windows-1252", ...
  char delimiter = ',';     ///< A space stands for runs of spaces and tabs.
  bool has_header = false;
  std::size_t skipped_lines = 0;  ///< Titles, comments and `sep=` above the table.
  std::vector<std::string> names;
  bool in_memory = false;  ///< A frame, not a file. It has a header if its columns have names.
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
};

/// How to read one column.
struct ColumnRequest {
  bool skip = false;               ///< Leave it empty but for its name, and warn of nothing in it.
  std::optional<ColumnKind> kind;  ///< Unset: as the options say, or else inferred.
  /// Used where the column's own cells leave the format open, without a warning.
  std::optional<CellFormat> format;
  bool wide = false;  ///< Keep numbers in double precision, whatever their size.
  /// The levels that must be listed if the budget cannot hold all. Default: the commonest.
  std::function<bool(const std::string&)> needed;
};

/// Small enough to stay in cache and to balance threads. A file below it starts no thread.
inline constexpr std::size_t default_chunk_size = std::size_t{1} << 20;

/// An open table, in a file or in memory. Opening finds the columns; `read` converts the cells.
class Reader {
 public:
  virtual ~Reader() = default;

  virtual const std::string& name() const = 0;
  virtual const Layout& layout() const = 0;

  /// The index of a column given by name, or else by position from 1. The error for an unknown
  /// one mentions `flag`, suggests a close name and lists the columns.
  std::size_t find_column(std::string_view column, std::string_view flag) const;

  /// `requests` is empty, or has one entry for each column. Having no rows is not an error: it
  /// gives an empty table and the warning `no_rows`.
  Table read(std::span<const ColumnRequest> requests = {});

  /// One column again, as a category, whatever `read` made of it: labels keep their spelling.
  /// Only after `read`.
  virtual Column read_as_category(std::size_t column) = 0;

 protected:
  explicit Reader(ReadOptions options);

  const ReadOptions& options() const { return options_; }

 private:
  /// The columns of `table` are named, and those that an option names are marked `declared`.
  /// There is a request for each.
  virtual void fill(std::span<const ColumnRequest> requests, Table& table) = 0;

  ReadOptions options_;
};

/// Delimited text. Opening detects the layout. What a budget cannot hold is kept on disk, so such a
/// table's cells are read through `Cells`.
class TableReader final : public Reader {
 public:
  /// With `hints`, the file is one to predict: a row of nothing but separators between other rows
  /// is then kept as a row of missing values, so that rows out line up with rows in.
  TableReader(const std::string& path, const ReadOptions& options, ThreadPool& pool,
              const LayoutHints* hints = nullptr, const Budget& budget = {});
  /// Reads from memory, which must outlive the reader. `chunk_size` is the bytes per task.
  TableReader(std::string name, std::string_view bytes, const ReadOptions& options,
              ThreadPool& pool, const LayoutHints* hints = nullptr,
              std::size_t chunk_size = default_chunk_size, const Budget& budget = {});
  ~TableReader() override;

  const std::string& name() const override;
  const Layout& layout() const override;
  Column read_as_category(std::size_t column) override;

  /// The first `rows` rows below the header, unquoted but neither trimmed nor typed.
  std::vector<std::vector<std::string>> preview(std::size_t rows) const;

 private:
  void fill(std::span<const ColumnRequest> requests, Table& table) override;

  struct State;
  std::unique_ptr<State> state_;
};

struct Frame;

/// A file, or a frame that outlives this.
class Data {
 public:
  // Both are implicit.
  template <std::convertible_to<std::string> Path>
  Data(Path path) : path_(std::move(path)) {}  // NOLINT(performance-*): a string is moved.
  Data(const Frame& frame) : frame_(&frame) {}

  /// A file's contents, which outlive this.
  Data(std::string name, std::string_view bytes) : path_(std::move(name)), bytes_(bytes) {}

  /// For messages.
  std::string name() const;

  /// With `hints`, the table is one to predict. A frame is in memory already, and ignores `budget`.
  std::unique_ptr<Reader> open(const ReadOptions& options, ThreadPool& pool,
                               const LayoutHints* hints = nullptr, const Budget& budget = {}) const;

  /// A weight for each row that is not one of the columns. Usually there are none.
  std::span<const double> weights() const { return weights_; }
  void set_weights(std::span<const double> weights) { weights_ = weights; }

 private:
  std::string path_;
  std::optional<std::string_view> bytes_;
  const Frame* frame_ = nullptr;
  std::span<const double> weights_;
};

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
