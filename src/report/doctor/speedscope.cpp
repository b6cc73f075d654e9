#include "report/doctor/speedscope.h"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "report/doctor/shell.h"
#include "report/doctor/stacks.h"

namespace sprat::report {
namespace {

using nlohmann::ordered_json;

/// speedscope's boxes show only the name, and each line of a function is a frame of its own.
ordered_json speedscope_frame(const doctor::Frame& frame) {
  if (!frame.is_own()) return {{"name", frame.name()}};
  return {{"name", fmt::format("{} ({}:{:.0f})", frame.function, frame.file, frame.line)},
          {"file", frame.file},
          {"line", std::llround(frame.line)}};
}

void add_sampled(ordered_json& profiles, const std::string& name, const doctor::Profile& profile,
                 Period period) {
  const std::vector<Stack> stacks = stacks_of(profile, period);
  if (stacks.empty()) return;
  ordered_json samples;
  ordered_json weights;
  double seconds = 0;
  for (const Stack& stack : stacks) {
    ordered_json& indices = samples.emplace_back();
    for (const doctor::Frame* frame : stack.frames)
      indices.push_back(frame - profile.frames.data());
    weights.push_back(stack.seconds);
    seconds += stack.seconds;
  }
  profiles.push_back({{"type", "sampled"},
                      {"name", name},
                      {"unit", "seconds"},
                      {"startValue", 0},
                      {"endValue", seconds},
                      {"samples", std::move(samples)},
                      {"weights", std::move(weights)}});
}

}  // namespace

ordered_json speedscope_keys(const Recording& recording, const Translator& tr) {
  const doctor::Profile& profile = recording.profile;
  ordered_json profiles;
  for (const Period period : periods)
    add_sampled(profiles, tr(name_of(period, recording)), profile, period);
  if (profiles.empty()) return ordered_json::object();
  ordered_json frames;
  for (const doctor::Frame& frame : profile.frames) frames.push_back(speedscope_frame(frame));
  return {{"$schema", "https://www.speedscope.app/file-format-schema.json"},
          {"name", recording.command.empty() ? "sprat.doctor()" : shell_command(recording.command)},
          {"exporter", "sprat doctor"},
          {"shared", {{"frames", std::move(frames)}}},
          {"profiles", std::move(profiles)}};
}

}  // namespace sprat::report
