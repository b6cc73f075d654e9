// Which instructions share a launch, and how they are cut into blocks. No choice changes a bit.
#pragma once

#include "backend/gpu/general/program.h"
#include "backend/gpu/session.h"

namespace sprat::gpu::general {

/// Windows resets a GPU that is busy for 2 s, and a desktop stutters long before that.
inline constexpr double most_launch_seconds = 0.025;

struct TimedLaunch {
  Launch launch;       ///< It lacks its buffers.
  double seconds = 0;  ///< A cautious guess.
};

struct Schedule {
  std::vector<std::uint32_t> plan;
  std::vector<TimedLaunch> launches;  ///< Of one step.
  /// One group does it all, so its launch takes as many steps as its last number says.
  bool one_group = false;

  double seconds() const {
    double sum = 0;
    for (const TimedLaunch& launch : launches) sum += launch.seconds;
    return sum;
  }
};

Schedule schedule(Session& session, const Program& program);

}  // namespace sprat::gpu::general
