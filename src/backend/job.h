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
  /// With embeddings, the first layer's weight holds their coefficients, stacked. Scales start
  /// at 1.
  Parameters start;
  std::vector<LayerRates> rates;  ///< One for each entry of `start`.
  Rate scale_rate;
  double dropout = 0;

  /// For the dropout after one hidden layer, in one step.
  std::uint64_t layer_seed(std::uint64_t step, std::size_t layer) const {
    return derive_seed(derive_seed(~seed, step), layer);
  }
};

/// Each member passes over its own rows again and again, a batch to a step; the last batch of a
/// pass may be short. A step's loss is the mean over its rows of weight × loss.
struct Job {
  Network network;
  std::vector<Basis> bases;  ///< One for each embedding.
  UpdateRule rule;
  std::size_t batch_size = 32;
  bool shuffle = true;
  std::vector<Member> members;
};

}  // namespace sprat
