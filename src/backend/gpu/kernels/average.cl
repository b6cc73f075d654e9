// Running averages of the weights, in `means`, and snapshots of those, in `squares`. Both are laid
// out for predicting: `size` words for each member, with the scales multiplied into the tables.

/// What the word at `at` is multiplied by.
FUNCTION float scale_at(GLOBAL const uint* plan, GLOBAL const float* weights, uint at) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const struct LayerRecord first = RECORD(LayerRecord, job.layers_at, 0);
  if (at >= first.weights_at) return 1;
  uint low = 0;
  uint high = job.embeddings;
  while (high - low > 1) {
    const uint middle = (low + high) / 2;
    if (RECORD(EmbeddingRecord, job.embeddings_at, middle).first_row * first.outputs <= at) {
      low = middle;
    } else {
      high = middle;
    }
  }
  return weights[job.scales_at + low];
}

KERNEL average(BUFFERS, uint action, uint first_member, uint size, uint unused) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const uint groups = (size + THREADS - 1) / THREADS;
  const uint member = first_member + GROUP / groups;
  const uint at = GROUP % groups * THREADS + THREAD;
  if (at >= size) return;
  const ulong own = (ulong)member * size + at;
  if (action == take_snapshot) {
    squares[own] = means[own];
    return;
  }
  weights += (ulong)member * job.weight_size;
  const float latest = at < job.scales_at ? weights[at] * scale_at(plan, weights, at) : 1.0f;
  means[own] = action == set_average ? latest : means[own] + schedule[0] * (latest - means[own]);
}
