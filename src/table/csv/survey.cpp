#include "table/csv/survey.h"

#include <algorithm>
#include <limits>
#include <mutex>
#include <utility>

#include "system/scratch_file.h"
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

class ChunkSurvey {
 public:
  ChunkSurvey(std::span<const SurveyTask> tasks, char decimal, char delimiter,
              const MissingValues& missing)
      : tasks_(tasks),
        missing_(missing),
        tallies_(tasks.size()),
        tile_(tasks.size()),
        values_(tasks.size()),
        decimal_(decimal),
        delimiter_(delimiter),
        // Otherwise a scan could run through a delimiter, or take -999 for a value.
        quick_(!missing.has_numbers() && delimiter != decimal && delimiter != '-' &&
               delimiter != '+' && !is_letter(delimiter) && !is_digit(delimiter)) {}

  void run(const Chunk& chunk, RowCursor& cursor) {
    aim(chunk);
    const std::size_t end = chunk.first_row + chunk.rows;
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
    write_out(chunk);
    cursor.next_row();  // For the oddities among the lines after the last row.
  }

  const std::vector<Tally>& tallies() const { return tallies_; }

 private:
  /// Decides where each column's part of the chunk goes.
  void aim(const Chunk& chunk) {
    const auto on_disk = [](const SurveyTask& task) {
      return task.column != nullptr && task.column->stored;
    };
    for_disk_ = Buffer<float>::uninitialized(chunk.rows * std::ranges::count_if(tasks_, on_disk));
    float* next = for_disk_.data();
    for (std::size_t column = 0; column < tasks_.size(); ++column) {
      if (on_disk(tasks_[column])) {
        values_[column] = std::exchange(next, next + chunk.rows);
      } else if (tasks_[column].column != nullptr) {
        values_[column] = tasks_[column].column->narrow.data() + chunk.first_row;
      }
    }
  }

  void write_out(const Chunk& chunk) const {
    for (std::size_t column = 0; column < tasks_.size() && !for_disk_.empty(); ++column) {
      const Tally& tally = tallies_[column];
      // With words, dates or huge numbers, the column will be read again.
      if (values_[column] == nullptr || tally.count(Forms{Form::word} | date_forms) > 0 ||
          !fits_floats(tally))
        continue;
      const StoredCells& stored = *tasks_[column].column->stored;
      stored.file->write(stored.offset + chunk.first_row * sizeof(float),
                         std::span(values_[column], chunk.rows));
    }
  }

  static bool fits_floats(const Tally& tally) {
    constexpr double largest = std::numeric_limits<float>::max();
    return tally.least >= -largest && tally.greatest <= largest;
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
    Tally* tally = tallies_.data();
    for (const Tally* last = &tallies_.back(); tally != last && at < limit;
         ++tally, out += height) {
      Cell cell;
      const char* stop = scan_quick_number(at, decimal, cell);
      if (stop == nullptr || *stop != delimiter) break;
      note(*tally, cell.form, {row, {at, stop}});
      *out = cell.value;
      at = stop + 1;
    }
    if (tally != tallies_.data()) tokenizer.accept(at - 1);
    return tally - tallies_.data();
  }

  double take_cell(std::size_t column, std::size_t row, Tokenizer& tokenizer) {
    const char* start = tokenizer.position();
    if (quick_ && tokenizer.end() - start > quick_number_reach) {
      Cell cell;
      start += *start == ' ';
      const char* stop = scan_quick_number(start, decimal_, cell);
      if (stop != nullptr && tokenizer.accept(stop)) {
        note(tallies_[column], cell.form, {row, {start, stop}});
        return cell.value;
      }
    }
    return take_any_cell(column, row, tokenizer);
  }

  [[gnu::noinline]] double take_any_cell(std::size_t column, std::size_t row,
                                         Tokenizer& tokenizer) {
    const Field field = tokenizer.field();
    if (!tasks_[column].tally) return no_value;
    const std::string_view text = trim_cell(field.text);
    const Cell cell = classify(text, decimal_, missing_);
    Tally& tally = tallies_[column];
    note(tally, cell.form, {row, text});
    tally.add_unit(cell.unit, 1);
    return cell.value;
  }

  static void note(Tally& tally, Form form, Example example) {
    const auto index = static_cast<std::size_t>(form);
    if (tally.counts[index]++ == 0) tally.firsts[index] = example;
  }

  /// `first_row` is counted from the start of the chunk.
  void flush(std::size_t first_row, std::size_t count) {
    for (std::size_t column = 0; column < tasks_.size(); ++column) {
      float* out = values_[column];
      if (out == nullptr) continue;
      const double* values = tile_.column(column);
      double least = tallies_[column].least;
      double greatest = tallies_[column].greatest;
      for (std::size_t slot = 0; slot < count; ++slot) {
        least = std::min(least, values[slot]);  // A NaN in second place is passed over.
        greatest = std::max(greatest, values[slot]);
      }
      tallies_[column].least = least;
      tallies_[column].greatest = greatest;
      if (!fits_floats(tallies_[column])) continue;  // It will be read again, as double.
      std::transform(values, values + count, out + first_row,
                     [](double value) { return static_cast<float>(value); });
    }
  }

  std::span<const SurveyTask> tasks_;
  const MissingValues& missing_;
  std::vector<Tally> tallies_;
  Tile tile_;
  std::vector<float*> values_;
  Buffer<float> for_disk_;
  char decimal_;
  char delimiter_;
  bool quick_;
};

}  // namespace

std::size_t Tally::count(Forms forms) const {
  std::size_t sum = 0;
  for (std::size_t form = 0; form < form_count; ++form) {
    if (forms.contains(static_cast<Form>(form))) sum += counts[form];
  }
  return sum;
}

Example Tally::first(Forms forms) const {
  Example earliest{std::numeric_limits<std::size_t>::max()};
  for (std::size_t form = 0; form < form_count; ++form) {
    if (forms.contains(static_cast<Form>(form)) && counts[form] > 0 &&
        firsts[form].row < earliest.row)
      earliest = firsts[form];
  }
  return earliest;
}

void Tally::add_unit(std::string_view unit, std::size_t cells) {
  if (unit == "%") {
    percents += cells;
  } else {
    add_currency(unit);
  }
}

void Tally::add_currency(std::string_view sign) {
  if (sign.empty()) return;
  several_currencies = several_currencies || (!currency.empty() && currency != sign);
  currency = sign;
}

void Tally::merge(const Tally& other) {
  least = std::min(least, other.least);
  greatest = std::max(greatest, other.greatest);
  for (std::size_t form = 0; form < form_count; ++form) {
    if (other.counts[form] == 0) continue;
    if (counts[form] == 0 || other.firsts[form].row < firsts[form].row) {
      firsts[form] = other.firsts[form];
    }
    counts[form] += other.counts[form];
  }
  percents += other.percents;
  several_currencies = several_currencies || other.several_currencies;
  add_currency(other.currency);
}

Survey survey(const RowIndex& index, std::span<const SurveyTask> tasks, char decimal,
              const MissingValues& missing) {
  Survey result{std::vector<Tally>(tasks.size())};
  std::mutex mutex;
  index.for_each_chunk([&](const Chunk& chunk, RowCursor& cursor) {
    ChunkSurvey part(tasks, decimal, index.body().delimiter, missing);
    part.run(chunk, cursor);
    const std::scoped_lock lock(mutex);
    for (std::size_t column = 0; column < tasks.size(); ++column) {
      if (tasks[column].tally) result.tallies[column].merge(part.tallies()[column]);
    }
    result.oddities.merge(cursor.oddities());
  });
  return result;
}

}  // namespace sprat::table
