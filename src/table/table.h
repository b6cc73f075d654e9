// A table as typed columns.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/buffer.h"
#include "sprat/error.h"
#include "sprat/read_options.h"
#include "system/scratch_file.h"
#include "table/budget.h"
#include "table/rules.h"

namespace sprat::table {

/// Unless a column says otherwise, two-digit years are 1969 to this.
inline constexpr int posix_last_year = 2068;

/// How a column's numbers and dates are spelled. A model stores it, so that a few rows to predict
/// are read as the training file was.
struct CellFormat {
  char decimal = '.';
  DateOrder date_order = DateOrder::day_first;
  bool uses_order = false;  ///< Some dates are such as 03/04/2025, so the order means something.
  bool percent = false;     ///< The numbers have percent signs.
  bool times_only = false;  ///< Most of the dates are times of day alone.

  bool groups = false;        ///< A number such as 1.234 or 1,234 is likelier whole than not.
  bool unmarked = false;      ///< Its file had semicolons, but showed no decimal mark.
  bool dash_is_zero = false;  ///< It is in an accounting format.
  bool multipliers = false;   ///< Some numbers are such as 1.2k.
  std::string unit;           ///< To which the numbers are converted.
  std::string currency;       ///< The commonest.

  std::string digit_pattern;  ///< Such as "ddmmyy", for dates of digits alone but not yyyymmdd.
  int last_year = posix_last_year;  ///< That two digits stand for.
  /// Of the column's clock, in seconds. Unset if its times have no offset, or are of many places.
  std::optional<int> utc_offset;

  std::string kept_word;  ///< A category, though it is spelled like a missing value.
};

inline constexpr std::int32_t missing_code = -1;
/// Stands for the last of a column's `levels` while their number is not yet known.
inline constexpr std::int32_t unlisted_code = -2;

/// A model tells apart at most this many of a category's levels, which bounds its size.
inline constexpr std::size_t most_common_levels = 16384;

/// Where a column's cells are when they do not fit in memory. `Cells` reads them.
struct StoredCells {
  enum class Type { codes, floats, doubles, doubles_as_floats };

  std::shared_ptr<system::ScratchFile> file;
  std::uint64_t offset = 0;
  std::size_t rows = 0;
  Type type = Type::floats;
};

/// Totals over the distinct levels whose spellings the budget could not hold.
struct UnlistedLevels {
  std::size_t count = 0;
  std::size_t bytes = 0;
  std::size_t spaces = 0;
  /// Unless the request had no use for them. From `first_row` on it has, at 8 bytes to a row, the
  /// offset at which each row's spelling ends. A listed row's is empty. The first starts at
  /// `start`.
  std::shared_ptr<system::ScratchFile> spellings;
  std::size_t first_row = 0;
  std::uint64_t start = 0;
};

struct Column {
  std::string name;  ///< Unique in its table. Without a header, the position from "1".
  ColumnKind kind = ColumnKind::number;
  CellFormat format;
  std::size_t missing = 0;
  /// The first column, with no name in the header, as pandas and R write their row index.
  bool unnamed_index = false;
  bool declared = false;  ///< Its kind was asked for, not inferred.
  bool verbatim = false;  ///< Its levels are labels that a program gave: no two mean the same.
  bool keeps_spelling = false;  ///< Its levels are codes, so 1.1 and 1.10 are two.
  bool has_bounds = false;      ///< Some of its numbers are such as <1 or 3+.

  // Numbers and dates fill one of these two, with NaN for a missing value. A column is `wide`
  // when float32 would merge its values. Dates always are: seconds since 1970, or since midnight
  // for a time of day.
  Buffer<float> narrow;
  Buffer<double> wide;

  // Categories and text: each row's index into `levels`, or `missing_code`.
  Buffer<std::int32_t> codes;
  std::vector<std::string> levels;  ///< Trimmed, in order of first appearance.

  // Only a table that is read within a budget has these.
  /// If set, the last of `levels` is empty and stands for all that are not listed before it.
  std::optional<UnlistedLevels> unlisted;
  std::optional<StoredCells> stored;  ///< If set, the three buffers are empty.

