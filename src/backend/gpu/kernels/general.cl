// The general path's one kernel, which runs the instructions of program.h. A group takes its block
// of each result a piece at a time, and every piece passes the same barriers: those of `multiply`,
// between its two halves, and one after it. Every sum has a fixed order, which no block changes.

/// Part of an instruction's result, and some terms of its sums.
struct Piece {
  uint top;
  uint height;
  uint left;
  uint width;
  uint first;
  uint terms;
};

/// Where a piece's results go. Its first terms add to the instruction's base, and any others to
/// what is there.
struct Target {
  struct Matrix out;
  struct Matrix base;
  float scale;
  float divisor;
};

FUNCTION struct Target target_of(struct Step step, Code code, struct Piece piece) {
  const uint slice = piece.first >> code->span_bits;
  const struct Matrix out = {address_of(step, code->out) + slice * code->height * code->width,
                             code->width, 1, true};
  struct Target target = {out, out, code->scale, code->averaged ? (float)step.rows : 1.0f};
  if (piece.first == slice << code->span_bits) target.base = matrix_of(step, &code->base);
  return target;
}

FUNCTION void put(struct Target target, uint row, uint column, float value) {
  value *= target.scale;
  if (target.divisor != 1) value = quotient(value, target.divisor);
  if (target.base.present) value += element(target.base, row, column);
  target.out.start[row * target.out.down + column] = value;
}

/// The exponent of the least power of two that is at least `count`.
FUNCTION uint bits_for(uint count) { return count > 1 ? 32 - (uint)LEADING_ZEROS(count - 1) : 0; }

/// Threads lie along a row for at least 32 elements, and further if there are few rows.
FUNCTION uint lane_bits_for(struct Piece piece) {
  const uint spare = bits_for(THREADS) - min(bits_for(THREADS), bits_for(piece.height));
  return min(bits_for(piece.width), max(5u, spare));
}

#define FOR_EACH_ELEMENT(area, bits)                                                             \
  NO_UNROLL for (uint row = area.top + (THREAD >> (bits)); row < area.top + area.height;         \
                 row += THREADS >> (bits))                                                       \
  NO_UNROLL for (uint column = area.left + (THREAD & ((1u << (bits)) - 1));                      \
                 column < area.left + area.width; column += 1u << (bits))

/// A map is finished here. For a sum, each thread leaves its share in `shares`.
FUNCTION void apply_formula(struct Step step, Code code, struct Piece piece, LOCAL float* shares) {
  const uint pattern = code->pattern;
  const struct Arguments given = arguments_of(step, code);
  const struct Target target = target_of(step, code, piece);
  const uint bits = pattern == map_pattern ? lane_bits_for(piece) : code->lane_bits;
  struct Piece area = piece;
  if (pattern == column_sum_pattern) {
    area.top = piece.first;
    area.height = piece.terms;
  } else if (pattern != map_pattern) {
    area.left = piece.first;
    area.width = piece.terms;
  }
  float share = pattern == row_max_pattern ? as_float(0xff800000u) : 0.0f;
  FOR_EACH_ELEMENT(area, bits) {
    const float value = evaluate(step, given, row, column);
    if (pattern == map_pattern) put(target, row, column, value);
    share = pattern == row_max_pattern ? fmax(share, value) : share + value;
  }
  shares[THREAD] = share;
}

FUNCTION void join_shares(struct Step step, Code code, struct Piece piece,
                          LOCAL const float* shares) {
  if (THREAD >= piece.height * piece.width) return;
  const bool down = code->pattern == column_sum_pattern;
  const bool greatest = code->pattern == row_max_pattern;
  const uint bits = code->lane_bits;
  const uint count = down ? THREADS >> bits : 1u << bits;
  const uint stride = down ? 1u << bits : 1;
  shares += down ? THREAD : THREAD << bits;
  float total = shares[0];
  for (uint n = 1; n < count; ++n)
    total = greatest ? fmax(total, shares[n * stride]) : total + shares[n * stride];
  put(target_of(step, code, piece), piece.top + (down ? 0 : THREAD),
      piece.left + (down ? THREAD : 0), total);
}

// A scatter's indices lie in local memory in lines of 32, each followed by a word with a bit for
// each one that is among the piece's rows. Most of a large table's pieces have none.
#define INDEX_LINE 33

