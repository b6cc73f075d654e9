// One tile of a matrix product. A group is DOWN × ACROSS threads, each holds ROW_SPAN × COLUMN_SPAN
// sums, and DEPTH terms are staged at a time. Terms are added in order, so a tile changes no bit.
// If VECTOR is 4, terms that lie side by side in global memory are loaded four at a time.

#define TILE_ROWS (DOWN * ROW_SPAN)
#define TILE_COLUMNS (ACROSS * COLUMN_SPAN)

// In local memory a row of the left matrix, or a column of the right one, is a line of terms, which
// are read four at a time. The padding puts neighbouring lines in different banks.
#define PITCH (DEPTH + 4)
// The left matrix has LEFT_LINES, a power of two, so that the threads share the loads evenly.
#define TILE_FLOATS ((LEFT_LINES + TILE_COLUMNS) * PITCH)
#define LOADS(lines) ((lines)*DEPTH / THREADS)
#define MOST_LOADS LOADS(LEFT_LINES > TILE_COLUMNS ? LEFT_LINES : TILE_COLUMNS)
#if LOADS(LEFT_LINES) & 3 || LOADS(TILE_COLUMNS) & 3
#error "A thread stages whole vectors."
#endif

// Neighbouring threads share a column, and the next but one share a row. NVIDIA's local memory
// then serves both vectors at twice the rate.
#define FIRST_ROW (THREAD / (2 * ACROSS) * 2 + (THREAD & 1))
#define FIRST_COLUMN (THREAD / 2 % ACROSS)

/// These run their statement for this thread's sums: `sums[i][j]` is at `row` and `column`.
#define FOR_ROWS(count, first) UNROLL for (uint i = 0, row = first; i < (count); ++i, row += DOWN)
#define FOR_EACH_ROW FOR_ROWS(ROW_SPAN, FIRST_ROW)
#define FOR_EACH_COLUMN \
  UNROLL for (uint j = 0, column = FIRST_COLUMN; j < COLUMN_SPAN; ++j, column += ACROSS)
#define FOR_EACH_SUM FOR_EACH_ROW FOR_EACH_COLUMN

/// Long code takes the sums a band of rows at a time: enough for their loads and arithmetic to
/// overlap, if only the accesses are conditional, and few enough to compile quickly. The rows move
/// up instead of being indexed, so they stay in registers.
#define BAND (ROW_SPAN * COLUMN_SPAN <= 8 ? ROW_SPAN : ROW_SPAN * COLUMN_SPAN == 16 ? 2 : 1)
#define FOR_EACH_BAND(rows) \
  NO_UNROLL for (uint band = FIRST_ROW; band < (rows); band += BAND * DOWN, shift_rows(sums))
#define FOR_EACH_IN_BAND FOR_ROWS(BAND, band) FOR_EACH_COLUMN

#define RUN 16  // Terms to a round of the inner loop.

typedef float Sums[ROW_SPAN][COLUMN_SPAN];

FUNCTION void shift_rows(Sums sums) {
  UNROLL for (uint i = 0; i + BAND < ROW_SPAN; ++i) FOR_EACH_COLUMN sums[i][j] = sums[i + BAND][j];
}

/// A tile's rows of the left matrix, or its columns of the right one.
struct Factor {
  GLOBAL const float* start;
  uint pitch;
  uint count;
  bool along;    ///< Whether neighbours in memory are terms of one sum.
  float beyond;  ///< Stands for the rows or columns past `count`.
};

/// A thread's share of a factor's tile. Neighbouring threads read neighbouring addresses, so it is
/// one term of every LINE_STEP lines if the factor lies along its terms, or else a run of terms of
/// one line. Either way the loads are evenly spaced, which leaves them little arithmetic.
struct Share {
  GLOBAL const float* next;
  uint stride;  ///< From one load to the next.
  uint leap;    ///< From one tile to the next.
  uint line;
  uint term;
  uint most;  ///< The loads that lie within the factor's lines.
  float filler;
  bool vectors;  ///< It makes only every fourth load, but of four terms.
};

#define LINE_STEP (THREADS / DEPTH)
#define FOR_EACH_LOAD(lines) \
  UNROLL for (uint load = 0; load < MOST_LOADS; ++load) if (load < LOADS(lines))
#define FOR_EACH_VECTOR(lines) \
  UNROLL for (uint load = 0; load < MOST_LOADS; load += 4) if (load < LOADS(lines))

/// Whether every vector of `depth` terms would be whole and aligned.
FUNCTION bool has_vectors(struct Factor factor, uint depth) {
  const uint first_word = (uint)(size_t)factor.start / 4;
  return VECTOR == 4 && factor.along && ((first_word | factor.pitch | depth) & 3) == 0;
}

