// Reaching the general path's memory, and the formulas of program.h.

typedef GLOBAL const struct Instruction* Code;

struct Step {
  GLOBAL const uint* plan;
  GLOBAL const float* table;
  GLOBAL float* variables;
  GLOBAL float* state;
  GLOBAL float* values;
  GLOBAL float* gradients;
  GLOBAL struct CallRecord* call;
  GLOBAL const uint* words;  ///< The buffer that `call` is the head of.
  uint turn;
  uint position;  ///< Of its first row among the call's.
  uint rows;
};

FUNCTION GLOBAL float* address_of(struct Step step, uint at) {
  const uint space = at >> space_shift;
  GLOBAL float* kept = space == variable_space ? step.variables : step.state;
  GLOBAL float* passing = space == value_space ? step.values : step.gradients;
  return (space < value_space ? kept : passing) + (at & ((1u << space_shift) - 1));
}

struct Matrix {
  GLOBAL float* start;
  uint down;
  uint across;
  bool present;
};

FUNCTION struct Matrix matrix_of(struct Step step, GLOBAL const struct View* view) {
  const struct Matrix matrix = {address_of(step, view->at), view->down, view->across,
                                view->at != 0};
  return matrix;
}

FUNCTION float element(struct Matrix matrix, uint row, uint column) {
  return matrix.present ? matrix.start[row * matrix.down + column * matrix.across] : 0.0f;
}

/// The least of several turns is the same in whatever order they come.
FUNCTION void note_fault(struct Step step) { ATOMIC_MIN(&step.call->fault, step.turn); }

/// No other group of this launch may note one.
FUNCTION uint first_fault(struct Step step) { return *(volatile GLOBAL uint*)&step.call->fault; }

FUNCTION bool is_index(float value, uint count) {
  return value >= 0 && value < (float)count && value == trunc(value);
}

/// A gradient's element: the sum of `count` rows of `parts`, clamped to `most` unless that is 0.
FUNCTION float gradient_from(struct Matrix parts, uint count, uint column, float most) {
  float sum = 0;
  for (uint part = 0; part < count; ++part) sum += element(parts, part, column);
  return most > 0 ? clamped(sum, -most, most) : sum;
}

/// What a formula needs, fetched once for all its elements.
struct Arguments {
  uint formula;
  uint width;
  struct Matrix x;
  struct Matrix y;
  struct Matrix z;
  GLOBAL const struct View* others;  ///< u, v and w, which few formulas have.
  uint i;
  uint j;
  float a;
  float b;
  float c;
};

FUNCTION struct Arguments arguments_of(struct Step step, Code code) {
  struct Arguments given;
  given.formula = code->formula;
  given.width = code->width;
  given.x = matrix_of(step, code->operands);
  given.y = matrix_of(step, code->operands + 1);
  given.z = matrix_of(step, code->operands + 2);
  given.others = code->operands + 3;
  given.i = code->i;
  given.j = code->j;
  given.a = code->a;
  given.b = code->b;
  given.c = code->c;
  if (given.formula == f_dropout) {
    const ulong seed = (ulong)step.call->seed_high << 32 | step.call->seed_low;
    given.i = (uint)derive_seed(derive_seed(seed, step.call->first_step + step.turn), given.i);
  }
  return given;
}

/// For the formulas that work out where to read.
FUNCTION float looked_up(struct Step step, struct Arguments given, uint row, uint column) {
  switch (given.formula) {
    case f_table: {
      const uint place = step.position + row;
      const uint order_at = step.call->order_at;
      const uint chosen = order_at ? step.words[order_at + place] : step.call->first_row + place;
      return step.table[(ulong)chosen * given.j + given.i + column];
    }
    case f_columns: {
      GLOBAL const uint* list = step.plan + given.i + column;
      GLOBAL const struct View* end = (GLOBAL const struct View*)(step.plan + list[1]);
      float sum = 0;
      for (GLOBAL const struct View* view = (GLOBAL const struct View*)(step.plan + list[0]);
           view != end; ++view) {
        sum += element(matrix_of(step, view), row, 0);
      }
      return sum;
    }
    case f_embedding: {
      const float index = element(given.x, row, column / given.j);
      if (is_index(index, given.i)) return element(given.y, (uint)index, column % given.j);
      note_fault(step);
      return 0;
    }
    default: {
      const float gradient = gradient_from(given.x, given.i, column, step.call->clip_value);
      return gradient * gradient;
    }
  }
}

FUNCTION float evaluate(struct Step step, struct Arguments given, uint row, uint column) {
  if (given.formula >= f_table) return looked_up(step, given, row, column);
  const float x = element(given.x, row, column);
  const float a = given.a;
  if (given.formula <= f_truncate) return function_of(given.formula, x, a, given.b, given.c);
  const float y = element(given.y, row, column);
  const float z = element(given.z, row, column);
  switch (given.formula) {
    case f_copy: return x;
    case f_slope: return gradient_through(given.i, x, y, z, a, given.b, given.c);
    case f_add: return x + y;
    case f_subtract: return x - y;
    case f_multiply: return x * y;
    case f_multiply_add: return fma(x, y, z);
    case f_multiply_three: return x * y * z;
    case f_divide: return quotient(x, y);
    case f_divisor_slope: return -z * (x / y);
    case f_cross_entropy:
      if (!(x >= 0 && x <= 1 && y >= 0 && y <= 1)) note_fault(step);
      return (y - 1) * fmax(log1p(-x), -100.0f) - y * fmax(log(x), -100.0f);
    case f_cross_entropy_slope: return z * (x - y) / fmax((1 - x) * x, 1e-12f);
    case f_dropout: {
      const struct Mask mask = {given.i, given.j, a};
      return x * gain_of(mask, row * given.width + column);
    }
    case f_pick:
      if (y == a) return 0;
      if (column == 0 && !is_index(y, given.i)) note_fault(step);
      return y == (float)column ? x : 0.0f;
    case f_squared_difference: return (x - y) * (x - y);
    case f_standardise: return (x - y) / sqrt(z + a);
    case f_standardise_slope: {
      const float variance = element(matrix_of(step, given.others), row, column);
      const float mean = element(matrix_of(step, given.others + 1), row, column);
      const float projection = element(matrix_of(step, given.others + 2), row, column);
      return fma(-z, projection, x * y - mean) / sqrt(variance + a);
    }
    case f_running_mean: return fma(a, x, given.b * y);
    case f_running_variance:
      return fma(a, x, given.b * (y * quotient((float)step.rows, (float)(step.rows - 1))));
    case f_softmax_term: return exp(x - y);
    case f_softmax: return quotient(exp(x - y), z);
    case f_log_softmax: return x - y - log(z);
    case f_softmax_slope: return x * (y - z);
    default: return fma(-exp(x), z, y);
  }
}
