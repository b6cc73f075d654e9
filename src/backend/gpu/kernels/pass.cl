// Takes a tile of rows forward and backward. With L layers the stages are: 0, the gather; 1 to L,
// each layer; L + 1, the loss; and then up to 2 L, each layer but the first, backward.
//
// Rows do not meet here, so one launch can run any range of stages. A launch of a single stage can
// instead share a tile's columns among `parts` groups.

/// A group's rows.
struct Block {
  struct Batch batch;
  uint slot;   ///< Of the first, in the batch.
  uint top;    ///< Of the first, in `work`.
  uint count;
  GLOBAL const float* weights;
  GLOBAL float* work;
};

#define AHEAD 4

FUNCTION void gather(GLOBAL const uint* plan, GLOBAL const float* table, LOCAL const uint* sources,
                     struct Block block, uint first, uint stride) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const uint fields = job.inputs + TARGETS + 1;
  const uint end = block.count * fields;
  // Neighbouring threads write neighbouring addresses: by row, or for embeddings by input.
  const uint run = job.embeddings ? block.count : fields;
  NO_UNROLL for (; first < end; first += AHEAD * stride) {
    uint own_rows[AHEAD];
    uint own_fields[AHEAD];
    float values[AHEAD];
    UNROLL for (uint i = 0, at = first; i < AHEAD; ++i, at += stride) {
      own_rows[i] = job.embeddings ? at % run : at / run;
      own_fields[i] = job.embeddings ? at / run : at % run;
      if (at < end) values[i] = table[(ulong)sources[own_rows[i]] * fields + own_fields[i]];
    }
    UNROLL for (uint i = 0, at = first; i < AHEAD; ++i, at += stride) {
      if (at >= end) continue;
      const uint row = block.top + own_rows[i];
      const uint field = own_fields[i];
      if (field >= job.inputs) {
        block.work[job.targets_at + (TARGETS + 1) * row + field - job.inputs] = values[i];
      } else if (job.embeddings) {
        const struct EmbeddingRecord embedding =
            RECORD(EmbeddingRecord, job.embeddings_at, plan[job.owners_at + field]);
        const uint start = min((uint)values[i], embedding.rows - 1 - embedding.interpolated);
        GLOBAL uint* lookup = (GLOBAL uint*)block.work + 2 * (field * job.slab + row);
        lookup[0] = embedding.first_row + start;
        const bool has_share = embedding.interpolated || embedding.slots;
        lookup[1] = as_uint(has_share ? values[i] - (float)start : 0.0f);
      } else {
        block.work[row * job.inputs + field] = values[i];
      }
    }
  }
}

// As many inputs at a time as there are registers to wait for.
#if ROW_SPAN * COLUMN_SPAN <= 8
#define UNROLL_INPUTS _Pragma("unroll 4")
#elif ROW_SPAN * COLUMN_SPAN <= 16
#define UNROLL_INPUTS _Pragma("unroll 2")
#else
#define UNROLL_INPUTS NO_UNROLL
#endif

/// All of a tile's rows take an input together, so that its table is read while it is in the cache.
FUNCTION void add_embeddings(Sums sums, GLOBAL const uint* plan, struct Block block, uint edge,
                             uint width) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  GLOBAL const uint2* lookups = (GLOBAL const uint2*)block.work + block.top;
  UNROLL_INPUTS for (uint input = 0; input < job.inputs; ++input) {
    const uint owner = HAS_SLOTS ? plan[job.owners_at + input] : input;
    const float scale = block.weights[job.scales_at + owner];
    const bool slot = HAS_SLOTS && RECORD(EmbeddingRecord, job.embeddings_at, owner).slots > 0;
    FOR_EACH_ROW {
      // Past the end, repeating the last row is cheaper than a branch.
      const uint2 lookup = lookups[input * job.slab + min(row, block.count - 1)];
      const float rest = slot ? 0.0f : as_float(lookup.y);
      const float share = slot ? as_float(lookup.y) : 1 - rest;
      GLOBAL const float* near = block.weights + (lookup.x * width + edge + FIRST_COLUMN);
      GLOBAL const float* far = rest == 0 ? near : near + width;
      FOR_EACH_COLUMN {
        const bool inside = edge + column < width;
        sums[i][j] = fma(scale * share, inside ? near[j * ACROSS] : 0.0f, sums[i][j]);
        sums[i][j] = fma(scale * rest, inside ? far[j * ACROSS] : 0.0f, sums[i][j]);
      }
    }
  }
}

// For a sum of the tile at `edge`, in a layer of `width` units.
#define INSIDE (row < block.count && edge + column < width)
#define AT (row * width + edge + column)

