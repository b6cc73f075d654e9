// Batches of typed cells, and joining them into a column in memory or on disk.
#pragma once

#include <cstddef>
#include <span>

#include "base/arithmetic.h"
#include "base/buffer.h"
#include "table/cells/inference.h"
#include "table/cells/level_encoder.h"
#include "table/values.h"

namespace sprat::table {

/// Consecutive rows of a column that has been allocated. The span of the column's type is to be
/// filled: it lies in the column, or if that is on disk, in a buffer until `store`.
struct ColumnBatch {
  ColumnBatch(Column& whole, Range rows);

  /// Threads may store different batches at once.
  void store() const;

  Column& column;
  std::size_t first_row;
  std::span<float> floats;
  std::span<double> doubles;
  std::span<std::int32_t> codes;  ///< Into `levels`, until a writer has renumbered them.
  Dictionary levels;
  std::size_t missing = 0;  ///< Without the strays.
  Strays strays;
  Buffer<std::byte> for_disk;
};

/// Takes one column's batches, in the order of their rows. Numbers and dates come as doubles.
class ColumnWriter {
 public:
  /// The column's levels may take `level_bytes`. `width` is the table's.
  ColumnWriter(ColumnState& state, std::size_t level_bytes, std::size_t rows, std::size_t width);

  ColumnState& state() const { return state_; }
  /// For a column that has not been planned, on which depend the levels that must be listed. If
  /// they do not all fit, it is left without codes.
  void give_up_when_full() { may_give_up_ = true; }
  void add(const ColumnBatch& batch);
  /// Unless the request says which levels are `needed`, a column that lost some of its commonest
  /// is left with the request that would keep them in another pass.
  void finish();

 private:
  bool has_given_up() const { return may_give_up_ && levels_.is_full(); }

  ColumnState& state_;
  LevelEncoder levels_;
  bool may_give_up_ = false;
};

}  // namespace sprat::table
