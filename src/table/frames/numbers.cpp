#include "table/frames/numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <mutex>

#include "base/arithmetic.h"
#include "base/half.h"
#include "table/cells/inference.h"
#include "table/dictionary.h"
#include "table/source/limits.h"
#include "table/values.h"

namespace sprat::table {
namespace {

using Meaning = Numbers::Meaning;

struct Half {
  std::uint16_t bits;
};

template <typename Stored>
auto number_at(const NumberRun& run, std::size_t row) {
  Stored value;
  std::memcpy(&value, run.first + static_cast<std::ptrdiff_t>(row) * run.stride, sizeof value);
  if constexpr (std::is_same_v<Stored, Half>) {
    return from_half(value.bits);
  } else {
    return value;
  }
}

/// Calls `work` with a value of the type that `run` stores.
template <typename Work>
void with_type(const NumberRun& run, const Work& work) {
  switch (run.type) {
    case NumberType::i8: return work(std::int8_t{});
    case NumberType::i16: return work(std::int16_t{});
    case NumberType::i32: return work(std::int32_t{});
    case NumberType::i64: return work(std::int64_t{});
    case NumberType::u8: return work(std::uint8_t{});
    case NumberType::u16: return work(std::uint16_t{});
    case NumberType::u32: return work(std::uint32_t{});
    case NumberType::u64: return work(std::uint64_t{});
    case NumberType::f16: return work(Half{});
    case NumberType::f32: return work(float{});
    case NumberType::f64: return work(double{});
  }
}

bool is_floating(const NumberRun& run) { return run.type >= NumberType::f16; }

/// Reads any rows of one column as doubles, with NaN for a missing value.
class Loader {
 public:
  Loader(const Numbers& numbers, std::span<const double> markers) : numbers_(numbers) {
    std::size_t row = 0;
    for (const NumberRun& run : numbers.runs) ends_.push_back(row += run.rows);
    if (numbers.meaning != Meaning::quantity || numbers.runs.empty()) return;
    for (const double marker : markers) {
      const bool single = numbers.runs[0].type == NumberType::f32 &&
                          std::abs(marker) <= std::numeric_limits<float>::max();
      markers_.push_back(single ? static_cast<float>(marker) : marker);
    }
  }

  void operator()(std::size_t first, std::span<double> out) const {
    std::size_t index = std::ranges::upper_bound(ends_, first) - ends_.begin();
    for (std::size_t done = 0; done < out.size(); ++index) {
      const NumberRun& run = numbers_.runs[index];
      const std::size_t start = first + done - (ends_[index] - run.rows);
      const std::span part = out.subspan(done, std::min(run.rows - start, out.size() - done));
      with_type(run, [&]<typename Stored>(Stored) {
        for (std::size_t i = 0; i < part.size(); ++i)
          part[i] = static_cast<double>(number_at<Stored>(run, start + i));
      });
      for (std::size_t i = 0; run.present.bytes != nullptr && i < part.size(); ++i) {
        if (!run.present[start + i]) part[i] = no_value;
      }
      done += part.size();
    }
    if (numbers_.factor != 1 || numbers_.divisor != 1) {
      for (double& value : out) value = value * numbers_.factor / numbers_.divisor;
    }
    for (const double marker : markers_) std::ranges::replace(out, marker, no_value);
  }

 private:
  const Numbers& numbers_;
  std::vector<std::size_t> ends_;  ///< Of each run.
  std::vector<double> markers_;
};

struct Findings {
  std::size_t missing = 0;
  Strays strays;
  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;

  /// Also turns infinities into missing values.
  void add(std::size_t first_row, std::span<double> values) {
    double low = least;
    double high = greatest;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::isfinite(values[i])) [[likely]] {
        low = std::min(low, values[i]);
        high = std::max(high, values[i]);
        continue;
      }
      if (std::isinf(values[i]) && strays.count++ == 0)
        strays.first = {first_row + i, values[i] > 0 ? "inf" : "-inf"};
      values[i] = no_value;
      ++missing;
    }
    least = low;
    greatest = high;
  }

  void report(NumberCopy& copy) const {
    copy.column->missing += missing;
    if (strays.count > 0 && (copy.strays.count == 0 || strays.first.row < copy.strays.first.row))
      copy.strays.first = strays.first;
    copy.strays.count += strays.count;
    copy.least = std::min(copy.least, least);
    copy.greatest = std::max(copy.greatest, greatest);
  }
};

