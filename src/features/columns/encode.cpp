#include "features/encode.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"
#include "features/columns/drift.h"
#include "features/columns/level_matcher.h"
#include "features/encodings/curve_index.h"
#include "sprat/names.h"
#include "table/table.h"

namespace sprat::features {
namespace {

ColumnPlaces in_order(std::size_t count) {
  ColumnPlaces places(count);
  for (std::size_t index = 0; index < count; ++index) places[index] = index;
  return places;
}

/// How a column's spelling differs from that in training, where that may change its meaning.
std::optional<std::string> change_of_format(const SourceColumn& source,
                                            const table::Column& column) {
  const table::CellFormat& before = source.format;
  const table::CellFormat& now = column.format;
  if (source.kind == ColumnKind::number && before.percent != now.percent) {
    return now.percent ? tr("has percent signs, unlike in training. 80% is read as 80. If training "
                            "had 0.8 for 80%, write 0.8 here too")
                       : tr("has no percent signs, unlike in training. 80% is read as 80, so it "
                            "must not be written 0.8");
  }
  if (source.kind == ColumnKind::date && before.uses_order && now.uses_order &&
      before.date_order != now.date_order) {
    return tr("was read {}, but {} in training", name_of(now.date_order),
              name_of(before.date_order));
  }
  return std::nullopt;
}

double number_in(table::Cells& cells, std::size_t row, bool narrows) {
  return narrows ? narrowed(cells.number(row)) : cells.number(row);
}
void encode_curve(const CurveIndex& curve, double missing, table::Cells& cells, bool narrows,
                  bool is_run, std::span<const std::uint32_t> rows, float* out,
                  std::size_t stride) {
  std::array<double, CurveIndex::most_values> buffer;
  for (std::size_t first = 0; first < rows.size(); first += buffer.size()) {
    const auto values = std::span(buffer).first(std::min(buffer.size(), rows.size() - first));
    const auto some = rows.subspan(first, values.size());
    if (is_run) {
      cells.numbers(some[0], values);
    } else {
      std::ranges::transform(some, values.begin(),
                             [&](std::uint32_t row) { return cells.number(row); });
    }
    if (narrows) std::ranges::transform(values, values.begin(), narrowed);
    curve.encode(values, static_cast<float>(missing), out + first * stride, stride);
  }
}

std::size_t page_for(std::span<const std::uint32_t> rows) {
  return std::min<std::size_t>(rows.back() - rows.front() + 1, 65536);
}

bool has_days(const table::Column& column, std::size_t rows) {
  table::Cells cells(column);
  for (std::size_t row = 0; row < rows; ++row) {
    if (has_day(cells.number(row))) return true;
  }
  return false;
}

}  // namespace

Encoder::Encoder(const Encoding& encoding, const table::Table& table)
    : Encoder(encoding, table, in_order(table.columns.size())) {}

Encoder::Encoder(const Encoding& encoding, const table::Table& table, ColumnPlaces places)
    : encoding_(encoding), table_(table), places_(std::move(places)), levels_(places_.size()) {
  for (std::size_t index = 0; index < places_.size(); ++index) {
    const SourceColumn& source = encoding.columns[index];
    if (!source.used || source.kind != ColumnKind::category) continue;
    LevelMatcher matcher(source.levels, encoding.rules);
    for (const std::string& level : table.columns[*places_[index]].levels)
      levels_[index].push_back(matcher.find(level).value_or(source.levels.size()));
  }
  texts_.reserve(encoding.texts.size());
  for (const NGrams& text : encoding.texts) texts_.emplace_back(text);
}

/// The other rows may have made the column wide.
bool Encoder::is_narrowed(std::size_t column) const {
  return table_.columns[*places_[column]].is_wide() && !encoding_.columns[column].wide &&
         encoding_.rules.fixed_formats();
}

template <typename Kind>
void Encoder::encode_input(const Input& input, const Kind& form,
                           std::span<const std::uint32_t> rows, bool is_run, float* out,
                           std::size_t stride) const {
  const table::Column& column = table_.columns[*places_[input.column]];
  table::Cells cells(column, page_for(rows));
  const std::span<const Level> level_of_code = levels_[input.column];
  const bool narrows = is_narrowed(input.column);
  const auto get = parameters_of(form);
  const auto for_missing = cast<double>(input.missing<Kind>());
  if constexpr (std::is_same_v<Kind, PiecewiseLinear>) {
    if (rows.size() >= CurveIndex::fewest_values)
      return encode_curve(CurveIndex(form), for_missing, cells, narrows, is_run, rows, out, stride);
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    double value = for_missing;
    if constexpr (reads_levels<Kind>) {
      if (const std::int32_t code = cells.code(rows[i]); code != table::missing_code)
        value = cast<double>(Kind::encode(get, level_of_code[static_cast<std::size_t>(code)]));
    } else {
      const double cell = number_in(cells, rows[i], narrows);
      if (!std::isnan(cell)) value = cast<double>(Kind::encode(get, cell));
      if (is_dense<Kind> && std::abs(value) > std::numeric_limits<float>::max()) {
        fail(tr("{}: {} in column {} is too large for float32.", table_.place(rows[i]), value,
                quote(column.name)),
             tr("Train without --plain, which scales the numbers first."), "too_large_for_float32");
      }
    }
    out[i * stride] = static_cast<float>(value);
  }
}

void Encoder::encode_texts(std::span<const std::uint32_t> rows, float* out,
                           std::size_t stride) const {
  NGramScratch scratch;
  for (std::size_t at = 0; const NGrams& text : encoding_.texts) {
    table::Cells cells(table_.columns[*places_[text.column]], page_for(rows));
    for (std::size_t i = 0; i < rows.size(); ++i)
      texts_[at].encode(cells.spelling(rows[i]), out + i * stride, scratch);
    out += text.slots;
    ++at;
  }
}

void Encoder::encode(std::span<const std::uint32_t> rows, float* out, std::size_t stride,
                     ThreadPool& pool) const {
  // A block is filled column by column, so it should stay in the cache meanwhile.
  // From disk, each column of a block is one read.
  const bool stored = std::ranges::any_of(
      table_.columns, [](const table::Column& column) { return column.stored.has_value(); });
  const std::size_t block =
      std::max<std::size_t>((stored ? 131072 : 32768) / stride, stored ? 256 : 16);
  pool.for_each(divide_up(rows.size(), block), [&](std::size_t index) {
    const std::size_t first = index * block;
    const auto part = rows.subspan(first, std::min(block, rows.size() - first));
    const bool is_run =
        std::ranges::adjacent_find(part, [](auto a, auto b) { return b != a + 1; }) == part.end();
    float* column = out + first * stride;
    for (const Input& input : encoding_.inputs) {
      std::visit(
          [&](const auto& form) { encode_input(input, form, part, is_run, column++, stride); },
          input.form);
    }
    encode_texts(part, column, stride);
    for (std::size_t i = 0; i < part.size() && !encoding_.crosses.empty(); ++i)
      encoding_.encode_crosses(out + (first + i) * stride);
  });
}

double exposure_at(const table::Table& table, const table::Column& column, table::Cells& cells,
                   std::size_t row) {
  const double exposure = cells.number(row);
  if (is_exposure(exposure)) return exposure;
  fail(tr("{}: the exposure in column {} is {}.", table.place(row), quote(column.name),
          std::isnan(exposure) ? tr("missing") : fmt::format("{:g}", exposure)),
       tr("Each row needs an exposure from 0 to 1e100."));
}

void Encoder::adjust(std::size_t column, std::span<const std::uint32_t> rows,
                     std::span<Adjustment> out) const {
  const table::Column& own = table_.columns[*places_[column]];
  table::Cells cells(own);
  for (std::size_t i = 0; i < rows.size() && column == encoding_.exposure; ++i)
    out[i].exposure *= exposure_at(table_, own, cells, rows[i]);
  const auto trend = std::ranges::find(encoding_.trends, column, &Trend::column);
  for (std::size_t i = 0; i < rows.size() && trend != encoding_.trends.end(); ++i) {
    if (const double value = number_in(cells, rows[i], is_narrowed(column)); !std::isnan(value))
      out[i].shift += Trend::shift(parameters_of(*trend), value);
  }
}

std::vector<Encoder::Adjustment> Encoder::adjustments(std::span<const std::uint32_t> rows) const {
  std::vector<Adjustment> all(rows.size());
  for (const Trend& trend : encoding_.trends) adjust(trend.column, rows, all);
  if (encoding_.exposure) adjust(*encoding_.exposure, rows, all);
  return all;
}

std::vector<Warning> Encoder::surprises() const {
  std::vector<Warning> warnings;
  for (std::size_t index = 0; index < places_.size(); ++index) {
    const SourceColumn& source = encoding_.columns[index];
    if (!source.used || index == encoding_.exposure) continue;
    const table::Column& column = table_.columns[*places_[index]];
    const bool category = source.kind == ColumnKind::category;
    table::Cells cells(column);

    std::optional<std::string> change = change_of_format(source, column);
    if (source.kind == ColumnKind::date && column.format.times_only && had_days(encoding_, index))
      change =
          tr("has times of day alone, but had dates in training. They count as 1 January 1970");
    if (source.kind == ColumnKind::date && !had_days(encoding_, index) &&
        has_days(column, table_.rows))
      change = tr("has dates, but had times of day alone in training. Give just the times");
    if (change && column.missing < table_.rows) {
      warnings.push_back(
          {"format_changed", tr("{}: column {} {}.", table_.name, quote(source.name), *change)});
    }

    if (column.missing > 0 && source.missing == 0) {
      std::size_t row = 0;
      while (!cells.is_missing(row)) ++row;
      warnings.push_back(
          {"unexpected_missing_values",
           tr("{}: column {} has {}, the first here, but had none in training. Each counts as {}.",
              table_.place(row), quote(source.name), count_of(column.missing, "missing value"),
              category                          ? tr("an unseen category")
              : source.kind == ColumnKind::text ? tr("an empty text")
                                                : tr("a typical value"))});
    }
  }
  for (Warning& warning : find_drift(encoding_, table_, places_, levels_))
    warnings.push_back(std::move(warning));
  return warnings;
}

}  // namespace sprat::features
