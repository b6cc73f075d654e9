// The trials of a search: what each has been trained to, and how they rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "sprat/tune.h"
#include "tune/search/space.h"
#include "tune/trials/dispatcher.h"
#include "tune/trials/validation_plan.h"

namespace sprat::tuning {

/// The most trials that go on to a later round.
inline constexpr std::size_t most_promoted = 48;

/// How much training a round gives each of its trials.
struct Round {
  std::size_t number = 0;  ///< From 1. Round 0 only times the machine.
  double length = 1;       ///< The share of its epochs.
  std::size_t folds = 1;
  std::size_t together = 1;  ///< So many folds at most choose their best epoch together.
  /// A run that the clock cuts to less than this share of its steps is thrown away.
  double least_share = 0.6;
};

struct TrialState {
  SearchPoint point;
  Trial trial;  ///< With no folds until it has finished a round.
  std::uint64_t seed = 0;
  /// For its first splits. None once it is out of the running.
  std::vector<Run> runs;
  double logit_scale = 1;
  std::optional<double> step_seconds;  ///< Of one member on one worker, as last measured.
};

class Study {
 public:
  /// `validation` must outlive this.
  Study(const ValidationPlan& validation, std::uint64_t seed, const MemoryLimits& limits)
      : validation_(validation), seed_(seed), most_weights_(limits.kept) {}

  std::size_t size() const { return states_.size(); }
  const TrialState& operator[](std::size_t index) const { return states_[index]; }
  TrialState& operator[](std::size_t index) { return states_[index]; }

  void add(const SearchPoint& point, Recipe recipe);
  /// Takes back all but the first `size`.
  void truncate(std::size_t size) { states_.resize(size); }

  /// Of all its epochs.
  std::size_t steps(const Recipe& recipe) const;
  /// The same, in the units of `step_work`.
  double work(const Recipe& recipe) const;
  /// Of one member.
  double weights(const Recipe& recipe) const;
  /// Foreseen for one member over all its epochs.
  double member_seconds(std::size_t index) const;

  Request request(std::size_t index, std::vector<std::size_t> splits, double length) const;
  /// What the trial still needs to have done `round`.
  std::vector<Request> requests(std::size_t index, const Round& round) const;

  /// Trains and scores. A trial that there is no time for stays as it was.
  void advance(std::span<const std::size_t> candidates, const Round& round,
               std::optional<double> deadline, Dispatcher& dispatcher);
  void record_time(const Request& request, const Response& response);

  /// Those that have finished a round: later rounds first, then by the metric and the loss, then
  /// the diverged.
  std::vector<std::size_t> ranking() const { return ranked(false); }
  /// Those of the ranking that still have their runs.
  std::vector<std::size_t> survivors() const { return ranked(true); }
  /// The length of the ranking.
  std::size_t finished() const { return finished_; }
  /// As many of `indices` as may go on to a round of `folds`, and at least one.
  std::vector<std::size_t> first_that_fit(std::vector<std::size_t> indices,
                                          std::size_t folds) const;
  /// Frees the runs of all others.
  void keep_only(std::span<const std::size_t> indices);

 private:
  std::vector<std::size_t> ranked(bool with_runs_only) const;
  std::size_t reusable_runs(std::size_t index, const Round& round) const;
  void score(TrialState& state, const Round& round, const Scorer& scorer) const;

  const ValidationPlan& validation_;
  std::uint64_t seed_;
  double most_weights_;
  std::deque<TrialState> states_;
  std::size_t finished_ = 0;
  // Of all batches so far. They start as a guess at a core, which the first batch outweighs.
  double work_done_ = 1e4;
  double seconds_spent_ = 1e-6;
};

}  // namespace sprat::tuning
