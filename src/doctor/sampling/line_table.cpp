// The formats are those of CPython's Objects/lnotab_notes.txt and InternalDocs/code_objects.md.
#include "doctor/sampling/line_table.h"

namespace sprat::doctor {
namespace {

class TableBytes {
 public:
  explicit TableBytes(std::string_view table) : rest_(table) {}

  bool empty() const { return rest_.empty(); }

  std::size_t byte() {
    if (rest_.empty()) return 0;
    const auto value = static_cast<unsigned char>(rest_[0]);
    rest_.remove_prefix(1);
    return value;
  }

  std::int64_t signed_byte() { return static_cast<std::int8_t>(byte()); }

  /// Six bits a byte, the lowest first. The seventh says that more follow.
  std::size_t varint() {
    std::size_t value = 0;
    for (std::size_t shift = 0, part = 64; (part & 64) != 0 && shift < 36; shift += 6) {
      part = byte();
      value |= (part & 63) << shift;
    }
    return value;
  }

  std::int64_t signed_varint() {
    const auto value = static_cast<std::int64_t>(varint());
    return value % 2 == 0 ? value / 2 : -(value / 2);
  }

 private:
  std::string_view rest_;
};

/// Up to 3.9, a pair says how far on the next line starts, and which it is.
std::int64_t line_by_starts(TableBytes table, std::int64_t line, std::int64_t offset) {
  while (!table.empty()) {
    offset -= static_cast<std::int64_t>(table.byte());
    if (offset < 0) break;
    line += table.signed_byte();
  }
  return line;
}

/// In 3.10, a pair gives the length of a range and its line.
std::int64_t line_by_ranges(TableBytes table, std::int64_t line, std::int64_t offset) {
  constexpr std::int64_t no_line = -128;
  while (!table.empty() && offset >= 0) {
    offset -= static_cast<std::int64_t>(table.byte());
    if (const std::int64_t change = table.signed_byte(); change != no_line) line += change;
  }
  return line;
}

/// From 3.11, an entry's first byte has its form and its count of instructions.
Position position_by_entries(TableBytes table, std::int64_t line, std::int64_t offset) {
  Position found{line};
  while (!table.empty() && offset >= 0) {
    const std::size_t first = table.byte();
    const std::size_t form = (first >> 3) & 15;
    offset -= 2 * static_cast<std::int64_t>((first & 7) + 1);
    found = {found.line};
    if (form < 10) {
      const std::size_t second = table.byte();
      found.column = form * 8 + ((second >> 4) & 7);
      found.end_column = found.column + (second & 15);
    } else if (form < 13) {
      found.line += static_cast<std::int64_t>(form) - 10;
      found.column = table.byte();
      found.end_column = table.byte();
    } else if (form < 15) {
      found.line += table.signed_varint();
    }
    if (form != 14) continue;
    const bool goes_on = table.varint() > 0;
    const std::size_t column = table.varint();  // Each is 1 more, so that 0 can mean none.
    const std::size_t end_column = table.varint();
    if (column == 0 || end_column == 0) continue;
    found.column = column - 1;
    found.end_column = goes_on ? std::string_view::npos : end_column - 1;
  }
  return found;
}

}  // namespace

Position position_of(std::string_view table, std::uint64_t minor_version, std::int64_t first_line,
                     std::int64_t offset) {
  const TableBytes bytes(table);
  if (minor_version > 10) return position_by_entries(bytes, first_line, offset);
  return {(minor_version == 10 ? line_by_ranges : line_by_starts)(bytes, first_line, offset)};
}

}  // namespace sprat::doctor
