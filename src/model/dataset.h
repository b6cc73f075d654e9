#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "base/buffer.h"

namespace sprat {

using RowIndex = std::uint32_t;

/// The floats of an encoded row: its inputs, the targets that its objective asks for, and a weight.
struct RowShape {
  static constexpr std::size_t most_target_columns = 4;

  std::size_t inputs = 0;
  std::size_t target_columns = 1;

  std::size_t stride() const { return inputs + target_columns + 1; }
};

/// Encoded rows, as a back end reads them. A row's floats are side by side, so that a shuffled row
/// costs one trip to memory.
class Dataset {
 public:
  Dataset() = default;
  Dataset(std::size_t rows, RowShape shape)
      : rows_(rows), shape_(shape), values_(rows * stride() + slack) {}
  Dataset(std::size_t rows, std::size_t inputs) : Dataset(rows, RowShape{inputs}) {}

  /// Every float of every row is yet to be written, so the threads that do it fault the pages in.
  static Dataset uninitialized(std::size_t rows, RowShape shape) {
    Dataset data(0, shape);
    data.rows_ = rows;
    data.values_ = Buffer<float>::uninitialized(rows * shape.stride() + slack);
    std::fill_n(data.row(rows), slack, 0.0F);
    return data;
  }

  /// Hides the last rows, or shows them again.
  void set_rows(std::size_t rows) { rows_ = std::min(rows, (values_.size() - slack) / stride()); }

  std::size_t rows() const { return rows_; }
  RowShape shape() const { return shape_; }
  std::size_t inputs() const { return shape_.inputs; }
  std::size_t target_columns() const { return shape_.target_columns; }
  std::size_t stride() const { return shape_.stride(); }

  float* row(std::size_t index) { return values_.data() + index * stride(); }
  const float* row(std::size_t index) const { return values_.data() + index * stride(); }
  float& target(std::size_t index) { return row(index)[inputs()]; }
  float target(std::size_t index) const { return row(index)[inputs()]; }
  std::span<float> targets(std::size_t index) { return {row(index) + inputs(), target_columns()}; }
  std::span<const float> targets(std::size_t index) const {
    return {row(index) + inputs(), target_columns()};
  }
  float& weight(std::size_t index) { return row(index)[inputs() + target_columns()]; }
  float weight(std::size_t index) const { return row(index)[inputs() + target_columns()]; }

  double total_weight(std::span<const RowIndex> indices) const {
    double total = 0;
    for (const RowIndex index : indices) total += weight(index);
    return total;
  }

 private:
  /// A whole vector may be loaded from anywhere in the last row.
  static constexpr std::size_t slack = buffer_alignment / sizeof(float);

  std::size_t rows_ = 0;
  RowShape shape_;
  Buffer<float> values_;
};

}  // namespace sprat
