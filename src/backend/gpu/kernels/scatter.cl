// The gradient of up to PIECE rows of an embedding's table. A thread owns a column and goes through
// the batch in order, so there are no atomics and the sums are repeatable.

#define AHEAD 8

KERNEL scatter(BUFFERS, uint tasks_at, uint tasks, uint first_slot, uint unused) {
  SHARED float piece[PIECE * THREADS];
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const struct TaskRecord task = RECORD(TaskRecord, tasks_at, GROUP % tasks);
  const struct EmbeddingRecord embedding = RECORD(EmbeddingRecord, job.embeddings_at, task.item);
  const struct LayerRecord layer = RECORD(LayerRecord, job.layers_at, 0);
  const struct Batch batch = batch_at(plan, turns, GROUP / tasks, turns[update_turn]);
  const uint column = task.column + THREAD;
  if (column >= layer.outputs) return;

  const uint top = embedding.first_row + task.row;
  const uint height = min((uint)PIECE, embedding.rows - task.row);
  LOCAL float* sums = piece + THREAD;
  for (uint row = 0; row < height; ++row) sums[row * THREADS] = 0;

  work += (ulong)batch.member * job.work_size;
  const uint count = count_from(first_slot, job.slab, batch.size);
  NO_UNROLL for (uint first = 0; first < count; first += AHEAD) {
    // The loads go out together, since the additions have to take turns.
    uint starts[AHEAD];
    float rests[AHEAD];
    float deltas[AHEAD];
    UNROLL for (uint i = 0; i < AHEAD; ++i) {
      const uint slot = min(first + i, count - 1);
      starts[i] = (uint)work[slot * job.inputs + task.item] - top;
      rests[i] = work[job.rests_at + slot * job.inputs + task.item];
      deltas[i] = work[layer.deltas_at + slot * layer.outputs + column];
    }
    UNROLL for (uint i = 0; i < AHEAD; ++i) {
      if (first + i >= count) continue;
      // A row above the piece has wrapped around to a large number.
      const uint near = starts[i];
      const uint far = near + 1;
      if (near < height) sums[near * THREADS] += (1 - rests[i]) * deltas[i];
      if (far < height && rests[i] != 0) sums[far * THREADS] += rests[i] * deltas[i];
    }
  }

  gradients += (ulong)batch.member * job.weight_size + top * layer.outputs + column;
  for (uint row = 0; row < height; ++row) {
    const float before = first_slot == 0 ? 0.0f : gradients[row * layer.outputs];
    gradients[row * layer.outputs] = before + sums[row * THREADS];
  }
}
