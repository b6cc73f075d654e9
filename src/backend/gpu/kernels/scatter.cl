// The gradient of up to PIECE rows and COLUMNS columns of an embedding's table. The threads of a
// column each take a part of the batch, in order, into sums of their own. So there are no atomics,
// and the result is repeatable.

#define PARTS (THREADS / COLUMNS)
#define AHEAD 8

/// Of `count` rows of the batch, those from `first` on. Any past the end get the row `outside`.
FUNCTION void look_up(uint2* pairs, GLOBAL const uint2* lookups, uint first, uint count,
                      uint outside) {
  const uint left = count_from(first, AHEAD, count);
  lookups += first;
  UNROLL for (uint i = 0; i < AHEAD; ++i) {
    pairs[i].x = outside;
    pairs[i].y = 0;
    if (i < left) pairs[i] = lookups[i];
  }
}

/// Adds one input's part to a thread's `sums`, which are of the table's rows from `top` on.
FUNCTION void add_input(LOCAL float* sums, GLOBAL const uint2* lookups, GLOBAL const float* deltas,
                        uint width, uint count, uint top, uint height, bool slot) {
  const uint part = THREAD / COLUMNS;
  uint2 next[AHEAD];
  look_up(next, lookups, part * AHEAD, count, top + height);
  NO_UNROLL for (uint first = part * AHEAD; first < count; first += PARTS * AHEAD) {
    uint places[AHEAD];
    float rests[AHEAD];
    uint least = height + 1;
    UNROLL for (uint i = 0; i < AHEAD; ++i) {
      // A row far above the piece wraps around to a large number.
      places[i] = min(next[i].x + 1 - top, height + 1);
      rests[i] = as_float(next[i].y);
      least = min(least, places[i]);
    }
    look_up(next, lookups, first + PARTS * AHEAD, count, top + height);
    if (least > height) continue;
    // The loads go out together, since the additions have to take turns.
    float own[AHEAD];
    GLOBAL const float* from = deltas + first * width;
    UNROLL for (uint i = 0; i < AHEAD; ++i, from += width) {
      own[i] = i < count - first ? *from : 0.0f;
    }
    UNROLL for (uint i = 0; i < AHEAD; ++i) {
      LOCAL float* pair = sums + places[i] * THREADS;
      const float near = pair[0];
      const float far = pair[THREADS];
      pair[0] = fma(slot ? rests[i] : 1 - rests[i], own[i], near);
      pair[THREADS] = fma(slot ? 0.0f : rests[i], own[i], far);
    }
  }
}

KERNEL scatter(BUFFERS, uint tasks_at, uint tasks, uint first_slot, uint unused) {
  // One spare row above and two below take whatever lies outside the piece.
  SHARED float piece[(PIECE + 3) * THREADS];
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const struct TaskRecord task = RECORD(TaskRecord, tasks_at, GROUP % tasks);
  const struct EmbeddingRecord embedding = RECORD(EmbeddingRecord, job.embeddings_at, task.item);
  const struct LayerRecord layer = RECORD(LayerRecord, job.layers_at, 0);
  const struct Batch batch = batch_at(plan, turns, GROUP / tasks, turns[update_turn]);
  const uint part = THREAD / COLUMNS;
  const uint lane = THREAD % COLUMNS;
  const uint column = task.column + lane;

  const uint top = embedding.first_row + task.row;
  const uint height = min((uint)PIECE, embedding.rows - task.row);
  LOCAL float* sums = piece + THREAD;
  for (uint row = 0; row < height + 3; ++row) sums[row * THREADS] = 0;

  work += (ulong)batch.member * job.work_size;
  GLOBAL const float* deltas = work + layer.deltas_at + min(column, layer.outputs - 1);
  const uint count = count_from(first_slot, job.slab, batch.size);
  NO_UNROLL for (uint input = 0; input < max(embedding.slots, 1u); ++input) {
    add_input(sums, (GLOBAL const uint2*)work + (embedding.first_input + input) * job.slab, deltas,
              layer.outputs, count, top, height, embedding.slots > 0);
  }
  LOCAL_BARRIER();

  if (column >= layer.outputs) return;
  gradients += (ulong)batch.member * job.weight_size + top * layer.outputs + column;
  for (uint row = part; row < height; row += PARTS) {
    float sum = first_slot == 0 ? 0.0f : gradients[row * layer.outputs];
    for (uint at = lane; at < THREADS; at += COLUMNS) sum += piece[(row + 1) * THREADS + at];
    gradients[row * layer.outputs] = sum;
  }
}
