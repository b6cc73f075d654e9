#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "table/dictionary.h"
#include "table/frames/numbers.h"
#include "table/totals/totals.h"

namespace sprat::table {
namespace {

class FrameTexts final : public RowTexts {
 public:
  explicit FrameTexts(const Frame& frame) : frame_(frame) {}

  std::size_t width() const override { return frame_.columns.size(); }
  void visit_all(std::span<const std::size_t> columns, Visit visit) const override {
    visit_last(frame_.rows, columns, visit);
  }
  std::string describe(std::size_t place) const override {
    return Table{.name = frame_.name, .in_memory = true}.place(place);
  }

  void visit_last(std::size_t rows, std::span<const std::size_t> columns,
                  Visit visit) const override {
    constexpr std::size_t block = 256;
    std::vector<std::string_view> cells(columns.size());
    for (std::size_t first = frame_.rows - std::min(rows, frame_.rows); first < frame_.rows;
         first += block) {
      const std::size_t count = std::min(block, frame_.rows - first);
      Dictionary texts;
      std::vector<std::int32_t> codes(count * columns.size(), missing_code);
      for (std::size_t at = 0; at < columns.size(); ++at)
        spell(frame_.columns[columns[at]], first, std::span(codes).subspan(at * count, count),
              texts);
      frame_.release_pages();
      for (std::size_t row = 0; row < count; ++row) {
        for (std::size_t at = 0; at < columns.size(); ++at) {
          const std::int32_t code = codes[at * count + row];
          cells[at] = code == missing_code ? std::string_view() : texts.levels()[code];
        }
        if (!visit(first + row, cells)) return;
      }
    }
  }

 private:
  static void spell(const FrameColumn& column, std::size_t first, std::span<std::int32_t> codes,
                    Dictionary& texts) {
    if (column.rows() < first + codes.size()) return;  // It cannot be read.
    const auto code_of = [&](std::string_view text) { return texts.code(trim_cell(text)); };
    fill_from_chunks(column, first, codes,
                     [&](const Array& chunk, std::size_t start, std::span<std::int32_t> part) {
                       if (!std::holds_alternative<Unsupported>(chunk.cells))
                         as_strings(chunk)(start, part, code_of);
                     });
  }

  const Frame& frame_;
};

/// The rows from `begin` to `end`, counted from the chunk's start.
Array slice(Array chunk, std::size_t begin, std::size_t end) {
  chunk.rows = end - begin;
  if (auto* numbers = std::get_if<Numbers>(&chunk.cells)) {
    const auto skipped = static_cast<std::ptrdiff_t>(begin);
    numbers->present.offset += begin;
    if (numbers->offsets != nullptr) numbers->offsets += begin;
    if (numbers->type == NumberType::bit) {
      numbers->stride += skipped;
    } else {
      numbers->first += skipped * numbers->stride;
    }
  } else if (auto* strings = std::get_if<Strings>(&chunk.cells)) {
    *strings = [whole = std::move(*strings), begin](std::size_t first,
                                                    std::span<std::int32_t> codes, CodeOf code_of) {
      whole(begin + first, codes, code_of);
    };
  }
  return chunk;
}

void remove_rows(FrameColumn& column, std::span<const std::size_t> rows) {
  auto next = rows.begin();
  for (const Array& chunk : std::exchange(column.chunks, {})) {
    std::size_t begin = 0;
    for (; next != rows.end() && *next < chunk.first_row + chunk.rows; ++next) {
      const std::size_t end = *next - chunk.first_row;
      if (begin < end) column.append(slice(chunk, begin, end));
      begin = end + 1;
    }
    if (begin < chunk.rows || column.chunks.empty()) column.append(slice(chunk, begin, chunk.rows));
  }
}

}  // namespace

Totals remove_totals(Frame& frame, const MissingValues& missing) {
  Totals totals = find_totals(FrameTexts(frame), missing);
  if (totals.places.empty()) return totals;
  for (FrameColumn& column : frame.columns) remove_rows(column, totals.places);
  frame.rows -= totals.places.size();
  return totals;
}

}  // namespace sprat::table