FUNCTION void stage_indices(struct Step step, Code code, struct Piece piece, LOCAL float* lines) {
  if (THREAD * 32 >= piece.terms) return;
  const struct Matrix indices = matrix_of(step, code->operands);
  const uint count = min(32u, piece.terms - THREAD * 32);
  const uint each = code->terms_per_row;
  const uint padding = code->i;
  lines += THREAD * INDEX_LINE;
  uint hits = 0;
  for (uint n = 0; n < count; ++n) {
    const uint term = piece.first + THREAD * 32 + n;
    const uint index = (uint)element(indices, term / each, term % each);
    lines[n] = as_float(index);
    if (index - piece.top < piece.height && index != padding) hits |= 0x80000000u >> n;
  }
  lines[32] = as_float(hits);
}

FUNCTION void add_by_index(struct Step step, Code code, struct Piece piece,
                           LOCAL const float* lines) {
  const struct Target target = target_of(step, code, piece);
  const uint width = code->width;
  GLOBAL const float* pieces = address_of(step, code->operands[1].at) + piece.first * width;
  const uint bits = lane_bits_for(piece);
  FOR_EACH_ELEMENT(piece, bits) {
    float sum = 0;
    NO_UNROLL for (uint line = 0; line * 32 < piece.terms; ++line) {
      for (uint hits = as_uint(lines[line * INDEX_LINE + 32]); hits != 0;) {
        const uint n = (uint)LEADING_ZEROS(hits);
        hits ^= 0x80000000u >> n;
        if (as_uint(lines[line * INDEX_LINE + n]) == row)
          sum += pieces[(line * 32 + n) * width + column];
      }
    }
    put(target, row, column, sum);
  }
}

/// A product's operand, from row `first` and the piece's first term on.
FUNCTION struct Factor factor_of(struct Step step, GLOBAL const struct View* view, uint first,
                                 uint count, struct Piece piece) {
  const struct Matrix matrix = matrix_of(step, view);
  const bool along = matrix.across == 1;
  const struct Factor factor = {matrix.start + (first * matrix.down + piece.first * matrix.across),
                                along ? matrix.down : matrix.across, count, along, 0};
  return factor;
}

/// `results` has the count of steps taken, and then their losses.
FUNCTION void report(struct Step step, Code code, GLOBAL float* results) {
  results[0] = (float)min(first_fault(step), step.turn + 1);
  results[1 + step.turn] = gradient_from(matrix_of(step, code->operands), code->i, 0, 0.0f);
}

FUNCTION void run_piece(struct Step step, Code code, struct Piece piece, LOCAL float* tiles,
                        GLOBAL float* results) {
  const uint pattern = code->pattern;
  const bool any = piece.height > 0 && piece.width > 0;
  if (any) {
    if (pattern <= column_sum_pattern) apply_formula(step, code, piece, tiles);
    if (pattern == scatter_pattern) stage_indices(step, code, piece, tiles);
    if (pattern == update_pattern) update_variable(step, code, piece.left, piece.width);
    if (pattern == report_pattern && THREAD == 0) report(step, code, results);
  }
  Sums sums;
  FOR_EACH_SUM sums[i][j] = 0;
  multiply(sums, factor_of(step, code->operands, piece.top, piece.height, piece),
           factor_of(step, code->operands + 1, piece.left, piece.width, piece),
           any && pattern == product_pattern ? piece.terms : 0, tiles);
  if (any) {
    if (pattern == product_pattern) {
      const struct Target target = target_of(step, code, piece);
      FOR_EACH_BAND(piece.height) {
        FOR_EACH_IN_BAND if (row < piece.height && column < piece.width) {
          if (target.base.present)
            sums[i][j] += element(target.base, piece.top + row, piece.left + column);
        }
        FOR_EACH_IN_BAND if (row < piece.height && column < piece.width) {
          target.out.start[(piece.top + row) * target.out.down + piece.left + column] = sums[i][j];
        }
      }
    } else if (pattern == scatter_pattern) {
      add_by_index(step, code, piece, tiles);
    } else if (pattern != map_pattern && pattern <= column_sum_pattern) {
      join_shares(step, code, piece, tiles);
    }
  }
  FULL_BARRIER();
}

