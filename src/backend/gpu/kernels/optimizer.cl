// The optimisers. The host defines OPTIMIZER, and the name of each kind.

/// What all of a member's variables share in one step.
struct Rule {
  float factor;
  float momentum;
  float epsilon;
  float beta1;
  float beta2;
  float rest1;
  float rest2;
  float mean_gain;  ///< Adam's corrections for starting from zero.
  float spread_gain;
};

FUNCTION struct Rule rule_for(GLOBAL const uint* plan, GLOBAL const float* schedule,
                              struct Batch batch) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  const float count = (float)(batch.step + 1);
  const struct Rule rule = {schedule[batch.turn],
                            job.momentum,
                            job.epsilon,
                            job.beta1,
                            job.beta2,
                            job.rest1,
                            job.rest2,
                            -1 / expm1(count * job.log_beta1),
                            1 / sqrt(-expm1(count * job.log_beta2))};
  return rule;
}

/// `index` is twice the layer for its weights, one more for its bias, or twice the number of
/// layers for the scales.
FUNCTION struct RateRecord rate_for(GLOBAL const uint* plan, uint member, uint index) {
  const struct JobRecord job = RECORD(JobRecord, 0, 0);
  return RECORD(RateRecord, job.rates_at, member * (2 * job.layers + 1) + index);
}

/// A variable, and what the optimiser remembers of it.
struct Variable {
  float value;
  float mean;
  float square;
};

#define LOAD(own, values, means, squares, at) \
  ((own).value = (values)[at], (own).mean = (means)[at], (own).square = (squares)[at])
#define STORE(own, values, means, squares, at) \
  ((values)[at] = (own).value, (means)[at] = (own).mean, (squares)[at] = (own).square)

FUNCTION void apply(struct Rule rule, struct RateRecord rate, float gradient,
                    struct Variable* own) {
  const float step = rate.step * rule.factor;
  if (OPTIMIZER == ADAMW) {
    own->value = fma(-step * rate.decay, own->value, own->value);
  } else {
    gradient = fma(rate.decay, own->value, gradient);
  }
  float direction;
  if (OPTIMIZER == SGD) {
    direction = own->mean = fma(rule.momentum, own->mean, gradient);
  } else {
    own->mean = fma(rule.beta1, own->mean, rule.rest1 * gradient);
    own->square = fma(rule.beta2, own->square, rule.rest2 * gradient * gradient);
    direction = own->mean * rule.mean_gain / fma(sqrt(own->square), rule.spread_gain, rule.epsilon);
  }
  own->value = fma(-step, direction, own->value);
}

/// AdaGrad, for a sparse table.
FUNCTION void apply_sparsely(float step, float floor_root, float gradient, struct Variable* own) {
  own->square = fma(gradient, gradient, own->square);
  own->value = fma(-step, gradient / sqrt(fma(floor_root, floor_root, own->square)), own->value);
}
