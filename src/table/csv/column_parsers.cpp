#include "table/csv/column_parsers.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <vector>

#include "base/wide_vectors.h"
#include "table/cells/cell_parser.h"
#include "table/cells/quantity.h"
#include "table/csv/distinct_tokens.h"
#include "table/csv/kernels.h"
#include "table/csv/quick_number.h"

namespace sprat::table {
namespace {

using Entry = DistinctTokens::Entry;

/// A cell that is interpreted at the end of the chunk, with all that are spelled like it.
struct Deferred {
  std::uint32_t row;
  std::int32_t entry;
};

PlainNumbers::Set set_of_all(std::span<const Token> tokens) {
  return ~PlainNumbers::Set{0} >> (PlainNumbers::most - tokens.size());
}

/// Returns the set of the tokens that it declines.
PlainNumbers::Set read_plain_numbers(std::span<const Token> tokens, char decimal,
                                     const MissingValues& missing, PlainNumbers& numbers) {
  static const CsvKernels& kernels = csv_kernels().front();
  kernels.read_plain_numbers(tokens, decimal, numbers);
  for (std::size_t at = 0; missing.has_numbers() && at < tokens.size(); ++at) {
    if (!missing.contains(trim_cell(tokens[at].text()))) continue;
    for (auto* set : {&numbers.whole, &numbers.fraction, &numbers.fraction_or_group})
      *set &= ~(PlainNumbers::Set{1} << at);
  }
  return ~numbers.taken() & set_of_all(tokens);
}

/// Calls `visit(index)`, in rising order.
void for_each_in(PlainNumbers::Set set, const auto& visit) {
  for (; set != 0; set &= set - 1) visit(std::countr_zero(set));
}

/// Returns its number as written, or NaN.
double count_entry(const ChunkContext& chunk, const Entry& entry, ColumnStats& stats) {
  const std::string_view text = entry.token.text();
  // Between bars, all cells are padded.
  if (is_padded_dash(text) && chunk.body.delimiter != '|') stats.annotate().accounting = true;
  return chunk.counter.add(stats, {chunk.first_row + entry.first_row, trim_cell(text)},
                           entry.count);
}

/// Turns the bits of a double into an integer of the same order, and back.
constexpr std::int64_t flip_negative(std::int64_t bits) {
  return bits ^ (bits >> 63 & std::numeric_limits<std::int64_t>::max());
}

/// NaN is passed over. Integers are compared, because a compiler may reorder only those.
void widen_range(std::span<const double> values, ColumnStats& stats) {
  const auto key_of = [](double value) {
    return flip_negative(std::bit_cast<std::int64_t>(value));
  };
  std::int64_t least = key_of(stats.least);
  std::int64_t greatest = key_of(stats.greatest);
  for (const double value : values) {
    const std::int64_t key = key_of(value);
    const std::int64_t absent = std::isnan(value) ? -1 : 0;
    least = std::min(least, (key & ~absent) | (key_of(HUGE_VAL) & absent));
    greatest = std::max(greatest, (key & ~absent) | (key_of(-HUGE_VAL) & absent));
  }
  stats.least = std::bit_cast<double>(flip_negative(least));
  stats.greatest = std::bit_cast<double>(flip_negative(greatest));
}

class NumberScanner final : public ColumnParser {
 public:
  NumberScanner(const ChunkContext& chunk, ColumnStats& stats, std::span<float> floats)
      : chunk_(chunk), stats_(stats), floats_(floats) {}

  void add(std::span<const Token> tokens, std::size_t first_row) override {
    PlainNumbers numbers;
    const std::span values = std::span(numbers.values).first(tokens.size());
    for_each_in(count_plain(tokens, first_row, numbers),
                [&](std::size_t at) { values[at] = read_or_defer(tokens[at], first_row + at); });
    if (floats_.empty()) return;
    with_wide_vectors([values, &stats = stats_, out = &floats_[first_row]] {
      widen_range(values, stats);
      std::ranges::transform(values, out, [](double value) { return static_cast<float>(value); });
    });
  }

  void finish() override {
    std::vector<double> values;
    values.reserve(others_.entries().size());
    for (const Entry& entry : others_.entries())
      values.push_back(count_entry(chunk_, entry, stats_));
    if (floats_.empty()) return;
    widen_range(values, stats_);
    // A column with a number beyond these is read again, as doubles.
    constexpr double largest = std::numeric_limits<float>::max();
    for (const auto [row, entry] : deferred_)
      floats_[row] = static_cast<float>(std::clamp(values[entry], -largest, largest));
  }

 private:
  /// Returns the set of the other tokens. After a block of nothing else, such as dates or numbers
  /// with exponents, it does not try the next few.
  PlainNumbers::Set count_plain(std::span<const Token> tokens, std::size_t first_row,
                                PlainNumbers& numbers) {
    constexpr std::size_t pause = 15;
    if (blocks_to_skip_ > 0) {
      --blocks_to_skip_;
      return set_of_all(tokens);
    }
    const char decimal = chunk_.counter.decimal;
    const auto declined = read_plain_numbers(tokens, decimal, chunk_.counter.missing, numbers);
    if (numbers.taken() == 0) blocks_to_skip_ = pause;
    const auto count = [&](Form form, PlainNumbers::Set set) {
      if (set == 0 || stats_.count(form) > 0) {
        stats_.counts[static_cast<std::size_t>(form)] += std::popcount(set);
        return;
      }
      const int first = std::countr_zero(set);
      stats_.add(form, {chunk_.first_row + first_row + first, trim_cell(tokens[first].text())},
                 std::popcount(set));
    };
    count(Form::missing, numbers.empty);
    count(Form::whole, numbers.whole);
    count(decimal == '.' ? Form::point : Form::comma, numbers.fraction);
    count(decimal == '.' ? Form::point_or_group : Form::comma_or_group, numbers.fraction_or_group);
    return declined;
  }

