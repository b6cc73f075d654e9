#include "table/cells/column_writer.h"

#include <utility>

namespace sprat::table {

ColumnBatch::ColumnBatch(Column& whole, Range rows) : column(whole), first_row(rows.begin) {
  const auto place = [&]<typename T>(Buffer<T>& cells) {
    if (!column.stored) return std::span(cells.data() + first_row, rows.size());
    for_disk = Buffer<std::byte>::uninitialized(rows.size() * sizeof(T));
    return std::span(reinterpret_cast<T*>(for_disk.data()), rows.size());
  };
  if (column.is_coded()) {
    codes = place(column.codes);
  } else if (column.is_wide()) {
    doubles = place(column.wide);
  } else {
    floats = place(column.narrow);
  }
}

void ColumnBatch::store() const {
  if (!column.stored) return;
  const std::size_t cell_size = column.is_wide() ? sizeof(double) : sizeof(float);
  column.stored->file->write(column.stored->offset + first_row * cell_size, std::span(for_disk));
}

ColumnWriter::ColumnWriter(ColumnState& state, std::size_t level_bytes, std::size_t rows,
                           std::size_t width)
    : state_(state), levels_(state, level_bytes, rows, width) {
  state.column.missing = 0;
  state.strays = {};
}

void ColumnWriter::add(const ColumnBatch& batch) {
  if (has_given_up()) return;
  state_.column.missing += batch.missing + batch.strays.count;
  state_.strays.merge(batch.strays);
  levels_.join(batch.levels.levels(), batch.codes);
  batch.store();
}

void ColumnWriter::finish() {
  if (!state_.column.is_coded() || has_given_up()) return;
  LevelFilter commonest = std::move(levels_).finish();
  state_.has_codes = state_.request.needed || !commonest;
  if (!state_.has_codes) state_.request.needed = std::move(commonest);
}

}  // namespace sprat::table
