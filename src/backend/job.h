// A training job, as every back end receives it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "model/dataset.h"
#include "model/network.h"

namespace sprat {

/// An embedding's table is not trained directly, but as `scale × basis × coefficients`. The basis
/// ties neighbouring rows together, and the one scale lets a whole input fade in or out quickly.
struct Basis {
  std::size_t terms = 0;
  /// Row-major, a row for each of the embedding's rows. Empty for the identity.
  std::vector<float> values;

  /// If not 0, the table is sparse: it has no basis, a scale of 1 and no decay, and learns by
  /// AdaGrad at this multiple of the first layer's rate. A row that no batch reads stays as it is,
  /// so a step's cost need not depend on the table's size.
  double sparse_gain = 0;
  /// AdaGrad's sums of squares start at the square of this. A row that is seldom read thus moves
  /// in proportion to its evidence, as a shrunken mean does.
  double sparse_floor = 0;

  bool is_sparse() const { return sparse_gain > 0; }
};

/// The optimiser and its constants, with PyTorch's definitions and defaults.
struct UpdateRule {
  Optimizer optimizer = Optimizer::adam;
  double momentum = 0;  ///< For SGD.
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
};

struct Rate {
  double step = 0;   ///< The learning rate, before the schedule.
  double decay = 0;  ///< Weight decay: decoupled for AdamW, otherwise added to the gradient.
};

struct LayerRates {
  Rate weight;
  Rate bias;
};

/// One of the networks that are trained side by side.
struct Member {
  std::uint64_t seed = 0;  ///< For its order of rows and its dropout.
  std::vector<RowIndex> rows;
  std::vector<RowIndex> held_out;
  /// With embeddings, the first layer's weight holds their coefficients, stacked.
  Parameters start;
  std::vector<LayerRates> rates;  ///< One for each entry of `start`.
  Rate scale_rate;
  double dropout = 0;
  std::vector<float> start_scales;  ///< Of the first embeddings. The others start at 1.

  /// For the dropout after one hidden layer, in one step.
  std::uint64_t layer_seed(std::uint64_t step, std::size_t layer) const {
    return derive_seed(derive_seed(~seed, step), layer);
  }
};

/// Each member passes over its own rows again and again, a batch to a step; the last batch of a
/// pass may be short. A step's loss is the mean over its rows of weight × loss.
struct Job {
  Network network;
  std::vector<Basis> bases;  ///< One for each embedding. Those with slots are sparse.
  UpdateRule rule;
  std::size_t batch_size = 32;
  bool shuffle = true;
  std::vector<Member> members;
  /// A back end may be more precise than this.
  Precision precision = Precision::float32;
};

}  // namespace sprat
