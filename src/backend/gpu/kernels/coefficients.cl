// Takes a table's gradient back through its basis, and updates one tile of its coefficients. A
// table with no basis is a copy of them, which is kept up here.

KERNEL coefficients(BUFFERS, uint tasks_at, uint tasks, uint unused, uint also_unused) {
  SHARED float tiles[TILE_FLOATS];
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const struct TaskRecord task = RECORD(TaskRecord, tasks_at, GROUP % tasks);
  const struct EmbeddingRecord embedding = RECORD(EmbeddingRecord, job.embeddings_at, task.item);
  const struct Batch batch = batch_at(plan, turns, GROUP / tasks, turns[update_turn]);
  const uint width = RECORD(LayerRecord, job.layers_at, 0).outputs;
  const ulong own = (ulong)batch.member * job.weight_size;

  const bool identity = embedding.basis_at == 0;
  const struct Factor left = {(GLOBAL const float*)plan + embedding.basis_at + task.row,
                              embedding.terms, embedding.terms - task.row, false, 0};
  gradients += (ulong)batch.member * job.slices * job.gradient_size;
  const struct Factor right = {gradients + embedding.first_row * width + task.column, width,
                               width - task.column, false, 0};
  const struct Rule rule = rule_for(plan, schedule, batch);
  const struct RateRecord rate = rate_for(plan, batch.member, 0);
  const float scale = weights[own + job.scales_at + task.item];
  Sums sums;
  FOR_EACH_SUM {
    const bool inside = row < left.count && column < right.count;
    sums[i][j] = identity && inside ? right.start[(task.row + row) * width + column] : 0;
  }
  multiply(sums, left, right, identity ? 0 : embedding.rows, tiles);

  const ulong corner =
      own + job.coefficients_at + (embedding.first_term + task.row) * width + task.column;
  GLOBAL float* copy = weights + own + (embedding.first_row + task.row) * width + task.column;
  const bool sparse = embedding.sparse_gain > 0;
  const uint height = min((uint)TILE_ROWS, left.count);
  float partial = 0;
// A sparse table's rows that the batch did not read would stay as they are.
#define MOVES (row < height && column < right.count && !(sparse && sums[i][j] == 0))
#define AT (row * width + column)
  FOR_EACH_BAND(height) {
    struct Variable variables[BAND][COLUMN_SPAN] = {{{0, 0, 0}}};
    FOR_EACH_IN_BAND if (MOVES) LOAD(variables[i][j], weights, means, squares, corner + AT);
    FOR_EACH_IN_BAND {
      partial = fma(sums[i][j], variables[i][j].value, partial);
      if (sparse) {
        apply_sparsely(embedding.sparse_gain * rate.step * rule.factor, embedding.sparse_floor,
                       sums[i][j], &variables[i][j]);
      } else {
        apply(rule, rate, scale * sums[i][j], &variables[i][j]);
      }
    }
    FOR_EACH_IN_BAND if (MOVES) STORE(variables[i][j], weights, means, squares, corner + AT);
    if (identity) FOR_EACH_IN_BAND if (MOVES) copy[AT] = variables[i][j].value;
  }

  // The tile's part of the scale's gradient, summed in two rounds.
  tiles[THREAD] = partial;
  LOCAL_BARRIER();
  if (THREAD < ACROSS) {
    UNROLL for (uint other = 1; other < DOWN; ++other) partial += tiles[other * ACROSS + THREAD];
    tiles[THREAD] = partial;
  }
  LOCAL_BARRIER();
  if (THREAD == 0) {
    UNROLL for (uint other = 1; other < ACROSS; ++other) partial += tiles[other];
    work[(ulong)batch.member * job.work_size + job.partials_at + GROUP % tasks] = partial;
  }
}
