// The functions of one or two numbers, each with its slope.
#pragma once

#include "graph/layers.h"

namespace sprat::reference {

struct Point {
  double value = 0;
  double slope = 0;
};

/// As PyTorch would hold it.
inline double in_float32(double number) { return static_cast<float>(number); }

Point relu(double x);
Point elu(double x, double alpha, double scale, double input_scale);
Point sigmoid(double x);
Point tanh(double x);
Point gelu(double x);
Point silu(double x);

Point evaluate(const graph::Unary& layer, double x);
/// The gradient of x, from that of the result.
double pull_back(const graph::Unary& layer, double x, double gradient);

struct BinaryPoint {
  double value = 0;
  double left_slope = 0;
  double right_slope = 0;
};

BinaryPoint evaluate(graph::Operator operation, double x, double y);

}  // namespace sprat::reference
