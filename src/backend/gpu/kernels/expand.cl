// Makes one tile of an embedding's table from its coefficients. After a step, the first tile's
// group also updates the embedding's scale.

KERNEL expand(BUFFERS, uint tasks_at, uint tasks, uint after_step, uint unused) {
  SHARED float tiles[TILE_FLOATS];
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const struct TaskRecord task = RECORD(TaskRecord, tasks_at, GROUP % tasks);
  const struct EmbeddingRecord embedding = RECORD(EmbeddingRecord, job.embeddings_at, task.item);
  const uint member = GROUP / tasks;
  const uint width = RECORD(LayerRecord, job.layers_at, 0).outputs;
  const ulong own = (ulong)member * job.weight_size;

  const bool identity = embedding.basis_at == 0;
  const struct Factor left = {
      (GLOBAL const float*)plan + embedding.basis_at + task.row * embedding.terms, embedding.terms,
      embedding.rows - task.row, true, 0};
  const struct Factor right = {
      weights + own + job.coefficients_at + embedding.first_term * width + task.column, width,
      width - task.column, false, 0};
  Sums sums;
  FOR_EACH_SUM {
    const bool inside = row < left.count && column < right.count;
    sums[i][j] = identity && inside ? right.start[(task.row + row) * width + column] : 0;
  }
  multiply(sums, left, right, identity ? 0 : embedding.terms, tiles);
  GLOBAL float* corner = weights + own + (embedding.first_row + task.row) * width + task.column;
  FOR_EACH_SUM {
    if (row < left.count && column < right.count) corner[row * width + column] = sums[i][j];
  }

  if (!after_step || embedding.sparse_gain > 0) return;
  if (task.row > 0 || task.column > 0 || THREAD > 0) return;
  work += (ulong)member * job.work_size + job.partials_at + embedding.first_partial;
  float gradient = 0;
  for (uint partial = 0; partial < embedding.partials; ++partial) gradient += work[partial];
  const ulong at = own + job.scales_at + task.item;
  struct Variable scale;
  LOAD(scale, weights, means, squares, at);
  apply(rule_for(plan, schedule, batch_at(plan, turns, member, turns[update_turn])),
        rate_for(plan, member, 2 * job.layers), gradient, &scale);
  STORE(scale, weights, means, squares, at);
}
