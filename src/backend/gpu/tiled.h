// The tiled path: which launches make up a step or a prediction, and with which tiles.
#pragma once

#include <vector>

#include "backend/gpu/layout.h"

namespace sprat::gpu {

/// Launches whose buffers are still to be given.
struct Sequence {
  std::vector<Launch> launches;
  double seconds = 0;  ///< An estimate.

  std::vector<Launch> on(const Buffers& buffers) const;
};

struct TiledStep {
  Sequence start;  ///< Before the first step.
  Sequence step;
};

/// Adds its tasks to `layout`. The first large step of each shape is tuned on the device.
TiledStep tiled_step(Session& session, Layout& layout, Optimizer optimizer);

/// Leaves the outputs for a batch in `results`. It is not tuned, which would outlast most of them.
Sequence tiled_prediction(Session& session, const Layout& layout);

}  // namespace sprat::gpu
