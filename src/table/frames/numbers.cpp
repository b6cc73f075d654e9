#include "table/frames/numbers.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>
#include <mutex>

#include "base/half.h"
#include "base/wide_vectors.h"
#include "table/cells/column_writer.h"
#include "table/cells/date.h"

namespace sprat::table {
namespace {

struct Half {
  std::uint16_t bits;
};

template <typename Stored>
auto number_at(const Numbers& numbers, std::size_t row) {
  const auto at = static_cast<std::ptrdiff_t>(row);
  if constexpr (std::is_same_v<Stored, bool>) {
    return std::to_integer<int>(numbers.first[(numbers.stride + at) / 8] >>
                                (numbers.stride + at) % 8) &
           1;
  } else if constexpr (std::is_same_v<Stored, Half>) {
    return from_half(load<Half>(numbers.first + at * numbers.stride).bits);
  } else {
    return load<Stored>(numbers.first + at * numbers.stride);
  }
}

/// Calls `work` with a value of the type that `numbers` stores.
template <typename Work>
void with_type(const Numbers& numbers, const Work& work) {
  switch (numbers.type) {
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
    case NumberType::bit: return work(bool{});
  }
}

bool is_floating(NumberType type) { return type >= NumberType::f16 && type <= NumberType::f64; }

constexpr double largest_float = std::numeric_limits<float>::max();

/// The rows from `start` on, with NaN for a missing value.
void load_doubles(const Array& chunk, std::size_t start, std::span<const double> markers,
                  std::optional<int> usual_offset, std::span<double> out) {
  const Numbers numbers = std::get<Numbers>(chunk.cells);
  with_type(numbers, [&]<typename Stored>(Stored) {
    if constexpr (std::is_floating_point_v<Stored>) {
      if (numbers.stride == sizeof(Stored)) {  // Known to the compiler, it can work in vectors.
        const std::byte* first = numbers.first + start * sizeof(Stored);
        for (std::size_t i = 0; i < out.size(); ++i)
          out[i] = load<Stored>(first + i * sizeof(Stored));
        return;
      }
    }
    for (std::size_t i = 0; i < out.size(); ++i)
      out[i] = static_cast<double>(number_at<Stored>(numbers, start + i));
  });
  for (std::size_t i = 0; numbers.present.bytes != nullptr && i < out.size(); ++i) {
    if (!numbers.present[start + i]) out[i] = no_value;
  }
  if (numbers.factor != 1 || numbers.divisor != 1) {
    for (double& value : out) value = value * numbers.factor / numbers.divisor;
  }
  for (std::size_t i = 0; numbers.zoned && i < out.size(); ++i) {
    const int offset = numbers.offsets != nullptr ? numbers.offsets[start + i] : 0;
    out[i] += on_clock(offset, offset, usual_offset);
  }
  if (chunk.type != LogicalType::plain) return;
  for (const double marker : markers) {
    const bool single = numbers.type == NumberType::f32 && std::abs(marker) <= largest_float;
    std::ranges::replace(out, single ? static_cast<float>(marker) : marker, no_value);
  }
}

/// One task's rows of one column.
struct NumberBatch : ColumnBatch {
  using ColumnBatch::ColumnBatch;

  double least = HUGE_VAL;
  double greatest = -HUGE_VAL;