/// One pass over the rows. They are taken a few at a time across all columns, so that an array
/// that is stored by rows passes through the cache once.
void copy_pass(std::span<NumberCopy* const> copies, const Table& table,
               std::span<const double> markers, ThreadPool& pool) {
  if (copies.empty()) return;
  double row_size = 0;
  for (const NumberCopy* copy : copies) row_size += copy->wide ? sizeof(double) : sizeof(float);
  require_memory(table.name, row_size * static_cast<double>(table.rows));
  std::vector<Loader> loaders;
  for (NumberCopy* copy : copies) {
    *copy = {copy->numbers, copy->column, copy->wide};
    copy->column->missing = 0;
    copy->column->narrow = copy->wide ? Buffer<float>() : allocate_column<float>(table.rows);
    if (copy->wide) copy->column->wide = allocate_column<double>(table.rows);
    loaders.emplace_back(*copy->numbers, markers);
  }

  constexpr std::size_t block_rows = 256;
  const std::size_t task_rows =
      round_up(divide_up(std::size_t{1} << 18, copies.size()), block_rows);
  std::mutex mutex;
  pool.for_each(divide_up(table.rows, task_rows), [&](std::size_t task) {
    std::vector<Findings> findings(copies.size());
    std::vector<double> block(block_rows);
    const std::size_t end = std::min(table.rows, (task + 1) * task_rows);
    for (std::size_t first = task * task_rows; first < end; first += block_rows) {
      const std::span values = std::span(block).first(std::min(block_rows, end - first));
      for (std::size_t at = 0; at < copies.size(); ++at) {
        loaders[at](first, values);
        findings[at].add(first, values);
        Column& column = *copies[at]->column;
        if (copies[at]->wide) {
          std::ranges::copy(values, column.wide.data() + first);
        } else if (std::max(-findings[at].least, findings[at].greatest) <=
                   std::numeric_limits<float>::max()) {  // Or else it is copied again, as double.
          std::ranges::transform(values, column.narrow.data() + first,
                                 [](double value) { return static_cast<float>(value); });
        }
      }
    }
    const std::scoped_lock lock(mutex);
    for (std::size_t at = 0; at < copies.size(); ++at) findings[at].report(*copies[at]);
  });
}

std::string spell_time(double seconds, Meaning meaning) {
  const CivilTime time = civil_time(seconds);
  const auto whole = static_cast<int>(time.second_of_day);
  std::string clock = fmt::format("{:02}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
  if (const double rest = time.second_of_day - whole; rest > 0)
    clock += fmt::format(".{:06}", std::min(std::lround(rest * 1e6), 999'999L));
  if (meaning == Meaning::time_of_day) return clock;
  const std::string date = fmt::format("{:04}-{:02}-{:02}", time.year, time.month, time.day);
  return time.second_of_day == 0 ? date : date + " " + clock;
}

template <typename Value>
std::string spell_value(Value stored, const Numbers& numbers) {
  const double value = static_cast<double>(stored) * numbers.factor / numbers.divisor;
  if (numbers.meaning == Meaning::boolean) return value != 0 ? "True" : "False";
  if (numbers.meaning != Meaning::quantity) return spell_time(value, numbers.meaning);
  // Adding 0 widens a byte, which might be printed as a character, and drops the sign of -0.
  return numbers.factor == numbers.divisor ? fmt::to_string(stored + 0) : fmt::to_string(value);
}

}  // namespace

void copy_numbers(std::span<NumberCopy> copies, const Table& table, std::span<const double> markers,
                  ThreadPool& pool) {
  std::vector<NumberCopy*> pending;
  for (NumberCopy& copy : copies) pending.push_back(&copy);
  copy_pass(pending, table, markers, pool);
  std::erase_if(pending, [](const NumberCopy* copy) {
    return copy->wide || !needs_double(copy->least, copy->greatest);
  });
  for (NumberCopy* copy : pending) copy->wide = true;
  copy_pass(pending, table, markers, pool);
}

bool holds_long_codes(const NumberCopy& copy) {
  const Numbers& numbers = *copy.numbers;
  return numbers.meaning == Meaning::quantity && numbers.factor == numbers.divisor &&
         std::ranges::none_of(numbers.runs, is_floating) && copy.least >= 0 &&
         copy.greatest >= std::pow(10.0, exact_digits);
}

Words spell(const Numbers& numbers) {
  Words words;
  Dictionary dictionary;
  for (const NumberRun& run : numbers.runs) {
    with_type(run, [&]<typename Stored>(Stored) {
      for (std::size_t row = 0; row < run.rows; ++row) {
        const auto value = number_at<Stored>(run, row);
        const bool present = run.present[row] && !std::isnan(value);
        words.codes.push_back(present ? dictionary.code(spell_value(value, numbers))
                                      : missing_code);
      }
    });
  }
  words.spellings = std::move(dictionary).take_levels();
  return words;
}

std::optional<std::size_t> find_rounded_code(const Numbers& numbers) {
  std::optional<std::size_t> found;
  std::size_t first = 0;
  for (const NumberRun& run : numbers.runs) {
    const double limit = run.type == NumberType::f64   ? 0x1p53
                         : run.type == NumberType::f32 ? 0x1p24
                                                       : 0x1p11;
    with_type(run, [&]<typename Stored>(Stored) {
      for (std::size_t row = 0; is_floating(run) && !found && row < run.rows; ++row) {
        const double size = std::abs(static_cast<double>(number_at<Stored>(run, row)));
        if (run.present[row] && size >= limit && std::isfinite(size)) found = first + row;
      }
    });
    first += run.rows;
  }
  return found;
}

}  // namespace sprat::table
