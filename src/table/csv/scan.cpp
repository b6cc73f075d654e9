#include "table/csv/scan.h"

#include <algorithm>
#include <limits>
#include <mutex>

#include "table/cells/column_writer.h"
#include "table/cells/quantity.h"
#include "table/csv/quick_number.h"

namespace sprat::table {
namespace {

/// A few rows of every column. Large columns start at the same offset within a page, so writing
/// a row straight to them would put every store in one set of the cache.
class Tile {
 public:
  explicit Tile(std::size_t width)
      : height_(std::clamp<std::size_t>(8192 / width, 8, 80)), values_(width * height_) {}

  std::size_t height() const { return height_; }
  double* column(std::size_t index) { return &values_[index * height_]; }

 private:
  std::size_t height_;
  std::vector<double> values_;
};

struct ScanTask {
  bool stats = false;
  Column* column = nullptr;  ///< Where to store the cells as floats, if anywhere.
};

class ChunkScanner {
 public:
  ChunkScanner(std::span<const ScanTask> tasks, const CellCounter& counter, char delimiter)
      : tasks_(tasks),
        counter_(counter),
        stats_(tasks.size()),
        tile_(tasks.size()),
        values_(tasks.size()),
        decimal_(counter.decimal),
        delimiter_(delimiter),
        // Otherwise a scan could run through a delimiter, or take -999 for a value.
        quick_(!counter.missing.has_numbers() && delimiter != decimal_ && delimiter != '-' &&
               delimiter != '+' && !is_letter(delimiter) && !is_digit(delimiter)) {}

  void run(const Chunk& chunk, RowCursor& cursor) {
    const std::size_t end = chunk.first_row + chunk.rows;
    std::vector<ColumnBatch> batches;
    batches.reserve(tasks_.size());
    for (std::size_t column = 0; column < tasks_.size(); ++column) {
      if (Column* whole = tasks_[column].column)
        values_[column] = batches.emplace_back(*whole, Range{chunk.first_row, end}).floats.data();
    }
    for (std::size_t first = chunk.first_row; first < end; first += tile_.height()) {
      const std::size_t count = std::min(tile_.height(), end - first);
      for (std::size_t slot = 0; slot < count; ++slot) {
        cursor.expect_row();
        const std::size_t taken = decimal_ == '.'
                                      ? take_numbers<'.'>(slot, first + slot, cursor.tokenizer())
                                      : take_numbers<','>(slot, first + slot, cursor.tokenizer());
        cursor.read_row(
            [&](std::size_t column, Tokenizer& tokenizer) {
              tile_.column(column)[slot] = take_cell(column, first + slot, tokenizer);
            },
            taken);
      }
      flush(first - chunk.first_row, count);
    }
    store(batches);
    cursor.next_row();  // For the issues among the lines after the last row.
  }

  const std::vector<ColumnStats>& column_stats() const { return stats_; }

 private:
  void store(std::span<const ColumnBatch> batches) const {
    for (std::size_t column = 0, next = 0; column < tasks_.size(); ++column) {
      if (tasks_[column].column == nullptr) continue;
      // With words, dates or huge numbers, the column will be read again.
      const ColumnStats& stats = stats_[column];
      if (stats.count(Forms{Form::word} | date_forms) == 0 && fits_floats(stats))
        batches[next].store();
      ++next;
    }
  }

  static bool fits_floats(const ColumnStats& stats) {
    constexpr double largest = std::numeric_limits<float>::max();
    return stats.least >= -largest && stats.greatest <= largest;
  }

