#include "doctor/sampling/call_tree.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace sprat::doctor {
namespace {

constexpr std::size_t most_stages = 24;
constexpr std::size_t most_traced = 8192;
constexpr std::size_t most_quoted = 150;
/// A line with less is not quoted: it says nothing of speed, and may hold a password.
constexpr double least_quoted_share = 0.002;

void merge_pairs(std::vector<double>& stages) {
  std::vector<double> merged((stages.size() + 1) / 2);
  for (std::size_t i = 0; i < stages.size(); ++i) merged[i / 2] += stages[i];
  stages = std::move(merged);
}

/// More digits would only fill the file.
double to_microseconds(double seconds) { return std::round(seconds * 1e6) / 1e6; }

}  // namespace

void CallTree::advance(std::uint64_t steps, std::uint64_t progress) {
  if (progress == progress_) return;
  for (const std::size_t index : std::exchange(pending_, {})) {
    Node& node = nodes_[index];
    (is_in_loop() ? node.seconds : node.outside) += std::exchange(node.pending, 0);
  }
  if (!is_in_loop()) {
    usage_.clear();
    samples_ = clock_ = 0;
    stage_seconds_ = first_stage_seconds;
    stage_steps_ = {0};
  }
  stage_steps_.back() += static_cast<double>(steps - std::min(steps, steps_));
  steps_ = steps;
  progress_ = progress;
  loop_samples_ = samples_;
  loop_clock_ = clock_;
}

void CallTree::pass_time(double seconds) {
  ++samples_;
  total_ += seconds;
  clock_ += seconds;
  while (clock_ >= stage_seconds_ * most_stages) {
    stage_seconds_ *= 2;
    merge_pairs(stage_steps_);
    for (auto& entry : usage_) merge_pairs(entry.second.stages);
  }
  stage_steps_.resize(static_cast<std::size_t>(clock_ / stage_seconds_) + 1);
}

void CallTree::note_use(const Frame& frame, double seconds) {
  Usage& usage = usage_[{frame.file, frame.line}];
  if (usage.last_sample == samples_) return;  // It is on the stack twice.
  const bool is_first = usage.samples == 0;
  if (is_first || (steps_ > 0 ? steps_ != usage.last_step : usage.last_sample + 1 < samples_)) {
    ++usage.visits;
  }
  if (!is_first) usage.stride = std::gcd(usage.stride, steps_ - usage.last_step);
  ++usage.samples;
  usage.last_sample = samples_;
  usage.last_step = steps_;
  usage.stages.resize(stage_steps_.size());
  usage.stages.back() += seconds;
}

void CallTree::add(const Stack& stack, double seconds, std::uint64_t steps,
                   std::uint64_t progress) {
  advance(steps, progress);
  if (stack.empty() || seconds <= 0) return;
  if (nodes_.size() + Profile::deepest > Profile::most_calls) prune();
  pass_time(seconds);
  std::size_t caller = 0;
  for (std::size_t depth = 0; depth < stack.size(); ++depth) {
    // A very deep stack keeps its two ends.
    constexpr std::size_t half = Profile::deepest / 2;
    if (depth >= half && depth + half < stack.size()) continue;
    const auto [entry, is_new] = index_.try_emplace({caller, stack[depth]}, nodes_.size());
    if (is_new) nodes_.push_back({caller, stack[depth]});
    if (stack[depth].is_own()) note_use(stack[depth], seconds);
    caller = entry->second + 1;
  }
  if (nodes_[caller - 1].pending == 0) pending_.push_back(caller - 1);
  nodes_[caller - 1].pending += seconds;
}

void CallTree::add(const Trace& trace) {
  is_traced_ |= trace.whole;
  for (const TracedLine& line : trace.lines) {
    if (traced_.size() >= most_traced) return;
    TracedLine& known = traced_[{line.file, line.line}];
    known.runs = std::max(known.runs, line.runs);
    known.learns |= line.learns;
    known.frozen |= line.frozen;
    known.in_layer |= line.in_layer;
  }
}

