#pragma once

#include <cstddef>
#include <cstdint>

#include "base/buffer.h"

namespace sprat {

using RowIndex = std::uint32_t;

/// Encoded rows, as a back end reads them. Each is its inputs, its target (a value or a class's
/// index) and its weight, side by side, so that a shuffled row costs one trip to memory.
class Dataset {
 public:
  Dataset() = default;
  Dataset(std::size_t rows, std::size_t inputs)
      : rows_(rows), inputs_(inputs), values_(rows * stride() + slack) {}

  std::size_t rows() const { return rows_; }
  std::size_t inputs() const { return inputs_; }
  std::size_t stride() const { return inputs_ + 2; }

  float* row(std::size_t index) { return values_.data() + index * stride(); }
  const float* row(std::size_t index) const { return values_.data() + index * stride(); }
  float& target(std::size_t index) { return row(index)[inputs_]; }
  float target(std::size_t index) const { return row(index)[inputs_]; }
  float& weight(std::size_t index) { return row(index)[inputs_ + 1]; }
  float weight(std::size_t index) const { return row(index)[inputs_ + 1]; }

 private:
  /// A whole vector may be loaded from anywhere in the last row.
  static constexpr std::size_t slack = buffer_alignment / sizeof(float);

  std::size_t rows_ = 0;
  std::size_t inputs_ = 0;
  Buffer<float> values_;
};

}  // namespace sprat
