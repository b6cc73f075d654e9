// The functions of graph/layers.h, and their slopes. Comparisons are written so that a NaN goes
// through.

/// A device's own division may be two units in the last place out. Next to 1 that would be a large
/// error in the logarithm of what a probability leaves, so the remainder corrects it.
FUNCTION float quotient(float x, float y) {
  const float rough = x / y;
  const float refined = rough + fma(-rough, y, x) / y;
  return isfinite(refined) ? refined : rough;
}

FUNCTION float logistic(float x) { return quotient(1.0f, 1 + exp(-x)); }

/// A device's `tanh` may never reach 1. Adam would then take full steps on what slope is left.
FUNCTION float hyperbolic_tangent(float x) {
  return fabs(x) > 1 ? copysign(1 - 2 / (exp(2 * fabs(x)) + 1), x) : tanh(x);
}

FUNCTION float sign_of(float x) { return x > 0 ? 1.0f : x < 0 ? -1.0f : 0.0f; }

FUNCTION float clamped(float x, float least, float most) {
  x = x < least ? least : x;
  return x > most ? most : x;
}

/// `pow` is slow, and may be 16 units out.
FUNCTION float raised(float x, float exponent) {
  if (exponent == 1) return x;
  if (exponent == 2) return x * x;
  if (exponent == 3) return x * x * x;
  if (exponent == 0.5f) return sqrt(x);
  if (exponent == -1) return quotient(1.0f, x);
  return pow(x, exponent);
}

#define ROOT_HALF 0.70710678f
#define GELU_GAIN 0.79788456f  // The root of 2 / pi.
#define GELU_CUBIC 0.044715f

/// (1 + tanh u) / 2, as a logistic: a device's `tanh` may never reach 1, and the slope multiplies
/// what is left by x cubed.
FUNCTION float gelu_gate(float x) {
  return logistic(2 * GELU_GAIN * fma(GELU_CUBIC * x * x, x, x));
}

FUNCTION float function_of(uint function, float x, float a, float b, float c) {
  switch (function) {
    case f_affine: return fma(a, x, b);
    case f_relu: return x <= 0 ? 0.0f : x;
    case f_leaky_relu: return x > 0 ? x : a * x;
    case f_elu: return x > 0 ? b * x : a * b * expm1(c * x);
    case f_sigmoid: return logistic(x);
    case f_tanh: return hyperbolic_tangent(x);
    case f_gelu: return 0.5f * x * erfc(-ROOT_HALF * x);
    case f_gelu_tanh: return x * gelu_gate(x);
    case f_silu: return x / (1 + exp(-x));
    case f_softplus: return a * x > b ? x : log1p(exp(a * x)) / a;
    case f_clamp: return clamped(x, a, b);
    case f_exp: return exp(x);
    case f_log: return log(x);
    case f_abs: return fabs(x);
    case f_power: return raised(x, a);
    case f_huber: return fabs(x) < a ? 0.5f * x * x : a * (fabs(x) - 0.5f * a);
    default: return trunc(x);
  }
}

/// The gradient at x, given that at y. Where a function is flat, not even an infinite one passes.
FUNCTION float gradient_through(uint function, float x, float y, float gradient, float a, float b,
                                float c) {
  switch (function) {
    case f_affine: return gradient * a;
    case f_relu: return x <= 0 ? 0.0f : gradient;
    case f_leaky_relu: return x > 0 ? gradient : gradient * a;
    case f_elu: return gradient * (x > 0 ? b : a * b * c * exp(c * x));
    case f_sigmoid: return gradient * (1 - y) * y;
    case f_tanh: return gradient * fma(-y, y, 1.0f);
    case f_gelu:
      return gradient * fma(0.5f * GELU_GAIN * x, exp(-0.5f * x * x), 0.5f * erfc(-ROOT_HALF * x));
    case f_gelu_tanh: {
      const float gate = gelu_gate(x);
      const float inner = GELU_GAIN * fma(3 * GELU_CUBIC * x, x, 1.0f);
      return gradient * gate * fma(2 * x * (1 - gate), inner, 1.0f);
    }
    case f_silu: {
      const float gate = logistic(x);
      return gradient * gate * fma(x, 1 - gate, 1.0f);
    }
    case f_softplus: return a * x > b ? gradient : gradient * logistic(a * x);
    case f_clamp:
      return x > a && x < b ? gradient : x >= a && x <= b && c != 0 ? gradient * c : 0.0f;
    case f_exp: return gradient * y;
    case f_log: return gradient / x;
    case f_abs: return gradient * sign_of(x);
    case f_power: return gradient * (a * raised(x, a - 1));
    default: return gradient * clamped(x, -a, a);
  }
}
