// The activations. The host defines ACTIVATION, and the name of each kind.

struct Activated {
  float value;
  float slope;
};

FUNCTION float sigmoid(float z) { return 1 / (1 + exp(-z)); }

FUNCTION struct Activated activate(float z) {
  struct Activated result = {z, 1.0f};
#if ACTIVATION == SIGMOID
  result.value = sigmoid(z);
  result.slope = result.value * (1 - result.value);
#elif ACTIVATION == TANH
  result.value = tanh(z);
  result.slope = fma(-result.value, result.value, 1.0f);
#elif ACTIVATION == RELU
  // Written so that a NaN goes through.
  result.value = z <= 0 ? 0.0f : z;
  result.slope = z <= 0 ? 0.0f : 1.0f;
#elif ACTIVATION == SILU
  const float gate = sigmoid(z);
  result.value = z * gate;
  result.slope = fma(result.value, 1 - gate, gate);
#elif ACTIVATION == GELU
  const float below = 0.5f * erfc(-0.70710678f * z);
  result.value = z * below;
  result.slope = fma(0.39894228f * z, exp(-0.5f * z * z), below);
#elif ACTIVATION == SELU
  result.value = z > 0 ? 1.05070099f * z : 1.75809934f * expm1(z);
  result.slope = z > 0 ? 1.05070099f : result.value + 1.75809934f;
#endif
  return result;
}
