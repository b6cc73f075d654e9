// A frame's cells as the writers take them.
#include <array>
#include <cmath>

#include "table/frames/frame_reader.h"
#include "table/frames/numbers.h"

namespace sprat::table {
namespace {

// Not translated: the name of a type.
constexpr std::string_view utc_type = "timestamp[us, tz=UTC]";

std::string_view stored_type(const Array& chunk) {
  // In the order of NumberType.
  constexpr auto names =
      std::to_array<std::string_view>({"int8", "int16", "int32", "int64", "uint8", "uint16",
                                       "uint32", "uint64", "float", "float", "double", "bool"});
  const auto* numbers = std::get_if<Numbers>(&chunk.cells);
  if (numbers == nullptr) return "string";
  if (chunk.type == LogicalType::boolean) return "bool";
  if (chunk.type == LogicalType::time_of_day) return "time64[us]";
  if (chunk.type == LogicalType::date) {
    if (numbers->zoned) return utc_type;
    return std::fmod(numbers->factor, seconds_per_day) == 0 ? "date32[day]" : "timestamp[us]";
  }
  if (numbers->factor != numbers->divisor) return "double";
  return names[static_cast<std::size_t>(numbers->type)];
}

}  // namespace

RawColumns raw_columns(const Frame& frame, std::vector<const FrameColumn*> columns) {
  RawColumns result;
  for (const FrameColumn* column : columns)
    result.types.emplace_back(stored_type(column->chunks[0]));
  result.next = [&frame, columns = std::move(columns), types = result.types,
                 row = std::size_t{0}](RawColumns::Row cells) mutable {
    for (std::size_t at = 0; at < columns.size(); ++at) {
      std::optional<std::string>& cell = cells[at] = std::nullopt;
      std::int32_t code = 0;
      fill_from_chunks(*columns[at], row, std::span(&code, 1),
                       [&](const Array& chunk, std::size_t start, std::span<std::int32_t> codes) {
                         as_strings(chunk)(start, codes, [&](std::string_view text) {
                           cell = text;
                           return 0;
                         });
                       });
      if (cell && types[at] == utc_type)
        *cell += cell->find(':') == std::string::npos ? " 00:00:00Z" : "Z";
    }
    if (++row % 4096 == 0) frame.release_pages();
  };
  return result;
}

}  // namespace sprat::table
