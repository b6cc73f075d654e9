#include "backend/cpu/general/executor.h"

#include "backend/cpu/flush_denormals.h"

namespace sprat::cpu::general {
namespace {

/// The weights of a product that repay two meetings of a team.
constexpr std::size_t least_shared_weights = 1 << 15;

/// A spare cache line keeps the frames from all falling into the same cache sets.
std::size_t frame_size(std::size_t columns, std::size_t pitch) {
  return (columns + column_group) * pitch + line_floats;
}

void grow(Buffer<float>& buffer, std::size_t size) {
  if (buffer.size() >= size) return;
  buffer = {};
  buffer = Buffer<float>(size);
}

bool needs_whole_batch(const Step& step) {
  return step.action == Action::statistics || step.action == Action::gradient_statistics;
}

bool is_large_product(const Step& step) {
  return step.action == Action::product && step.from.width * step.to.width >= least_shared_weights;
}

/// Whether the gradients of one slab's rows can be found before the next slab goes forward.
bool rows_are_independent(const graph::Graph& graph) {
  const auto mixes_rows = [](const graph::Layer& layer) {
    const auto* norm = std::get_if<graph::BatchNorm>(&layer.operation);
    return norm != nullptr && norm->training;
  };
  return std::ranges::none_of(graph.layers(), mixes_rows) &&
         std::ranges::count(graph.loss(), graph::Reduction::weighted_mean,
                            &graph::LossTerm::reduction) == 0;
}

}  // namespace

PanelExecutor::PanelExecutor(ThreadPool& pool, const Kernels& kernels, const graph::Graph& graph)
    : pool_(pool),
      kernels_(kernels),
      graph_(graph),
      plan_(make_plan(graph)),
      independent_(rows_are_independent(graph)),
      statistics_(plan_.statistics),
      loss_factors_(graph.loss().size()) {
  pass_.statistics = statistics_.data();
  pass_.loss_factors = loss_factors_.data();
  // Unless a BatchNorm sums them all, a slab's gradients are done with before the next begins.
  if (plan_.whole_batch_steps == 0) pass_.gradients.mask = slab_panels - 1;
}

bool PanelExecutor::forward(const GraphBatch& batch, VariableSpan variables, std::uint64_t seed) {
  const Range rows = {0, batch.rows};
  const std::size_t threads = threads_for(pool_, work(batch.rows, 1));
  pass_.values.mask = Frames().mask;
  reserve(batch.rows, threads, false);
  begin(batch, rows, variables, seed);
  as_team(pool_, threads, [&](const Team& team) {
    const KeepDenormals keep;
    run(plan_.forward, rows, team);
  });
  return end_forward(rows);
}

void PanelExecutor::read(std::size_t output, float* values) const {
  kernels_.read(pass_, plan_.values[graph_.outputs()[output]], values);
}

void PanelExecutor::backward(const Ends& ends, VariableSpan variables) {
  const std::size_t rows = pass_.batch.rows;
  const std::size_t threads = threads_for(pool_, work(rows, 2));
  reserve(rows, threads, true);
  pass_.ends = ends;
  pass_.variables = variables;
  as_team(pool_, threads, [&](const Team& team) {
    const KeepDenormals keep;
    run_backward({0, rows}, team);
  });
}

double PanelExecutor::work(std::size_t rows, double passes) const {
  // However few the rows, each weight must be fetched. However many, the team meets in each slab,
  // though that costs less than waking it.
  return passes * graph_.products_per_row() *
         static_cast<double>(std::clamp<std::size_t>(rows, 8, 4 * slab_rows));
}

void PanelExecutor::reserve_steps(std::size_t rows, std::size_t threads) {
  if (independent_) pass_.values.mask = slab_panels - 1;
  pass_.ends = {};
  reserve(rows, threads, true);
}

/// Where it can, a slab goes forward and straight back. A batch of any size then stays in the
/// cache.
bool PanelExecutor::forward_and_backward(const Team& team) {
  const KeepDenormals keep;
  const std::size_t span = independent_ ? slab_rows : pass_.batch.rows;
  for (std::size_t first = 0; first < pass_.batch.rows; first += span) {
    const Range rows = {first, std::min(first + span, pass_.batch.rows)};
    run(plan_.forward, rows, team);
    if (team.rank == 0) end_forward(rows);
    meet(team);
    if (faulted_.load(std::memory_order_relaxed)) return false;
    run_backward(rows, team);
  }
  return true;
}

std::size_t PanelExecutor::pitch(std::size_t rows) const {
  return std::min(panel_rows, (rows + kernels_.lanes - 1) & ~(kernels_.lanes - 1));
}

void PanelExecutor::reserve(std::size_t rows, std::size_t threads, bool gradients) {
  const auto size = [&](const Frames& frames, std::size_t columns) {
    return (std::min((rows - 1) / panel_rows, frames.mask) + 1) * frame_size(columns, pitch(rows));
  };
  grow(values_, size(pass_.values, plan_.value_columns));
  if (gradients) grow(gradients_, size(pass_.gradients, plan_.gradient_columns));
  if (scratch_.size() < threads * scratch_size)
    scratch_ = Buffer<float>::uninitialized(threads * scratch_size);
  if (graph_.precision() == Precision::bf16 && kernels_.lanes == 16 && has_bfloat16()) {
    while (rounded_.size() < threads)
      rounded_.push_back(make_bfloat16_product(rounded_rows, rounded_depth));
  }
  pass_.values.data = values_.data();
  pass_.gradients.data = gradients_.data();
}

void PanelExecutor::begin(const GraphBatch& batch, Range places, VariableSpan variables,
                          std::uint64_t seed) {
  loss_ = 0;
  pass_.batch = batch;
  pass_.places = places;
  pass_.variables = variables;
  pass_.seed = seed;
  pass_.pitch = pitch(batch.rows);
  pass_.values.size = frame_size(plan_.value_columns, pass_.pitch);
  pass_.gradients.size = frame_size(plan_.gradient_columns, pass_.pitch);
  faulted_.store(false, std::memory_order_relaxed);
}

Worker PanelExecutor::worker(const Team& team) {
  return {team.rank, team.size, scratch_.data() + team.rank * scratch_size,
          rounded_.empty() ? nullptr : rounded_[team.rank].get()};
}

/// Each thread takes its own panels through as many steps as it can. All meet for a BatchNorm's
/// statistics and, if the panels do not go round, to share a large product by its columns.
void PanelExecutor::run(std::span<const Step> steps, Range rows, const Team& team) {
  const Range panels = {rows.begin / panel_rows, divide_up(rows.end, panel_rows)};
  const Worker member = worker(team);
  const Worker alone = {.scratch = member.scratch, .rounded = member.rounded};
  const std::size_t busiest = team.size > 1 ? divide_up(panels.size(), team.size) * panel_rows : 0;
  const bool uneven = 7 * busiest * team.size > 8 * rows.size();
  const auto is_shared = [uneven](const Step& step) {
    return needs_whole_batch(step) || (uneven && is_large_product(step));
  };
  const auto on_panels = [&](std::span<const Step> some, Range own, const Worker& who) {
    for (std::size_t at = own.begin; at < own.end; ++at) {
      if (!kernels_.on_panel(some, pass_, panels.begin + at, who))
        faulted_.store(true, std::memory_order_relaxed);
    }
  };
  for (auto first = steps.begin(); first != steps.end();) {
    const auto shared = std::find_if(first, steps.end(), is_shared);
    if (shared != first) {
      on_panels({first, shared}, member.part(panels.size()), alone);
      meet(team);
    }
    if (shared == steps.end()) break;
    first = shared + 1;
    if (needs_whole_batch(*shared)) {
      kernels_.on_batch(*shared, pass_, member);
    } else {
      on_panels({shared, first}, {0, panels.size()}, member);
    }
    meet(team);
  }
}

/// Adds `rows` to the loss or, after a fault, puts the running statistics back.
bool PanelExecutor::end_forward(Range rows) {
  if (faulted_.load(std::memory_order_relaxed)) {
    restore_statistics();
    return false;
  }
  for (std::size_t at = 0; at < loss_factors_.size(); ++at) {
    const graph::LossTerm& term = graph_.loss()[at];
    double& factor = loss_factors_[at] = term.scale;
    if (term.reduction == graph::Reduction::mean) factor /= static_cast<double>(pass_.batch.rows);
    if (term.reduction == graph::Reduction::weighted_mean)
      factor /= kernels_.total(pass_, plan_.values[term.weights], rows);
    loss_ += factor * kernels_.total(pass_, plan_.values[term.value], rows);
  }
  return true;
}

/// From the last to the first, since two layers may share their statistics.
void PanelExecutor::restore_statistics() {
  for (std::size_t at = plan_.forward.size(); at-- > 0;) {
    const Step& step = plan_.forward[at];
    if (step.action != Action::statistics) continue;
    const auto& layer = step.layer<graph::BatchNorm>();
    if (!layer.training || !layer.running) continue;
    for (std::size_t column = 0; column < step.to.width; ++column) {
      const Statistic& statistic = statistics_[step.kept + column];
      pass_.tensor(layer.running->mean)[column] = statistic.old_mean;
      pass_.tensor(layer.running->variance)[column] = statistic.old_variance;
    }
  }
}

void PanelExecutor::run_backward(Range all, const Team& team) {
  const std::span<const Step> steps = plan_.backward;
  if (plan_.whole_batch_steps > 0) run(steps.first(plan_.whole_batch_steps), all, team);
  const Worker member = worker(team);
  for (std::size_t first = all.begin; first < all.end; first += slab_rows) {
    const Range rows = {first, std::min(first + slab_rows, all.end)};
    run(steps.subspan(plan_.whole_batch_steps), rows, team);
    const FlushDenormals flush;
    for (const Step& step : plan_.tensors) {
      if (step.accumulate) meet(team);
      kernels_.on_slab(step, pass_, rows, member);
    }
    meet(team);
  }
}

}  // namespace sprat::cpu::general