  /// Takes the plain numbers that a row starts with, short of its last cell, and returns how many.
  /// It does what `take_cell` would, but with all its state in registers.
  template <char decimal>
  [[gnu::noinline]] std::size_t take_numbers(std::size_t slot, std::size_t row,
                                             Tokenizer& tokenizer) {
    const char* at = tokenizer.position();
    if (!quick_ || tokenizer.end() - at <= quick_number_reach) return 0;
    const char* const limit = tokenizer.end() - quick_number_reach;
    const char delimiter = delimiter_;
    const std::size_t height = tile_.height();
    double* out = tile_.column(0) + slot;
    ColumnStats* stats = stats_.data();
    for (const ColumnStats* last = &stats_.back(); stats != last && at < limit;
         ++stats, out += height) {
      Cell cell;
      const char* stop = scan_quick_number(at, decimal, cell);
      if (stop == nullptr || *stop != delimiter) break;
      note(*stats, cell.form, {row, {at, stop}});
      *out = cell.value;
      at = stop + 1;
    }
    if (stats != stats_.data()) tokenizer.accept(at - 1);
    return stats - stats_.data();
  }

  double take_cell(std::size_t column, std::size_t row, Tokenizer& tokenizer) {
    const char* start = tokenizer.position();
    if (quick_ && tokenizer.end() - start > quick_number_reach) {
      Cell cell;
      start += *start == ' ';
      const char* stop = scan_quick_number(start, decimal_, cell);
      if (stop != nullptr && tokenizer.accept(stop)) {
        note(stats_[column], cell.form, {row, {start, stop}});
        return cell.value;
      }
    }
    return take_any_cell(column, row, tokenizer);
  }

  [[gnu::noinline]] double take_any_cell(std::size_t column, std::size_t row,
                                         Tokenizer& tokenizer) {
    const Field field = tokenizer.field();
    if (!tasks_[column].stats) return no_value;
    // Between bars, all cells are padded.
    if (is_padded_dash(field.text) && delimiter_ != '|')
      stats_[column].annotate().accounting = true;
    return counter_.add(stats_[column], {row, trim_cell(field.text)});
  }

  static void note(ColumnStats& stats, Form form, Example example) {
    const auto index = static_cast<std::size_t>(form);
    if (stats.counts[index]++ == 0) stats.firsts[index] = example;
  }

  /// `first_row` is counted from the start of the chunk.
  void flush(std::size_t first_row, std::size_t count) {
    for (std::size_t column = 0; column < tasks_.size(); ++column) {
      float* out = values_[column];
      if (out == nullptr) continue;
      const double* values = tile_.column(column);
      double least = stats_[column].least;
      double greatest = stats_[column].greatest;
      for (std::size_t slot = 0; slot < count; ++slot) {
        least = std::min(least, values[slot]);  // A NaN in second place is passed over.
        greatest = std::max(greatest, values[slot]);
      }
      stats_[column].least = least;
      stats_[column].greatest = greatest;
      if (!fits_floats(stats_[column])) continue;  // It will be read again, as double.
      std::transform(values, values + count, out + first_row,
                     [](double value) { return static_cast<float>(value); });
    }
  }

  std::span<const ScanTask> tasks_;
  const CellCounter& counter_;
  std::vector<ColumnStats> stats_;
  Tile tile_;
  std::vector<float*> values_;
  char decimal_;
  char delimiter_;
  bool quick_;
};

}  // namespace

RowIssues scan_rows(const ChunkIndex& index, std::span<ColumnState> columns,
                    const CellCounter& counter) {
  std::vector<ScanTask> tasks;
  for (const ColumnState& state : columns) {
    tasks.push_back(
        {state.floats_with || (!state.request.skip && state.request.kind == ColumnKind::date),
         state.floats_with ? &state.column : nullptr});
  }
  RowIssues issues;
  std::mutex mutex;
  index.for_each_chunk([&](const Chunk& chunk, RowCursor& cursor) {
    ChunkScanner part(tasks, counter, index.body().delimiter);
    part.run(chunk, cursor);
    const std::scoped_lock lock(mutex);
    for (std::size_t column = 0; column < tasks.size(); ++column) {
      if (tasks[column].stats) columns[column].stats.merge(part.column_stats()[column]);
    }
    issues.merge(cursor.issues());
  });
  return issues;
}

}  // namespace sprat::table
