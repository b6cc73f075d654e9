// One slice's gradient of a piece of an embedding's table: up to PIECE rows of a few columns.
//
// The lookups come in rounds, of one for each thread, which decodes it for all the columns. Then
// the PARTS threads of a column take turns at runs of AHEAD, in order, each into sums of its own.
// So no sum is atomic, and the result is repeatable.

#define AHEAD 8
#define WINDOW 32  // The rounds that are sifted at a time, with a bit for each.

/// A piece's sums have a line for each *place*: a spare, its rows, and two more spares.
struct Piece {
  uint top;  ///< Its first row, among all the tables'.
  uint height;
  uint pitch;  ///< Of a line, which has a sum for each part of each column.
  bool interpolated;
  bool slots;
};

/// Each input has `1 << bits` rounds, of which the last may be short or empty.
struct Lookups {
  GLOBAL const uint2* start;
  uint pitch;  ///< From one input to the next.
  uint count;  ///< Of each input.
  uint bits;
  uint rounds;
};

FUNCTION uint first_row_of(struct Lookups lookups, uint round) {
  return (round & ((1u << lookups.bits) - 1)) * THREADS;
}

/// This thread's lookup in a round. Past the end it is of a row that no table has.
FUNCTION uint2 look_up(struct Lookups lookups, uint round) {
  const uint row = first_row_of(lookups, round) + THREAD;
  uint2 pair;
  pair.x = 1u << 31;
  pair.y = 0;
  if (round < lookups.rounds && row < lookups.count) {
    pair = lookups.start[(round >> lookups.bits) * lookups.pitch + row];
  }
  return pair;
}

/// It is `height + 1` if the lookup adds nothing to the piece, as an empty slot does.
FUNCTION uint place_of(struct Piece piece, uint2 pair) {
  // A row far above the piece wraps around to a large number.
  const uint place = min(pair.x + 1 - piece.top, piece.height + 1);
  const bool idle = (place == 0 && !piece.interpolated) || (piece.slots && pair.y == 0);
  return idle ? piece.height + 1 : place;
}

/// The rounds in which this thread's lookup adds to the piece. The top bit is round `first`.
FUNCTION uint sift(struct Piece piece, struct Lookups lookups, uint first) {
  uint found = 0;
  NO_UNROLL for (uint run = 0; run < min((uint)WINDOW, lookups.rounds - first); run += AHEAD) {
    uint2 pairs[AHEAD];
    UNROLL for (uint i = 0; i < AHEAD; ++i) pairs[i] = look_up(lookups, first + run + i);
    UNROLL for (uint i = 0; i < AHEAD; ++i) {
      if (place_of(piece, pairs[i]) <= piece.height) found |= 1u << 31 >> (run + i);
    }
  }
  return found;
}

FUNCTION uint first_round_in(struct Lookups lookups, uint window, uint wanted) {
  return wanted == 0 ? lookups.rounds : window + (uint)LEADING_ZEROS(wanted);
}

/// Adds a run of lookups to a thread's `sums`. `deltas` is its column, from the run's first row on.
FUNCTION void add_run(LOCAL float* sums, struct Piece piece, LOCAL const uint* staged_lines,
                      LOCAL const float* shares, GLOBAL const float* deltas, uint width) {
  const uint last = piece.height * piece.pitch;
  uint lines[AHEAD];
  uint least = ~0u;
  UNROLL for (uint i = 0; i < AHEAD; ++i) least = min(least, lines[i] = staged_lines[i]);
  if (least > last) return;
  // The loads go out together, since the additions have to take turns.
  float own[AHEAD];
  float own_shares[AHEAD];
  UNROLL for (uint i = 0; i < AHEAD; ++i, deltas += width) {
    own[i] = lines[i] <= last ? *deltas : 0.0f;
    own_shares[i] = shares[i];
  }
  if (piece.interpolated) {
    UNROLL for (uint i = 0; i < AHEAD; ++i) {
      LOCAL float* pair = sums + lines[i];
      const float near = pair[0];
      const float far = pair[piece.pitch];
      pair[0] = fma(1 - own_shares[i], own[i], near);
      pair[piece.pitch] = fma(own_shares[i], own[i], far);
    }
  } else {
    UNROLL for (uint i = 0; i < AHEAD; ++i) {
      sums[lines[i]] = fma(own_shares[i], own[i], sums[lines[i]]);
    }
  }
}