  [[gnu::noinline]] void note_infinities(std::size_t first, std::span<double> values) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::isinf(values[i])) strays.add(first + i, values[i] > 0 ? "inf" : "-inf");
      if (!std::isfinite(values[i])) values[i] = no_value;
    }
  }

  /// `values` are the rows from `first` on. Infinities become missing.
  void add(std::size_t first, std::span<double> values) {
    std::size_t others = 0;
    // In lanes and with no branch, so that it can work in vectors.
    constexpr std::size_t lanes = 8;
    std::array<double, lanes> lows;
    std::array<double, lanes> highs;
    lows.fill(least);
    highs.fill(greatest);
    const auto take = [&](double value, std::size_t lane) {
      const double finite = std::isfinite(value) ? value : no_value;
      lows[lane] = finite < lows[lane] ? finite : lows[lane];
      highs[lane] = finite > highs[lane] ? finite : highs[lane];
    };
    std::size_t done = 0;
    for (; done + lanes <= values.size(); done += lanes) {
#pragma GCC unroll 1
      for (std::size_t lane = 0; lane < lanes; ++lane) take(values[done + lane], lane);
    }
    for (; done < values.size(); ++done) take(values[done], 0);
    for (const double value : values) others += std::isfinite(value) ? 0 : 1;
    least = std::ranges::min(lows);
    greatest = std::ranges::max(highs);
    missing += others;
    if (others > 0) note_infinities(first, values);
    if (!doubles.empty()) {
      std::ranges::copy(values, &doubles[first - first_row]);
    } else if (std::max(-least, greatest) <= largest_float) {  // Or else it is copied as double.
      std::ranges::transform(values, &floats[first - first_row],
                             [](double value) { return static_cast<float>(value); });
    }
  }
};

