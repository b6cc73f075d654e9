// The steps that work across each row: LayerNorm, Softmax, Sum and Pick. With a row in each lane
// they need no move across lanes.

#include "backend/cpu/general/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::general::HWY_NAMESPACE {

/// A vector of rows of some value, as the offsets of its columns.
struct Across {
  std::size_t row;
  std::size_t width;
  std::size_t pitch;

  /// Calls `visit(column, offset)`.
  template <typename Visit>
  HWY_INLINE void each(const Visit& visit) const {
    for (std::size_t column = 0; column < width; ++column) visit(column, column * pitch + row);
  }

  /// Of `term(column, offset)`. Short runs keep it precise, and the processor overlaps them.
  template <typename Term>
  HWY_INLINE Vector sum(const Term& term) const {
    constexpr std::size_t run = 16;
    Vector total = zero();
    for (std::size_t first = 0; first < width; first += run) {
      Vector part = zero();
      for (std::size_t column = first; column < std::min(first + run, width); ++column)
        part = part + term(column, column * pitch + row);
      total = total + part;
    }
    return total;
  }

  template <typename Term>
  HWY_INLINE Vector mean(const Term& term) const {
    return sum(term) / splat(static_cast<float>(width));
  }
};

/// A function of a `column` and its offset `at`.
#define SPRAT_COLUMN [=]([[maybe_unused]] std::size_t column, std::size_t at) SPRAT_LAMBDA

HWY_INLINE Vector element_or(const float* tensor, std::size_t index, float otherwise) {
  return splat(tensor != nullptr ? tensor[index] : otherwise);
}

inline HWY_NOINLINE void layer_norm(const Step& step, const Panel& panel) {
  const auto& layer = step.layer<graph::LayerNorm>();
  const float* weight = panel.pass.tensor(layer.weight);
  const float* bias = panel.pass.tensor(layer.bias);
  const float* in = panel.from(step);
  float* standard = panel.value(step.kept);
  float* out = panel.to(step);
  for (std::size_t row = 0; row < panel.rows; row += lanes) {
    const Across across = {row, step.to.width, panel.pitch};
    // The second mean is what the first has lost to rounding.
    const Vector rough = across.mean(SPRAT_COLUMN { return load(in + at); });
    const Vector rest = across.mean(SPRAT_COLUMN { return load(in + at) - rough; });
    const Vector variance = across.mean(SPRAT_COLUMN {
      const Vector centred = load(in + at) - rough - rest;
      return centred * centred;
    });
    const Vector scale = splat(1) / hn::Sqrt(variance + splat(static_cast<float>(layer.epsilon)));
    store(scale, panel.value(step.kept + across.width) + row);
    across.each(SPRAT_COLUMN {
      const Vector z = (load(in + at) - rough - rest) * scale;
      store(z, standard + at);
      store(hn::MulAdd(z, element_or(weight, column, 1), element_or(bias, column, 0)), out + at);
    });
  }
}

inline HWY_NOINLINE void layer_norm_gradient(const Step& step, const Panel& panel) {
  const float* weight = panel.pass.tensor(step.layer<graph::LayerNorm>().weight);
  const float* from = panel.from(step);
  const float* standard = panel.value(step.kept);
  float* to = panel.to(step);
  const bool accumulate = step.accumulate;
  const auto weighted = SPRAT_COLUMN { return load(from + at) * element_or(weight, column, 1); };
  for (std::size_t row = 0; row < panel.rows; row += lanes) {
    const Across across = {row, step.to.width, panel.pitch};
    const Vector offset = across.mean(weighted);
    const Vector slope =
        across.mean(SPRAT_COLUMN { return weighted(column, at) * load(standard + at); });
    const Vector scale = load(panel.value(step.kept + across.width) + row);
    across.each(SPRAT_COLUMN {
      put(hn::NegMulAdd(slope, load(standard + at), weighted(column, at) - offset) * scale, to + at,
          accumulate);
    });
  }
}

