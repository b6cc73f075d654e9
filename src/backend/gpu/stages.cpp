#include "backend/gpu/stages.h"

#include <algorithm>
#include <functional>
#include <limits>

namespace sprat::gpu {
namespace {

/// Terms are added 16 at a time. A tile's start and its own reads and writes cost about 56 more.
double tile_terms(std::size_t terms) { return static_cast<double>(round_up(terms, 16) + 56); }

/// What the optimiser adds to a tile of the gradient.
constexpr std::size_t optimizer_terms = 48;

}  // namespace

Stages::Stages(const Session& session, const Layout& layout) : session_(session), layout_(layout) {
  const JobRecord& job = layout.job();
  tiles_ = tiles_for(session, products());
  const std::vector<std::size_t>& widths = layout.network().chain().widths;
  pass_.push_back({widths[0] + 2, 16});
  for (std::size_t layer = 0; layer + 1 < widths.size(); ++layer) {
    // An embedding's two rows come from global memory, not from a staged tile.
    const bool embeddings = layout.layers()[layer].inputs == 0;
    pass_.push_back({widths[layer + 1], widths[layer] * (embeddings ? 12 : 1),
                     !embeddings && widths[layer] % 4 == 0});
  }
  count_ = pass_.size();
  if (job.predicting != 0) return;
  pass_.push_back({1, 4 * widths.back()});
  for (std::size_t layer = widths.size() - 2; layer > 0; --layer)
    pass_.push_back({widths[layer], widths[layer + 1], widths[layer + 1] % 4 == 0});
  count_ = pass_.size() + 1;
}

std::size_t Stages::parts(const Run& run) const {
  return run.stages.size() > 1 ? 1 : divide_up(pass_[run.stages.begin].columns, run.tile.columns());
}

std::size_t Stages::groups(const Run& run) const {
  const JobRecord& job = layout_.job();
  if (!is_update(run)) return job.members * divide_up(job.slab, run.tile.rows()) * parts(run);
  std::size_t tiles = 0;
  for (const LayerRecord& layer : layout_.layers()) {
    tiles +=
        divide_up(layer.inputs + 1, run.tile.rows()) * divide_up(layer.outputs, run.tile.columns());
  }
  return tiles * job.slices * job.members;
}

double Stages::products() const {
  return layout_.network().products_per_row() * layout_.job().slab * layout_.job().members;
}

bool Stages::allows(Range stages) const {
  if (stages.end > pass_.size()) return stages.size() == 1;
  const std::optional<bool> fused = session_.overrides().fused;
  return !fused || stages.size() == (*fused ? pass_.size() : 1);
}

double Stages::seconds(const Run& run) const {
  double terms = 0;
  if (is_update(run)) {
    terms = tile_terms(layout_.job().slice + optimizer_terms);
  } else {
    for (const Stage& stage : std::span(pass_).subspan(run.stages.begin, run.stages.size())) {
      const std::size_t tiles = divide_up(stage.columns, run.tile.columns()) / parts(run);
      terms += static_cast<double>(tiles) * tile_terms(stage.terms);
    }
  }
  return estimate(session_.limits(), run.tile, terms, groups(run));
}

double Stages::seconds(const Runs& runs) const {
  double sum = 0;
  for (const Run& run : runs) sum += seconds(run);
  return sum;
}

Tuning Stages::estimated() const {
  // For each number of stages, the quickest way to do that many.
  std::vector<Tuning> best(count_ + 1, {{}, std::numeric_limits<double>::infinity()});
  best[0].seconds = 0;
  for (std::size_t end = 1; end <= count_; ++end) {
    for (const Tile tile : tiles_) {
      for (std::size_t begin = end; begin-- > 0;) {
        const Run run = {tile, {begin, end}};
        if (!allows(run.stages)) continue;
        const double total = best[begin].seconds + seconds(run);
        if (total >= best[end].seconds) continue;
        best[end] = {best[begin].runs, total};
        best[end].runs.push_back(run);
      }
    }
  }
  return best.back();
}

Runs Stages::alternatives(const Runs& runs) const {
  std::vector<Range> ranges;
  for (std::size_t at = 0; at < runs.size(); ++at) {
    const Range own = runs[at].stages;
    if (own.size() > 1) ranges.push_back(own);
    for (std::size_t stage = own.begin; stage < own.end; ++stage)
      ranges.push_back({stage, stage + 1});
    if (at > 0) ranges.push_back({runs[at - 1].stages.begin, own.end});
  }
  // If the run took only half of its estimate. That favours the long runs, which matter most.
  const auto at_best = [&](const Run& run) {
    return seconds(with_run(runs, run)) - seconds(run) / 2;
  };
  Runs found;
  for (const Range stages : ranges) {
    for (const Tile tile : tiles_) {
      const Run run = {tile, stages};
      if (allows(stages) && std::ranges::count(runs, run) == 0 && at_best(run) < seconds(runs)) {
        found.push_back(run);
      }
    }
  }
  std::ranges::stable_sort(found, {}, at_best);
  return found;
}

Runs Stages::with_vectors(const Runs& runs) const {
  Runs found;
  for (const Run& run : runs) {
    // Neither of the update's factors lies along its terms.
    if (is_update(run)) continue;
    if (std::ranges::any_of(std::span(pass_).subspan(run.stages.begin, run.stages.size()),
                            &Stage::takes_vectors)) {
      found.push_back({run.tile.with_vectors(), run.stages});
    }
  }
  std::ranges::stable_sort(found, std::greater(), [&](const Run& run) { return seconds(run); });
  return found;
}

Runs with_run(const Runs& runs, const Run& run) {
  Runs result;
  for (const auto& [tile, stages] : runs) {
    if (stages.begin < run.stages.begin)
      result.push_back({tile, {stages.begin, std::min(stages.end, run.stages.begin)}});
    if (stages.begin < run.stages.end && run.stages.end <= stages.end) result.push_back(run);
    if (stages.end > run.stages.end)
      result.push_back({tile, {std::max(stages.begin, run.stages.end), stages.end}});
  }
  return result;
}

}  // namespace sprat::gpu
