// A graph, resolved once into flat lists of steps.
//
// A batch is cut into panels of rows. A panel has one frame for all its values and one for all
// their gradients. In a frame each column's rows lie side by side, so a value is a run of columns,
// and a vector's lanes hold rows.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "graph/graph.h"

namespace sprat::cpu::general {

enum class Action : std::uint8_t {
  // On one panel, in either direction.
  copy,
  product,
  dropout,
  // On one panel, forward.
  input,
  broadcast,
  embedding,
  unary,
  binary,
  batch_norm,
  layer_norm,
  softmax,
  sum,
  pick,
  // On one panel, backward.
  zero,
  from_loss,
  from_output,
  to_input,
  unary_gradient,
  left_gradient,
  right_gradient,
  batch_norm_gradient,
  layer_norm_gradient,
  softmax_gradient,
  sum_gradient,
  pick_gradient,
  // On the whole batch, for the BatchNorm's step that follows.
  statistics,
  gradient_statistics,
  // On many panels, for a tensor.
  zero_tensor,
  bias_gradient,
  weight_gradient,
  scale_gradient,
  table_gradient,
};

/// A run of a frame's columns.
struct Columns {
  std::size_t first = 0;
  std::size_t width = 0;
};

struct Step {
  Action action = Action::copy;
  /// Add to what is there, which another step has written.
  bool accumulate = false;
  /// Forward, apply a ReLU to the result. Backward, pass through the ReLU that made `in`.
  bool relu = false;
  bool backward = false;
  /// The place of its layer. For a step from the loss or an output, which term or output.
  std::uint32_t place = 0;
  const graph::Operation* operation = nullptr;
  graph::TensorId tensor = 0;

  /// What it reads and writes: values on the way forward, and gradients on the way back.
  Columns from;
  Columns to;
  /// Where the values of its layer's two operands and result start.
  std::size_t in = 0;
  std::size_t other = 0;
  std::size_t out = 0;
  /// A BatchNorm's first statistic. A LayerNorm's standardised columns, followed by their scale.
  std::size_t kept = 0;

  template <typename Kind>
  const Kind& layer() const {
    return *std::get_if<Kind>(operation);
  }
};

struct Plan {
  std::vector<Step> forward;
  std::vector<Step> backward;
  /// They read what `backward` leaves. Those that accumulate follow the tensor's first.
  std::vector<Step> tensors;

  std::vector<Columns> values;  ///< For each layer.
  std::size_t value_columns = 0;
  std::size_t gradient_columns = 0;
  std::size_t statistics = 0;
  /// How many of the first backward steps must be done for all rows before any other starts.
  std::size_t whole_batch_steps = 0;
};

/// It points into `graph`.
Plan make_plan(const graph::Graph& graph);

}  // namespace sprat::cpu::general