  /// A number with an exponent seldom comes twice.
  double read_or_defer(const Token& token, std::size_t row) {
    std::string_view text = token.text();
    take_prefix(text, " ");
    const std::string_view all = chunk_.body.text;
    const MissingValues& missing = chunk_.counter.missing;
    Cell cell;
    if (all.data() + all.size() - text.data() > quick_number_reach &&
        scan_quick_number(text.data(), chunk_.counter.decimal, cell) == text.data() + text.size() &&
        std::abs(cell.value) <= std::numeric_limits<float>::max() &&
        !(missing.has_numbers() && missing.contains(text))) {
      stats_.add(cell.form, {chunk_.first_row + row, text}, 1);
      return cell.value;
    }
    deferred_.push_back({static_cast<std::uint32_t>(row), others_.add(token, row)});
    return no_value;
  }

  const ChunkContext& chunk_;
  ColumnStats& stats_;
  std::span<float> floats_;
  std::size_t blocks_to_skip_ = 0;
  DistinctTokens others_;
  std::vector<Deferred> deferred_;
};

class LevelParser final : public ColumnParser {
 public:
  LevelParser(const ChunkContext& chunk, ColumnStats* stats, ColumnBatch& batch)
      : chunk_(chunk), stats_(stats), batch_(batch) {}

  void add(std::span<const Token> tokens, std::size_t first_row) override {
    distinct_.add(tokens, first_row, &batch_.codes[first_row]);
  }

  void finish() override {
    std::vector<std::int32_t> codes;
    std::vector<double> values;
    for (const Entry& entry : distinct_.entries()) {
      codes.push_back(code_of(entry));
      if (stats_ != nullptr) values.push_back(count_entry(chunk_, entry, *stats_));
    }
    if (stats_ != nullptr) widen_range(values, *stats_);
    if (std::ssize(batch_.levels.levels()) == std::ssize(codes)) return;  // Each kept its number.
    for (std::int32_t& cell : batch_.codes) cell = codes[cell];
  }

 private:
  std::int32_t code_of(const Entry& entry) {
    Field field = entry.token.field();
    field.text = trim_cell(field.text);
    if (is_missing(field.text, chunk_.counter.missing, batch_.column.format)) {
      batch_.missing += entry.count;
      return missing_code;
    }
    return field.escaped ? batch_.levels.code(field.unescaped()) : batch_.levels.code(field.text);
  }

  const ChunkContext& chunk_;
  ColumnStats* stats_;
  ColumnBatch& batch_;
  DistinctTokens distinct_;
};

class ValueParser final : public ColumnParser {
 public:
  ValueParser(const ChunkContext& chunk, const ColumnState& state, ColumnBatch& batch)
      : missing_(chunk.counter.missing), state_(state), batch_(batch) {}

  void add(std::span<const Token> tokens, std::size_t first_row) override {
    const auto defer = [&](std::size_t at) {
      const std::size_t row = first_row + at;
      deferred_.push_back({static_cast<std::uint32_t>(row), others_.add(tokens[at], row)});
    };
    const ColumnPlan& plan = state_.plan;
    if (state_.column.kind != ColumnKind::number || plan.point_mark != plan.comma_mark) {
      for (std::size_t at = 0; at < tokens.size(); ++at) defer(at);
      return;
    }
    PlainNumbers numbers;
    const auto declined = read_plain_numbers(tokens, plan.point_mark, missing_, numbers);
    for_each_in(declined | numbers.inexact, defer);
    std::copy_n(numbers.values.begin(), tokens.size(), &batch_.doubles[first_row]);
    batch_.missing += std::popcount(numbers.empty);
  }

  void finish() override {
    std::vector<double> values;
    values.reserve(others_.entries().size());
    for (const Entry& entry : others_.entries()) values.push_back(value_of(entry));
    for (const auto [row, entry] : deferred_) batch_.doubles[row] = values[entry];
  }

 private:
  double value_of(const Entry& entry) {
    const std::string_view text = trim_cell(entry.token.text());
    if (is_missing(text, missing_, batch_.column.format)) {
      batch_.missing += entry.count;
      return no_value;
    }
    const std::optional<double> value = read_value(text, state_);
    if (!value) batch_.strays.add(batch_.first_row + entry.first_row, text, entry.count);
    return value.value_or(no_value);
  }

  const MissingValues& missing_;
  const ColumnState& state_;
  ColumnBatch& batch_;
  DistinctTokens others_;
  std::vector<Deferred> deferred_;
};

}  // namespace

std::unique_ptr<ColumnParser> number_scanner(const ChunkContext& chunk, ColumnStats& stats,
                                             std::span<float> floats) {
  return std::make_unique<NumberScanner>(chunk, stats, floats);
}

std::unique_ptr<ColumnParser> level_parser(const ChunkContext& chunk, ColumnStats* stats,
                                           ColumnBatch& batch) {
  return std::make_unique<LevelParser>(chunk, stats, batch);
}

std::unique_ptr<ColumnParser> value_parser(const ChunkContext& chunk, const ColumnState& state,
                                           ColumnBatch& batch) {
  return std::make_unique<ValueParser>(chunk, state, batch);
}

}  // namespace sprat::table
