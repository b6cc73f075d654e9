#include "features/row_encoder.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <unordered_map>
#include <utility>

#include "base/text.h"
#include "features/columns/drift.h"
#include "features/columns/level_matcher.h"
#include "table/cell_reader.h"

namespace sprat::features {
namespace {

/// From here on a whole number may be a code that a double has rounded.
constexpr double longest_code = 1e15;

bool is_valid_text(std::string_view text) {
  while (!text.empty()) {
    const std::size_t length = (text[0] & 0x80) == 0 ? 1 : utf8_sequence_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

}  // namespace

struct RowEncoder::Compiled {
  struct Column {
    const SourceColumn* source = nullptr;
    PlausibleRange plausible;
    bool has_levels = false;  ///< Whether an input reads them.
    bool has_days = false;
    std::unordered_map<std::string_view, Level> levels;
  };

  explicit Compiled(const Encoding& of)
      : encoding(of),
        missing({.missing = of.missing, .rules = of.rules.version}),
        cell_of(of.columns.size()) {
    for (std::size_t index = 0; index < of.columns.size(); ++index) {
      const SourceColumn& source = of.columns[index];
      if (!source.used) continue;
      cell_of[index] = columns.size();
      Column& column = columns.emplace_back(Column{&source});
      column.has_days = source.kind == ColumnKind::date && had_days(of, index);
      for (Level level = 0; level < source.levels.size(); ++level)
        column.levels.emplace(source.levels[level], level);
    }
    std::optional<std::size_t> previous;
    for (const Input& input : of.inputs) {
      // A column's first input takes its whole value.
      if (std::exchange(previous, input.column) == input.column) continue;
      Column& column = columns[cell_of[input.column]];
      column.has_levels = column.source->kind == ColumnKind::category;
      if (!column.has_levels) column.plausible = plausible_range(*column.source, input);
    }
    texts.reserve(of.texts.size());
    for (const NGrams& text : of.texts) texts.emplace_back(text);
  }

  const Encoding& encoding;
  table::MissingValues missing;
  std::vector<double> markers = missing.numbers();
  std::vector<std::size_t> cell_of;  ///< For each of the encoding's columns that is used.
  std::vector<Column> columns;
  std::vector<NGramIndex> texts;
};

class RowEncoder::Reading final : public Cursor {
 public:
  explicit Reading(std::shared_ptr<const Compiled> compiled)
      : compiled_(std::move(compiled)),
        encoding_(compiled_->encoding),
        values_(compiled_->columns.size()) {}

  RowStatus encode(std::span<const Cell> cells, float* row,
                   Encoder::Adjustment& adjustment) override {
    RowStatus status = RowStatus::usual;
    for (std::size_t at = 0; at < values_.size(); ++at)
      status = std::max(status, read(cells[at], compiled_->columns[at], values_[at]));
    if (status == RowStatus::declined) return status;

    float* out = row;
    for (const Input& input : encoding_.inputs) {
      const double value =
          std::visit([&](const auto& form) { return encode_value(input, form); }, input.form);
      if (std::abs(value) > std::numeric_limits<float>::max()) return RowStatus::declined;
      *out++ = static_cast<float>(value);
    }
    for (std::size_t at = 0; at < encoding_.texts.size(); out += encoding_.texts[at++].slots)
      compiled_->texts[at].encode(value_of(encoding_.texts[at].column).text, out, scratch_);
    if (!encoding_.crosses.empty()) encoding_.encode_crosses(row);

    adjustment = {};
    for (const Trend& trend : encoding_.trends) {
      if (const double value = value_of(trend.column).number; !std::isnan(value))
        adjustment.shift += Trend::shift(parameters_of(trend), value);
    }
    if (encoding_.exposure) adjustment.exposure = value_of(*encoding_.exposure).number;
    return is_exposure(adjustment.exposure) ? status : RowStatus::declined;
  }

 private:
  struct Value {
    double number = 0;  ///< Or a level. NaN if it is missing.
    std::string_view text;
    std::array<char, 32> digits{};  ///< For `text`, if the cell was a number.
    std::unique_ptr<LevelMatcher> matcher;
  };

  const Value& value_of(std::size_t column) const { return values_[compiled_->cell_of[column]]; }

  template <typename Kind>
  double encode_value(const Input& input, const Kind& form) const {
    const double value = value_of(input.column).number;
    if (std::isnan(value)) return cast<double>(input.missing<Kind>());
    return cast<double>(Kind::encode(parameters_of(form), static_cast<typename Kind::Cell>(value)));
  }

  RowStatus read(const Cell& cell, const Compiled::Column& column, Value& value) const {
    const SourceColumn& source = *column.source;
    const bool coded = source.kind == ColumnKind::category || source.kind == ColumnKind::text;
    value.text = cell.text.empty() ? cell.text : table::trim_cell(cell.text);
    if (coded && cell.text.empty() && !std::isnan(cell.number)) {
      if (std::abs(cell.number) >= longest_code) return RowStatus::declined;
      value.text = {value.digits.data(),
                    fmt::format_to(value.digits.data(), "{}", cell.number + 0.0)};
    }
    const bool spelled = coded || !cell.text.empty();
    if (spelled
            ? value.text.empty() || table::is_missing(value.text, compiled_->missing, source.format)
            : std::isnan(cell.number)) {
      value.number = table::no_value;
      value.text = {};
      return source.missing > 0 ? RowStatus::usual : RowStatus::unusual;
    }
    if (coded) return read_level(column, value);
    if (!spelled && source.kind == ColumnKind::date) return RowStatus::declined;
    const std::optional<double> number =
        spelled ? table::read_plain_cell(value.text, source.kind, source.format, encoding_.rules)
                : cell.number;
    return number ? read_number(*number, column, value) : RowStatus::declined;
  }

  RowStatus read_number(double number, const Compiled::Column& column, Value& value) const {
    const SourceColumn& source = *column.source;
    const bool narrows = source.kind == ColumnKind::number && !source.wide;
    value.number = narrows ? narrowed(number) : number;
    const auto marks = [&](double marker) { return narrowed(marker) == narrowed(number); };
    // By the first rules, a number's own size could make its column wide.
    if (std::isinf(number) || std::ranges::any_of(compiled_->markers, marks) ||
        (value.number != number && !encoding_.rules.fixed_formats() &&
         (std::abs(number) >= 0x1p24 || std::abs(number) < 0x1p-100)))
      return RowStatus::declined;
    const bool usual = column.plausible.contains(value.number) && !source.format.percent &&
                       (source.kind == ColumnKind::number || column.has_days);
    return usual ? RowStatus::usual : RowStatus::unusual;
  }

  RowStatus read_level(const Compiled::Column& column, Value& value) const {
    if (const auto known = column.levels.find(value.text); known != column.levels.end()) {
      value.number = static_cast<double>(known->second);
      return RowStatus::usual;
    }
    if (!is_valid_text(value.text)) return RowStatus::declined;
    if (!column.has_levels) return RowStatus::usual;
    const std::vector<std::string>& levels = column.source->levels;
    if (!value.matcher) value.matcher = std::make_unique<LevelMatcher>(levels, encoding_.rules);
    const std::optional<Level> level = value.matcher->find(std::string(value.text));
    value.number = static_cast<double>(level.value_or(levels.size()));
    return level ? RowStatus::usual : RowStatus::unusual;
  }

  std::shared_ptr<const Compiled> compiled_;
  const Encoding& encoding_;
  std::vector<Value> values_;
  NGramScratch scratch_;
};

RowEncoder::RowEncoder(const Encoding& encoding)
    : compiled_(std::make_shared<const Compiled>(encoding)) {}

std::unique_ptr<RowEncoder::Cursor> RowEncoder::cursor() const {
  return std::make_unique<Reading>(compiled_);
}

}  // namespace sprat::features
