// What the host tells the general path's kernel. This file is C++, OpenCL C and CUDA at once.
//
// A step is a list of instructions, each of which makes one matrix. `plan` holds them, and says
// which of them each group of a launch runs, on which block of their results.
#ifndef SPRAT_GPU_PROGRAM_H
#define SPRAT_GPU_PROGRAM_H

#if defined(__cplusplus) && !defined(__CUDACC__)
namespace sprat::gpu::general {
#endif

/// An address is one of these buffers, above `space_shift` bits of offset. 0 stands for nothing.
/// A card's largest buffer may be only a quarter of its memory, which is why there are four.
enum Space { variable_space, state_space, value_space, gradient_space, spaces };

enum Constant {
  space_shift = 30,
  most_operands = 6,
  /// A product or a scatter adds this many terms on their own, and then that to the rest.
  chunk_terms = 1024,
};

/// A matrix, by the steps between its elements. A step of 0 repeats a row or a column.
struct View {
  unsigned at;
  unsigned down;
  unsigned across;
};

/// How an instruction goes through its operands x, y, z, u, v and w.
enum Pattern {
  map_pattern,         ///< The formula, element by element.
  row_sum_pattern,     ///< One column: the formula's sum along each row.
  row_max_pattern,     ///< The same for its maximum.
  column_sum_pattern,  ///< One row: its sum down each column.
  product_pattern,     ///< x times the transpose of y.
  scatter_pattern,  ///< The sum of the pieces of y whose index in x is the row, unless that is i.
  /// Of the variable x, by rule j. Its gradient, which goes to y, is the sum of i parts from z on.
  /// u is the square of all gradients' norm. The optimiser's arrays are v, w and `base`.
  update_pattern,
  report_pattern,  ///< The step's loss, which is the sum of i parts from x on, goes to `results`.
};

/// i, j, a, b and c are the instruction's. Those up to `f_truncate` are `graph::Function`'s.
enum Formula {
  f_affine,
  f_relu,
  f_leaky_relu,
  f_elu,
  f_sigmoid,
  f_tanh,
  f_gelu,
  f_gelu_tanh,
  f_silu,
  f_softplus,
  f_clamp,
  f_exp,
  f_log,
  f_abs,
  f_power,
  f_huber,
  f_truncate,

  f_copy,
  f_slope,  ///< z times the slope of function i, which made y of x.
  f_add,
  f_subtract,
  f_multiply,
  f_multiply_add,    ///< x y + z
  f_multiply_three,  ///< x y z
  f_divide,
  f_divisor_slope,  ///< z times the slope in y of a quotient that came to x.
  f_cross_entropy,
  f_cross_entropy_slope,  ///< Times z.
  f_dropout,              ///< At layer i, with a threshold of j and a gain of a.
  f_pick,                 ///< x in column y of i, unless y is a. Otherwise 0.

  f_squared_difference,
  f_standardise,  ///< x, by a mean of y, a variance of z and an epsilon of a.
  /// For a gradient of x y at z, which a variance of u and an epsilon of a standardised. v and w
  /// are the means of x y and of x y z.
  f_standardise_slope,
  f_running_mean,      ///< a x + b y
  f_running_variance,  ///< The same, once y is unbiased.

  f_softmax_term,       ///< exp(x - y)
  f_softmax,            ///< Of x, by a maximum of y and a sum of terms of z.
  f_log_softmax,        ///< Likewise.
  f_softmax_slope,      ///< For a result of x, a gradient of y, and their products' sum z.
  f_log_softmax_slope,  ///< For a result of x, a gradient of y, and its sum z.

  f_table,  ///< The batch's rows of `table`, which are j wide, from column i on.
  /// The sum of some columns. From i on, `plan` has for each column of the result, and for its end,
  /// the place in `plan` where their views begin.
  f_columns,
  f_embedding,        ///< Of the indices x, in the table y of i rows and j columns.
  f_gradient_square,  ///< Of the sum of i parts from x on, once it is clamped.
};

/// Writes `base + scale × what its pattern gives`, row-major, to `out`.
struct Instruction {
  unsigned pattern;
  unsigned formula;
  unsigned height;  ///< 0 for the batch's rows.
  unsigned width;

  // A sum has `terms`, and `terms_per_row` more for each row of the batch. It is cut into `slices`
  // of 2^`span_bits` terms, whose results lie one after the other.
  unsigned terms;
  unsigned terms_per_row;
  unsigned slices;
  unsigned span_bits;
  unsigned lane_bits;  ///< For a sum of a formula, 2^this threads lie side by side along a row.

  unsigned guarded;   ///< After a fault it does nothing.
  unsigned averaged;  ///< It is also divided by the batch's rows.
  float scale;
  unsigned out;
  struct View base;
  struct View operands[most_operands];  // NOLINT(modernize-avoid-c-arrays)

  unsigned i;
  unsigned j;
  float a;
  float b;
  float c;
};

/// Instructions that are fused: each group takes one block of their results through them all. A
/// launch is a count of these in `plan`, and then that many.
struct Segment {
  unsigned first_group;
  unsigned instructions_at;
  unsigned instructions;
  // A block's size.
  unsigned height;
  unsigned width;
  unsigned slices;
  // The blocks to a slice.
  unsigned down;
  unsigned across;
};

/// The device counts the steps itself, so that every one is the same launches. A step's last launch
/// reads `late_clock` and sets `early_clock`, and the others do the opposite.
enum Clock { early_clock, late_clock, clocks };

/// The head of the buffer `turns`, for a run of steps. A turn is a step's place among them.
struct CallRecord {
  unsigned turns[clocks];  // NOLINT(modernize-avoid-c-arrays)
  unsigned fault;          ///< The first turn that had one, or all ones.
  unsigned rows;
  unsigned batch;
  unsigned order_at;   ///< The rows of `table`, in this buffer. If it is 0, they are consecutive,
  unsigned first_row;  ///< from this one on.
  unsigned rules;      ///< So many for each turn follow this record.
  unsigned seed_low;
  unsigned seed_high;
  unsigned first_step;  ///< Of turn 0, among the steps that share the seed.
  float clip_value;
  float clip_norm;
};

enum Method { sgd_method, adam_method, rmsprop_method };

/// A `graph::Rule` at one step, with all that takes double precision worked out.
struct RuleRecord {
  unsigned method;
  unsigned variant;  ///< Nesterov's, AMSGrad, or centred.
  unsigned first;    ///< It is the variable's first update.
  float sign;
  float decay;
  float shrink;  ///< What decoupled decay leaves of a weight.
  float rate;    ///< For Adam, over the mean's bias correction.
  float momentum;
  float intake;  ///< The gradient's share in the mean.
  float smoothing;
  float square_intake;
  float root_correction;  ///< The root of the square's bias correction.
  float epsilon;
};

#if defined(__cplusplus) && !defined(__CUDACC__)
}  // namespace sprat::gpu::general
#endif

#endif