FUNCTION struct Share share_of(struct Factor factor, uint lines, uint depth) {
  struct Share share;
  share.vectors = has_vectors(factor, depth);
  const uint first = share.vectors ? 4 * THREAD : THREAD;
  share.line = factor.along ? first / DEPTH : THREAD % lines;
  share.term = factor.along ? first % DEPTH : THREAD / lines * LOADS(lines);
  share.next = factor.start + (factor.along ? share.line * factor.pitch + share.term
                                            : share.term * factor.pitch + share.line);
  share.stride = factor.along ? LINE_STEP * factor.pitch : factor.pitch;
  share.leap = factor.along ? DEPTH : DEPTH * factor.pitch;
  const uint within = count_from(share.line, lines, min(lines, factor.count));
  share.most = factor.along ? (within + LINE_STEP - 1) / LINE_STEP : within > 0 ? DEPTH : 0;
  share.filler = within > 0 ? 0.0f : factor.beyond;
  return share;
}

/// Loads the next tile of a factor that has `terms` left.
FUNCTION void fetch(float* values, struct Share* share, uint lines, bool along, uint terms) {
  const uint left = count_from(share->term, DEPTH, terms);
  const uint count = along && left > 0 ? share->most : min(share->most, left);
  GLOBAL const float* from = share->next;
  if (share->vectors) {
    FOR_EACH_VECTOR(lines) {
      float4 four;
      four.x = four.y = four.z = four.w = share->filler;
      if (load < count) four = *(GLOBAL const float4*)from;
      values[load] = four.x;
      values[load + 1] = four.y;
      values[load + 2] = four.z;
      values[load + 3] = four.w;
      from += 4 * share->stride;
    }
  } else {
    FOR_EACH_LOAD(lines) {
      values[load] = load < count ? *from : share->filler;
      from += share->stride;
    }
  }
  share->next += share->leap;
}

FUNCTION void stage(LOCAL float* tile, const float* values, struct Share share, uint lines,
                    bool along) {
  if (along && !share.vectors) {
    tile += share.line * PITCH + share.term;
    FOR_EACH_LOAD(lines) tile[load * LINE_STEP * PITCH] = values[load];
    return;
  }
  // The mask changes nothing, but tells the compiler that it may store vectors.
  tile += share.line * PITCH + (share.term & ~3u);
  if (share.vectors) {
    FOR_EACH_LOAD(lines) tile[(load & ~3u) * LINE_STEP * PITCH + (load & 3)] = values[load];
  } else {
    FOR_EACH_LOAD(lines) tile[load] = values[load];
  }
}

FUNCTION void add_four_terms(Sums sums, LOCAL const float* left, LOCAL const float* right) {
  float4 rights[COLUMN_SPAN];
  FOR_EACH_COLUMN rights[j] = *(LOCAL const float4*)(right + column * PITCH);
  FOR_EACH_ROW {
    const float4 lefts = *(LOCAL const float4*)(left + row * PITCH);
    FOR_EACH_COLUMN sums[i][j] = fma(lefts.x, rights[j].x, sums[i][j]);
    FOR_EACH_COLUMN sums[i][j] = fma(lefts.y, rights[j].y, sums[i][j]);
    FOR_EACH_COLUMN sums[i][j] = fma(lefts.z, rights[j].z, sums[i][j]);
    FOR_EACH_COLUMN sums[i][j] = fma(lefts.w, rights[j].w, sums[i][j]);
  }
}

/// Adds `depth` terms to each sum. The whole group must call it.
///
/// Its barriers are reached even with no terms. PoCL copies all code that follows a barrier which
/// might be skipped, and then takes minutes to compile.
FUNCTION void multiply(Sums sums, struct Factor left, struct Factor right, uint depth,
                       LOCAL float* tiles) {
  LOCAL float* right_tile = tiles + LEFT_LINES * PITCH;
  float next_left[MOST_LOADS];
  float next_right[MOST_LOADS];
  left.count = min(left.count, (uint)TILE_ROWS);
  struct Share left_share = share_of(left, LEFT_LINES, depth);
  struct Share right_share = share_of(right, TILE_COLUMNS, depth);
  if (depth > 0) {
    fetch(next_left, &left_share, LEFT_LINES, left.along, depth);
    fetch(next_right, &right_share, TILE_COLUMNS, right.along, depth);
  }
  NO_UNROLL do {
    const uint terms = min((uint)DEPTH, depth);
    depth -= terms;
    if (terms > 0) {
      stage(tiles, next_left, left_share, LEFT_LINES, left.along);
      stage(right_tile, next_right, right_share, TILE_COLUMNS, right.along);
    }
    LOCAL_BARRIER();
    if (depth > 0) {
      // These arrive while the arithmetic runs.
      fetch(next_left, &left_share, LEFT_LINES, left.along, depth);
      fetch(next_right, &right_share, TILE_COLUMNS, right.along, depth);
    }
    NO_UNROLL for (uint run = 0; run < terms; run += RUN) {
      UNROLL for (uint term = 0; term < RUN; term += 4) {
        add_four_terms(sums, tiles + run + term, right_tile + run + term);
      }
    }
    LOCAL_BARRIER();
  } while (depth > 0);
}