/// Keeps the heavier half of the calls. The others' time goes to their callers.
void CallTree::prune() {
  std::vector<double> weights(nodes_.size() + 1);
  for (std::size_t i = nodes_.size(); i > 0; --i) {
    const Node& node = nodes_[i - 1];
    weights[i] += node.seconds + node.outside + node.pending;
    weights[node.caller] += weights[i];
  }
  std::vector<double> sorted = weights;
  std::ranges::sort(sorted);
  const double least = sorted[sorted.size() / 2];

  std::vector<std::size_t> places = {0};  // Each as a `caller`.
  std::map<Site, Usage> usage;
  index_.clear();
  pending_.clear();
  for (Node& node : std::exchange(nodes_, {})) {
    const std::size_t caller = places[node.caller];
    if (weights[places.size()] > least) {
      usage.insert(usage_.extract({node.frame.file, node.frame.line}));
      index_[{caller, node.frame}] = nodes_.size();
      nodes_.push_back({caller, node.frame});
      places.push_back(nodes_.size());
    } else {
      places.push_back(caller);
    }
    if (places.back() == 0) continue;
    Node& heir = nodes_[places.back() - 1];
    if (heir.pending == 0 && node.pending > 0) pending_.push_back(places.back() - 1);
    heir.seconds += node.seconds;
    heir.outside += node.outside;
    heir.pending += node.pending;
  }
  usage_ = std::move(usage);
}

std::vector<SourceLine> CallTree::source_lines(const std::map<Site, double>& shares,
                                               Sources& sources) const {
  std::vector<double> sorted;
  sorted.reserve(shares.size());
  for (const auto& entry : shares) sorted.push_back(entry.second);
  std::ranges::sort(sorted, std::greater<>());
  const double least =
      std::max(least_quoted_share, sorted.size() > most_quoted ? sorted[most_quoted] : 0);

  std::map<Site, SourceLine> lines;
  for (const auto& [site, share] : shares) {
    lines.try_emplace(site, SourceLine{.file = sources.name_of(site.first), .line = site.second});
    for (double number = share > least ? site.second : 0; number > 0;) {
      SourceLine& line = lines[{site.first, number}] = sources.line_at(site.first, number);
      number = line.header;
    }
  }
  std::vector<SourceLine> listed;
  for (auto& [site, line] : lines) {
    if (const auto traced = traced_.find(site); traced != traced_.end()) {
      line.learns = traced->second.learns;
      line.frozen = traced->second.frozen;
      line.in_layer = traced->second.in_layer;
      line.runs = traced->second.runs;
    }
    if (const auto usage = usage_.find(site); usage != usage_.end()) {
      line.samples = usage->second.samples;
      line.visits = usage->second.visits;
      line.stride = static_cast<double>(usage->second.stride);
      if (!line.code.empty()) line.stages = usage->second.stages;
      for (double& seconds : line.stages) seconds = to_microseconds(seconds);
    }
    listed.push_back(std::move(line));
  }
  return listed;
}

Profile CallTree::profile(Sources& sources) const {
  if (nodes_.empty()) return {};
  Profile profile{.stage_steps = stage_steps_,
                  .samples = is_in_loop() ? loop_samples_ : samples_,
                  .traced = is_traced_};
  if (is_in_loop())
    profile.stage_steps.resize(static_cast<std::size_t>(loop_clock_ / stage_seconds_) + 1);
  std::map<Frame, std::size_t> indices;
  double inside = 0;
  for (const Node& node : nodes_) {
    const auto [entry, is_new] = indices.try_emplace(node.frame, profile.frames.size());
    if (is_new) profile.frames.push_back(node.frame);
    profile.calls.push_back({static_cast<double>(node.caller), static_cast<double>(entry->second),
                             to_microseconds(is_in_loop() ? node.seconds : node.pending),
                             to_microseconds(is_in_loop() ? node.outside + node.pending : 0)});
    inside += profile.calls.back().seconds;
  }

  // Time outside the loop has to be two fifths of all before its line is quoted.
  std::map<Site, double> shares;
  std::vector<double> beneath(nodes_.size() + 1);
  for (std::size_t i = nodes_.size(); i > 0; --i) {
    const Call& call = profile.calls[i - 1];
    const Node& node = nodes_[i - 1];
    beneath[i] += call.seconds / std::max(inside, 1e-9) + call.outside / total_ / 200;
    beneath[node.caller] += beneath[i];
    if (node.frame.is_own()) shares[{node.frame.file, node.frame.line}] += beneath[i];
  }
  profile.lines = source_lines(shares, sources);
  for (Frame& frame : profile.frames) {
    if (frame.is_own()) frame.file = sources.name_of(frame.file);
  }
  return profile;
}

}  // namespace sprat::doctor