  std::span<const std::string> listed_levels() const {
    return std::span(levels).first(levels.size() - (unlisted ? 1 : 0));
  }
  std::size_t level_count() const {
    return listed_levels().size() + (unlisted ? unlisted->count : 0);
  }
  bool is_wide() const {
    return stored ? stored->type == StoredCells::Type::doubles : !wide.empty();
  }
  bool is_coded() const { return kind == ColumnKind::category || kind == ColumnKind::text; }
  /// Unless it is `stored`.
  double number(std::size_t row) const { return wide.empty() ? narrow[row] : wide[row]; }
};

/// The line of the file on which each row starts.
class LineMap {
 public:
  /// Rows from `row` on lie on consecutive lines from `line`. Called with rising rows.
  void add(std::size_t row, std::size_t line);
  /// Counted from 1.
  std::size_t line(std::size_t row) const;

  /// Moves what has been added to disk if it takes more than `budget` can spare. A file with a
  /// blank line after each row needs an entry for each.
  void keep_within(const Budget& budget);

 private:
  struct Run {
    std::size_t row;
    std::size_t line;
  };
  std::vector<Run> runs_;
  std::shared_ptr<system::ScratchFile> earlier_;  ///< The runs before those.
  std::size_t earlier_count_ = 0;
};

/// Where the lines of a text came from, if it was converted from another format or joined.
struct Origins {
  struct File {
    std::size_t first_line = 0;
    std::string name;
    bool has_lines = true;  ///< Or else rows.
  };
  std::vector<File> files;
  LineMap numbers;  ///< From a line of the text to the line or row in its file.

  /// "b.csv line 412", or "b.parquet row 411".
  std::string place(std::size_t line) const;
};

struct Table {
  std::string name;  ///< For messages.
  std::size_t rows = 0;
  std::vector<Column> columns;
  LineMap lines;
  std::vector<Warning> warnings;
  bool in_memory = false;  ///< It came from a frame, so it has no lines.
  Rules rules;
  std::shared_ptr<const Origins> origins;  ///< Of `lines`, unless those are the file's own.

  /// "patients.csv line 412", or "X row 410 (from 0)".
  std::string place(std::size_t row) const;
  /// The same as a file's index and a number in it, which are alike however the table was read.
  std::pair<std::size_t, std::size_t> origin(std::size_t row) const;
};

/// Cells on disk are read a page at a time, so rows should be asked for in rising order.
/// For one thread; the column must outlive it.
class Cells {
 public:
  /// A page starts at the row that is asked for, and has at most `page_rows`.
  explicit Cells(const Column& column, std::size_t page_rows = 8192)
      : column_(column), stored_(column.stored.has_value()), page_rows_(page_rows) {}

  /// Of numbers and dates.
  [[gnu::always_inline]] double number(std::size_t row) {
    if (!stored_) return column_.number(row);
    if (row - first_ >= numbers_.size()) load(row);
    return numbers_[row - first_];
  }

  /// The same for the rows from `first` on.
  void numbers(std::size_t first, std::span<double> out) {
    if (!stored_ && column_.wide.empty()) {
      std::copy_n(&column_.narrow[first], out.size(), out.begin());
    } else {
      for (double& value : out) value = number(first++);
    }
  }

  /// Of categories and text.
  std::int32_t code(std::size_t row) {
    if (!stored_) return column_.codes[row];
    if (row - first_ >= codes_.size()) load(row);
    return codes_[row - first_];
  }

  /// Of categories and text, listed or not. It is empty if missing, and lasts until the next call.
  std::string_view spelling(std::size_t row);

  bool is_missing(std::size_t row) {
    return column_.is_coded() ? code(row) == missing_code : std::isnan(number(row));
  }

 private:
  void load(std::size_t row);

  const Column& column_;
  bool stored_;
  std::size_t page_rows_;
  std::size_t first_ = 0;
  std::vector<float> floats_;
  std::vector<double> numbers_;
  std::vector<std::int32_t> codes_;
  std::string spelling_;
};

/// The first row that has this level. There is one.
std::size_t first_row_of(const Column& column, std::size_t level);

/// Some of a table's rows, in rising order, as a table in memory. It keeps their line numbers and
/// all the levels.
Table gather_rows(const Table& table, std::span<const std::uint32_t> rows);

/// What the cells that are in memory take.
double bytes_held(const Column& column);
double bytes_held(const Table& table);

}  // namespace sprat::table