/// The `first` and `terms` of `block` count slices. Even an empty block is one piece.
FUNCTION void run_instruction(struct Step step, Code code, struct Piece block, LOCAL float* tiles,
                              GLOBAL float* results) {
  const uint pattern = code->pattern;
  const bool idle = block.first >= code->slices || (code->guarded && first_fault(step) != ~0u);
  const uint height = count_from(block.top, block.height, code->height ? code->height : step.rows);
  const uint width = idle || height == 0 ? 0 : count_from(block.left, block.width, code->width);
  const uint end_slice = width == 0 ? 0 : min(block.first + block.terms, code->slices);
  const uint terms = code->terms + code->terms_per_row * step.rows;
  const uint span_bits = code->span_bits;
  const uint span = 1u << span_bits;

  const bool by_rows = pattern == row_sum_pattern || pattern == row_max_pattern;
  const uint tall = pattern == product_pattern ? TILE_ROWS
                    : by_rows                  ? THREADS >> code->lane_bits
                                               : height;
  const uint wide = pattern == product_pattern      ? TILE_COLUMNS
                    : pattern == column_sum_pattern ? 1u << code->lane_bits
                                                    : width;
  const uint deep = pattern <= column_sum_pattern ? span : min(span, (uint)chunk_terms);
  uint row = 0;
  uint column = 0;
  uint slice = block.first;
  uint term = 0;
  NO_UNROLL do {
    const uint first = (slice << span_bits) + term;
    const struct Piece piece = {block.top + row,     min(tall, height - row),
                                block.left + column, min(wide, width - column),
                                first,               count_from(first, deep, terms)};
    run_piece(step, code, piece, tiles, results);
    term += deep;
    const bool summed = term >= span || first + deep >= terms;
    term = summed ? 0 : term;
    column += summed ? wide : 0;
    const bool row_done = column >= width;
    column = row_done ? 0 : column;
    row += row_done ? tall : 0;
    const bool slice_done = row >= height;
    row = slice_done ? 0 : row;
    slice += slice_done ? 1 : 0;
  } while (slice < end_slice);
}

/// The arguments are those of BUFFERS, but a group reads what its other threads wrote, so the
/// buffers that it writes are not RESTRICT. A launch that ends `steps` steps takes as many turns.
KERNEL general(GLOBAL const uint* RESTRICT plan, GLOBAL const float* RESTRICT table,
               GLOBAL const uint* rows, GLOBAL float* weights, GLOBAL float* means,
               GLOBAL float* squares, GLOBAL float* gradients, GLOBAL float* work,
               GLOBAL uint* turns, GLOBAL const float* schedule, GLOBAL float* results,
               uint launch_at, uint first_group, uint clock_read, uint steps) {
  SHARED float tiles[TILE_FLOATS];
  const uint group = first_group + GROUP;
  GLOBAL const struct Segment* segment = (GLOBAL const struct Segment*)(plan + launch_at + 1);
  for (uint rest = plan[launch_at]; rest > 1; rest -= rest / 2) {
    if (segment[rest / 2].first_group <= group) segment += rest / 2;
  }
  const uint place = group - segment->first_group;
  const uint line = place / segment->across;
  const uint top = line % segment->down * segment->height;
  const uint left = place % segment->across * segment->width;
  const uint slice = line / segment->down * segment->slices;
  const struct Piece block = {top, segment->height, left, segment->width, slice, segment->slices};
  const Code first = (Code)(plan + segment->instructions_at);
  const uint count = segment->instructions;

  GLOBAL struct CallRecord* call = (GLOBAL struct CallRecord*)turns;
  const uint first_turn = call->turns[clock_read];
  const uint batch = call->batch;
  const uint all_rows = call->rows;
  struct Step step = {plan, table, weights, means, work, gradients, call, turns, first_turn, 0, 0};
  uint done = 0;
  NO_UNROLL do {
    step.position = step.turn * batch;
    step.rows = min(batch, all_rows - step.position);
    run_instruction(step, first + done, block, tiles, results);
    done = done + 1 < count ? done + 1 : 0;
    step.turn += done == 0 ? 1 : 0;
  } while (step.turn < first_turn + max(steps, 1u));
  if (GROUP == 0 && THREAD == 0)
    call->turns[steps > 0 ? early_clock : late_clock] = first_turn + steps;
}
