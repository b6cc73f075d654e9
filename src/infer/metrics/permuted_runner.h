// A model's predictions with one column shuffled, at a cost that does not grow with the columns.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "infer/predict.h"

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

  void add_terms(const Bag& bag, std::size_t member, std::size_t input, float value, float sign,
                 float* sums) const;
  /// Calls `visit(input, own value, other value)` for each input of `row` that changes if it has
  /// the `moved` inputs of `other`. `mixed` is room for a row.
  void for_each_change(std::span<const std::size_t> moved, RowIndex row, RowIndex other,
                       float* mixed, const auto& visit) const;
  std::vector<Outputs> finish(const Bag& bag, Sums sums, std::size_t rows);

  const ModelData& model_;
  Context& context_;
  features::Encoder encoder_;
  std::vector<std::uint32_t> rows_;
  Dataset inputs_;
  /// Of each float of an encoded row.
  struct Place {
    std::size_t embedding;
    std::size_t first_weight_row;
    std::optional<std::size_t> column;  ///< A cross has none.
  };
  std::vector<Place> places_;
  std::vector<Sums> sums_;  ///< For each bag.
};

}  // namespace sprat::infer
