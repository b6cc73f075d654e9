// A profile's tree of calls, as the stacks that were sampled.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "doctor/diagnose.h"
#include "doctor/phases.h"

namespace sprat::report {

using Period = double doctor::Call::*;
constexpr std::array periods = {&doctor::Call::seconds, &doctor::Call::outside};

inline doctor::Text name_of(Period period, const doctor::Recording& recording) {
  if (period == &doctor::Call::outside) return {"before and after the loop", "循环之前和之后"};
  if (recording.script.loop_end > recording.script.loop_start) return {"the loop", "训练循环"};
  return {"the run, without imports", "整个运行（不含导入）"};
}

struct Stack {
  std::vector<const doctor::Frame*> frames;  ///< The outermost first.
  double seconds = 0;
};

/// Those that took time in `period`, with any that start alike next to each other.
inline std::vector<Stack> stacks_of(const doctor::Profile& profile, Period period) {
  std::vector<Stack> stacks;
  for (std::size_t i = 0; i < profile.calls.size(); ++i) {
    if (const double seconds = profile.calls[i].*period; seconds > 0)
      stacks.push_back({doctor::stack_of(profile, i), seconds});
  }
  std::ranges::sort(stacks, {}, &Stack::frames);
  return stacks;
}

}  // namespace sprat::report
