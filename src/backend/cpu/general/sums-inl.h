// Sums down columns, and what is made of them: BatchNorm, the gradients of vectors, and the loss.
#if defined(SPRAT_CPU_GENERAL_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SPRAT_CPU_GENERAL_SUMS_INL_H
#undef SPRAT_CPU_GENERAL_SUMS_INL_H
#else
#define SPRAT_CPU_GENERAL_SUMS_INL_H
#endif

#include <cmath>

#include "backend/cpu/activation-inl.h"
#include "backend/cpu/general/panel-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::general::HWY_NAMESPACE {

/// Lane c of the result is the sum over `rows` of column c. `add(row, c, sum)` adds a vector of
/// them. Columns past `count` are left out where that saves time.
template <std::size_t columns = lanes, typename Add>
HWY_INLINE Vector sum_down(std::size_t rows, std::size_t count, const Add& add) {
  if constexpr (columns == 16) {
    if (count <= 8) return sum_down<8>(rows, count, add);
  } else if constexpr (columns > 1) {
    if (count == 1) return sum_down<1>(rows, count, add);
  }
  Vector sums[lanes];
  SPRAT_UNROLL
  for (Vector& sum : sums) sum = zero();
  for (std::size_t row = 0; row < rows; row += lanes) {
    const auto used = first_lanes(rows - row);
    SPRAT_UNROLL
    for (std::size_t c = 0; c < columns; ++c)
      sums[c] = hn::IfThenElse(used, add(row, c, sums[c]), sums[c]);
  }
  return columns == 1 ? hn::SumOfLanes(Floats(), sums[0]) : sum_each(sums);
}

#define SPRAT_ADD(...) \
  [=](std::size_t row, std::size_t c, Vector sum) SPRAT_LAMBDA { return __VA_ARGS__; }

HWY_INLINE Vector load(const Strip& strip, std::size_t row, std::size_t column) {
  return cpu::HWY_NAMESPACE::load(strip.row(row) + column * strip.pitch);
}
using cpu::HWY_NAMESPACE::load;

/// Sums over one slab, for up to a vector's worth of columns.
struct Slab {
  std::size_t rows;
  std::size_t count;

  HWY_INLINE Vector totals(Strip x) const {
    return sum_down(rows, count, SPRAT_ADD(sum + load(x, row, c)));
  }

  /// Of the first column of `factor` times each of `x`.
  HWY_INLINE Vector dot_products(Strip factor, Strip x) const {
    return sum_down(rows, count, SPRAT_ADD(hn::MulAdd(load(factor, row, 0), load(x, row, c), sum)));
  }

  HWY_NOINLINE void centred_totals(Strip x, const float* centres, float* sums) const {
    store(sum_down(rows, lanes, SPRAT_ADD(sum + (load(x, row, c) - splat(centres[c])))), sums);
  }

  HWY_NOINLINE void centred_products(Strip x, const float* x_centres, Strip y,
                                     const float* y_centres, float* sums) const {
    store(sum_down(rows, lanes,
                   SPRAT_ADD(hn::MulAdd(load(x, row, c) - splat(x_centres[c]),
                                        load(y, row, c) - splat(y_centres[c]), sum))),
          sums);
  }
};

#undef SPRAT_ADD

inline constexpr float no_centres[lanes] = {};

/// Over the whole batch, for a vector's worth of columns of x and y less their centres.
struct Moments {
  double totals[lanes] = {};    ///< Of x.
  double products[lanes] = {};  ///< Of x y, if there is a y.

  Moments(const Pass& pass, Strip x, const float* x_centres, const Strip* y = nullptr,
          const float* y_centres = nullptr) {
    float sums[lanes];
    for (std::size_t first = 0; first < pass.batch.rows; first += slab_rows) {
      const Slab slab = {std::min(slab_rows, pass.batch.rows - first), lanes};
      slab.centred_totals(x.from_row(first), x_centres, sums);
      for (std::size_t c = 0; c < lanes; ++c) totals[c] += sums[c];
      if (y == nullptr) continue;
      slab.centred_products(x.from_row(first), x_centres, y->from_row(first), y_centres, sums);
      for (std::size_t c = 0; c < lanes; ++c) products[c] += sums[c];
    }
  }
};

