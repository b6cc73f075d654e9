// How good predictions are, in a form that can be averaged before it is scored.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "sprat/tune.h"
#include "tune/heat.h"

namespace sprat::tuning {

/// For each of some rows, the predicted value or the probability given to its own label. Those of
/// an ensemble are the weighted mean of its parts'.
using Marks = std::vector<double>;

/// One trained member of a trial.
struct Run {
  Parameters parameters;
  Outputs held_out;
  Outputs set_aside;
};

/// Takes a Finish apart by lane.
std::vector<Run> runs_of(Finish finish);

/// Scores on one set of rows.
class Examiner {
 public:
  /// On the rows that the first `lanes` hold out. Run `i` must be of lane `i`.
  static Examiner of_held_out(const Course& course, std::size_t lanes);
  static Examiner of_set_aside(const Course& course);

  std::size_t size() const { return rows_.size(); }
  double weight(std::size_t place) const { return course_.prepared.data.weight(rows_[place]); }

  /// A row's mark is the mean over the runs that did not train on it.
  Marks marks(std::span<const Run> runs, double sharpness) const;

  /// Log loss or squared error, not weighted.
  double row_loss(std::size_t place, double mark) const;
  /// The weighted mean of those.
  double mean_loss(const Marks& marks) const;
  /// Log loss or RMSE.
  double score(const Marks& marks) const;
  /// As the report's validation figures.
  void write_scores(const Marks& marks, TuneReport& report) const;

 private:
  double standard_error(const Marks& marks) const;
  Examiner(const Course& course, std::vector<RowIndex> rows, std::size_t lanes);

  const Course& course_;
  std::vector<RowIndex> rows_;  ///< Rising.
  /// For each lane, where its held-out rows are in `rows_`. Empty for the rows set aside.
  std::vector<std::vector<std::uint32_t>> places_;
  bool regression_;
};

/// As `calibrate` gives it for the runs' held-out outputs.
double sharpness_of(const Course& course, std::span<const Run> runs);

}  // namespace sprat::tuning
