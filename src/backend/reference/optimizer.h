// The optimisers' arithmetic, for one number.
#pragma once

#include "graph/optimizer.h"

namespace sprat::reference {

/// One element of each of a `graph::Variable`'s arrays.
struct Element {
  double value = 0;
  double mean = 0;
  double square = 0;
  double extra = 0;
};

class OptimizerStep {
 public:
  /// `count` is the number of this step, from 1.
  OptimizerStep(const graph::Rule& rule, double count);

  void apply(Element& element, double gradient) const;

 private:
  void sgd(Element& element, double gradient) const;
  void adam(Element& element, double gradient) const;
  void rmsprop(Element& element, double gradient) const;

  graph::Rule rule_;
  bool first_;
  /// Adam's averages start at 0, and have so far gathered these shares of their full weight.
  double mean_share_;
  double square_share_;
};

}  // namespace sprat::reference
