// The kinds of layer that the general path runs, with PyTorch's definitions. They are plain data:
// each back end has their arithmetic, and the reference's defines it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

namespace sprat::graph {

/// The place of a layer in its graph, standing for its result: a matrix with a row for each row of
/// the batch. Indices and labels are floats in it too.
using Value = std::uint32_t;
/// The place of a parameter, a running statistic or a constant among a graph's tensors.
using TensorId = std::uint32_t;

/// One of the batch's arrays. Targets are inputs too.
struct Input {
  std::uint32_t source = 0;
  /// Whether the caller of a backward pass is to be given its gradient.
  bool differentiable = false;
};

/// The whole tensor, in every row.
struct Broadcast {
  TensorId tensor = 0;
};

struct Column {
  Value of = 0;
  std::uint32_t index = 0;
};

/// Any columns of earlier values, repeats included: a slice, a concatenation or an expansion.
struct Select {
  std::vector<Column> columns;
};

struct Linear {
  Value in = 0;
  /// Row-major, with a row for each output; or, if `transposed`, for each input.
  TensorId weight = 0;
  std::optional<TensorId> bias;
  bool transposed = false;
};

/// For each column of `indices` in turn, that row of the table. Any other index is a fault.
struct Embedding {
  Value indices = 0;
  TensorId table = 0;
  std::uint32_t rows = 0;
  std::optional<std::uint32_t> padding;  ///< A row that gets no gradient.
};

/// In terms of x, and of a `Unary`'s a, b and c. Where two pieces meet, the slope is as written.
enum class Function : std::uint8_t {
  affine,      ///< a x + b
  relu,        ///< x if x > 0 or NaN, else 0
  leaky_relu,  ///< x if x > 0, else a x
  elu,         ///< b x if x > 0, else a b (exp(c x) - 1)
  sigmoid,     ///< 1 / (1 + exp(-x)). In float32 it reaches 0 and 1 just where that formula does.
  tanh,
  gelu,
  gelu_tanh,
  silu,
  softplus,  ///< x if a x > b, else log(1 + exp(a x)) / a
  clamp,     ///< Into [a, b]. The slope is c at the two ends themselves.
  exp,
  log,
  abs,       ///< The slope at 0 is 0.
  power,     ///< x to the a. If a is whole, x may be negative. a is not 0.
  huber,     ///< x² / 2 if |x| < a, else a (|x| - a / 2)
  truncate,  ///< Towards 0. No gradient passes.
  detach,    ///< x. No gradient passes.
};

/// A NaN that goes in comes out. Where `relu` or `clamp` is flat, even an infinite gradient is 0.
struct Unary {
  Value in = 0;
  Function function = Function::affine;
  float a = 0;
  float b = 0;
  float c = 0;
};

/// In terms of x and y, the left and the right.
enum class Operator : std::uint8_t {
  add,
  subtract,
  multiply,
  divide,
  /// -y max(log x, -100) - (1 - y) max(log1p(-x), -100), whose slope in x is
  /// (x - y) / max(x (1 - x), 1e-12). It is a fault unless both are in [0, 1]. No gradient passes
  /// to y.
  cross_entropy,
};

/// Element by element, on two values of its own width.
struct Binary {
  Value left = 0;
  Value right = 0;
  Operator operation = Operator::add;
};

/// Drops what `DropoutMask(derive_seed(the pass's seed, its own place), rate)` drops. rate < 1.
struct Dropout {
  Value in = 0;
  double rate = 0;
};

/// A tensor of each, with an element for each column.
struct Statistics {
  TensorId mean = 0;
  TensorId variance = 0;
};

/// Standardises each column. In `training`, that is by the batch, which has two rows or more, and
/// the running statistics move `momentum` of the way to its mean and its unbiased variance.
/// Otherwise it is by the running statistics.
struct BatchNorm {
  Value in = 0;
  std::optional<TensorId> weight;
  std::optional<TensorId> bias;
  std::optional<Statistics> running;
  bool training = true;
  double momentum = 0.1;
  double epsilon = 1e-5;
};

/// Standardises each row.
struct LayerNorm {
  Value in = 0;
  std::optional<TensorId> weight;
  std::optional<TensorId> bias;
  double epsilon = 1e-5;
};

/// Of each row.
struct Softmax {
  Value in = 0;
  bool logarithm = false;
};

/// One column: each row's sum.
struct Sum {
  Value in = 0;
};

/// One column: each row's element at that row's `index`, which is one column. It is 0 where the
/// index is `ignored`, even if that names a column. Any other index outside the row is a fault.
struct Pick {
  Value in = 0;
  Value index = 0;
  float ignored = -100;
};

using Operation = std::variant<Input, Broadcast, Select, Linear, Embedding, Unary, Binary, Dropout,
                               BatchNorm, LayerNorm, Softmax, Sum, Pick>;

struct Layer {
  Operation operation;
  std::size_t width = 0;  ///< The columns of its result.
};

}  // namespace sprat::graph
