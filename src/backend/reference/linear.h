// A linear layer's arithmetic, for one row of data.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace sprat::reference {

using Numbers = std::vector<double>;
using Row = std::span<double>;
using ConstRow = std::span<const double>;

/// `to += factor × from`, over the length of the shorter.
inline void add_scaled(Row to, double factor, ConstRow from) {
  for (std::size_t i = 0; i < to.size() && i < from.size(); ++i) to[i] += factor * from[i];
}

struct WeightMatrix {
  ConstRow weight;
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  bool row_per_input = false;

  std::size_t at(std::size_t input, std::size_t output) const {
    return row_per_input ? input * outputs + output : output * inputs + input;
  }

  /// Adds to `out`.
  void forward(ConstRow in, Row out) const {
    for (std::size_t i = 0; i < inputs; ++i)
      for (std::size_t o = 0; o < outputs; ++o) out[o] += in[i] * weight[at(i, o)];
  }

  /// Adds to the last two, from the `gradient` of the outputs.
  void backward(ConstRow in, ConstRow gradient, Row in_gradient, Row weight_gradient) const {
    for (std::size_t i = 0; i < inputs; ++i) {
      for (std::size_t o = 0; o < outputs; ++o) {
        in_gradient[i] += gradient[o] * weight[at(i, o)];
        weight_gradient[at(i, o)] += in[i] * gradient[o];
      }
    }
  }
};

}  // namespace sprat::reference
