// How the threads of a team share the update of a member's weights.
#pragma once

#include <span>
#include <vector>

#include "base/arithmetic.h"

namespace sprat::cpu {

/// Variables whose gradient one thread forms and applies.
struct Piece {
  enum class Kind { weights, biases, embedding };

  Kind kind;
  std::size_t index;  ///< Of the layer, or of the embedding.
  double cost;        ///< In products for each row of data.
  Range rows = {};    ///< Of the weight matrix.
  Range columns = {};
};

/// Pieces whose costs can be compared. Those of different layers seldom can: their kernels differ,
/// and so do their shares of zeros.
using Stage = std::vector<Piece>;

/// A thread's run of each stage, with neighbouring weights joined into rectangles. It is the same
/// at every step, so the optimiser's memory of them stays in that core's cache.
std::vector<Piece> share_of(std::span<const Stage> stages, std::size_t rank, std::size_t threads);

}  // namespace sprat::cpu
