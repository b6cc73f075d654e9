// A model's predictions with one column shuffled, at a cost that does not grow with the columns.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "infer/predict.h"
#include "model/first_layer.h"

namespace sprat::infer {

/// The first layer is a sum over the inputs. So its sums are kept for every row and member, a
/// shuffle exchanges one column's terms in them, and only the later layers run again.
class PermutedRunner {
 public:
  /// Of what it keeps for each row.
  static std::size_t row_bytes(const ModelData& model);

  /// The model, the sample and the context must outlive it.
  PermutedRunner(const ModelData& model, const MatchedTable& sample, Context& context);

  /// As `ModelRunner::run` for all rows, where row `i` has the `column` of row `order[i]`.
  std::vector<double> run(std::size_t column, std::span<const RowIndex> order);

 private:
  /// For each member of a bag, the first layer's sums as rows × units.
  using Sums = std::vector<std::vector<float>>;

  using Part = FirstLayer::Part;

  /// Calls `visit(part)` for each part of `row` that changes if it has the `moved` parts of
  /// `other`. `mixed` is room for a row, and holds those parts meanwhile.
  void for_each_change(std::span<const Part> moved, RowIndex row, RowIndex other, float* mixed,
                       const auto& visit) const;
  std::vector<Outputs> finish(const Bag& bag, Sums sums, std::size_t rows);

  const ModelData& model_;
  Context& context_;
  features::Encoder encoder_;
  std::vector<std::uint32_t> rows_;
  Dataset inputs_;
  FirstLayer first_layer_;
  std::vector<Sums> sums_;  ///< For each bag.
};

}  // namespace sprat::infer
