// The input's columns that `--with` puts beside the predictions.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "sprat/model.h"
#include "table/reader.h"

namespace sprat::infer {

/// It follows the predictions through the table, from the first row on.
class CarriedRows {
 public:
  explicit CarriedRows(std::vector<std::string> wanted) : wanted_(std::move(wanted)) {}

  /// First of all. Fails if a column is not there. It keeps `reader` only if any is wanted.
  void find_in(std::shared_ptr<const table::Reader> reader);

  /// Gives `predictions` the columns, with the cells of as many rows as it has.
  void add_to(Predictions& predictions);
  /// The same for `take`, which gets `block` in pieces if the cells would take over a megabyte.
  void hand_over(const Predictions& block, const std::function<void(const Predictions&)>& take);

 private:
  /// Returns the bytes that it takes.
  std::size_t add_row(std::vector<CarriedColumn>& to);

  std::vector<std::string> wanted_;
  std::shared_ptr<const table::Reader> reader_;
  std::vector<CarriedColumn> columns_;
  table::RawColumns source_;
  std::vector<std::optional<std::string>> row_;
};

}  // namespace sprat::infer
