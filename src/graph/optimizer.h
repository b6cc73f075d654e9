// The numbers that fill a graph, and the rules that update them. They are PyTorch's definitions,
// in PyTorch's layout, so that the engine can work on a module's own memory.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sprat::graph {

enum class Method : std::uint8_t { sgd, adam, rmsprop };

/// The settings of one group of parameters.
struct Rule {
  Method method = Method::sgd;
  double rate = 0;
  double decay = 0;
  bool decoupled = false;  ///< Adam's decay is AdamW's.
  bool maximize = false;
  double momentum = 0;   ///< For SGD and RMSprop. Adam's first beta.
  double smoothing = 0;  ///< Adam's second beta, and RMSprop's alpha.
  double epsilon = 0;
  double dampening = 0;   ///< For SGD.
  bool nesterov = false;  ///< For SGD.
  bool amsgrad = false;   ///< For Adam.
  bool centered = false;  ///< For RMSprop.
};

/// Where one tensor lies, in memory that its owner keeps. Every array has `size` floats, with no
/// padding and no alignment beyond a float's. Those that its rule has no use for may be null.
struct Variable {
  float* value = nullptr;
  std::size_t size = 0;
  float* gradient = nullptr;  ///< Null unless it is trainable.
  std::uint32_t group = 0;    ///< Which rule updates it.
  /// One float: the updates so far. At 0, SGD's momentum starts as the gradient itself.
  float* steps = nullptr;
  float* mean = nullptr;    ///< `exp_avg`, or `momentum_buffer`.
  float* square = nullptr;  ///< `exp_avg_sq`, or `square_avg`.
  float* extra = nullptr;   ///< `max_exp_avg_sq`, or `grad_avg`.
};

/// What is done to the gradients, in place, before an update. 0 turns either off.
struct Clipping {
  /// Each element is clamped to this magnitude.
  double value = 0;
  /// Then all are multiplied by min(1, norm / (their joint Euclidean norm + 1e-6)).
  double norm = 0;
};

}  // namespace sprat::graph
