#include "backend/gpu/tiled.h"

#include <fmt/format.h>

#include <numeric>
#include <set>

#include "backend/gpu/stages.h"

namespace sprat::gpu {
namespace {

/// The kernels that tuning may compile beyond those that it starts with: for other tiles, and then
/// for vector loads.
constexpr std::size_t kernels_for_tiles = 3;
constexpr std::size_t kernels_for_vectors = 1;

Launch pass_launch(Session& session, const Layout& layout, const Stages& stages, const Run& run) {
  return {session.kernel(pass_source(run.tile, layout.network())),
          stages.groups(run),
          {},
          {word(run.stages.begin), word(run.stages.end), word(stages.parts(run))}};
}

/// With `groups` for each task.
Launch task_launch(Session& session, const Source& source, Tasks tasks, std::size_t groups) {
  return {session.kernel(source), groups * tasks.count, {}, {tasks.at, tasks.count}};
}

/// The pass and the update of a batch's first slab.
std::vector<Launch> slab_launches(Session& session, Layout& layout, Optimizer optimizer,
                                  const Runs& runs) {
  const Stages stages(session, layout);
  const JobRecord& job = layout.job();
  std::vector<Launch> launches;
  launches.reserve(runs.size());
  for (const Run& run : runs) {
    launches.push_back(stages.is_update(run)
                           ? task_launch(session, update_source(run.tile, optimizer),
                                         layout.update_tasks(run.tile),
                                         std::size_t{job.members} * job.slices)
                           : pass_launch(session, layout, stages, run));
  }
  return launches;
}

/// Each of these kernels takes its slab's first slot as its last number.
Sequence for_each_slab(const JobRecord& job, std::vector<Launch> slab, double seconds) {
  Sequence sequence;
  for (std::size_t first_slot = 0; first_slot < job.batch; first_slot += job.slab) {
    for (Launch& launch : slab) launch.numbers.back() = word(first_slot);
    sequence.launches.insert(sequence.launches.end(), slab.begin(), slab.end());
    sequence.seconds += seconds;
  }
  return sequence;
}

/// Tries each of `changes` on the best way so far, as far as `most_kernels` new kernels go.
void try_changes(Tuner& tuner, const Stages& stages, const Runs& changes,
                 std::size_t most_kernels) {
  const auto kernel_of = [&](const Run& run) {
    return std::tuple(stages.is_update(run), run.tile.rows(), run.tile.columns(), run.tile.vector);
  };
  std::set<decltype(kernel_of({}))> kernels;
  for (const Run& run : tuner.best().runs) kernels.insert(kernel_of(run));
  most_kernels += kernels.size();
  for (const Run& change : changes) {
    if (kernels.size() < most_kernels) kernels.insert(kernel_of(change));
    if (kernels.contains(kernel_of(change))) tuner.consider(with_run(tuner.best().runs, change));
  }
}

/// Times whole slabs of the job's own shape, on zeros, and changes one launch at a time.
std::optional<Tuning> tune(Session& session, Layout layout, Optimizer optimizer) {
  const Stages stages(session, layout);
  for (const Tile tile : stages.tiles()) layout.update_tasks(tile);
  const JobRecord& job = layout.job();
  const std::size_t members = job.members;
  const std::size_t size = members * job.weight_size;
  const std::size_t fields = job.inputs + layout.network().objective->traits().target_columns + 1;
  std::vector<RowIndex> rows(job.slab);
  std::iota(rows.begin(), rows.end(), 0);
  ScratchArrays scratch(session);
  const Buffers buffers = {.plan = scratch.holding(layout.plan()),
                           .table = scratch.zeros(job.slab * fields),
                           .rows = scratch.holding(rows),
                           .weights = scratch.zeros(size),
                           .means = scratch.zeros(size),
                           .squares = scratch.zeros(size),
                           .gradients = scratch.zeros(members * job.slices * job.gradient_size),
                           .work = scratch.zeros(members * job.work_size),
                           .turns = scratch.zeros(turn_slots),
                           .schedule = scratch.zeros(1),
                           .results = scratch.zeros(members)};
  // With turns of its own, the update never moves the pass on from the first.
  const Memory* update_turns = scratch.zeros(turn_slots);
  if (!scratch.complete()) return std::nullopt;

  const auto launches = [&](const Runs& runs) {
    std::vector<Launch> slab =
        Sequence{slab_launches(session, layout, optimizer, runs)}.on(buffers);
    slab.back().buffers.turns = update_turns;
    return slab;
  };
  Tuner tuner(session, stages.estimated(), launches);
  try_changes(tuner, stages, stages.alternatives(tuner.best().runs), kernels_for_tiles);
  try_changes(tuner, stages, stages.with_vectors(tuner.best().runs), kernels_for_vectors);
  return tuner.best();
}

Tuning quickest_way(Session& session, const Layout& layout, Optimizer optimizer) {
  const Stages stages(session, layout);
  if (!stages.worth_tuning()) return stages.estimated();
  const JobRecord& job = layout.job();
  // The folds of one table differ by a few rows, and share a result.
  std::string work =
      fmt::format("{} {} {} {} {}\n", job.members, divide_up(job.slab, modest_tile.rows()),
                  job.slices, job.embeddings, fmt::join(layout.network().chain().widths, " "));
  for (const Tile tile : stages.tiles())
    work += pass_source(tile, layout.network()).text + update_source(tile, optimizer).text;
  const std::optional<Tuning> tuned =
      remembered(session, work, [&] { return tune(session, layout.one_slab(), optimizer); });
  return tuned ? *tuned : stages.estimated();
}

}  // namespace

std::vector<Launch> Sequence::on(const Buffers& buffers) const {
  std::vector<Launch> bound = launches;
  for (Launch& launch : bound) launch.buffers = buffers;
  return bound;
}

TiledStep tiled_step(Session& session, Layout& layout, Optimizer optimizer) {
  const JobRecord& job = layout.job();
  const Tuning way = quickest_way(session, layout, optimizer);
  std::vector<Launch> slab = slab_launches(session, layout, optimizer, way.runs);
  if (job.embeddings != 0) {
    slab.push_back(task_launch(session, scatter_source(), layout.add_scatter_tasks(),
                               std::size_t{job.members} * job.slices));
  }
  TiledStep tiled = {.step = for_each_slab(job, slab, way.seconds)};
  Sequence& step = tiled.step;
  if (job.slices > 1) {
    const Source source = reduce_source(optimizer);
    const std::size_t groups = divide_up(job.scales_at + 1, source.threads);
    step.launches.push_back({session.kernel(source), job.members * groups, {}, {word(groups)}});
  }
  if (job.embeddings != 0) {
    step.launches.push_back(task_launch(session, coefficients_source(optimizer),
                                        layout.add_basis_tasks(&EmbeddingRecord::terms),
                                        job.members));
    const Source source = expand_source(optimizer);
    const auto expand = [&](Tasks tasks, std::size_t scales) {
      const std::size_t groups = tasks.count + divide_up(scales, source.threads);
      return Launch{
          session.kernel(source), job.members * groups, {}, {tasks.at, tasks.count, word(groups)}};
    };
    tiled.start.launches.push_back(expand(layout.add_basis_tasks(&EmbeddingRecord::rows), 0));
    step.launches.push_back(
        expand(layout.add_basis_tasks(&EmbeddingRecord::rows, false), job.embeddings));
    step.seconds *= 2;  // The embeddings' three kernels cost about as much as the rest.
  }
  // The optimiser reads and writes three numbers for each weight, at perhaps 15 GB/s for each unit.
  step.seconds +=
      24.0 * job.weight_size * job.members / 1.5e10 / static_cast<double>(session.limits().units);
  return tiled;
}

Sequence tiled_prediction(Session& session, const Layout& layout) {
  const Stages stages(session, layout);
  const Tuning way = stages.estimated();
  std::vector<Launch> slab;
  slab.reserve(way.runs.size());
  for (const Run& run : way.runs) slab.push_back(pass_launch(session, layout, stages, run));
  return for_each_slab(layout.job(), slab, way.seconds);
}

}  // namespace sprat::gpu
