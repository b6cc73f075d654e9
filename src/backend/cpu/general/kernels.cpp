// Compiles the general path's kernels once for each instruction set, as engines.cpp does its own.

// Headers that are not compiled for each target come first, outside any target's attributes.
#include "backend/cpu/general/kernels.h"

#include "backend/cpu/flush_denormals.h"
#include "base/instruction_sets.h"
#include "model/layers.h"
#include "model/objective.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "backend/cpu/general/kernels.cpp"
#include <hwy/foreach_target.h>

#include "backend/cpu/general/elementwise-inl.h"
#include "backend/cpu/general/gather-inl.h"
#include "backend/cpu/general/linear-inl.h"
#include "backend/cpu/general/optimizer-inl.h"
#include "backend/cpu/general/rows-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::general::HWY_NAMESPACE {

inline void broadcast(const Step& step, const Panel& panel) {
  const float* tensor = panel.pass.tensor(step.layer<graph::Broadcast>().tensor);
  for (std::size_t column = 0; column < step.to.width; ++column)
    fill(panel.value(step.out + column), panel.pitch, tensor[column], false);
}

inline void from_loss(const Step& step, const Panel& panel) {
  const double slope = panel.pass.ends.loss * panel.pass.loss_factors[step.place];
  fill(panel.to(step), step.to.width * panel.pitch, static_cast<float>(slope), step.accumulate);
}

HWY_INLINE bool take_step(const Step& step, const Panel& panel, const Worker& worker) {
  switch (step.action) {
    case Action::embedding: return embedding(step, panel);
    case Action::binary: return binary(step, panel);
    case Action::pick: return pick(step, panel);
    case Action::copy: copy({step, panel}); break;
    case Action::product: product(step, panel, worker); break;
    case Action::dropout: dropout(step, panel); break;
    case Action::input: input(step, panel); break;
    case Action::broadcast: broadcast(step, panel); break;
    case Action::unary: unary(step, panel); break;
    case Action::batch_norm:
    case Action::batch_norm_gradient: batch_norm(step, panel); break;
    case Action::layer_norm: layer_norm(step, panel); break;
    case Action::softmax: softmax(step, panel); break;
    case Action::sum: sum(step, panel); break;
    case Action::zero: fill(panel.to(step), step.to.width * panel.pitch, 0, false); break;
    case Action::from_loss: from_loss(step, panel); break;
    case Action::from_output: from_output(step, panel, worker.scratch); break;
    case Action::to_input: to_input(step, panel); break;
    case Action::unary_gradient: unary_gradient(step, panel); break;
    case Action::left_gradient:
    case Action::right_gradient: binary_gradient(step, panel); break;
    case Action::layer_norm_gradient: layer_norm_gradient(step, panel); break;
    case Action::softmax_gradient: softmax_gradient(step, panel); break;
    case Action::sum_gradient: sum_gradient(step, panel); break;
    case Action::pick_gradient: pick_gradient(step, panel); break;
    default: break;
  }
  return true;
}

inline bool on_panel(std::span<const Step> steps, const Pass& pass, std::size_t index,
                     const Worker& worker) {
  const std::size_t first_row = index * panel_rows;
  const std::size_t rows = std::min(panel_rows, pass.batch.rows - first_row);
  // Before the first backward pass there are no frames of gradients.
  float* gradients = steps.front().backward ? pass.gradients.of(index) : nullptr;
  const Panel panel = {pass, pass.values.of(index), gradients, pass.pitch, first_row, rows};
  for (const Step& step : steps) {
    if (!take_step(step, panel, worker)) return false;
  }
  return true;
}

inline void on_slab(const Step& step, const Pass& pass, Range rows, const Worker& worker) {
  const graph::Variable& variable = pass.variables[step.tensor];
  TensorGradient gradient = {pass.strip(pass.gradients, step.from.first, rows.begin),
                             pass.strip(pass.values, step.in, rows.begin), rows.size(),
                             variable.gradient, step.accumulate || rows.begin > 0};
  const Range columns = worker.part(step.from.width, lanes);
  switch (step.action) {
    case Action::bias_gradient: return bias_gradient(gradient, columns);
    case Action::weight_gradient: return weight_gradient(step, gradient, worker);
    case Action::table_gradient: return table_gradient(step, gradient, worker);
    case Action::scale_gradient:
      if (std::holds_alternative<graph::BatchNorm>(*step.operation))
        return scale_gradient(gradient, columns, pass.statistics + step.kept);
      gradient.in = pass.strip(pass.values, step.kept, rows.begin);
      return scale_gradient(gradient, columns, nullptr);
    default:
      const Range own = worker.part(variable.size);
      if (!gradient.accumulate) std::fill_n(gradient.to + own.begin, own.size(), 0.0F);
  }
}

}  // namespace sprat::cpu::general::HWY_NAMESPACE

namespace sprat::cpu::HWY_NAMESPACE {

const general::Kernels& general_kernels() {
  namespace own = general::HWY_NAMESPACE;
  static constexpr general::Kernels kernels = {
      lanes,     own::on_panel, own::on_batch,       own::on_slab, own::total,
      own::read, own::clamp,    own::sum_of_squares, own::scale,   own::update};
  return kernels;
}

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
