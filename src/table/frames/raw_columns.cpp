// A frame's cells as the writers take them: exactly, which a model's doubles are not.
#include <fmt/core.h>

#include <array>
#include <cmath>

#include "table/cells/date.h"
#include "table/frames/frame_reader.h"
#include "table/frames/numbers.h"

namespace sprat::table {
namespace {

std::string stored_type(const FrameColumn& column) {
  if (!column.stored_type.empty()) return column.stored_type;
  const auto* numbers = std::get_if<Numbers>(&column.chunks[0].cells);
  return numbers == nullptr ? "string" : number_type_name(*numbers, column.chunks[0].type);
}

std::optional<std::string> text_at(const Array& chunk, std::size_t row) {
  std::optional<std::string> cell;
  std::int32_t code = 0;
  as_strings(chunk)(row, {&code, 1}, [&](std::string_view text) {
    cell = text;
    return 0;
  });
  return cell;
}

/// "-150e-2" becomes "-1.50".
std::string without_exponent(std::string text) {
  const std::size_t mark = text.find("e-");
  if (mark == std::string::npos) return text;
  const std::size_t places = std::stoul(text.substr(mark + 2));
  const std::size_t sign = text.starts_with('-') ? 1 : 0;
  text.resize(mark);
  text.insert(sign, places + 1 - std::min(places + 1, mark - sign), '0');
  return text.insert(text.size() - places, ".");
}

/// Of a second, from its point on. Nothing if `ticks` is 0.
std::string spell_fraction(std::int64_t ticks, double divisor) {
  return ticks == 0 ? "" : fmt::format(".{:0{}}", ticks, std::lround(std::log10(divisor)));
}

std::string spell_duration(std::int64_t ticks, const Numbers& numbers) {
  const auto [seconds, rest] = std::lldiv(ticks, std::llround(numbers.divisor));
  std::string fraction = spell_fraction(std::abs(rest), numbers.divisor);
  while (fraction.ends_with('0')) fraction.pop_back();
  return fmt::format("{}{}{}", ticks < 0 && seconds == 0 ? "-" : "", seconds, fraction);
}

/// `offset` is that of its own clock from UTC, if it has a zone.
std::string spell_moment(std::int64_t ticks, const Numbers& numbers, LogicalType type,
                         std::optional<int> offset) {
  const std::int64_t divisor = std::llround(numbers.divisor);
  const std::int64_t rest = (ticks % divisor + divisor) % divisor;
  const std::int64_t seconds = ticks / divisor - (ticks % divisor < 0 ? 1 : 0);
  const CivilTime time = civil_time(static_cast<double>(seconds + offset.value_or(0)));
  const auto whole = static_cast<int>(time.second_of_day);
  std::string clock = fmt::format("{:02}:{:02}:{:02}{}", whole / 3600, whole / 60 % 60, whole % 60,
                                  spell_fraction(rest, numbers.divisor));
  if (type == LogicalType::time_of_day) return clock;
  std::string date = fmt::format("{:04}-{:02}-{:02}", time.year, time.month, time.day);
  if (!offset) return whole == 0 && rest == 0 ? date : date + ' ' + clock;
  if (*offset == 0) return date + ' ' + clock + 'Z';
  const int minutes = std::abs(*offset) / 60;
  return fmt::format("{} {}{}{:02}{:02}", date, clock, *offset < 0 ? '-' : '+', minutes / 60,
                     minutes % 60);
}

std::optional<std::string> raw_cell(const Array& chunk, std::size_t row, std::string_view type) {
  const auto* numbers = std::get_if<Numbers>(&chunk.cells);
  if (type.starts_with("decimal")) {
    if (numbers == nullptr) {
      const auto cell = text_at(chunk, row);
      return cell ? std::optional(without_exponent(*cell)) : cell;
    }
    Numbers digits = *numbers;
    digits.overflows = true;
    return raw_cell({chunk.rows, as_strings({chunk.rows, digits})}, row, type);
  }
  const bool is_duration = type.starts_with("duration");
  const bool is_time = chunk.type == LogicalType::date || chunk.type == LogicalType::time_of_day;
  if (numbers == nullptr || numbers->type != NumberType::i64 || numbers->divisor > 1e9 ||
      !(is_duration || is_time)) {
    std::optional<std::string> cell = text_at(chunk, row);
    // A dictionary of Arrow's has its times in UTC.
    constexpr std::size_t date_size = 10;
    if (cell && type.find("tz=") != std::string_view::npos &&
        cell->find_first_of("+-", date_size) == std::string::npos)
      *cell += cell->size() == date_size ? " 00:00:00Z" : "Z";
    return cell;
  }
  if (!numbers->present[row]) return std::nullopt;
  const auto stored =
      load<std::int64_t>(numbers->first + static_cast<std::ptrdiff_t>(row) * numbers->stride);
  if (numbers->factor != 1 && std::abs(static_cast<double>(stored) * numbers->factor) > 0x1p62)
    return text_at(chunk, row);
  const std::int64_t ticks = stored * std::llround(numbers->factor);
  if (is_duration) return spell_duration(ticks, *numbers);
  std::optional<int> offset;
  if (numbers->zoned) offset = numbers->offsets != nullptr ? numbers->offsets[row] : 0;
  if (offset && *offset % 60 != 0) offset = 0;  // ISO 8601 has no offsets with seconds.
  return spell_moment(ticks, *numbers, chunk.type, offset);
}

}  // namespace

std::string_view time_unit(double divisor) {
  return divisor == 1 ? "s" : divisor <= 1e3 ? "ms" : divisor <= 1e6 ? "us" : "ns";
}

// Not translated: the names of types.
std::string number_type_name(const Numbers& numbers, LogicalType type) {
  // In the order of NumberType.
  constexpr auto names =
      std::to_array<std::string_view>({"int8", "int16", "int32", "int64", "uint8", "uint16",
                                       "uint32", "uint64", "float", "float", "double", "bool"});
  const std::string_view unit = numbers.type == NumberType::i64 ? time_unit(numbers.divisor) : "us";
  if (type == LogicalType::boolean) return "bool";
  if (type == LogicalType::time_of_day) return fmt::format("time64[{}]", unit);
  if (type == LogicalType::date && std::fmod(numbers.factor, seconds_per_day) == 0)
    return "date32[day]";
  if (type == LogicalType::date)
    return fmt::format("timestamp[{}{}]", unit, numbers.zoned ? ", tz=UTC" : "");
  if (numbers.factor != numbers.divisor) return "double";
  return std::string(names[static_cast<std::size_t>(numbers.type)]);
}

RawColumns raw_columns(const Frame& frame, std::vector<const FrameColumn*> columns) {
  RawColumns result;
  for (const FrameColumn* column : columns) result.types.push_back(stored_type(*column));
  result.next = [&frame, columns = std::move(columns), types = result.types,
                 row = std::size_t{0}](RawColumns::Row cells) mutable {
    for (std::size_t at = 0; at < columns.size(); ++at) {
      const Array& chunk =
          *(std::ranges::upper_bound(columns[at]->chunks, row, {}, &Array::first_row) - 1);
      cells[at] = raw_cell(chunk, row - chunk.first_row, types[at]);
    }
    if (++row % 4096 == 0) frame.release_pages();
  };
  return result;
}

}  // namespace sprat::table
