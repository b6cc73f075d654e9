// Takes a table's gradient back through its basis, and updates one tile of its coefficients.

DEFINE_UPDATE(apply, GLOBAL)

KERNEL coefficients(BUFFERS, uint tasks_at, uint tasks, uint unused, uint also_unused) {
  SHARED float tiles[TILE_FLOATS];
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const struct TaskRecord task = RECORD(TaskRecord, tasks_at, GROUP % tasks);
  const struct EmbeddingRecord embedding = RECORD(EmbeddingRecord, job.embeddings_at, task.item);
  const struct Batch batch = batch_at(plan, turns, GROUP / tasks, turns[update_turn]);
  const uint width = RECORD(LayerRecord, job.layers_at, 0).outputs;
  const ulong own = (ulong)batch.member * job.weight_size;

  const bool identity = embedding.basis_at == 0;
  const struct Factor left = {(GLOBAL const float*)plan + embedding.basis_at + task.row, embedding.terms,
                              embedding.terms - task.row, 0};
  const struct Factor right = {gradients + own + embedding.first_row * width + task.column, width,
                               width - task.column, 0};
  float sums[SPAN][SPAN];
  FOR_EACH_SUM {
    const bool inside = row < left.count && column < right.count;
    sums[i][j] = identity && inside ? right.start[(task.row + row) * width + column] : 0;
  }
  multiply(sums, left, ACROSS, right, ACROSS, identity ? 0 : embedding.rows, tiles);

  const struct Rule rule = rule_for(plan, schedule, batch);
  const struct RateRecord rate = rate_for(plan, batch.member, 0);
  const float scale = weights[own + job.scales_at + task.item];
  const ulong corner =
      own + job.coefficients_at + (embedding.first_term + task.row) * width + task.column;
  float partial = 0;
  FOR_EACH_ROW FOR_EACH_COLUMN {
    if (row >= left.count || column >= right.count) continue;
    const ulong at = corner + (row * width + column);
    partial = fma(sums[0][j], weights[at], partial);
    apply(rule, rate, scale * sums[0][j], weights + at, means + at, squares + at);
  }

  tiles[THREAD] = partial;
  LOCAL_BARRIER();
  if (THREAD == 0) {
    for (uint other = 1; other < THREADS; ++other) partial += tiles[other];
    work[(ulong)batch.member * job.work_size + job.partials_at + GROUP % tasks] = partial;
  }
}
