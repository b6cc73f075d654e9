// Many steps of a small network in one launch: a group for each member, with its weights and its
// optimiser's memory in local memory throughout.
//
// The host defines the shape: LAYERS, TARGETS, CHUNK (rows at a time), and for an index from 0 to
// LAYERS, WIDTH, WEIGHTS_AT and UNITS_AT. `values` has a line for each unit and a column for each
// row. Its lines are the inputs, the targets, the row's weight, each layer's outputs, and ones.

#define FIELDS (WIDTH(0) + TARGETS + 1)
#define VARIABLES WEIGHTS_AT(LAYERS)
#define ONES (UNITS_AT(LAYERS) + WIDTH(LAYERS))
// Odd, so that threads which read down a column use different banks.
#define PITCH (CHUNK | 1)
// Inputs have no deltas. The first target's line holds the rows' losses.
#define DELTA(unit) (((unit)-WIDTH(0)) * PITCH)
#define LOSSES WIDTH(0)

FUNCTION void forward(LOCAL const float* weights, LOCAL float* values, LOCAL float* deltas,
                      uint layer, struct Mask mask, uint first_slot, uint count) {
  const uint inputs = WIDTH(layer);
  const uint outputs = WIDTH(layer + 1);
  NO_UNROLL for (uint at = THREAD; at < outputs * CHUNK; at += THREADS) {
    const uint row = at % CHUNK;
    const uint output = at / CHUNK;
    if (row >= count) continue;
    LOCAL const float* column = weights + WEIGHTS_AT(layer) + output;
    float sum = column[inputs * outputs];
    for (uint input = 0; input < inputs; ++input) {
      sum = fma(values[(UNITS_AT(layer) + input) * PITCH + row], column[input * outputs], sum);
    }
    const uint unit = UNITS_AT(layer + 1) + output;
    if (layer + 1 < LAYERS) {
      const struct Activated activated = activate(sum);
      const float gain = gain_of(mask, (first_slot + row) * outputs + output);
      sum = activated.value * gain;
      deltas[DELTA(unit) + row] = activated.slope * gain;
    }
    values[unit * PITCH + row] = sum;
  }
}

FUNCTION void backward(LOCAL const float* weights, LOCAL float* deltas, uint layer, uint count) {
  const uint outputs = WIDTH(layer + 1);
  NO_UNROLL for (uint at = THREAD; at < WIDTH(layer) * CHUNK; at += THREADS) {
    const uint row = at % CHUNK;
    const uint input = at / CHUNK;
    if (row >= count) continue;
    float sum = 0;
    for (uint output = 0; output < outputs; ++output) {
      sum = fma(deltas[DELTA(UNITS_AT(layer + 1) + output) + row],
                weights[WEIGHTS_AT(layer) + input * outputs + output], sum);
    }
    deltas[DELTA(UNITS_AT(layer) + input) + row] *= sum;
  }
}

/// A variable's gradient is the product of two lines. One past the last variable is the loss.
struct Lines {
  uint value;
  uint delta;
  uint rate;
};

FUNCTION struct Lines lines_of(uint variable) {
  struct Lines lines = {ONES, LOSSES, 0};
  UNROLL for (uint layer = 0; layer < LAYERS; ++layer) {
    if (variable < WEIGHTS_AT(layer) || variable >= WEIGHTS_AT(layer + 1)) continue;
    const uint input = (variable - WEIGHTS_AT(layer)) / WIDTH(layer + 1);
    const bool bias = input == WIDTH(layer);
    lines.value = bias ? ONES : UNITS_AT(layer) + input;
    lines.delta = UNITS_AT(layer + 1) + (variable - WEIGHTS_AT(layer)) % WIDTH(layer + 1);
    lines.rate = 2 * layer + (bias ? 1 : 0);
  }
  return lines;
}

KERNEL group(BUFFERS, uint first_turn, uint end_turn, uint unused, uint also_unused) {
  SHARED float own_weights[VARIABLES];
  SHARED float own_means[VARIABLES];
  SHARED float own_squares[VARIABLES];
  SHARED float sums[VARIABLES + 1];
  SHARED float values[(ONES + 1) * PITCH];
  SHARED float deltas[DELTA(ONES)];
  SHARED uint sources[CHUNK];

  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const ulong own = (ulong)GROUP * job.weight_size;
  for (uint at = THREAD; at < VARIABLES; at += THREADS) {
    own_weights[at] = weights[own + at];
    own_means[at] = means[own + at];
    own_squares[at] = squares[own + at];
  }
  for (uint row = THREAD; row < CHUNK; row += THREADS) values[ONES * PITCH + row] = 1;

  uint turn = first_turn;
  uint first_slot = 0;
  NO_UNROLL do {
    const struct Batch batch = batch_at(plan, turns, GROUP, turn);
    const uint count = min((uint)CHUNK, batch.size - first_slot);
    const bool last_chunk = first_slot + count == batch.size;
    if (THREAD < count) sources[THREAD] = row_for(plan, turns, rows, batch, first_slot + THREAD);
    LOCAL_BARRIER();
    for (uint at = THREAD; at < count * FIELDS; at += THREADS) {
      values[at % FIELDS * PITCH + at / FIELDS] =
          table[(ulong)sources[at / FIELDS] * FIELDS + at % FIELDS];
    }
    LOCAL_BARRIER();

    UNROLL for (uint layer = 0; layer < LAYERS; ++layer) {
      forward(own_weights, values, deltas, layer, mask_for(plan, batch, layer), first_slot, count);
      LOCAL_BARRIER();
    }
    if (THREAD < count) {
      LOCAL const float* row = values + THREAD;
      deltas[DELTA(LOSSES) + THREAD] = row_loss(
          row + UNITS_AT(LAYERS) * PITCH, deltas + DELTA(UNITS_AT(LAYERS)) + THREAD,
          WIDTH(LAYERS), PITCH, row + WIDTH(0) * PITCH,
          row[(WIDTH(0) + TARGETS) * PITCH] / (float)batch.size);
    }
    LOCAL_BARRIER();
    UNROLL for (uint layer = LAYERS - 1; layer > 0; --layer) {
      backward(own_weights, deltas, layer, count);
      LOCAL_BARRIER();
    }

    // The next chunk's first barrier comes before anything here is read or overwritten.
    const struct Rule rule = rule_for(plan, schedule, batch);
    NO_UNROLL for (uint at = THREAD; at <= VARIABLES; at += THREADS) {
      const struct Lines lines = lines_of(at);
      float sum = 0;
      for (uint row = 0; row < count; ++row) {
        sum = fma(values[lines.value * PITCH + row], deltas[DELTA(lines.delta) + row], sum);
      }
      if (first_slot > 0) sum += sums[at];
      if (!last_chunk) {
        sums[at] = sum;
      } else if (at == VARIABLES) {
        results[turn * job.members + GROUP] = sum;
      } else {
        struct Variable variable;
        LOAD(variable, own_weights, own_means, own_squares, at);
        apply(rule, rate_for(plan, GROUP, lines.rate), sum, &variable);
        STORE(variable, own_weights, own_means, own_squares, at);
      }
    }
    first_slot = last_chunk ? 0 : first_slot + count;
    turn += last_chunk ? 1 : 0;
  } while (turn < end_turn);

  for (uint at = THREAD; at < VARIABLES; at += THREADS) {
    weights[own + at] = own_weights[at];
    means[own + at] = own_means[at];
    squares[own + at] = own_squares[at];
  }
}
