// Makes one tile of an embedding's table from its coefficients. A member has `groups`, and any
// beyond its `tasks` update the scales instead, one to a thread.

KERNEL expand(BUFFERS, uint tasks_at, uint tasks, uint groups, uint unused) {
  SHARED float tiles[TILE_FLOATS];
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const uint index = GROUP % groups;
  const bool has_task = index < tasks;
  struct TaskRecord task = {0, 0, 0};
  if (has_task) task = RECORD(TaskRecord, tasks_at, index);
  const struct EmbeddingRecord embedding = RECORD(EmbeddingRecord, job.embeddings_at, task.item);
  const uint member = GROUP / groups;
  const uint width = RECORD(LayerRecord, job.layers_at, 0).outputs;
  const ulong own = (ulong)member * job.weight_size;

  const bool identity = embedding.basis_at == 0;
  const struct Factor left = {
      (GLOBAL const float*)plan + embedding.basis_at + task.row * embedding.terms, embedding.terms,
      has_task ? embedding.rows - task.row : 0, true, 0};
  const struct Factor right = {
      weights + own + job.coefficients_at + embedding.first_term * width + task.column, width,
      width - task.column, false, 0};
  Sums sums;
  FOR_EACH_SUM {
    const bool inside = row < left.count && column < right.count;
    sums[i][j] = identity && inside ? right.start[(task.row + row) * width + column] : 0;
  }
  multiply(sums, left, right, identity || !has_task ? 0 : embedding.terms, tiles);
  GLOBAL float* corner = weights + own + (embedding.first_row + task.row) * width + task.column;
  FOR_EACH_SUM {
    if (row < left.count && column < right.count) corner[row * width + column] = sums[i][j];
  }

  const uint item = (index - tasks) * THREADS + THREAD;
  if (has_task || item >= job.embeddings) return;
  const struct EmbeddingRecord scaled = RECORD(EmbeddingRecord, job.embeddings_at, item);
  if (scaled.sparse_gain > 0) return;
  work += (ulong)member * job.work_size + job.partials_at + scaled.first_partial;
  float gradient = 0;
  for (uint partial = 0; partial < scaled.partials; ++partial) gradient += work[partial];
  const ulong at = own + job.scales_at + item;
  struct Variable scale;
  LOAD(scale, weights, means, squares, at);
  apply(rule_for(plan, schedule, batch_at(plan, turns, member, turns[update_turn])),
        rate_for(plan, member, 2 * job.layers), gradient, &scale);
  STORE(scale, weights, means, squares, at);
}
