#include "doctor/attribution.h"

#include <algorithm>
#include <numeric>
#include <tuple>

#include "doctor/run.h"

namespace sprat::doctor {
namespace {

constexpr std::size_t most_hot_lines = 50;

/// One may call another, as validation ends with a checkpoint. This is where the last begins.
Frames::iterator side_job_in(Frames beneath) {
  auto job = beneath.end();
  for (auto frame = beneath.begin(); frame != beneath.end(); ++frame) {
    if (is_side_job(*frame) && (job == beneath.end() || (*job)->file != (*frame)->file))
      job = frame;
  }
  return job;
}

/// The first frame that a reader would know, which wrappers and private functions are not.
std::string call_name(Frames beneath) {
  const auto is_known = [](const Frame* frame) {
    const std::string& name = frame->function;
    const std::string_view last = std::string_view(name).substr(name.rfind('.') + 1);
    return !frame->is_own() && !mentions(name, {"<", "wrap", "decorat"}) &&
           (!last.starts_with('_') || last.ends_with("__"));
  };
  auto known = side_job_in(beneath);
  if (known == beneath.end()) known = std::ranges::find_if(beneath, is_known);
  if (known == beneath.end()) {  // Then the package is all that can be said.
    known = std::ranges::find_if_not(beneath, &Frame::is_own);
    if (known == beneath.end()) return "";
    if (mentions((*known)->function, {"<"}))
      return (*known)->file.substr(0, (*known)->file.find('.'));
  }
  const Frame& frame = **known;
  if (frame.file.empty()) return frame.function.substr(frame.function.starts_with('.') ? 1 : 0);
  // What a package keeps in a private module, it offers under its own name.
  const bool is_private = mentions(frame.file, {"._"});
  return frame.file.substr(0, is_private ? frame.file.find('.') : std::string::npos) + "." +
         frame.function;
}

template <typename Key>
Key heaviest(const std::map<Key, double>& weights) {
  const auto weight = [](const auto& entry) { return entry.second; };
  return weights.empty() ? Key() : std::ranges::max_element(weights, {}, weight)->first;
}

/// The call that has most of the time, or "" if none has.
std::string dominant(const std::map<std::string, double>& calls, double seconds) {
  const std::string name = heaviest(calls);
  return !calls.empty() && calls.at(name) > 0.5 * seconds ? name : "";
}

class HotLines {
 public:
  void add(const SourceLine& line, Frames beneath, Phase phase, double seconds) {
    Sums& sums = lines_[&line];
    sums.seconds += seconds;
    sums.phases[phase] += seconds;
    sums.calls[call_name(beneath)] += seconds;
  }

  std::vector<HotLine> largest(double total) const {
    std::vector<HotLine> found;
    for (const auto& [line, sums] : lines_) {
      if (line->line <= 0) continue;
      found.push_back({place_of(*line), sums.seconds / total, sums.seconds, heaviest(sums.phases),
                       line->samples >= 8 ? dominant(sums.calls, sums.seconds) : ""});
    }
    std::ranges::stable_sort(found, std::greater<>(), &HotLine::seconds);
    found.resize(std::min(found.size(), most_hot_lines));
    return found;
  }

 private:
  struct Sums {
    double seconds = 0;
    std::map<Phase, double> phases;
    std::map<std::string, double> calls;
  };

  std::map<const SourceLine*, Sums> lines_;
};

class Suspects {
 public:
  explicit Suspects(const Phases& phases) : phases_(phases) {}

