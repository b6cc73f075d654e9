// The steps that move whole rows into a panel or out of it: the batch, embeddings and the ends of a
// backward pass.

#include <array>

#include "backend/cpu/general/sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::general::HWY_NAMESPACE {

inline HWY_NOINLINE void input(const Step& step, const Panel& panel) {
  const GraphBatch& batch = panel.pass.batch;
  const BatchSource source = batch.sources[step.layer<graph::Input>().source];
  const auto start = [&](std::size_t place) {
    return source.data + (batch.chosen != nullptr ? batch.chosen[place] : place) * source.stride;
  };
  const std::size_t first = panel.pass.places.begin + panel.first_row;
  RowStarts starts;
  for (std::size_t row = 0; row < panel.rows; ++row) starts[row] = start(first + row);
  // The next panel's rows are far apart. The processor finds the rest of a long one by itself.
  if (batch.chosen != nullptr && panel.rows == panel_rows) {
    const std::size_t end = std::min(first + 2 * panel_rows, panel.pass.places.end);
    const std::size_t last = std::min(step.to.width, 4 * line_floats) - 1;
    for (std::size_t place = first + panel_rows; place < end; ++place) {
      for (std::size_t at = 0; at < last; at += line_floats) prefetch(start(place) + at);
      prefetch(start(place) + last);
    }
  }
  to_columns(starts, panel.rows, step.to.width, panel.to(step), panel.pitch);
}

inline HWY_NOINLINE void from_output(const Step& step, const Panel& panel, float* scratch) {
  const std::span<const float* const> outputs = panel.pass.ends.outputs;
  const std::size_t width = step.to.width;
  float* to = panel.to(step);
  if (outputs.empty() || outputs[step.place] == nullptr) {
    if (!step.accumulate) std::fill_n(to, width * panel.pitch, 0.0F);
    return;
  }
  RowStarts starts;
  for (std::size_t first = 0; first < width; first += panel_rows) {
    const std::size_t count = std::min(panel_rows, width - first);
    for (std::size_t row = 0; row < panel.rows; ++row)
      starts[row] = outputs[step.place] + (panel.first_row + row) * width + first;
    to_columns(starts, panel.rows, count, scratch, panel.pitch);
    for (std::size_t column = 0; column < count; ++column) {
      for (std::size_t row = 0; row < panel.rows; row += lanes) {
        const std::size_t at = column * panel.pitch + row;
        put(load(scratch + at), to + first * panel.pitch + at, step.accumulate);
      }
    }
  }
}

inline void to_input(const Step& step, const Panel& panel) {
  const std::span<float* const> inputs = panel.pass.ends.inputs;
  if (inputs.empty()) return;
  const std::size_t width = step.from.width;
  to_rows({panel.from(step), panel.pitch, 0}, panel.rows, width,
          inputs[step.layer<graph::Input>().source] + panel.first_row * width, width);
}

inline void read(const Pass& pass, Columns columns, float* to) {
  to_rows(pass.strip(pass.values, columns.first), pass.batch.rows, columns.width, to,
          columns.width);
}

inline HWY_NOINLINE bool embedding(const Step& step, const Panel& panel) {
  const auto& layer = step.layer<graph::Embedding>();
  const float* table = panel.pass.tensor(layer.table);
  const std::size_t width = step.to.width / step.from.width;
  RowStarts starts;
  for (std::size_t column = 0; column < step.from.width; ++column) {
    const float* indices = panel.value(step.in + column);
    for (std::size_t row = 0; row < panel.rows; ++row) {
      if (!is_index(indices[row], layer.rows)) return false;
      starts[row] = table + as_index(indices[row]) * width;
      prefetch(starts[row]);
    }
    to_columns(starts, panel.rows, width, panel.value(step.out + column * width), panel.pitch);
  }
  return true;
}

HWY_INLINE void add_run(const float* from, float* to, std::size_t count) {
  for (std::size_t at = 0; at < count; at += lanes)
    put_first(load(from + at), to + at, std::min(lanes, count - at), true);
}

/// A slab's gradients for up to `panel_rows` columns of a table, row-major and padded.
struct Scatter {
  Strip indices;
  std::size_t rows;
  float* turned;
  std::size_t width;

  /// Rows with the same index are summed before they reach the table. Added one by one, those of a
  /// huge batch would be lost beside the total.
  void add_to(float* table, std::size_t stride, Range own,
              std::optional<std::uint32_t> padding) const {
    const std::size_t padded = round_up(width, lanes);
    const auto index_of = [this](std::size_t row) { return as_index(*indices.row(row)); };
    // An open hash table of each index's first row, plus one.
    std::array<std::uint16_t, 2 * slab_rows> slots = {};
    std::array<std::uint16_t, slab_rows> firsts;
    std::size_t distinct = 0;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::size_t index = index_of(row);
      if (index < own.begin || index >= own.end || index == padding) continue;
      std::size_t slot = index % slots.size();
      while (slots[slot] != 0 && index_of(slots[slot] - 1) != index)
        slot = (slot + 1) % slots.size();
      if (slots[slot] != 0) {
        add_run(turned + row * padded, turned + (slots[slot] - 1) * padded, padded);
      } else {
        slots[slot] = static_cast<std::uint16_t>(row + 1);
        firsts[distinct++] = static_cast<std::uint16_t>(row);
      }
    }
    for (const std::size_t row : std::span(firsts).first(distinct))
      add_run(turned + row * padded, table + index_of(row) * stride, width);
  }
};

/// Each worker has some of the table's rows.
inline HWY_NOINLINE void table_gradient(const Step& step, const TensorGradient& gradient,
                                        const Worker& worker) {
  const auto& layer = step.layer<graph::Embedding>();
  const std::size_t width = step.from.width / step.to.width;
  const Range own = worker.part(layer.rows);
  if (!gradient.accumulate) std::fill_n(gradient.to + own.begin * width, own.size() * width, 0.0F);
  for (std::size_t column = 0; column < step.to.width; ++column) {
    for (std::size_t first = 0; first < width; first += panel_rows) {
      const Scatter scatter = {gradient.in.from_column(column), gradient.rows, worker.scratch,
                               std::min(panel_rows, width - first)};
      const std::size_t padded = round_up(scatter.width, lanes);
      to_rows(gradient.from.from_column(column * width + first), gradient.rows, padded,
              scatter.turned, padded);
      scatter.add_to(gradient.to + first, width, own, layer.padding);
    }
  }
}

}  // namespace sprat::cpu::general::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