inline void copy_means(const Statistic* statistics, std::size_t count, float (&means)[lanes]) {
  for (std::size_t c = 0; c < lanes; ++c) means[c] = c < count ? statistics[c].mean : 0;
}

/// Takes `count` columns from `first` on. It moves the running statistics too.
inline void batch_statistics(const Step& step, const Pass& pass, std::size_t first,
                             std::size_t count) {
  const auto& layer = step.layer<graph::BatchNorm>();
  const auto rows = static_cast<double>(pass.batch.rows);
  const Strip x = pass.strip(pass.values, step.in + first);
  // The second pass is about the first one's mean, so nothing cancels however far that is from 0.
  const Moments rough(pass, x, no_centres);
  float centres[lanes];
  for (std::size_t c = 0; c < lanes; ++c) centres[c] = static_cast<float>(rough.totals[c] / rows);
  const Moments fine(pass, x, centres, &x, centres);
  for (std::size_t c = 0; c < count; ++c) {
    const double rest = fine.totals[c] / rows;
    const double mean = std::isinf(centres[c]) ? centres[c] : centres[c] + rest;
    const double variance = std::max(fine.products[c] / rows - rest * rest, 0.0);
    Statistic& statistic = pass.statistics[step.kept + first + c];
    statistic.mean = static_cast<float>(mean);
    statistic.scale = static_cast<float>(1 / std::sqrt(variance + layer.epsilon));
    if (!layer.running) continue;
    const auto move = [&](graph::TensorId id, double target) {
      float& running = pass.tensor(id)[first + c];
      return std::exchange(
          running, static_cast<float>((1 - layer.momentum) * running + layer.momentum * target));
    };
    statistic.old_mean = move(layer.running->mean, mean);
    statistic.old_variance = move(layer.running->variance, variance * rows / (rows - 1));
  }
}

inline void running_statistics(const Step& step, const Pass& pass, std::size_t first,
                               std::size_t count) {
  const auto& layer = step.layer<graph::BatchNorm>();
  for (std::size_t column = first; column < first + count; ++column) {
    const double variance = pass.tensor(layer.running->variance)[column];
    pass.statistics[step.kept + column] = {
        pass.tensor(layer.running->mean)[column],
        static_cast<float>(1 / std::sqrt(variance + layer.epsilon))};
  }
}

inline void gradient_statistics(const Step& step, const Pass& pass, std::size_t first,
                                std::size_t count) {
  Statistic* statistics = pass.statistics + step.kept + first;
  const auto rows = static_cast<double>(pass.batch.rows);
  const Strip x = pass.strip(pass.values, step.in + first);
  float means[lanes];
  copy_means(statistics, count, means);
  const Moments moments(pass, pass.strip(pass.gradients, step.from.first + first), no_centres, &x,
                        means);
  for (std::size_t c = 0; c < count; ++c) {
    const double scale = statistics[c].scale;
    statistics[c].offset = static_cast<float>(moments.totals[c] / rows);
    statistics[c].slope = static_cast<float>(moments.products[c] / rows * scale * scale);
  }
}

inline void on_batch(const Step& step, const Pass& pass, const Worker& worker) {
  const auto measure = step.backward                             ? gradient_statistics
                       : step.layer<graph::BatchNorm>().training ? batch_statistics
                                                                 : running_statistics;
  const Range columns = worker.part(step.from.width, lanes);
  for (std::size_t first = columns.begin; first < columns.end; first += lanes)
    measure(step, pass, first, std::min(lanes, columns.end - first));
}

