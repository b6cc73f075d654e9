// Applies a fitted encoding to one row of cells, with no table in between.
#pragma once

#include <memory>
#include <span>

#include "features/encode.h"
#include "sprat/rows.h"

namespace sprat::features {

/// In the order of their gravity.
enum class RowStatus {
  usual,    ///< `Encoder` would give the same, and nothing would draw a warning.
  unusual,  ///< It would give the same.
  declined  ///< Only a table's reader can settle some cell, or say what is wrong with it.
};

/// Threads may share one, if each has its own cursor. The encoding must outlive it.
class RowEncoder {
 public:
  class Cursor {
   public:
    virtual ~Cursor() = default;
    /// There is a cell for each used column. It allocates only to match a category that is not
    /// spelled as in training, or for a longer text than any before.
    virtual RowStatus encode(std::span<const Cell> cells, float* row,
                             Encoder::Adjustment& adjustment) = 0;
  };

  explicit RowEncoder(const Encoding& encoding);

  std::unique_ptr<Cursor> cursor() const;

 private:
  struct Compiled;
  class Reading;

  std::shared_ptr<const Compiled> compiled_;
};

}  // namespace sprat::features
