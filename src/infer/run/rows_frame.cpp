// Rows in memory, as a frame.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "infer/predict.h"

namespace sprat::infer {
namespace {

template <typename Number>
table::Numbers numbers_at(const Number* first, std::size_t stride) {
  return {std::is_same_v<Number, float> ? table::NumberType::f32 : table::NumberType::f64,
          reinterpret_cast<const std::byte*>(first), static_cast<std::ptrdiff_t>(stride)};
}

template <typename Number>
table::Array column_at(const Number* first, std::size_t rows, std::size_t width,
                       ColumnKind /*kind*/) {
  return {rows, numbers_at(first, width * sizeof(Number))};
}

table::Array column_at(const Cell* first, std::size_t rows, std::size_t width, ColumnKind kind) {
  bool has_text = false;
  for (std::size_t row = 0; row < rows; ++row)
    has_text = has_text || !first[row * width].text.empty();
  if (!has_text && rows > 0) return {rows, numbers_at(&first->number, width * sizeof(Cell))};
  return {rows, table::plain_strings({}, [=](std::size_t row) {
            const Cell& cell = first[row * width];
            if (!cell.text.empty() || std::isnan(cell.number)) return std::string(cell.text);
            // With an exponent, no point can be taken to group thousands.
            return kind == ColumnKind::number ? fmt::format("{:.16e}", cell.number)
                                              : fmt::to_string(cell.number + 0.0);
          })};
}

}  // namespace

table::Frame frame_of(const InputRows& rows, const ModelData& model) {
  const std::vector<features::SourceColumn>& columns = model.encoding.columns;
  const auto width =
      static_cast<std::size_t>(std::ranges::count(columns, true, &features::SourceColumn::used));
  table::Frame frame = {.name = "rows", .has_names = model.encoding.had_header};
  const auto add_columns = [&](auto cells) {
    if (cells.size() % width != 0) {
      fail(tr("the model takes {} in each row, but was given {} in all.", count_of(width, "value"),
              grouped(cells.size())),
           tr("Its inputs are listed in order by Model::inputs."));
    }
    frame.rows = cells.size() / width;
    for (std::size_t index = 0, at = 0; index < columns.size(); ++index) {
      if (index == model.target.column) continue;
      // Those that are not used keep their places, in case there are no names.
      table::Array array = {0, table::Unsupported{}};
      if (columns[index].used)
        array = column_at(cells.empty() ? cells.data() : &cells[at++], frame.rows, width,
                          columns[index].kind);
      frame.columns.push_back({columns[index].name, {std::move(array)}});
    }
  };
  std::visit(add_columns, rows);
  return frame;
}

}  // namespace sprat::infer