FUNCTION void finish_forward(Sums sums, GLOBAL const uint* plan, GLOBAL float* results,
                             struct Block block, uint index, uint edge) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const struct LayerRecord layer = RECORD(LayerRecord, job.layers_at, index);
  const uint width = layer.outputs;
  const bool hidden = index + 1 < job.layers;
  GLOBAL float* outputs = block.work + layer.outputs_at + block.top * width;
  if (job.predicting && !hidden) {
    outputs = results + ((ulong)block.batch.member * job.batch + block.slot) * width;
  }
  GLOBAL float* slopes = block.work + layer.deltas_at + block.top * width;
  float biases[COLUMN_SPAN];
  GLOBAL const float* bias = block.weights + layer.weights_at + layer.inputs * width;
  FOR_EACH_COLUMN biases[j] = bias[min(edge + column, width - 1)];
  const struct Mask mask = mask_for(plan, block.batch, index);
  if (layer.inputs == 0) add_embeddings(sums, plan, block, edge, width);
  FOR_EACH_BAND(block.count) {
    FOR_EACH_IN_BAND sums[i][j] += biases[j];
    if (hidden) {
      float gained[BAND][COLUMN_SPAN];
      FOR_EACH_IN_BAND {
        const struct Activated unit = activate(sums[i][j]);
        const float gain = gain_of(mask, block.slot * width + AT);
        sums[i][j] = unit.value * gain;
        gained[i][j] = unit.slope * gain;
      }
      if (!job.predicting) FOR_EACH_IN_BAND if (INSIDE) slopes[AT] = gained[i][j];
    }
    FOR_EACH_IN_BAND if (INSIDE) outputs[AT] = sums[i][j];
  }
}

FUNCTION void score(GLOBAL const uint* plan, struct Block block) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const struct LayerRecord last = RECORD(LayerRecord, job.layers_at, job.layers - 1);
  GLOBAL float* losses = block.work + RECORD(LayerRecord, job.layers_at, job.layers).deltas_at;
  if (THREAD < block.count) {
    const uint row = block.top + THREAD;
    GLOBAL const float* target = block.work + job.targets_at + (TARGETS + 1) * row;
    losses[row] = row_loss(block.work + last.outputs_at + row * last.outputs,
                           block.work + last.deltas_at + row * last.outputs, last.outputs, 1,
                           target, target[TARGETS] / (float)block.batch.size);
  }
}

/// Turns the slopes of layer `index` into its deltas.
FUNCTION void finish_backward(Sums sums, GLOBAL const uint* plan, struct Block block,
                              uint index, uint edge) {
  const struct LayerRecord layer = RECORD(LayerRecord, RECORD(JobRecord, 0, 0).layers_at, index);
  const uint width = layer.outputs;
  GLOBAL float* deltas = block.work + layer.deltas_at + block.top * width;
  FOR_EACH_BAND(block.count) {
    FOR_EACH_IN_BAND if (INSIDE) sums[i][j] *= deltas[AT];
    FOR_EACH_IN_BAND if (INSIDE) deltas[AT] = sums[i][j];
  }
}

KERNEL pass(BUFFERS, uint first_stage, uint end_stage, uint parts, uint first_slot) {
  SHARED float tiles[TILE_FLOATS];
  SHARED uint sources[TILE_ROWS];
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const uint blocks = (job.slab + TILE_ROWS - 1) / TILE_ROWS;
  const uint part = GROUP % parts;
  const uint member = GROUP / parts / blocks;

  struct Block block;
  block.batch = batch_at(plan, turns, member, turns[pass_turn]);
  block.top = GROUP / parts % blocks * TILE_ROWS;
  block.slot = first_slot + block.top;
  block.count =
      count_from(block.top, TILE_ROWS, count_from(first_slot, job.slab, block.batch.size));
  block.weights = weights + (ulong)member * job.weight_size;
  block.work = work + (ulong)member * job.work_size;
  if (GROUP == 0 && THREAD == 0) turns[update_turn] = block.batch.turn;
  if (first_stage == 0 && THREAD < block.count) {
    sources[THREAD] = row_for(plan, turns, rows, block.batch, block.slot + THREAD);
  }

  // One tile of one stage at a time. All go through the same product, if only of no terms, so that
  // the largest piece of code is there once and no barrier is conditional.
  uint stage = first_stage;
  uint edge = part * TILE_COLUMNS;
  NO_UNROLL do {
    FULL_BARRIER();
    const bool busy = block.count > 0;
    const bool forward = busy && stage > 0 && stage <= job.layers;
    const bool backward = busy && stage > job.layers + 1;
    const uint index = forward ? stage - 1 : backward ? 2 * job.layers + 1 - stage : 0;
    const struct LayerRecord layer = RECORD(LayerRecord, job.layers_at, index);
    const uint width = forward ? layer.outputs : backward ? layer.inputs : 0;
    const uint depth = forward ? layer.inputs : backward ? layer.outputs : 0;
    const struct Factor left = {
        block.work + (forward ? layer.inputs_at : layer.deltas_at) + block.top * depth, depth,
        block.count, true, 0};
    const struct Factor right = {block.weights + layer.weights_at + edge * (forward ? 1 : depth),
                                 layer.outputs, width - edge, backward, 0};

    Sums sums;
    FOR_EACH_SUM sums[i][j] = 0;
    multiply(sums, left, right, depth, tiles);

    if (stage == 0) gather(plan, table, sources, block, part * THREADS + THREAD, parts * THREADS);
    if (forward) finish_forward(sums, plan, results, block, index, edge);
    if (stage == job.layers + 1) score(plan, block);
    if (backward) finish_backward(sums, plan, block, index - 1, edge);

    edge += parts * TILE_COLUMNS;
    if (edge >= width) {
      edge = 0;
      stage = busy ? stage + 1 : end_stage;
    }
  } while (stage < end_stage);
}
