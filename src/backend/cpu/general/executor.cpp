#include "backend/cpu/general/executor.h"

#include "backend/cpu/flush_denormals.h"

namespace sprat::cpu::general {
namespace {

/// The multiplications that repay waking a thread.
constexpr double least_work = 3e6;
/// The weights of a product that repay two meetings of a team.
constexpr std::size_t least_shared_weights = 1 << 15;

/// A spare cache line keeps the frames from all falling into the same cache sets.
std::size_t frame_size(std::size_t columns, std::size_t pitch) {
  return (columns + column_group) * pitch + buffer_alignment / sizeof(float);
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

}  // namespace

PanelExecutor::PanelExecutor(ThreadPool& pool, const Kernels& kernels, const graph::Graph& graph)
    : pool_(pool),
      kernels_(kernels),
      graph_(graph),
      plan_(make_plan(graph)),
      statistics_(plan_.statistics),
      loss_factors_(graph.loss().size()) {
  pass_.statistics = statistics_.data();
  pass_.loss_factors = loss_factors_.data();
  // Unless a BatchNorm sums them all, a slab's gradients are done with before the next begins.
  if (plan_.whole_batch_steps == 0) pass_.gradients.mask = slab_panels - 1;
}

bool PanelExecutor::forward(const GraphBatch& batch, VariableSpan variables, std::uint64_t seed) {
  const std::size_t threads = threads_for(pool_, work(batch.rows), least_work);
  reserve(batch.rows, threads, false);
  begin(batch, variables, seed);
  as_team(pool_, threads, [this](const Team& team) { run_forward(team); });
  return end_forward();
}

void PanelExecutor::read(std::size_t output, float* values) const {
  kernels_.read(pass_, plan_.values[graph_.outputs()[output]], values);
}

void PanelExecutor::backward(const Ends& ends, VariableSpan variables) {
  const std::size_t rows = pass_.batch.rows;
  // The team meets twice in each slab, so a slab must be worth sharing too.
  const std::size_t threads =
      threads_for(pool_, std::min(2 * work(rows), 10 * work(rows_in_slab)), least_work);
  reserve(rows, threads, true);
  pass_.ends = ends;
  pass_.variables = variables;
  as_team(pool_, threads, [this](const Team& team) { run_backward(team); });
}

double PanelExecutor::work(std::size_t rows) const {
  // However few the rows, each weight must be fetched.
  return graph_.products_per_row() * static_cast<double>(std::max<std::size_t>(rows, 8));
}

std::size_t PanelExecutor::pitch(std::size_t rows) const {
  return std::min(panel_rows, (rows + kernels_.lanes - 1) & ~(kernels_.lanes - 1));
}

void PanelExecutor::reserve(std::size_t rows, std::size_t threads, bool gradients) {
  const std::size_t last = (rows - 1) / panel_rows;
  grow(values_, (last + 1) * frame_size(plan_.value_columns, pitch(rows)));
  if (gradients) {
    grow(gradients_, (std::min(last, pass_.gradients.mask) + 1) *
                         frame_size(plan_.gradient_columns, pitch(rows)));
  }
  if (scratch_.size() < threads * scratch_size)
    scratch_ = Buffer<float>::uninitialized(threads * scratch_size);
  pass_.values.data = values_.data();
  pass_.gradients.data = gradients_.data();
}

void PanelExecutor::begin(const GraphBatch& batch, VariableSpan variables, std::uint64_t seed) {
  pass_.batch = batch;
  pass_.variables = variables;
  pass_.seed = seed;
  pass_.pitch = pitch(batch.rows);
  pass_.values.size = frame_size(plan_.value_columns, pass_.pitch);
  pass_.gradients.size = frame_size(plan_.gradient_columns, pass_.pitch);
  faulted_.store(false, std::memory_order_relaxed);
}

Worker PanelExecutor::worker(const Team& team) {
  return {team.rank, team.size, scratch_.data() + team.rank * scratch_size};
}

/// Each thread takes its own panels through as many steps as it can. All meet for a BatchNorm's
/// statistics and, if the panels do not go round, to share a large product by its columns.
void PanelExecutor::run(std::span<const Step> steps, Range panels, const Team& team) {
  const Worker member = worker(team);
  const Worker alone = {.scratch = member.scratch};
  const bool uneven =
      team.size > 1 && panels.size() < 8 * team.size && panels.size() % team.size != 0;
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

void PanelExecutor::run_forward(const Team& team) {
  const KeepDenormals keep;
  run(plan_.forward, {0, pass_.panels()}, team);
}

bool PanelExecutor::end_forward() {
  if (faulted_.load(std::memory_order_relaxed)) {
    restore_statistics();
    return false;
  }
  loss_ = 0;
  for (std::size_t at = 0; at < loss_factors_.size(); ++at) {
    const graph::LossTerm& term = graph_.loss()[at];
    double& factor = loss_factors_[at] = term.scale;
    if (term.reduction == graph::Reduction::mean) factor /= static_cast<double>(pass_.batch.rows);
    if (term.reduction == graph::Reduction::weighted_mean)
      factor /= kernels_.total(pass_, plan_.values[term.weights]);
    loss_ += factor * kernels_.total(pass_, plan_.values[term.value]);
  }
  return true;
}

/// From the last to the first, since two layers may share their statistics.
void PanelExecutor::restore_statistics() {
  for (auto step = plan_.forward.rbegin(); step != plan_.forward.rend(); ++step) {
    if (step->action != Action::statistics) continue;
    const auto& layer = step->layer<graph::BatchNorm>();
    if (!layer.training || !layer.running) continue;
    for (std::size_t column = 0; column < step->to.width; ++column) {
      const Statistic& statistic = statistics_[step->kept + column];
      pass_.tensor(layer.running->mean)[column] = statistic.old_mean;
      pass_.tensor(layer.running->variance)[column] = statistic.old_variance;
    }
  }
}

void PanelExecutor::run_backward(const Team& team) {
  const KeepDenormals keep;
  const std::span<const Step> steps = plan_.backward;
  run(steps.first(plan_.whole_batch_steps), {0, pass_.panels()}, team);
  const Worker member = worker(team);
  for (std::size_t first = 0; first < pass_.batch.rows; first += rows_in_slab) {
    const Range rows = {first, std::min(first + rows_in_slab, pass_.batch.rows)};
    run(steps.subspan(plan_.whole_batch_steps),
        {first / panel_rows, divide_up(rows.end, panel_rows)}, team);
    const FlushDenormals flush;
    for (const Step& step : plan_.tensors) {
      if (step.accumulate) meet(team);
      kernels_.on_slab(step, pass_, rows, member);
    }
    meet(team);
  }
}

}  // namespace sprat::cpu::general
