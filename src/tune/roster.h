// The trials of a search: what each has been trained to, and how they rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <vector>

#include "sprat/tune.h"
#include "tune/dispatch.h"
#include "tune/space.h"
#include "tune/track.h"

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

struct Entrant {
  SearchPoint point;
  Trial trial;  ///< With no folds until it has finished a round.
  std::uint64_t seed = 0;
  /// For its first lanes. None once it is out of the running.
  std::vector<Run> runs;
  double sharpness = 1;
  std::optional<double> step_seconds;  ///< Of one member on one worker, as last measured.
};

class Roster {
 public:
  /// `track` must outlive this.
  Roster(const Track& track, std::uint64_t seed, const Room& room)
      : track_(track), seed_(seed), most_weights_(room.kept) {}

  std::size_t size() const { return entrants_.size(); }
  const Entrant& operator[](std::size_t index) const { return entrants_[index]; }
  Entrant& operator[](std::size_t index) { return entrants_[index]; }

  void enter(const SearchPoint& point, Recipe recipe);
  /// Takes back all but the first `size`.
  void withdraw(std::size_t size) { entrants_.resize(size); }

  /// Of all its epochs.
  std::size_t steps(const Recipe& recipe) const;
  /// The same, in the units of `step_work`.
  double work(const Recipe& recipe) const;
  /// Of one member.
  double weights(const Recipe& recipe) const;
  /// Foreseen for one member over all its epochs.
  double member_seconds(std::size_t index) const;

  Errand errand(std::size_t index, std::vector<std::size_t> lanes, double length) const;
  /// What the trial still needs to have done `round`.
  std::vector<Errand> errands(std::size_t index, const Round& round) const;

  /// Trains and scores. A trial that there is no time for stays as it was.
  void advance(std::span<const std::size_t> entrants, const Round& round,
               std::optional<double> deadline, Dispatcher& dispatcher);
  void record_time(const Errand& errand, const Delivery& delivery);

  /// Those that have finished a round: later rounds first, then lower losses, then the diverged.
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
  void score(Entrant& entrant, const Round& round, const Examiner& examiner) const;

  const Track& track_;
  std::uint64_t seed_;
  double most_weights_;
  std::deque<Entrant> entrants_;
  std::size_t finished_ = 0;
  // Of all heats so far. They start as a guess at a core, which the first heat outweighs.
  double work_done_ = 1e4;
  double seconds_spent_ = 1e-6;
};

}  // namespace sprat::tuning
