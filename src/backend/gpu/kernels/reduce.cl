// Adds up the slices' gradients, in order, and applies them. A member has `groups`, and a thread
// takes one weight. The tables' sums are left in the first slice, for coefficients.cl.

KERNEL reduce(BUFFERS, uint groups, uint unused, uint also_unused, uint still_unused) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const struct Batch batch = batch_at(plan, turns, GROUP / groups, turns[update_turn]);
  const uint at = GROUP % groups * THREADS + THREAD;
  if (at > job.scales_at) return;

  gradients += (ulong)batch.member * job.slices * job.gradient_size + at;
  float sum = gradients[0];
  _Pragma("unroll 8") for (uint slice = 1; slice < job.slices; ++slice) {
    sum += gradients[(ulong)slice * job.gradient_size];
  }

  if (at < RECORD(LayerRecord, job.layers_at, 0).weights_at) {
    gradients[0] = sum;
  } else if (at == job.scales_at) {
    results[batch.turn * job.members + batch.member] = sum;
  } else {
    uint index = 0;
    while (at >= RECORD(LayerRecord, job.layers_at, index + 1).weights_at) ++index;
    const struct LayerRecord layer = RECORD(LayerRecord, job.layers_at, index);
    const bool bias = at - layer.weights_at >= layer.inputs * layer.outputs;
    const ulong own = (ulong)batch.member * job.weight_size + at;
    struct Variable variable;
    LOAD(variable, weights, means, squares, own);
    apply(rule_for(plan, schedule, batch), rate_for(plan, batch.member, 2 * index + (bias ? 1 : 0)),
          sum, &variable);
    STORE(variable, weights, means, squares, own);
  }
}
