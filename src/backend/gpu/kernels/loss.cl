// The objectives. The host defines LOSS_ and the kind of one, its LOSS_PARAMETER, and LOSS_SPACE:
// OpenCL 1.2 needs to be told the address space of a pointer.

// An output that is a logarithm. A NaN stays.
#define BOUNDED(z) ((z) > 30 ? 30.0f : (z) < -30 ? -30.0f : (z))

/// Returns `share` of one row's loss, and writes as much of its gradient. The outputs, the deltas
/// and the target columns are each `pitch` apart.
FUNCTION float row_loss(LOSS_SPACE const float* outputs, LOSS_SPACE float* deltas, uint count,
                        uint pitch, LOSS_SPACE const float* targets, float share) {
  const float z = outputs[0];
  const float target = targets[0];
#if defined(LOSS_squared) || defined(LOSS_log)
  deltas[0] = share * 2 * (z - target);
  return share * (z - target) * (z - target);
#elif defined(LOSS_absolute)
  deltas[0] = z > target ? share : -share;
  return share * fabs(z - target);
#elif defined(LOSS_huber)
  const float slope = fmin(fmax(z - target, -LOSS_PARAMETER), LOSS_PARAMETER);
  deltas[0] = share * 2 * slope;
  return share * slope * (2 * (z - target) - slope);
#elif defined(LOSS_quantile)
  const float slope = z > target ? 1 - LOSS_PARAMETER : -LOSS_PARAMETER;
  deltas[0] = share * slope;
  return share * slope * (z - target);
#elif defined(LOSS_poisson)
  const float excess = exp(BOUNDED(z)) - target;
  deltas[0] = share * 2 * excess;
  return share * 2 * fma(target, log(fmax(target, 1e-30f)) - BOUNDED(z), excess);
#elif defined(LOSS_gamma)
  const float excess = 1 - target * exp(-BOUNDED(z));
  deltas[0] = share * 2 * excess;
  return share * 2 * (BOUNDED(z) - log(fmax(target, 1e-30f)) - excess);
#elif defined(LOSS_tweedie)
  const float above = LOSS_PARAMETER - 1;
  const float below = 2 - LOSS_PARAMETER;
  const float rising = exp(below * BOUNDED(z));
  const float falling = target * exp(-above * BOUNDED(z));
  const float least = target > 0 ? exp(below * log(target)) : 0.0f;
  deltas[0] = share * 2 * (rising - falling);
  return share * 2 * (falling / above + rising / below - least / (above * below));
#elif defined(LOSS_binary)
  deltas[0] = share * (sigmoid(z) - target);
  return share * (fma(-z, target, fmax(z, 0.0f)) + log1p(exp(-fabs(z))));
#elif defined(LOSS_softmax)
  const uint label = (uint)target;
  float largest = z;
  for (uint i = 1; i < count; ++i) largest = fmax(largest, outputs[i * pitch]);
  float sum = 0;
  for (uint i = 0; i < count; ++i) sum += exp(outputs[i * pitch] - largest);
  for (uint i = 0; i < count; ++i) {
    const float odds = exp(outputs[i * pitch] - largest);
    deltas[i * pitch] = share * (odds / sum - (i == label ? 1.0f : 0.0f));
  }
  return share * (largest - outputs[label * pitch] + log(sum));
#else
#error "This objective has no form in loss.cl."
#endif
}