KERNEL scatter(BUFFERS, uint tasks_at, uint tasks, uint unused, uint first_slot) {
  SHARED float sums[PIECE_FLOATS];
  SHARED uint lines[THREADS];    // Where in `sums` each lookup of a round goes.
  SHARED float shares[THREADS];  // The far row's, if there are two.
  SHARED uint sifted[1];
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const struct TaskRecord task = RECORD(TaskRecord, tasks_at, GROUP % tasks);
  const struct EmbeddingRecord embedding = RECORD(EmbeddingRecord, job.embeddings_at, task.item);
  const struct LayerRecord layer = RECORD(LayerRecord, job.layers_at, 0);
  const struct Slice slice = slice_for(plan, turns, tasks, first_slot);
  const uint columns = 1u << embedding.column_bits;
  const uint part = THREAD >> embedding.column_bits;
  const uint lane = THREAD & (columns - 1);
  const uint column = task.column + lane;
  const bool adds = part < PARTS && column < layer.outputs;

  const struct Piece piece = {embedding.first_row + task.row,
                              min((uint)PIECE, embedding.rows - task.row), PARTS * columns,
                              embedding.interpolated && !embedding.slots, embedding.slots > 0};
  for (uint at = THREAD; at < (piece.height + 3) * piece.pitch; at += THREADS) sums[at] = 0;

  work += (ulong)slice.batch.member * job.work_size;
  GLOBAL const float* deltas = work + (layer.deltas_at + slice.top * layer.outputs + column);
  const uint last_round = (max(slice.count, 1u) - 1) / THREADS;
  const uint bits = 32 - (uint)LEADING_ZEROS(last_round);
  const struct Lookups lookups = {
      (GLOBAL const uint2*)work + (embedding.first_input * job.slab + slice.top), job.slab,
      slice.count, bits, ((max(embedding.slots, 1u) - 1) << bits) + last_round + 1};
  // Most rounds have nothing for one piece of a large table, or hold only empty slots.
  const bool sifts = piece.slots || embedding.rows > PIECE;

  // As in product.cl, no barrier may be skipped, so a window with nothing takes an empty round.
  uint window = 0;
  NO_UNROLL do {
    if (THREAD == 0) sifted[0] = 0;
    LOCAL_BARRIER();
    const uint found = sifts ? sift(piece, lookups, window) : 0;
    if (found != 0) ATOMIC_OR(sifted, found);
    LOCAL_BARRIER();
    uint wanted = sifts ? sifted[0] : ~0u << (WINDOW - min((uint)WINDOW, lookups.rounds - window));
    uint2 pair = look_up(lookups, first_round_in(lookups, window, wanted));
    NO_UNROLL do {
      const uint first_row = first_row_of(lookups, first_round_in(lookups, window, wanted));
      lines[THREAD] = place_of(piece, pair) * piece.pitch;
      shares[THREAD] = piece.interpolated || piece.slots ? as_float(pair.y) : 1.0f;
      LOCAL_BARRIER();
      if (wanted != 0) wanted ^= 1u << 31 >> LEADING_ZEROS(wanted);
      // This arrives while the arithmetic runs.
      pair = look_up(lookups, first_round_in(lookups, window, wanted));
      if (adds) {
        NO_UNROLL for (uint run = part; run < THREADS / AHEAD; run += PARTS) {
          add_run(sums + THREAD, piece, lines + run * AHEAD, shares + run * AHEAD,
                  deltas + (first_row + run * AHEAD) * layer.outputs, layer.outputs);
        }
      }
      LOCAL_BARRIER();
    } while (wanted != 0);
    window += WINDOW;
  } while (window < lookups.rounds);

  if (column >= layer.outputs) return;
  gradients += slice.gradients_at + (piece.top * layer.outputs + column);
  for (uint row = part; row < piece.height; row += THREADS >> embedding.column_bits) {
    float sum = first_slot == 0 ? 0.0f : gradients[row * layer.outputs];
    LOCAL const float* line = sums + (row + 1) * piece.pitch + lane;
    UNROLL for (uint other = 0; other < PARTS; ++other) sum += line[other * columns];
    gradients[row * layer.outputs] = sum;
  }
}