  void add(Frames stack, Phase phase, double seconds, bool outside) {
    if (seconds <= 0) return;
    // Of a loader's time, only the dataset's lines are the user's to answer for.
    const auto loader = std::ranges::find_if(stack, is_loader);
    const Owners owners =
        owners_in(phase == Phase::loading ? Frames(loader, stack.end()) : stack, phase);
    const Frame* charged = owners.last_idle != nullptr ? owners.last_idle : owners.innermost;
    if (phase == Phase::loading && charged == nullptr && !outside) {
      const SourceLine* block = block_of(Frames(stack.begin(), loader), Phase::other);
      if (block != nullptr) loading_[block] += seconds;
    }
    if (charged == nullptr || phases_.line(*charged).line <= 0) return;
    const Frames beneath(std::find(stack.rbegin(), stack.rend(), charged).base(), stack.end());

    // A framework's `fit` answers for each of its callbacks, but not for its own overhead, nor for
    // compiling them.
    const bool is_fit = phase == Phase::other && owners.last_idle == nullptr &&
                        has_call(beneath, {"Trainer.", "trainer.trainer", "keras."});
    const auto job = is_fit ? side_job_in(beneath) : beneath.end();
    if (is_fit && (job == beneath.end() || has_call(beneath, {"cache_miss", "trace_function"})))
      return;

    const SourceLine& line = phases_.line(*charged);
    Suspect& suspect = suspects_[{&line, phase, outside, is_fit ? (*job)->file : ""}];
    suspect.line = &line;
    suspect.phase = phase;
    suspect.outside = outside;
    suspect.is_job = is_fit;
    suspect.in_worker |= has_call(stack, {"_try_get_data"});
    suspect.in_validation |= std::ranges::any_of(stack, is_validation);
    suspect.seconds += seconds;
    suspect.stretches.push_back({{beneath.begin(), beneath.end()}, seconds});
    if (owners.first_idle != nullptr && &phases_.line(*owners.first_idle) != &line) {
      suspect.caller = &phases_.line(*owners.first_idle);
    }
    suspect.block = block_of(phase == Phase::loading ? Frames(loader, stack.end()) : stack, phase);
  }

  /// A line that is large by itself does not count towards its block.
  std::vector<Suspect> largest(double large, bool by_blocks) {
    std::vector<Suspect> found;
    found.reserve(suspects_.size());
    for (auto& entry : suspects_) found.push_back(std::move(entry.second));
    std::ranges::stable_sort(found, std::greater<>(), &Suspect::seconds);
    std::map<std::pair<const SourceLine*, Phase>, Suspect*> speakers;
    for (Suspect& each : found) {
      Suspect* speaker = &each;
      if (by_blocks && each.block != nullptr && !each.outside) {
        speaker = speakers.try_emplace({each.block, each.phase}, &each).first->second;
      }
      (each.seconds < large ? speaker : &each)->block_seconds += each.seconds;
    }
    for (const auto& [block, seconds] : loading_) {
      const auto speaker = speakers.find({block, Phase::other});
      if (speaker == speakers.end() || speaker->second->seconds < 0.2 * seconds) continue;
      speaker->second->block_seconds += seconds;
      speaker->second->block_loads = true;
    }
    return found;
  }

 private:
  /// The user's frames in a stack. One is idle if no learning goes on in it.
  struct Owners {
    const Frame* first_idle = nullptr;
    const Frame* last_idle = nullptr;
    const Frame* innermost = nullptr;
  };

  Owners owners_in(Frames stack, Phase phase) const {
    Owners owners;
    for (const Frame* frame : stack) {
      if (!frame->is_own()) continue;
      owners.innermost = frame;
      const SourceLine& line = phases_.line(*frame);
      if (phase == Phase::learning || phases_.trains(line) || phases_.heads_training(line))
        continue;
      owners.last_idle = frame;
      if (owners.first_idle == nullptr) owners.first_idle = frame;
    }
    return owners;
  }

  /// Around the line at which a stack leaves the training. A framework's validation is one block.
  const SourceLine* block_of(Frames stack, Phase phase) const {
    const auto validation = std::ranges::find_if(stack, is_validation);
    const Owners owners = owners_in(Frames(stack.begin(), validation), phase);
    if (owners.first_idle != nullptr) return &block_around(phases_.line(*owners.first_idle), phase);
    if (owners.innermost == nullptr) return nullptr;
    const SourceLine& line = phases_.line(*owners.innermost);
    if (phase == Phase::learning) return &block_around(line, phase);
    return validation != stack.end() ? &line : nullptr;
  }

  /// For a line that learns, the loop that repeats it within a step.
  const SourceLine& block_around(const SourceLine& line, Phase phase) const {
    const SourceLine* block = &line;
    for (int depth = 0; depth < 100 && block->header > 0; ++depth) {  // Python allows no more.
      const SourceLine& header = phases_.line(block->file, block->header);
      const bool is_part = phase == Phase::learning
                               ? header.runs >= std::max(line.runs, 2.0)
                               : !phases_.heads_training(header) && !phases_.trains(header);
      if (!is_part || header.code.starts_with("class ")) break;
      block = &header;
    }
    return *block;
  }

