#include "table/table.h"

#include <algorithm>
#include <array>
#include <iterator>

#include "base/arithmetic.h"
#include "base/language.h"

namespace sprat::table {
namespace {

using Type = StoredCells::Type;

template <typename T, typename Value>
Buffer<T> gather(std::span<const std::uint32_t> rows, const Value& value_of) {
  auto values = Buffer<T>::uninitialized(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) values[i] = static_cast<T>(value_of(rows[i]));
  return values;
}

Column gather_column(const Column& column, std::span<const std::uint32_t> rows) {
  Column part = {.name = column.name,
                 .kind = column.kind,
                 .format = column.format,
                 .unnamed_index = column.unnamed_index,
                 .declared = column.declared,
                 .verbatim = column.verbatim,
                 .keeps_spelling = column.keeps_spelling,
                 .has_bounds = column.has_bounds,
                 .levels = column.levels,
                 .unlisted = column.unlisted};
  const bool skipped =
      !column.stored && column.codes.empty() && column.narrow.empty() && column.wide.empty();
  if (skipped) return part;
  Cells cells(column);
  const auto number = [&](std::size_t row) { return cells.number(row); };
  if (column.is_coded()) {
    const bool spelled = column.unlisted && column.unlisted->spellings;
    if (spelled) part.unlisted.reset();
    part.codes = gather<std::int32_t>(rows, [&](std::size_t row) -> std::ptrdiff_t {
      if (!spelled || cells.code(row) < std::ssize(column.listed_levels())) return cells.code(row);
      part.levels.emplace_back(cells.spelling(row));
      return std::ssize(part.levels) - 1;
    });
  } else if (column.is_wide()) {
    part.wide = gather<double>(rows, number);
  } else {
    part.narrow = gather<float>(rows, number);
  }
  Cells gathered(part);
  for (std::size_t row = 0; row < rows.size(); ++row) part.missing += gathered.is_missing(row);
  return part;
}

}  // namespace

void Cells::load(std::size_t row) {
  const StoredCells& stored = *column_.stored;
  const std::size_t count = std::min(page_rows_, stored.rows - row);
  const auto read = [&]<typename T>(std::vector<T>& page) {
    page.resize(count);
    stored.file->read(stored.offset + row * sizeof(T), std::span(page));
  };
  first_ = row;
  switch (stored.type) {
    case Type::codes:
      read(codes_);
      if (column_.unlisted)
        std::ranges::replace(codes_, unlisted_code,
                             static_cast<std::int32_t>(column_.levels.size() - 1));
      return;
    case Type::floats: read(floats_); return numbers_.assign(floats_.begin(), floats_.end());
    case Type::doubles: return read(numbers_);
    case Type::doubles_as_floats:
      read(numbers_);
      for (double& number : numbers_) number = static_cast<float>(number);
  }
}

std::string_view Cells::spelling(std::size_t row) {
  const std::int32_t level = code(row);
  if (level == missing_code) return {};
  if (level < std::ssize(column_.listed_levels())) return column_.levels[level];
  const UnlistedLevels& unlisted = *column_.unlisted;
  std::array<std::uint64_t, 2> bounds = {unlisted.start};
  const std::size_t known = row == unlisted.first_row ? 1 : 0;
  unlisted.spellings->read((row - 1 + known) * sizeof bounds[0], std::span(bounds).subspan(known));
  spelling_.resize(bounds[1] - bounds[0]);
  unlisted.spellings->read(bounds[0], std::span(spelling_));
  return spelling_;
}

std::size_t first_row_of(const Column& column, std::size_t level) {
  Cells cells(column);
  std::size_t row = 0;
  while (cells.code(row) != static_cast<std::int32_t>(level)) ++row;
  return row;
}

Table gather_rows(const Table& table, std::span<const std::uint32_t> rows) {
  Table part = {.name = table.name,
                .rows = rows.size(),
                .in_memory = table.in_memory,
                .rules = table.rules,
                .origins = table.origins};
  for (const Column& column : table.columns) part.columns.push_back(gather_column(column, rows));
  for (std::size_t row = 0; row < rows.size(); ++row)
    part.lines.add(row, table.lines.line(rows[row]));
  return part;
}

double bytes_held(const Column& column) {
  return static_cast<double>(column.narrow.size() * sizeof(float) +
                             column.wide.size() * sizeof(double) +
                             column.codes.size() * sizeof(std::int32_t));
}

double bytes_held(const Table& table) {
  double bytes = 0;
  for (const Column& column : table.columns) bytes += bytes_held(column);
  return bytes;
}

void LineMap::add(std::size_t row, std::size_t line) {
  if (runs_.empty() || runs_.back().line + (row - runs_.back().row) != line) {
    runs_.push_back({row, line});
  }
}

std::size_t LineMap::line(std::size_t row) const {
  const auto after = std::partition_point(runs_.begin(), runs_.end(),
                                          [&](const Run& run) { return run.row <= row; });
  Run run = after == runs_.begin() ? Run{0, 1} : *std::prev(after);
  for (Range rest = {0, after == runs_.begin() ? earlier_count_ : 0}; !rest.empty();) {
    const std::size_t middle = rest.begin + rest.size() / 2;
    Run probe{};
    earlier_->read(middle * sizeof probe, std::span(&probe, 1));
    if (probe.row <= row) run = probe;
    rest = probe.row <= row ? Range{middle + 1, rest.end} : Range{rest.begin, middle};
  }
  return run.line + (row - run.row);
}

void LineMap::keep_within(const Budget& budget) {
  // The vector may have twice the capacity that it uses, and the table gets a copy.
  if (runs_.size() < 16 ||
      budget.holds(4 * static_cast<double>(runs_.size() * sizeof(Run)), part::spare))
    return;
  if (!earlier_) earlier_ = std::make_shared<system::ScratchFile>();
  earlier_->write(earlier_count_ * sizeof(Run), std::span(runs_));
  earlier_count_ += runs_.size();
  runs_.clear();
}

std::string Origins::place(std::size_t line) const {
  const File& file = *std::prev(std::ranges::upper_bound(files, line, {}, &File::first_line));
  return file.has_lines ? tr("{} line {}", file.name, numbers.line(line))
                        : tr("{} row {}", file.name, numbers.line(line));
}

std::pair<std::size_t, std::size_t> Table::origin(std::size_t row) const {
  const std::size_t line = lines.line(row);
  if (!origins) return {0, line};
  const auto after = std::ranges::upper_bound(origins->files, line, {}, &Origins::File::first_line);
  return {after - origins->files.begin() - 1, origins->numbers.line(line)};
}

std::string Table::place(std::size_t row) const {
  if (origins) return origins->place(lines.line(row));
  if (in_memory) return tr("{} row {} (from 0)", name, lines.line(row) - 1);
  return tr("{} line {}", name, lines.line(row));
}

}  // namespace sprat::table