/// The digits of a little-endian whole number in two's complement.
std::string spell_whole(const std::byte* bytes, std::size_t size) {
  std::vector<std::uint32_t> limbs(size / 4);
  std::memcpy(limbs.data(), bytes, size);
  const bool negative = limbs.back() >> 31 != 0;
  bool carry = true;
  for (std::size_t at = 0; negative && at < limbs.size(); ++at) {
    limbs[at] = ~limbs[at] + (carry ? 1 : 0);
    carry = carry && limbs[at] == 0;
  }
  std::string digits;
  while (!limbs.empty()) {
    std::uint64_t rest = 0;
    for (std::size_t at = limbs.size(); at-- > 0;) {
      rest = rest << 32 | limbs[at];
      limbs[at] = static_cast<std::uint32_t>(rest / 1'000'000'000);
      rest %= 1'000'000'000;
    }
    while (!limbs.empty() && limbs.back() == 0) limbs.pop_back();
    digits.insert(0, limbs.empty() ? fmt::format("{}", rest) : fmt::format("{:09}", rest));
  }
  return negative ? "-" + digits : digits;
}

std::string spell_time(double seconds, LogicalType type) {
  const CivilTime time = civil_time(seconds);
  const auto whole = static_cast<int>(time.second_of_day);
  std::string clock = fmt::format("{:02}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
  if (const double rest = time.second_of_day - whole; rest > 0)
    clock += fmt::format(".{:06}", std::min(std::lround(rest * 1e6), 999'999L));
  if (type == LogicalType::time_of_day) return clock;
  const std::string date = fmt::format("{:04}-{:02}-{:02}", time.year, time.month, time.day);
  return time.second_of_day == 0 ? date : date + " " + clock;
}

template <typename Value>
std::string spell_value(Value stored, const Numbers& numbers, LogicalType type) {
  const double value = static_cast<double>(stored) * numbers.factor / numbers.divisor;
  if (type == LogicalType::boolean) return value != 0 ? "True" : "False";
  if (type != LogicalType::plain) return spell_time(value, type);
  // Adding 0 widens a byte, which might be printed as a character, and drops the sign of -0.
  return numbers.factor == numbers.divisor ? fmt::to_string(stored + 0) : fmt::to_string(value);
}

}  // namespace

// Rows are taken a few at a time across all columns, so that an array that is stored by rows passes
// through the cache once.
void copy_numbers(const Frame& frame, std::span<ColumnState* const> columns,
                  std::span<const double> markers, ThreadPool& pool) {
  if (columns.empty()) return;
  for (ColumnState* state : columns) {
    state->column.missing = 0;
    state->strays = {};
  }
  constexpr std::size_t block_rows = 256;
  const std::size_t task_rows =
      round_up(divide_up(std::size_t{1} << 18, columns.size()), block_rows);
  std::mutex mutex;
  pool.for_each(divide_up(frame.rows, task_rows), [&](std::size_t task) {
    const Range rows = {task * task_rows, std::min(frame.rows, (task + 1) * task_rows)};
    std::vector<NumberBatch> batches;
    batches.reserve(columns.size());
    for (const ColumnState* state : columns) batches.emplace_back(state->column, rows);
    std::vector<double> block(block_rows);
    for (std::size_t first = rows.begin; first < rows.end; first += block_rows) {
      const std::span values = std::span(block).first(std::min(block_rows, rows.end - first));
      for (std::size_t at = 0; at < columns.size(); ++at) {
        fill_from_chunks(frame.columns[columns[at]->position], first, values,
                         [&](const Array& chunk, std::size_t start, std::span<double> part) {
                           load_doubles(chunk, start, markers,
                                        columns[at]->column.format.utc_offset, part);
                         });
        with_wide_vectors([&] { batches[at].add(first, values); });
      }
    }
    for (const NumberBatch& batch : batches) {
      if (!batch.doubles.empty() || std::max(-batch.least, batch.greatest) <= largest_float)
        batch.store();
    }
    frame.release_pages();
    const std::scoped_lock lock(mutex);
    for (std::size_t at = 0; at < columns.size(); ++at) {
      ColumnState& state = *columns[at];
      state.column.missing += batches[at].missing;
      state.strays.merge(batches[at].strays);
      state.stats.least = std::min(state.stats.least, batches[at].least);
      state.stats.greatest = std::max(state.stats.greatest, batches[at].greatest);
    }
  });
}

void count_offsets(const FrameColumn& column, ColumnStats& stats) {
  for (const Array& chunk : column.chunks) {
    const auto& numbers = std::get<Numbers>(chunk.cells);
    if (!numbers.zoned) return;
    auto& offsets = stats.annotate().offsets;
    if (numbers.offsets == nullptr) offsets.add(0, {chunk.first_row}, chunk.rows);
    for (std::size_t row = 0; numbers.offsets != nullptr && row < chunk.rows; ++row) {
      if (numbers.present[row]) offsets.add(numbers.offsets[row], {chunk.first_row + row}, 1);
    }
  }
}

bool holds_long_codes(const FrameColumn& column, const ColumnStats& stats) {
  const auto& numbers = std::get<Numbers>(column.chunks[0].cells);
  return column.chunks[0].type == LogicalType::plain && numbers.factor == numbers.divisor &&
         !is_floating(numbers.type) && stats.least >= 0 &&
         stats.greatest >= std::pow(10.0, exact_digits);
}

Strings as_strings(const Array& array) {
  if (const auto* strings = std::get_if<Strings>(&array.cells)) return *strings;
  const auto& numbers = std::get<Numbers>(array.cells);
  if (numbers.overflows) {
    const long power = std::lround(std::log10(numbers.factor / numbers.divisor));
    return plain_strings(numbers.present, [numbers, power](std::size_t row) {
      const std::string digits = spell_whole(numbers.first + row * numbers.stride, numbers.stride);
      return power == 0 ? digits : fmt::format("{}e{}", digits, power);
    });
  }
  return [numbers, type = array.type](std::size_t first, std::span<std::int32_t> codes,
                                      CodeOf code_of) {
    with_type(numbers, [&]<typename Stored>(Stored) {
      for (std::size_t i = 0; i < codes.size(); ++i) {
        const auto value = number_at<Stored>(numbers, first + i);
        const bool present = numbers.present[first + i] && !std::isnan(value);
        codes[i] = present ? code_of(spell_value(value, numbers, type)) : missing_code;
      }
    });
  };
}

std::optional<std::size_t> find_rounded_code(const FrameColumn& column) {
  for (const Array& chunk : column.chunks) {
    const auto& numbers = std::get<Numbers>(chunk.cells);
    if (!is_floating(numbers.type)) break;
    const double limit = numbers.type == NumberType::f64   ? 0x1p53
                         : numbers.type == NumberType::f32 ? 0x1p24
                                                           : 0x1p11;
    std::optional<std::size_t> found;
    with_type(numbers, [&]<typename Stored>(Stored) {
      for (std::size_t row = 0; !found && row < chunk.rows; ++row) {
        const double size = std::abs(static_cast<double>(number_at<Stored>(numbers, row)));
        if (numbers.present[row] && size >= limit && std::isfinite(size)) found = row;
      }
    });
    if (found) return chunk.first_row + *found;
  }
  return std::nullopt;
}

}  // namespace sprat::table
