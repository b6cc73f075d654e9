#include "backend/gpu/tiled.h"

#include <algorithm>
#include <limits>

#include "backend/gpu/probe.h"

namespace sprat::gpu {
namespace {

constexpr double never = std::numeric_limits<double>::infinity();

/// A stage of pass.cl, as the product that it is or that would take as long.
struct Stage {
  std::size_t columns;
  std::size_t terms;
};

/// Terms are added 16 at a time. A tile's start and its own reads and writes cost about 56 more.
double tile_terms(std::size_t terms) { return static_cast<double>(round_up(terms, 16) + 56); }

/// What the optimiser adds to a tile of the gradient.
constexpr std::size_t optimizer_terms = 48;

std::vector<Stage> stages_of(const Layout& layout) {
  const std::vector<std::size_t>& widths = layout.network().chain().widths;
  std::vector<Stage> stages = {{widths[0] + 2, 16}};
  for (std::size_t layer = 0; layer + 1 < widths.size(); ++layer) {
    // An embedding's two rows come from global memory, not from a staged tile.
    const bool embeddings = layout.layers()[layer].inputs == 0;
    stages.push_back({widths[layer + 1], widths[layer] * (embeddings ? 12 : 1)});
  }
  if (layout.job().predicting != 0) return stages;
  stages.push_back({1, 4 * widths.back()});
  for (std::size_t layer = widths.size() - 2; layer > 0; --layer)
    stages.push_back({widths[layer], widths[layer + 1]});
  return stages;
}

double products_of(const Layout& layout) {
  return layout.network().products_per_row() * layout.job().slab * layout.job().members;
}

std::size_t blocks_of(const JobRecord& job, Tile tile) {
  return job.members * divide_up(job.slab, tile.rows());
}

/// The launches of one slab's pass.
struct Pass {
  struct Run {
    Tile tile;
    Range stages;
    std::size_t parts;
  };

  std::vector<Run> runs;
  double seconds = never;
};

/// Fusing stages saves launches, but only a stage on its own can spread its columns over the
/// device. This finds the quickest way to cut the stages into launches, and the tile for each.
Pass quickest_pass(const Layout& layout, std::span<const TileSpeed> speeds,
                   const Session& session) {
  const std::vector<Stage> stages = stages_of(layout);
  const std::optional<bool> fused = session.overrides().fused;
  std::vector<Pass> best(stages.size() + 1);
  best[0].seconds = 0;
  for (std::size_t end = 1; end <= stages.size(); ++end) {
    for (const TileSpeed& speed : speeds) {
      const std::size_t blocks = blocks_of(layout.job(), speed.tile);
      double terms = 0;
      for (std::size_t begin = end; begin-- > 0;) {
        const std::size_t tiles = divide_up(stages[begin].columns, speed.tile.columns());
        terms += static_cast<double>(tiles) * tile_terms(stages[begin].terms);
        const bool single = begin + 1 == end;
        if (fused && (*fused ? begin > 0 : !single)) continue;
        const std::size_t parts = single ? tiles : 1;
        const double seconds = best[begin].seconds + speed.launch +
                               speed.seconds(terms / static_cast<double>(parts), blocks * parts);
        if (seconds >= best[end].seconds) continue;
        best[end] = best[begin];
        best[end].runs.push_back({speed.tile, {begin, end}, parts});
        best[end].seconds = seconds;
      }
    }
  }
  return best.back();
}

/// For the first slab.
std::vector<Launch> launches_of(const Pass& pass, const Layout& layout, Session& session) {
  std::vector<Launch> launches;
  launches.reserve(pass.runs.size());
  for (const Pass::Run& run : pass.runs) {
    launches.push_back({session.kernel(pass_source(run.tile, layout.network())),
                        blocks_of(layout.job(), run.tile) * run.parts,
                        {},
                        {word(run.stages.begin), word(run.stages.end), word(run.parts)}});
  }
  return launches;
}

void add_pass(Sequence& sequence, std::span<const Launch> launches, double seconds,
              std::size_t first_slot) {
  for (Launch launch : launches) {
    launch.numbers[3] = word(first_slot);
    sequence.launches.push_back(launch);
  }
  sequence.seconds += seconds;
}

double update_seconds(const Layout& layout, const TileSpeed& speed) {
  std::size_t tiles = 0;
  for (const LayerRecord& layer : layout.layers()) {
    tiles += divide_up(layer.inputs + 1, speed.tile.rows()) *
             divide_up(layer.outputs, speed.tile.columns());
  }
  return speed.launch + speed.seconds(tile_terms(layout.job().slab + optimizer_terms),
                                      tiles * layout.job().members);
}

}  // namespace

std::vector<Launch> Sequence::on(const Buffers& buffers) const {
  std::vector<Launch> bound = launches;
  for (Launch& launch : bound) launch.buffers = buffers;
  return bound;
}

TiledStep tiled_step(Session& session, Layout& layout, Optimizer optimizer) {
  const JobRecord& job = layout.job();
  const std::vector<TileSpeed> speeds = tile_speeds(session, products_of(layout));
  const Pass pass = quickest_pass(layout, speeds, session);
  const TileSpeed speed = std::ranges::min(
      speeds, {}, [&](const TileSpeed& candidate) { return update_seconds(layout, candidate); });
  const auto over = [&](const Source& source, Tasks tasks) {
    return Launch{session.kernel(source),
                  std::size_t{job.members} * tasks.count,
                  {},
                  {tasks.at, tasks.count}};
  };

  std::vector<Launch> gradients = {
      over(update_source(speed.tile, optimizer), layout.add_update_tasks(speed.tile))};
  if (job.embeddings != 0) {
    gradients.push_back(
        over(scatter_source(),
             layout.add_embedding_tasks(&EmbeddingRecord::rows, piece_rows, piece_columns)));
  }

  const std::vector<Launch> passes = launches_of(pass, layout, session);
  TiledStep tiled;
  Sequence& step = tiled.step;
  for (std::size_t first_slot = 0; first_slot < job.batch; first_slot += job.slab) {
    add_pass(step, passes, pass.seconds, first_slot);
    for (Launch launch : gradients) {
      launch.numbers[2] = word(first_slot);
      step.launches.push_back(launch);
    }
    step.seconds += update_seconds(layout, speed);
  }
  if (job.embeddings != 0) {
    const auto tiles_of = [&](unsigned EmbeddingRecord::*rows) {
      return layout.add_embedding_tasks(rows, basis_tile.rows(), basis_tile.columns());
    };
    step.launches.push_back(
        over(coefficients_source(optimizer), tiles_of(&EmbeddingRecord::terms)));
    Launch expand = over(expand_source(optimizer), tiles_of(&EmbeddingRecord::rows));
    tiled.start.launches.push_back(expand);
    expand.numbers[2] = 1;
    step.launches.push_back(expand);
    step.seconds *= 2;  // The embeddings' three kernels cost about as much as the rest.
  }
  // The optimiser reads and writes three numbers for each weight, at perhaps 15 GB/s for each unit.
  step.seconds +=
      24.0 * job.weight_size * job.members / 1.5e10 / static_cast<double>(session.limits().units);
  return tiled;
}

Sequence tiled_prediction(Session& session, const Layout& layout) {
  const Pass pass = quickest_pass(layout, tile_speeds(session, products_of(layout)), session);
  const std::vector<Launch> passes = launches_of(pass, layout, session);
  Sequence sequence;
  for (std::size_t first_slot = 0; first_slot < layout.job().batch; first_slot += layout.job().slab)
    add_pass(sequence, passes, pass.seconds, first_slot);
  return sequence;
}

}  // namespace sprat::gpu
