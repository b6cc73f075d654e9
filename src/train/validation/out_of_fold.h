#pragma once

#include <vector>

#include "train/prepare.h"

namespace sprat::training {

/// Training skips totals, empty rows and copies of the header, and `predict` does not. Predictions
/// out of fold have the rows of `predict`, so that they line up with the table.
class OutOfFoldRows {
 public:
  /// Reads the table again. `prepared` has its origin.
  OutOfFoldRows(const table::Data& source, const Prepared& prepared, const Options& options,
                const std::vector<std::string>& with);

  /// From a prediction for each row that training read.
  Predictions arrange(const Predictions& trained) &&;

 private:
  std::vector<std::size_t> trained_row_;  ///< Of each, or past them all.
  Predictions result_;
};

}  // namespace sprat::training
