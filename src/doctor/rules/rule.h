// Each .cpp file under this folder is one cause, named after the file. It defines `rule` in a
// namespace of that name, and CMake lists it in doctor/causes.h. Those in `lines` judge one line.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "doctor/causes.h"
#include "doctor/diagnose.h"
#include "doctor/run.h"

namespace sprat::doctor {

/// What a rule adds to the finding about a slow line.
struct Cure {
  std::vector<Sentence> fix;
  double least_share = 0.3;  ///< Of the loop. With less, the line is no fault.
  bool saves_all = false;    ///< Next to none of the line's time would be left.
  std::vector<std::string_view> explains;
  Place decider;  ///< A line that decides how often it runs, and is named in its place.
  bool may_be_needed = false;  ///< Then the finding is only `info`.
};

/// A cause has one or more checks, which are pure functions. `diagnose` fills in a finding's cause
/// and title, and the place of one that is about a loader.
struct Rule {
  Text title;
  std::optional<Finding> (*check_run)(const Run&) = nullptr;
  /// For each loader that the loop waits for.
  std::optional<Finding> (*check_loader)(const Loader&, const Run&) = nullptr;
  bool judges_sprats_loader = false;  ///< Which otherwise answers for its own workers.
  /// For each of the user's lines that takes time. The first rule to know it decides.
  std::optional<Cure> (*cure_line)(const Suspect&, const Run&) = nullptr;
  /// If no other check gives a warning.
  std::optional<Finding> (*check_last)(const Run&) = nullptr;
  /// For each loader under --try-workers, which runs no other check.
  std::optional<Finding> (*check_trials)(const Loader&) = nullptr;
  int tie_break = 1000;  ///< Among findings of one weight the lowest goes first, then by name.
};

constexpr double mebibyte = 1 << 20;
constexpr double shortest_window = 0.8;  ///< Seconds. Less is too few samples.

inline Severity severity_of(bool matters, bool critical) {
  return !matters ? Severity::info : critical ? Severity::critical : Severity::warning;
}

/// A moment's loop is no fault, however it is spent.
inline bool is_noticeable(const Run& run, double seconds) {
  return seconds >= std::max(0.25, 0.03 * run.recording.seconds);
}

/// A finding that is as severe as its saving is large, or nothing if that is under a tenth of the
/// work.
inline std::optional<Finding> lost_time(const Run& run, Saving saving) {
  const double share = ratio(saving.seconds, run.loop > 0 ? run.loop : run.working.seconds());
  if (share < 0.1) return {};
  const bool large = share >= 0.4 && !saving.at_most && saving.seconds >= 1;
  return Finding{.severity = severity_of(is_noticeable(run, saving.seconds), large),
                 .saving = saving,
                 .weight = share};
}

/// The time that would be saved if `cores` could be used in place of those that were.
inline Saving saving_with(const Run& run, double cores) {
  const double share = 1 - ratio(run.working.mean(&Sample::cpu), std::min(run.demand(), cores));
  return {run.working.seconds() * std::max(share, 0.0), true};
}

/// The first item with the largest key, or null if there is none.
template <typename Item, typename Key>
const Item* largest(const std::vector<Item>& items, Key key) {
  return items.empty() ? nullptr : &*std::ranges::max_element(items, {}, key);
}

inline const Loader* with_most_workers(const Script& script) {
  const Loader* most = largest(script.loaders, &Loader::workers);
  return most != nullptr && most->workers > 0 ? most : nullptr;
}

/// With its share, what it calls, how often, and whether its cost grows. Nothing if it is small.
std::optional<Finding> line_finding(const Suspect& suspect, const Run& run, const Cure& cure);

/// Outside the loop, or at one point of it.
inline bool is_once(const Suspect& suspect, const Run& run) {
  const bool could_repeat = suspect.phase == Phase::loading && run.script.steps == 0;
  return suspect.outside || (suspect.line->visits < 2 && !could_repeat);
}

/// Outside learning and loading, and more than a few times.
inline bool is_repeated(const Suspect& suspect, const Run& run) {
  return suspect.phase == Phase::other && !is_once(suspect, run) && suspect.line->visits >= 3;
}

inline bool is_in_every_step(const Suspect& suspect, const Run& run) {
  const double apart = run.lines.steps_apart(suspect);
  return apart > 0 && apart < 1.5;
}

inline bool grows(const Suspect& suspect, const Run& run) {
  const auto growth = run.lines.growth(suspect);
  return growth && growth->grows;
}

/// Whether it is an assignment with its own target on the right, as in `h = cell(x, h)`.
bool feeds_itself(std::string_view code);

/// For a line that has to be slow, so that no later rule takes it.
inline Cure no_fault() { return {.least_share = std::numeric_limits<double>::infinity()}; }

/// For work that the right call does in next to no time.
inline Cure wrong_way(Text fix) { return {{{fix}}, 0.2, true}; }

/// For work that no step needs. In every step, even a small share of it is a fault.
inline Cure waste(Text fix, const Suspect& suspect, const Run& run) {
  return {{{fix}}, is_in_every_step(suspect, run) ? 0.15 : Cure().least_share, true};
}

/// The line that set it, or failing that the call of `backward`.
inline Place place_of_setting(const Run& run, const std::string& name) {
  const Place place = run.script.setting(name).place;
  return place.file.empty() ? run.script.model.place : place;
}

/// A warning, if a switch that slows every line is on in most steps. `evidence` gets that share.
inline std::optional<Finding> setting_left_on(const Run& run, const std::string& name,
                                              Text evidence, Text fix) {
  const double share = run.script.setting(name).share;
  if (share < 0.5 || !is_noticeable(run, run.loop)) return {};
  return Finding{.severity = Severity::warning,
                 .evidence = {{evidence, {share}}},
                 .fix = {{fix}},
                 .place = place_of_setting(run, name),
                 .weight = 0.4,
                 .explains = {cause::model_too_small, cause::memory_leak, cause::per_item_fetch}};
}

// Evidence that several causes give.
constexpr Text script_error{"The script met this error: {0}", "脚本遇到了这个错误：{0}"};
constexpr Text gpu_fluctuates{"The GPU's use rises and falls like a comb, around a mean of {0:%}.",
                              "GPU 使用率像梳子一样忽高忽低，平均为 {0:%}。"};
constexpr Text gpu_low{"The GPU's use averages {0:%}.", "GPU 的平均使用率为 {0:%}。"};

/// Use fluctuates if its 5th percentile is under 10% and its 95th over 70%.
inline Sentence describe_gpu_use(const Run& run) {
  const bool fluctuates =
      run.working.mean(&Sample::gpu_idle) > 0.05 && run.working.mean(&Sample::gpu_busy) > 0.05;
  return {fluctuates ? gpu_fluctuates : gpu_low, {run.gpu_use().value_or(0)}};
}

}  // namespace sprat::doctor
