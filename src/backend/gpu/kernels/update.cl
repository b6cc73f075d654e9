// Forms one tile of a layer's gradient and applies it. `gradients` is touched only if the batch
// comes in several slabs, or in slices, which reduce.cl then applies.

KERNEL update(BUFFERS, uint tasks_at, uint tasks, uint unused, uint first_slot) {
  SHARED float tiles[TILE_FLOATS];
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const struct TaskRecord task = RECORD(TaskRecord, tasks_at, GROUP % tasks);
  const struct LayerRecord layer = RECORD(LayerRecord, job.layers_at, task.item);
  const struct Slice slice = slice_for(plan, turns, tasks, first_slot);
  const struct Batch batch = slice.batch;
  const bool last_slab = job.batch - first_slot <= job.slab;
  const bool whole = last_slab && job.slices == 1;
  if (last_slab && GROUP == 0 && THREAD == 0) turns[pass_turn] = batch.turn + 1;

  work += (ulong)batch.member * job.work_size;
  const uint weight_rows = layer.inputs - task.row;  // The next is the bias, whose input is 1.
  const struct Factor left = {work + (layer.inputs_at + slice.top * layer.inputs + task.row),
                              layer.inputs, weight_rows, false, 1};
  const struct Factor right = {work + (layer.deltas_at + slice.top * layer.outputs + task.column),
                               layer.outputs, layer.outputs - task.column, false, 0};
  // Read before the product, which hides the wait.
  const struct Rule rule = rule_for(plan, schedule, batch);
  const uint rate_at = 2 * min(task.item, job.layers - 1);
  const struct RateRecord weight_rate = rate_for(plan, batch.member, rate_at);
  const struct RateRecord bias_rate = rate_for(plan, batch.member, rate_at + 1);
  Sums sums;
  FOR_EACH_SUM sums[i][j] = 0;
  multiply(sums, left, right, slice.count, tiles);

  const uint corner = layer.weights_at + task.row * layer.outputs + task.column;
  gradients += slice.gradients_at + corner;
  if (whole && task.item == job.layers) {
    GLOBAL float* loss = results + batch.turn * job.members + batch.member;
    if (THREAD == 0) *loss = first_slot == 0 ? sums[0][0] : gradients[0] + sums[0][0];
    return;
  }
  const ulong own = (ulong)batch.member * job.weight_size + corner;
  const uint height = min((uint)TILE_ROWS, weight_rows + 1);
#define INSIDE (row < height && column < right.count)
#define AT (row * layer.outputs + column)
  FOR_EACH_BAND(height) {
    if (first_slot > 0) FOR_EACH_IN_BAND if (INSIDE) sums[i][j] = gradients[AT] + sums[i][j];
    if (!whole) {
      FOR_EACH_IN_BAND if (INSIDE) gradients[AT] = sums[i][j];
      continue;
    }
    struct Variable variables[BAND][COLUMN_SPAN] = {{{0, 0, 0}}};
    FOR_EACH_IN_BAND if (INSIDE) LOAD(variables[i][j], weights, means, squares, own + AT);
    FOR_EACH_IN_BAND {
      struct RateRecord rate = weight_rate;
      if (row == weight_rows) rate = bias_rate;
      apply(rule, rate, sums[i][j], &variables[i][j]);
    }
    FOR_EACH_IN_BAND if (INSIDE) STORE(variables[i][j], weights, means, squares, own + AT);
  }
}
