// The weighted loss of a network's outputs, in double precision.
#pragma once

#include <span>

#include "model/dataset.h"
#include "model/network.h"

namespace sprat::infer {

/// A weighted mean under construction.
struct LossSum {
  double loss = 0;
  double weight = 0;

  void add(const LossSum& other) {
    loss += other.loss;
    weight += other.weight;
  }
  double mean() const { return weight > 0 ? loss / weight : 0; }
};

/// The loss of `outputs`, row-major for `rows`, once they are multiplied by `sharpness`.
LossSum total_loss(const Network& network, std::span<const float> outputs, const Dataset& data,
                   std::span<const RowIndex> rows, double sharpness = 1);

/// The loss on `rows` of always predicting their class shares, or their mean.
double constant_loss(const Network& network, const Dataset& data, std::span<const RowIndex> rows);

}  // namespace sprat::infer
