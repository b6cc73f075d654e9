// How good predictions are, in a form that can be averaged before it is scored.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "infer/held_out.h"
#include "sprat/tune.h"
#include "tune/trials/batch.h"

namespace sprat::tuning {

/// For each of some rows, the predicted value or the probability given to its own label. Those of
/// an ensemble are the weighted mean of its parts'.
using RowPredictions = std::vector<double>;

/// One trained member of a trial.
struct Run {
  Parameters parameters;
  Outputs held_out;
  Outputs set_aside;
};

/// Takes a TrialOutput apart by split.
std::vector<Run> runs_of(TrialOutput finish);

/// Scores on one set of rows.
class Scorer {
 public:
  /// On the rows that the first `splits` hold out. Run `i` must be of split `i`.
  static Scorer of_held_out(const SearchData& shared, std::size_t splits);
  static Scorer of_set_aside(const SearchData& shared);

  const Objective& objective() const { return *objective_; }
  std::size_t size() const { return rows_.size(); }
  double weight(std::size_t place) const { return shared_.prepared.data.weight(rows_[place]); }

  /// A row's prediction is the mean over the runs that did not train on it.
  RowPredictions predict(std::span<const Run> runs, double logit_scale) const;

  /// The objective's, not weighted.
  double row_loss(std::size_t place, double prediction) const;
  /// The weighted mean of those.
  double mean_loss(const RowPredictions& predictions) const;
  /// As users see it, such as RMSE for the squared error.
  double score(const RowPredictions& predictions) const;
  /// As the report's validation figures.
  void write_scores(const RowPredictions& predictions, TuneReport& report) const;

 private:
  double standard_error(const RowPredictions& predictions) const;
  Scorer(const SearchData& shared, std::vector<RowIndex> rows, std::size_t splits);

  const SearchData& shared_;
  std::vector<RowIndex> rows_;  ///< Rising.
  /// For each split, where its held-out rows are in `rows_`. Empty for the rows set aside.
  std::vector<std::vector<std::uint32_t>> places_;
  ObjectivePtr objective_;
};

/// Run `i` is of split `i`.
infer::HeldOutOutputs held_out_outputs(const SearchData& shared, std::span<const Run> runs,
                                       double logit_scale);

/// As `calibrate` gives it for the runs' held-out outputs.
double logit_scale_of(const SearchData& shared, std::span<const Run> runs);

}  // namespace sprat::tuning