inline HWY_NOINLINE void softmax(const Step& step, const Panel& panel) {
  const float* in = panel.from(step);
  float* out = panel.to(step);
  for (std::size_t row = 0; row < panel.rows; row += lanes) {
    const Across across = {row, step.to.width, panel.pitch};
    Vector largest = load(in + row);
    for (std::size_t column = 1; column < across.width; ++column)
      largest = hn::Max(largest, load(in + column * panel.pitch + row));
    const Vector total = across.sum(SPRAT_COLUMN {
      const Vector odds = exp(load(in + at) - largest);
      store(odds, out + at);
      return odds;
    });
    if (step.layer<graph::Softmax>().logarithm) {
      const Vector shift = log(total);
      across.each(SPRAT_COLUMN { store(load(in + at) - largest - shift, out + at); });
    } else {
      across.each(SPRAT_COLUMN { store(load(out + at) / total, out + at); });
    }
  }
}

inline HWY_NOINLINE void softmax_gradient(const Step& step, const Panel& panel) {
  const float* from = panel.from(step);
  const float* out = panel.value(step.out);
  float* to = panel.to(step);
  const bool accumulate = step.accumulate;
  for (std::size_t row = 0; row < panel.rows; row += lanes) {
    const Across across = {row, step.to.width, panel.pitch};
    if (step.layer<graph::Softmax>().logarithm) {
      const Vector total = across.sum(SPRAT_COLUMN { return load(from + at); });
      across.each(SPRAT_COLUMN {
        put(hn::NegMulAdd(exp(load(out + at)), total, load(from + at)), to + at, accumulate);
      });
    } else {
      const Vector total = across.sum(SPRAT_COLUMN { return load(from + at) * load(out + at); });
      across.each(
          SPRAT_COLUMN { put((load(from + at) - total) * load(out + at), to + at, accumulate); });
    }
  }
}

inline HWY_NOINLINE void sum(const Step& step, const Panel& panel) {
  const float* in = panel.from(step);
  for (std::size_t row = 0; row < panel.rows; row += lanes) {
    const Across across = {row, step.from.width, panel.pitch};
    store(across.sum(SPRAT_COLUMN { return load(in + at); }), panel.to(step) + row);
  }
}

inline HWY_NOINLINE void sum_gradient(const Step& step, const Panel& panel) {
  float* to = panel.to(step);
  const bool accumulate = step.accumulate;
  for (std::size_t row = 0; row < panel.rows; row += lanes) {
    const Vector gradient = load(panel.from(step) + row);
    Across{row, step.to.width, panel.pitch}.each(
        SPRAT_COLUMN { put(gradient, to + at, accumulate); });
  }
}

#undef SPRAT_COLUMN

inline HWY_NOINLINE bool pick(const Step& step, const Panel& panel) {
  const float ignored = step.layer<graph::Pick>().ignored;
  const float* in = panel.from(step);
  const float* indices = panel.value(step.other);
  float* out = panel.to(step);
  for (std::size_t row = 0; row < panel.rows; ++row) {
    const float index = indices[row];
    if (index != ignored && !is_index(index, step.from.width)) return false;
    out[row] = index == ignored ? 0 : in[as_index(index) * panel.pitch + row];
  }
  return true;
}

inline HWY_NOINLINE void pick_gradient(const Step& step, const Panel& panel) {
  const float ignored = step.layer<graph::Pick>().ignored;
  const float* from = panel.from(step);
  const float* indices = panel.value(step.other);
  float* to = panel.to(step);
  if (!step.accumulate) std::fill_n(to, step.to.width * panel.pitch, 0.0F);
  for (std::size_t row = 0; row < panel.rows; ++row) {
    if (indices[row] != ignored) to[as_index(indices[row]) * panel.pitch + row] += from[row];
  }
}

}  // namespace sprat::cpu::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
