// What the host tells the kernels. This file is C++, OpenCL C and CUDA at once.
//
// The `plan` buffer is a JobRecord and then the arrays that it points to. `weights`, `means` and
// `squares` share one layout, a part for each member; `work` has another. `gradients` has a part
// for each slice of each member: that of `weights` up to the scales, and then the loss. A field
// named `_at` is an offset in four-byte words.
#ifndef SPRAT_GPU_RECORDS_H
#define SPRAT_GPU_RECORDS_H

#if defined(__cplusplus) && !defined(__CUDACC__)
namespace sprat::gpu {
#endif

/// Where a batch's rows come from.
enum Order {
  listed_order,    ///< Each member's list in `rows`, as it stands.
  shuffled_order,  ///< The same list, permuted anew for each epoch.
  streamed_order,  ///< `table` holds the batches themselves, by step and then by member.
};

/// The `turns` buffer. A turn is a step's index in `schedule` and `results`. The device counts
/// them itself, so that every step is the same launches. No launch reads a slot that it writes.
enum TurnSlot {
  pass_turn,
  update_turn,
  block_turn,  ///< Of the first batch in a streamed block.
  first_step_low,
  first_step_high,
  turn_slots,
};

/// What a launch of average.cl does.
enum AverageAction { set_average, blend_average, take_snapshot };

struct JobRecord {
  unsigned members;
  unsigned layers;
  unsigned inputs;
  unsigned embeddings;
  unsigned predicting;
  unsigned order;
  unsigned batch;
  unsigned slab;   ///< The rows of a batch that `work` holds at a time.
  unsigned slice;  ///< The rows of a slab whose gradients one group sums.
  unsigned slices;

  // Of each member.
  unsigned list_size;
  unsigned weight_size;
  unsigned work_size;
  unsigned gradient_size;  ///< Of each of its slices.

  // In `weights`, which starts with any embeddings' tables.
  unsigned scales_at;
  unsigned coefficients_at;

  // In `work`, which starts with the inputs. For embeddings they lie input by input, and each is
  // a pair of words: a row of the tables, and the rest of the position.
  unsigned targets_at;  ///< For each row, its targets and its weight.
  unsigned partials_at;

  // In `plan`.
  unsigned layers_at;
  unsigned members_at;
  unsigned rates_at;  ///< For each member: each layer's weights and bias, and then the scales.
  unsigned embeddings_at;
  unsigned owners_at;  ///< For each input, the number of its embedding.

  float momentum;
  float epsilon;
  float beta1;
  float beta2;
  float rest1;  ///< 1 - beta1, rounded only once.
  float rest2;
  float log_beta1;
  float log_beta2;
};

/// The bias is one more row of the weights, whose input is always 1. After the last layer comes
/// a record with only a bias, whose deltas are the rows' losses: its gradient is their sum.
struct LayerRecord {
  unsigned inputs;  ///< 0 where embeddings take the place of a product.
  unsigned outputs;
  unsigned weights_at;
  unsigned inputs_at;
  unsigned outputs_at;
  unsigned deltas_at;  ///< On the way forward these hold the activation's slopes.
};

struct MemberRecord {
  unsigned seed_low;
  unsigned seed_high;
  unsigned rows;
  unsigned steps_per_epoch;
  unsigned drop_threshold;
  float keep_gain;
};

struct RateRecord {
  float step;
  float decay;
};

/// On the device a table is `basis × coefficients`; the scale is applied as it is read.
struct EmbeddingRecord {
  unsigned first_row;
  unsigned rows;
  unsigned interpolated;
  unsigned first_input;
  unsigned slots;
  unsigned column_bits;  ///< A piece of its table, in scatter.cl, has `1 << column_bits` columns.
  unsigned first_term;
  unsigned terms;
  unsigned basis_at;  ///< In `plan`, or 0 for the identity.
  unsigned first_partial;
  unsigned partials;  ///< Its scale's gradient has a part from each tile of its coefficients.
  float sparse_gain;
  float sparse_floor;
};

/// One group's tile of a layer or an embedding.
struct TaskRecord {
  unsigned item;
  unsigned row;
  unsigned column;
};

#if defined(__cplusplus) && !defined(__CUDACC__)
}  // namespace sprat::gpu
#endif

#endif
