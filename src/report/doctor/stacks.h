// A profile's tree of calls, as the stacks that were sampled.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "doctor/diagnose.h"

namespace sprat::report {

using Period = double doctor::Call::*;
constexpr std::array periods = {&doctor::Call::seconds, &doctor::Call::outside};

inline doctor::Text name_of(Period period, const doctor::Recording& recording) {
  if (period == &doctor::Call::outside) return {"before and after the loop", "循环之前和之后"};
  if (recording.script.loop_end > recording.script.loop_start) return {"the loop", "训练循环"};
  return {"the run, without imports", "整个运行（不含导入）"};
}

struct Stack {
  std::vector<std::size_t> frames;  ///< The outermost first.
  double seconds = 0;
};

/// Those that took time in `period`, with any that start alike next to each other.
inline std::vector<Stack> stacks_of(const doctor::Profile& profile, Period period) {
  std::vector<Stack> stacks;
  for (const doctor::Call& innermost : profile.calls) {
    if (innermost.*period <= 0) continue;
    Stack& stack = stacks.emplace_back(Stack{{}, innermost.*period});
    for (const doctor::Call* call = &innermost; call != nullptr;) {
      stack.frames.push_back(static_cast<std::size_t>(call->frame));
      const auto caller = static_cast<std::size_t>(call->caller);
      call = caller == 0 ? nullptr : &profile.calls[caller - 1];
    }
    std::ranges::reverse(stack.frames);
  }
  std::ranges::sort(stacks, {}, &Stack::frames);
  return stacks;
}

}  // namespace sprat::report
