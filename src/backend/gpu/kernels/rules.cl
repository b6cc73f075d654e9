// The optimisers of graph/optimizer.h, in PyTorch's order of operations.

struct Moments {
  float mean;
  float square;
  float extra;
};

FUNCTION float towards(float from, float to, float share) {
  return share < 0.5f ? fma(share, to - from, from) : fma(share - 1, to - from, to);
}

FUNCTION float stepped(struct RuleRecord rule, float value, float gradient, struct Moments* kept) {
  gradient *= rule.sign;
  if (rule.decay != 0) gradient = fma(rule.decay, value, gradient);
  if (rule.method == sgd_method) {
    if (rule.momentum != 0) {
      kept->mean = rule.first ? gradient : fma(rule.intake, gradient, rule.momentum * kept->mean);
      gradient = rule.variant ? fma(rule.momentum, kept->mean, gradient) : kept->mean;
    }
    return fma(-rule.rate, gradient, value);
  }
  kept->square = fma(rule.square_intake * gradient, gradient, rule.smoothing * kept->square);
  float square = kept->square;
  if (rule.method == adam_method) {
    kept->mean = towards(kept->mean, gradient, rule.intake);
    if (rule.variant) square = kept->extra = kept->extra > square ? kept->extra : square;
    const float spread = sqrt(square) / rule.root_correction + rule.epsilon;
    return value * rule.shrink - rule.rate * kept->mean / spread;
  }
  if (rule.variant) {
    kept->extra = towards(kept->extra, gradient, rule.square_intake);
    square = fma(-kept->extra, kept->extra, square);
  }
  gradient /= sqrt(square) + rule.epsilon;
  if (rule.momentum > 0) gradient = kept->mean = rule.momentum * kept->mean + gradient;
  return fma(-rule.rate, gradient, value);
}

/// An instruction of `update_pattern`, for `size` elements from `first` on.
FUNCTION void update_variable(struct Step step, Code code, uint first, uint size) {
  const struct RuleRecord rule =
      ((GLOBAL const struct RuleRecord*)(step.call + 1))[step.turn * step.call->rules + code->j];
  GLOBAL float* values = address_of(step, code->operands[0].at);
  GLOBAL float* gradients = address_of(step, code->operands[1].at);
  const struct Matrix parts = matrix_of(step, code->operands + 2);
  const struct Matrix means = matrix_of(step, code->operands + 4);
  const struct Matrix squares = matrix_of(step, code->operands + 5);
  const struct Matrix extras = matrix_of(step, &code->base);
  const uint count = code->i;
  const float most = step.call->clip_value;
  float gain = 1;
  if (step.call->clip_norm > 0) {
    const float norm = sqrt(element(matrix_of(step, code->operands + 3), 0, 0));
    gain = clamped(step.call->clip_norm / (norm + 1e-6f), 0.0f, 1.0f);
  }
  NO_UNROLL for (uint at = first + THREAD; at < first + size; at += THREADS) {
    const float value = values[at];
    struct Moments kept = {element(means, 0, at), element(squares, 0, at), element(extras, 0, at)};
    const float gradient = gain * gradient_from(parts, count, at, most);
    gradients[at] = gradient;
    values[at] = stepped(rule, value, gradient, &kept);
    if (means.present) means.start[at] = kept.mean;
    if (squares.present) squares.start[at] = kept.square;
    if (extras.present) extras.start[at] = kept.extra;
  }
}
