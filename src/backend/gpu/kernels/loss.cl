// The objectives. The host defines LOSS_ and the kind of one, its LOSS_PARAMETER, and LOSS_SPACE:
// OpenCL 1.2 needs to be told the address space of a pointer.

/// Returns `share` of one row's loss, and writes as much of its gradient. The outputs, the deltas
/// and the target columns are each `pitch` apart.
FUNCTION float row_loss(LOSS_SPACE const float* outputs, LOSS_SPACE float* deltas, uint count,
                        uint pitch, LOSS_SPACE const float* targets, float share) {
  const float z = outputs[0];
  const float target = targets[0];
#if defined(LOSS_squared)
  deltas[0] = share * 2 * (z - target);
  return share * (z - target) * (z - target);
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
