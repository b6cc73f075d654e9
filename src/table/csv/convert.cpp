#include "table/csv/convert.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "system/scratch_file.h"
#include "table/dictionary.h"
#include "table/source/limits.h"
#include "table/table.h"
#include "table/values.h"

namespace sprat::table {
namespace {

/// What one chunk found in one column. Its codes are its own until the chunks are joined.
struct Part {
  Part(Column& column, const Chunk& chunk) {
    const auto place = [&]<typename T>(Buffer<T>& whole, Buffer<T>& own) {
      if (column.stored) own = Buffer<T>::uninitialized(chunk.rows);
      return std::span(column.stored ? own.data() : whole.data() + chunk.first_row, chunk.rows);
    };
    if (column.is_coded()) {
      codes = place(column.codes, codes_for_disk);
    } else {
      numbers = place(column.wide, numbers_for_disk);
    }
  }

  std::span<std::int32_t> codes;
  std::span<double> numbers;
  Buffer<std::int32_t> codes_for_disk;
  Buffer<double> numbers_for_disk;
  Dictionary dictionary;
  std::size_t missing = 0;
  Strays strays;
};

/// `row` is counted from the start of `chunk`.
void convert_cell(Field field, const Chunk& chunk, std::size_t row, const Conversion& conversion,
                  const MissingValues& missing, Part& part) {
  const Column& column = *conversion.column;
  field.text = trim_cell(field.text);
  const bool absent = missing.contains(field.text);
  part.missing += absent;
  if (column.is_coded()) {
    part.codes[row] = absent          ? missing_code
                      : field.escaped ? part.dictionary.code(field.unescaped())
                                      : part.dictionary.code(field.text);
    return;
  }
  const std::optional<double> value =
      absent ? no_value : parse_value(field.text, column, conversion.booleans);
  part.numbers[row] = value.value_or(no_value);
  if (!value && part.strays.count++ == 0) part.strays.first = {chunk.first_row + row, field.text};
}

/// One column, as its parts come in the order of the file.
class Joiner {
 public:
  Joiner(Conversion& conversion, std::size_t level_room, std::size_t width)
      : conversion_(conversion),
        column_(*conversion.column),
        levels_(column_, level_room, conversion.needed, width) {
    column_.missing = 0;
  }

  void add(const Chunk& chunk, const Part& part) {
    column_.missing += part.missing + part.strays.count;
    if (strays_.count == 0) strays_.first = part.strays.first;
    strays_.count += part.strays.count;
    levels_.join(part.dictionary.levels(), part.codes);
    if (!column_.stored) return;
    const auto write = [&]<typename T>(std::span<T> cells) {
      column_.stored->file->write(column_.stored->offset + chunk.first_row * sizeof(T), cells);
    };
    write(part.codes);
    write(part.numbers);
  }

  void finish() {
    LevelFilter commonest = std::move(levels_).finish();
    conversion_.needed = conversion_.needed ? LevelFilter() : std::move(commonest);
    if (conversion_.strays != nullptr) *conversion_.strays = strays_;
  }

 private:
  Conversion& conversion_;
  Column& column_;
  LevelBook levels_;
  Strays strays_;
};

void allocate(const RowIndex& index, std::span<const Conversion> conversions, double held) {
  const auto rows = static_cast<double>(index.rows());
  std::vector<Column*> columns;
  double needed = 0;
  for (const Conversion& conversion : conversions) {
    Column& column = *columns.emplace_back(conversion.column);
    held -= bytes_held(column);
    column.narrow = {};
    column.wide = {};
    column.codes = {};
    column.stored.reset();
    needed += rows * (column.is_coded() ? sizeof(std::int32_t) : sizeof(double));
  }
  if (!fits_in_memory(index, held + needed))
    return store_on_disk(columns, index.rows(), StoredCells::Type::doubles);
  require_memory(index.body().name, needed);
  for (Column* column : columns) {
    if (column->is_coded()) {
      column->codes = allocate_column<std::int32_t>(index.rows());
    } else {
      column->wide = allocate_column<double>(index.rows());
    }
  }
}

/// The bytes that each coded column's levels may take.
std::size_t level_room(const RowIndex& index, std::span<const Conversion> conversions) {
  const auto coded = static_cast<double>(std::ranges::count_if(
      conversions, [](const Conversion& conversion) { return conversion.column->is_coded(); }));
  const auto most =
      static_cast<double>(index.rows() * LevelBook::bytes_per_level + index.body().text.size());
  // However many columns share the part, each may list the few thousand that most have at most.
  constexpr double least = 192 << 10;
  if (coded == 0 || most <= least) return static_cast<std::size_t>(most);
  return static_cast<std::size_t>(std::max(index.budget().room(most, part::levels / coded), least));
}

}  // namespace

std::optional<double> parse_value(std::string_view text, const Column& column, bool booleans) {
  if (column.kind == ColumnKind::date) {
    // Among dates, 09:30 would be a morning in 1970.
    if (is_time_of_day(text) != column.format.times_only) return std::nullopt;
    return parse_date(text, column.format.date_order);
  }
  if (booleans) {
    if (const std::optional<bool> truth = parse_boolean(text)) return *truth ? 1 : 0;
  }
  return parse_number(text, column.format.decimal);
}

bool fits_in_memory(const RowIndex& index, double bytes) {
  // Sorting a column, to count its values, takes a double for each row.
  const auto sorting = static_cast<double>(index.rows() * sizeof(double));
  return index.budget().holds(bytes + sorting, part::columns);
}

void convert(const RowIndex& index, std::span<Conversion> conversions, const MissingValues& missing,
             double held) {
  if (conversions.empty()) return;
  const std::size_t width = index.body().width;
  allocate(index, conversions, held);
  const std::size_t room = level_room(index, conversions);
  std::vector<std::size_t> positions;
  std::vector<Joiner> joiners;
  joiners.reserve(conversions.size());
  for (Conversion& conversion : conversions) {
    positions.push_back(conversion.position);
    joiners.emplace_back(conversion, room, width);
  }

  const std::vector<Chunk>& chunks = index.chunks();
  const auto for_each_column = [&](FunctionRef<void(std::size_t)> work) {
    if (chunks.size() > 1) return index.pool().for_each(joiners.size(), work);
    for (std::size_t slot = 0; slot < joiners.size(); ++slot) work(slot);
  };
  std::vector<std::vector<Part>> parts(chunks.size());
  index.for_each_chunk(
      [&](const Chunk& chunk, RowCursor& cursor) {
        std::vector<Part>& own = parts[chunk.index];
        own.reserve(conversions.size());
        for (const Conversion& conversion : conversions)
          own.emplace_back(*conversion.column, chunk);
        for (std::size_t row = 0; row < chunk.rows; ++row) {
          cursor.expect_row();
          cursor.read_fields(positions, [&](std::size_t slot, Field field) {
            convert_cell(field, chunk, row, conversions[slot], missing, own[slot]);
          });
        }
      },
      [&](Range wave) {
        for_each_column([&](std::size_t slot) {
          for (std::size_t at = wave.begin; at < wave.end; ++at)
            joiners[slot].add(chunks[at], parts[at][slot]);
        });
        for (std::size_t at = wave.begin; at < wave.end; ++at) parts[at] = std::vector<Part>();
      });
  for_each_column([&](std::size_t slot) { joiners[slot].finish(); });
}

}  // namespace sprat::table
