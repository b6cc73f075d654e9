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

FUNCTION void gather(GLOBAL const uint* plan, GLOBAL const float* table, LOCAL const uint* sources,
                     struct Block block, uint first, uint stride) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const uint fields = job.inputs + TARGETS + 1;
  for (uint at = first; at < block.count * fields; at += stride) {
    const uint row = block.top + at / fields;
    const uint field = at % fields;
    const float value = table[(ulong)sources[at / fields] * fields + field];
    if (field >= job.inputs) {
      block.work[job.targets_at + (TARGETS + 1) * row + field - job.inputs] = value;
    } else if (job.has_embeddings) {
      const struct EmbeddingRecord embedding = RECORD(EmbeddingRecord, job.embeddings_at, field);
      const uint start = min((uint)value, embedding.rows - 1 - embedding.interpolated);
      block.work[row * job.inputs + field] = (float)(embedding.first_row + start);
      block.work[job.rests_at + row * job.inputs + field] =
          embedding.interpolated ? value - (float)start : 0.0f;
    } else {
      block.work[row * job.inputs + field] = value;
    }
  }
}

FUNCTION void add_embeddings(float sums[SPAN], struct JobRecord job, struct Block block, uint row,
                          uint edge, uint width) {
  GLOBAL const float* starts = block.work + (block.top + row) * job.inputs;
  _Pragma("unroll 2") for (uint input = 0; input < job.inputs; ++input) {
    const float scale = block.weights[job.scales_at + input];
    const float rest = starts[job.rests_at + input];
    const uint near = (uint)starts[input] * width;
    const uint far = rest == 0 ? near : near + width;
    FOR_EACH_COLUMN {
      // Past the edge, repeating the last column is cheaper than a branch.
      const uint at = min(edge + column, width - 1);
      sums[j] = fma(scale * (1 - rest), block.weights[near + at], sums[j]);
      sums[j] = fma(scale * rest, block.weights[far + at], sums[j]);
    }
  }
}

FUNCTION void finish_forward(float sums[SPAN][SPAN], GLOBAL const uint* plan, GLOBAL float* results,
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
  const struct Mask mask = mask_for(plan, block.batch, index);
  GLOBAL const float* bias = block.weights + layer.weights_at + layer.inputs * width + edge;
  FOR_EACH_ROW {
    if (row >= block.count) continue;
    if (layer.inputs == 0) add_embeddings(sums[0], job, block, row, edge, width);
    FOR_EACH_COLUMN {
      if (edge + column >= width) continue;
      const uint at = row * width + edge + column;
      float value = sums[0][j] + bias[column];
      if (hidden) {
        const struct Activated unit = activate(value);
        const float gain = gain_of(mask, block.slot * width + at);
        value = unit.value * gain;
        if (!job.predicting) slopes[at] = unit.slope * gain;
      }
      outputs[at] = value;
    }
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
FUNCTION void finish_backward(float sums[SPAN][SPAN], GLOBAL const uint* plan, struct Block block,
                              uint index, uint edge) {
  const struct LayerRecord layer = RECORD(LayerRecord, RECORD(JobRecord, 0, 0).layers_at, index);
  GLOBAL float* deltas = block.work + layer.deltas_at + block.top * layer.outputs + edge;
  FOR_EACH_ROW FOR_EACH_COLUMN {
    if (row < block.count && edge + column < layer.outputs) {
      deltas[row * layer.outputs + column] *= sums[0][j];
    }
  }
}

KERNEL pass(BUFFERS, uint first_stage, uint end_stage, uint parts, uint first_slot) {
  SHARED float tiles[TILE_FLOATS];
  SHARED uint sources[TILE];
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const uint blocks = (job.slab + TILE - 1) / TILE;
  const uint part = GROUP % parts;
  const uint member = GROUP / parts / blocks;

  struct Block block;
  block.batch = batch_at(plan, turns, member, turns[pass_turn]);
  block.top = GROUP / parts % blocks * TILE;
  block.slot = first_slot + block.top;
  block.count = count_from(block.top, TILE, count_from(first_slot, job.slab, block.batch.size));
  block.weights = weights + (ulong)member * job.weight_size;
  block.work = work + (ulong)member * job.work_size;
  if (GROUP == 0 && THREAD == 0) turns[update_turn] = block.batch.turn;
  if (first_stage == 0 && THREAD < block.count) {
    sources[THREAD] = row_for(plan, turns, rows, block.batch, block.slot + THREAD);
  }

  // One tile of one stage at a time. All go through the same product, if only of no terms, so that
  // the largest piece of code is there once and no barrier is conditional.
  uint stage = first_stage;
  uint edge = part * TILE;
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
        block.count, 0};
    const struct Factor right = {block.weights + layer.weights_at + edge * (forward ? 1 : depth),
                                 layer.outputs, width - edge, 0};

    float sums[SPAN][SPAN];
    FOR_EACH_SUM sums[i][j] = 0;
    multiply(sums, left, ALONG, right, backward ? ALONG : ACROSS, depth, tiles);

    if (stage == 0) gather(plan, table, sources, block, part * THREADS + THREAD, parts * THREADS);
    if (forward) finish_forward(sums, plan, results, block, index, edge);
    if (stage == job.layers + 1) score(plan, block);
    if (backward) finish_backward(sums, plan, block, index - 1, edge);

    edge += parts * TILE;
    if (edge >= width) {
      edge = 0;
      stage = busy ? stage + 1 : end_stage;
    }
  } while (stage < end_stage);
}
