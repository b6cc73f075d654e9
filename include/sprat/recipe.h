#pragma once

#include <cstddef>
#include <vector>

#include "sprat/options.h"

namespace sprat {

/// The default recipe with nothing left to choose. Each field is the flag of the same name.
struct Recipe {
  std::vector<std::size_t> hidden;
  Activation activation = Activation::silu;
  Optimizer optimizer = Optimizer::adamw;
  Schedule schedule = Schedule::cosine;
  double lr = 0;
  double momentum = 0;  ///< For SGD only.
  double weight_decay = 0;
  double dropout = 0;
  std::size_t batch_size = 0;
  std::size_t epochs = 0;
  std::size_t knots = 0;
  std::size_t waves = 0;
  double smoothness = 0;
  double selection = 0;
  bool shuffle = true;

  bool operator==(const Recipe&) const = default;
};

}  // namespace sprat