/// In either direction.
inline HWY_NOINLINE void batch_norm(const Step& step, const Panel& panel) {
  const auto& layer = step.layer<graph::BatchNorm>();
  const float* weight = panel.pass.tensor(layer.weight);
  const float* bias = panel.pass.tensor(layer.bias);
  const float* in = panel.value(step.in);
  const float* from = panel.from(step);
  float* to = panel.to(step);
  const std::size_t pitch = panel.pitch;
  const bool relu = step.relu;
  const bool accumulate = step.accumulate;
  for (std::size_t column = 0; column < step.to.width; ++column) {
    const Statistic& statistic = panel.pass.statistics[step.kept + column];
    const Vector mean = splat(statistic.mean);
    const Vector factor = splat(statistic.scale * (weight != nullptr ? weight[column] : 1));
    const Range run = {column * pitch, (column + 1) * pitch};
    if (!step.backward) {
      const Vector shift = splat(bias != nullptr ? bias[column] : 0);
      for (std::size_t at = run.begin; at < run.end; at += lanes) {
        const Vector y = hn::MulAdd(load(in + at) - mean, factor, shift);
        store(relu ? activate<Activation::relu>(y).value : y, to + at);
      }
    } else if (layer.training) {
      const Vector offset = splat(statistic.offset);
      const Vector slope = splat(statistic.slope);
      for (std::size_t at = run.begin; at < run.end; at += lanes) {
        put(hn::NegMulAdd(load(in + at) - mean, slope, load(from + at) - offset) * factor, to + at,
            accumulate);
      }
    } else {
      for (std::size_t at = run.begin; at < run.end; at += lanes)
        put(load(from + at) * factor, to + at, accumulate);
    }
  }
}

/// One slab's part in a tensor's gradient.
struct TensorGradient {
  Strip from;  ///< The gradient of the layer's result.
  Strip in;    ///< The value of its operand.
  std::size_t rows;
  float* to;
  bool accumulate;
};

inline HWY_NOINLINE void bias_gradient(const TensorGradient& gradient, Range columns) {
  for (std::size_t first = columns.begin; first < columns.end; first += lanes) {
    const Slab slab = {gradient.rows, std::min(lanes, columns.end - first)};
    put_first(slab.totals(gradient.from.from_column(first)), gradient.to + first, slab.count,
              gradient.accumulate);
  }
}

/// For a normalisation's weight. Without `statistics`, `in` is already standardised.
inline HWY_NOINLINE void scale_gradient(const TensorGradient& gradient, Range columns,
                                        const Statistic* statistics) {
  for (std::size_t first = columns.begin; first < columns.end; first += lanes) {
    const Slab slab = {gradient.rows, std::min(lanes, columns.end - first)};
    float means[lanes] = {};
    if (statistics != nullptr) copy_means(statistics + first, slab.count, means);
    float sums[lanes];
    slab.centred_products(gradient.from.from_column(first), no_centres,
                          gradient.in.from_column(first), means, sums);
    for (std::size_t c = 0; statistics != nullptr && c < slab.count; ++c)
      sums[c] *= statistics[first + c].scale;
    put_first(load(sums), gradient.to + first, slab.count, gradient.accumulate);
  }
}

inline double total(const Pass& pass, Columns columns, Range rows) {
  const Strip strip = pass.strip(pass.values, columns.first, rows.begin);
  double sum = 0;
  for (std::size_t first = 0; first < rows.size(); first += panel_rows) {
    const std::size_t end = std::min(first + panel_rows, rows.size());
    for (std::size_t group = 0; group < columns.width; group += column_group) {
      Vector part = zero();
      for (std::size_t row = first; row < end; row += lanes) {
        const auto used = first_lanes(end - row);
        for (std::size_t c = group; c < std::min(group + column_group, columns.width); ++c)
          part = part + hn::IfThenElseZero(used, load(strip, row, c));
      }
      sum += sum_of_lanes(part);
    }
  }
  return sum;
}

}  // namespace sprat::cpu::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
