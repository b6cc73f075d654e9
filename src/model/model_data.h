#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "features/encoding.h"
#include "features/target.h"
#include "model/intervals.h"
#include "model/network.h"

namespace sprat {

/// Networks of one shape.
struct Bag {
  Network network;
  std::vector<Parameters> members;
  /// Logits are multiplied by this, the inverse of a temperature. The members' probabilities, or
  /// their values, are then averaged.
  double logit_scale = 1;
  double weight = 1;  ///< Its share of the prediction. A model's add up to 1.
};

/// All that a trained model is.
struct ModelData {
  features::Encoding encoding;
  features::Target target;
  std::vector<Bag> bags;  ///< At least one, heaviest first.
  std::size_t training_rows = 0;
  Intervals intervals;
  /// How much the average training row reads of each row of the first layer's weight. Explanations
  /// start from it. The first release did not store it.
  std::vector<float> mean_input;

  const Objective& objective() const { return *bags.front().network.objective; }
};

/// The network that reads an encoding's inputs and predicts a target.
inline Network network_for(const features::Encoding& encoding, const features::Target& target,
                           const std::vector<std::size_t>& hidden, Activation activation) {
  const ObjectivePtr objective = objective_for(target);
  DenseChain chain = {.widths = {encoding.width()}, .activation = activation};
  chain.widths.insert(chain.widths.end(), hidden.begin(), hidden.end());
  chain.widths.push_back(objective->outputs(target));
  for (const features::Input& input : encoding.inputs) {
    const std::size_t rows = input.positions();
    if (rows > 0) chain.embeddings.push_back({rows, input.interpolated()});
  }
  for (const features::NGrams& text : encoding.texts)
    chain.embeddings.push_back({.rows = text.rows(), .slots = text.slots});
  for (const features::Cross& cross : encoding.crosses) chain.embeddings.push_back({cross.rows()});
  return Network(std::move(chain), objective);
}

}  // namespace sprat
