// Between the general path's scheduling and its kernels, which are compiled once for each
// instruction set.
//
// A panel's lanes past the batch's last row may hold anything. Whatever sums over rows or looks
// for a fault leaves them out.
#pragma once

#include <algorithm>
#include <optional>
#include <span>

#include "backend/cpu/bfloat16.h"
#include "backend/cpu/engine.h"
#include "backend/cpu/general/plan.h"
#include "backend/general.h"
#include "base/arithmetic.h"

namespace sprat::cpu::general {

inline constexpr std::size_t panel_rows = 64;
/// A sum over the batch is taken a slab at a time, which keeps it precise and in the cache.
inline constexpr std::size_t slab_panels = slab_rows / panel_rows;
/// Kernels take up to this many columns at once, so a frame has as many to spare at its end.
inline constexpr std::size_t column_group = 16;
inline constexpr std::size_t line_floats = 16;
/// The floats that a worker has to itself.
inline constexpr std::size_t scratch_size = (slab_rows + line_floats) * panel_rows;

/// The most of a left factor that is rounded at once: whole tiles of either kernel.
inline constexpr std::size_t rounded_rows = 192;
inline constexpr std::size_t rounded_depth = slab_rows;

/// Some columns, from some panel on.
struct Strip {
  const float* data;
  std::size_t pitch;
  std::size_t frame_size;

  const float* row(std::size_t index) const {
    return data + index / panel_rows * frame_size + index % panel_rows;
  }
  /// `index` starts a panel.
  Strip from_row(std::size_t index) const { return {row(index), pitch, frame_size}; }
  Strip from_column(std::size_t column) const { return {data + column * pitch, pitch, frame_size}; }
};

struct Frames {
  float* data = nullptr;
  std::size_t size = 0;  ///< Of each.
  /// Panels whose numbers agree in these bits use the same frame.
  std::size_t mask = ~std::size_t{0};

  float* of(std::size_t panel) const { return data + (panel & mask) * size; }
};

/// One column of a BatchNorm, which standardises x as (x - mean) × scale.
struct Statistic {
  float mean;
  float scale;
  /// The batch's own statistics take `offset + slope × (x - mean)` from each gradient.
  float offset;
  float slope;
  /// The running statistics as they were, in case of a fault.
  float old_mean;
  float old_variance;
};

/// One batch on its way.
struct Pass {
  GraphBatch batch;
  /// Where it starts in the order of rows, and where the batches that follow it end.
  Range places;
  VariableSpan variables;
  std::uint64_t seed = 0;
  Executor::Ends ends;
  /// For each term of the loss, what an element counts for.
  const double* loss_factors = nullptr;

  std::size_t pitch = 0;  ///< From one column of a frame to the next: whole vectors.
  Frames values;
  Frames gradients;
  Statistic* statistics = nullptr;

  Strip strip(const Frames& frames, std::size_t column, std::size_t first_row = 0) const {
    return {frames.of(first_row / panel_rows) + column * pitch, pitch, frames.size};
  }
  float* tensor(graph::TensorId id) const { return variables[id].value; }
  const float* tensor(std::optional<graph::TensorId> id) const {
    return id ? variables[*id].value : nullptr;
  }
};

/// One of those that share a step. Each takes some of its results, and never a part of a sum.
struct Worker {
  std::size_t rank = 0;
  std::size_t count = 1;
  float* scratch = nullptr;
  Bfloat16Product* rounded = nullptr;  ///< If large products are in bfloat16.

  /// Its own of `size` items, cut at multiples of `unit`.
  Range part(std::size_t size, std::size_t unit = 1) const {
    if (count == 1) return {0, size};
    return share(size, rank, count, unit);
  }
};

/// All of an update that is the same for each of a variable's elements.
struct UpdateFactors {
  const graph::Rule* rule = nullptr;
  bool first = false;  ///< There has been no update before.
  float rate = 0;
  float correction = 1;  ///< Multiplies the root of Adam's mean square.
};

struct Kernels {
  std::size_t lanes;

  /// Takes steps on one panel, and returns false at a fault. Only a product can be shared.
  bool (*on_panel)(std::span<const Step>, const Pass&, std::size_t panel, const Worker&);
  void (*on_batch)(const Step&, const Pass&, const Worker&);
  /// Takes a step for a tensor. Every slab but the first accumulates.
  void (*on_slab)(const Step&, const Pass&, Range rows, const Worker&);
  /// The sum of all elements in some rows of a value.
  double (*total)(const Pass&, Columns, Range rows);
  /// Writes a value, row-major.
  void (*read)(const Pass&, Columns, float* to);

  void (*clamp)(std::span<float>, float limit);
  double (*sum_of_squares)(std::span<const float>);
  void (*scale)(std::span<float>, float factor);
  void (*update)(const graph::Variable&, const UpdateFactors&, Range elements);
};

}  // namespace sprat::cpu::general