  const Phases& phases_;
  std::map<std::tuple<const SourceLine*, Phase, bool, std::string>, Suspect> suspects_;
  std::map<const SourceLine*, double>
      loading_;  ///< For blocks that do not train, such as validation.
};

}  // namespace

double Suspect::share_in(std::initializer_list<std::string_view> parts) const {
  double sum = 0;
  for (const Stretch& each : stretches) sum += has_call(each.beneath, parts) ? each.seconds : 0;
  return ratio(sum, seconds);
}

bool Suspect::calls(std::initializer_list<std::string_view> parts) const {
  const std::string code = line->code.substr(0, line->code.find('#'));
  return share_in(parts) > 0.5 || (main_call().empty() && has_word(code, parts));
}

std::string Suspect::main_call() const {
  std::map<std::string, double> names;
  for (const Stretch& each : stretches) names[call_name(each.beneath)] += each.seconds;
  return dominant(names, seconds);
}

Attribution::Attribution(const Recording& recording, bool on_gpu)
    : profile(recording.profile), steps(recording.script.steps), seconds(profile.seconds()) {
  const Phases judge(recording, on_gpu);
  HotLines hot;
  Suspects found(judge);
  for (std::size_t i = 0; i < profile.calls.size(); ++i) {
    const Call& call = profile.calls[i];
    const std::vector<const Frame*> stack = stack_of(profile, i);
    const Phase phase = phases.emplace_back(judge.of(stack));
    found.add(stack, phase, call.seconds, false);
    found.add(stack, phase, call.outside, true);
    if (call.seconds <= 0) continue;
    phase_seconds[static_cast<std::size_t>(phase)] += call.seconds;
    const Frames beneath = beneath_own(stack);
    knows_learning |= steps > 0 || has_call(beneath, {"sprat.torch.training"});
    if (beneath.size() == stack.size()) continue;
    hot.add(judge.line(*stack[stack.size() - beneath.size() - 1]), beneath, phase, call.seconds);
  }
  const double loop = recording.script.loop_seconds();
  is_partial = loop > 2 && seconds < 0.25 * loop;
  knows_learning &= !is_partial;
  hot_lines = hot.largest(seconds);
  suspects = found.largest(0.3 * seconds, knows_learning);
}

double Attribution::share_of(Phase phase) const {
  return ratio(phase_seconds[static_cast<std::size_t>(phase)], seconds);
}

double Attribution::share_in(std::initializer_list<std::string_view> parts) const {
  double sum = 0;
  for (std::size_t i = 0; i < profile.calls.size(); ++i) {
    const double own = profile.calls[i].seconds;
    if (own > 0 && has_call(stack_of(profile, i), parts)) sum += own;
  }
  return ratio(sum, seconds);
}

double Attribution::steps_apart(const Suspect& suspect) const {
  const SourceLine& line = *suspect.line;
  if (suspect.is_job || steps <= 0 || line.visits < 2) return 0;
  // A line that outlasts the gap between samples is seen each time. A shorter one is mostly missed,
  // but the steps in which it was seen still have its period.
  const bool is_always_seen = line.samples >= 2 * line.visits;
  const double counted = steps / line.visits;
  return is_always_seen && counted > 1.5 * line.stride ? counted : line.stride;
}

std::optional<Growth> Attribution::growth(const Suspect& suspect) const {
  const SourceLine& line = *suspect.line;
  const std::size_t count = profile.stage_steps.size();
  // Waits for workers come in waves.
  const double enough = suspect.in_worker ? 200 : 40;
  if (suspect.is_job || count < 8 || line.samples < enough || line.visits < 8) return {};
  const auto quarter = [&](const std::vector<double>& values, std::size_t from) {
    double sum = 0;
    for (std::size_t i = from; i < std::min(from + count / 4, values.size()); ++i) sum += values[i];
    return sum;
  };
  const std::size_t last = count - 1 - count / 4;  // The very last is cut short.
  const double early_steps = quarter(profile.stage_steps, 0);
  const double late_steps = quarter(profile.stage_steps, last);
  if (early_steps < 2 || late_steps < 2) return {};
  const double early = quarter(line.stages, 0);
  const double late = quarter(line.stages, last);
  // A machine that gets busier slows every line, and leaves their shares as they were.
  const bool grows = late / late_steps >= 1.7 * early / early_steps && late > 1.08 * early;
  return Growth{early / early_steps, late / late_steps, grows};
}

}  // namespace sprat::doctor
