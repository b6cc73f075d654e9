// A slab's work on the tiled path, and the ways to cut it into launches.
#pragma once

#include <vector>

#include "backend/gpu/layout.h"
#include "backend/gpu/tuner.h"

namespace sprat::gpu {

/// The stages are those of pass.cl and then, for training, the update. Fusing stages saves
/// launches, but only a stage on its own can spread its columns over the device.
class Stages {
 public:
  /// Both must outlive it.
  Stages(const Session& session, const Layout& layout);

  /// Whether the work is large enough, and nothing is forced.
  bool worth_tuning() const {
    return is_tuned(session_, products()) && !session_.overrides().fused;
  }
  const std::vector<Tile>& tiles() const { return tiles_; }

  bool is_update(const Run& run) const { return run.stages.begin == pass_.size(); }
  /// The groups that share a tile of rows, in a run of the pass.
  std::size_t parts(const Run& run) const;
  std::size_t groups(const Run& run) const;

  /// The quickest way by the estimates.
  Tuning estimated() const;
  /// Runs that might improve on `runs`, the most promising first: with each tile, every one of its
  /// own, two neighbours fused, or a single stage.
  Runs alternatives(const Runs& runs) const;
  /// Those of `runs` that could load vectors, as they then are, the longest first.
  Runs with_vectors(const Runs& runs) const;

 private:
  /// A stage of pass.cl, as the product that it is or that would take as long.
  struct Stage {
    std::size_t columns;
    std::size_t terms;
    bool takes_vectors = false;
  };

  double products() const;
  bool allows(Range stages) const;
  double seconds(const Run& run) const;
  double seconds(const Runs& runs) const;

  const Session& session_;
  const Layout& layout_;
  std::vector<Tile> tiles_;
  std::vector<Stage> pass_;
  std::size_t count_ = 0;
};

/// `runs` with `run` in it. Any that it overlaps are cut short.
Runs with_run(const Runs& runs, const Run& run);

}  // namespace sprat::gpu
