// How an encoded row reads the rows of a first layer's weight.
#pragma once

#include <cstddef>
#include <vector>

#include "features/encoding.h"
#include "model/dataset.h"
#include "model/layers.h"

namespace sprat {

class FirstLayer {
 public:
  /// An input, a text or a cross.
  struct Part {
    std::size_t first_float = 0;  ///< In an encoded row.
    std::size_t first_row = 0;    ///< In the weight.
    Embedding table;              ///< Empty for a dense input, which multiplies one row.
    std::size_t column = 0;       ///< Among `Encoding::columns`.
    std::size_t partner = 0;      ///< Of a cross, its other column. Otherwise the same.
    bool is_cross = false;

    std::size_t rows() const { return std::max<std::size_t>(table.rows, 1); }
    /// Calls `visit(row, share)` for each row of the weight that it reads of `encoded`.
    void read(const float* encoded, const auto& visit) const {
      if (table.rows == 0) return visit(first_row, encoded[first_float]);
      for (std::size_t at = first_float; at < first_float + table.inputs(); ++at) {
        table.read(encoded[at], [&](std::size_t row, float share) {
          if (share != 0) visit(first_row + row, share);
        });
      }
    }
  };

  explicit FirstLayer(const features::Encoding& encoding);

  const std::vector<Part>& parts() const { return parts_; }
  /// `ModelData::mean_input`, from an even sample of the rows.
  std::vector<float> mean_input(const Dataset& data) const;

 private:
  std::vector<Part> parts_;
};

/// `sums += factor × terms`
inline void add_multiple(float* sums, float factor, const float* terms, std::size_t count) {
  for (std::size_t unit = 0; unit < count; ++unit) sums[unit] += factor * terms[unit];
}

}  // namespace sprat
