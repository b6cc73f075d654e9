// What each column adds to a prediction. docs/explaining.md gives the method.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "backend/cpu/evaluator.h"
#include "base/arithmetic.h"
#include "infer/predict.h"
#include "model/first_layer.h"

namespace sprat::infer {

/// The first layer's sums have a term for each column. Gradients are integrated from where every
/// term is at its mean to where all are the row's own, and a column gets what its term's move did.
class Explainer {
 public:
  struct Block {
    const Dataset& encoded;
    const features::Encoder& encoder;
    std::span<const std::uint32_t> rows;  ///< Of the encoder's table.
    std::span<const double> values;       ///< As they were predicted.
  };

  /// The model must outlive it.
  explicit Explainer(const ModelData& model);

  /// Appends to `base` and `contributions`.
  void explain(const Block& block, Results& results, Context& context) const;

 private:
  struct Path {
    std::unique_ptr<cpu::PathIntegrator> integrator;
    std::vector<float> mean_terms;  ///< Row-major, for each part of the first layer.
    std::vector<float> start;       ///< Their sum, with the bias.
  };
  /// The members' mean at either end of a row's path.
  struct Ends {
    double start = 0;
    double end = 0;
  };

  void add_bag(std::size_t index, const Block& block, Range rows, std::span<Ends> ends,
               double* contributions) const;
  /// Which number of a row's prediction is to be accounted for.
  std::size_t explained(const Block& block, std::size_t row) const;
  void add_adjustments(const Block& block, std::span<Ends> ends,
                       std::span<double> contributions) const;

  const ModelData& model_;
  FirstLayer first_layer_;
  std::vector<std::size_t> place_of_;  ///< Of each of the encoding's columns among the used ones.
  std::size_t columns_ = 0;
  std::vector<std::vector<Path>> paths_;  ///< For each member of each bag.
};

}  // namespace sprat::infer
