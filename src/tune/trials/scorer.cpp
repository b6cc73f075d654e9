#include "tune/trials/scorer.h"

#include <algorithm>
#include <cmath>

#include "model/model_data.h"
#include "train/bag.h"
#include "train/splits.h"

namespace sprat::tuning {
namespace {

/// Every trial has its outputs and its loss.
Network linear_network(const training::Prepared& prepared) {
  return network_for(prepared.encoding, prepared.target, {}, Activation::identity);
}

}  // namespace

Scorer::Scorer(const SearchData& shared, std::vector<RowIndex> rows, std::size_t splits)
    : shared_(shared),
      rows_(std::move(rows)),
      places_(splits),
      objective_(objective_for(shared.prepared.target)) {
  for (std::size_t split = 0; split < splits; ++split) {
    for (const RowIndex row : shared.splits[split].held_out) {
      places_[split].push_back(
          static_cast<std::uint32_t>(std::ranges::lower_bound(rows_, row) - rows_.begin()));
    }
  }
}

Scorer Scorer::of_held_out(const SearchData& shared, std::size_t splits) {
  std::vector<RowIndex> rows;
  for (const MemberRows& split : std::span(shared.splits).first(splits))
    rows.insert(rows.end(), split.held_out.begin(), split.held_out.end());
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return {shared, std::move(rows), splits};
}

Scorer Scorer::of_set_aside(const SearchData& shared) { return {shared, shared.set_aside, 0}; }

RowPredictions Scorer::predict(std::span<const Run> runs, double logit_scale) const {
  const training::Prepared& prepared = shared_.prepared;
  const std::size_t width = objective_->outputs(prepared.target);
  const bool set_aside = places_.empty();
  RowPredictions predictions(size());
  std::vector<double> counts(size());
  std::vector<double> predicted(prepared.target.width());
  for (std::size_t split = 0; split < (set_aside ? runs.size() : places_.size()); ++split) {
    const std::span<const float> outputs = set_aside ? runs[split].set_aside : runs[split].held_out;
    for (std::size_t i = 0; i < outputs.size() / width; ++i) {
      const std::size_t place = set_aside ? i : places_[split][i];
      std::ranges::fill(predicted, 0);
      objective_->add_prediction(prepared.target, outputs.subspan(i * width, width), logit_scale, 1,
                                 predicted.data());
      predictions[place] += predicted[objective_->scored_column(
          prepared.target, prepared.data.targets(rows_[place]))];
      ++counts[place];
    }
  }
  for (std::size_t place = 0; place < size(); ++place) predictions[place] /= counts[place];
  return predictions;
}

double Scorer::row_loss(std::size_t place, double prediction) const {
  const training::Prepared& prepared = shared_.prepared;
  return objective_->prediction_error(prepared.target,
                                      bound_and_shift(*objective_, prepared.target, prediction, 0),
                                      prepared.data.targets(rows_[place]));
}

double Scorer::mean_loss(const RowPredictions& predictions) const {
  WeightedMean sum;
  for (std::size_t place = 0; place < size(); ++place)
    sum.add({weight(place) * row_loss(place, predictions[place]), weight(place)});
  return sum.mean();
}

double Scorer::score(const RowPredictions& predictions) const {
  return objective_->score(mean_loss(predictions), shared_.prepared.target.spread);
}

double Scorer::standard_error(const RowPredictions& predictions) const {
  const double mean = mean_loss(predictions);
  double squares = 0;
  double total = 0;
  for (std::size_t place = 0; place < size(); ++place) {
    squares += std::pow(weight(place) * (row_loss(place, predictions[place]) - mean), 2);
    total += weight(place);
  }
  if (squares == 0) return 0;
  return objective_->score_error(mean, std::sqrt(squares) / total, shared_.prepared.target.spread);
}

void Scorer::write_scores(const RowPredictions& predictions, TuneReport& report) const {
  const training::Prepared& prepared = shared_.prepared;
  report.validation_rows = size();
  report.validation_loss = score(predictions);
  report.validation_error = standard_error(predictions);
  // A refit on a stream lists no rows to train on.
  const std::vector<RowIndex>& listed = shared_.splits.front().rows;
  const WeightedMean constant = objective_->baseline_error(
      objective_->outputs(prepared.target), prepared.data,
      listed.empty() ? training::rows_other_than(rows_, prepared.data) : listed, rows_);
  report.constant_loss = objective_->score(constant.mean(), prepared.target.spread);
}

std::vector<Run> runs_of(TrialOutput finish) {
  std::vector<Run> runs;
  runs.reserve(finish.members.size());
  for (std::size_t i = 0; i < finish.members.size(); ++i) {
    runs.push_back({std::move(finish.members[i]), std::move(finish.held_out[i]),
                    std::move(finish.set_aside[i])});
  }
  return runs;
}

infer::HeldOutOutputs held_out_outputs(const SearchData& shared, std::span<const Run> runs,
                                       double logit_scale) {
  infer::HeldOutOutputs outputs = {.logit_scale = logit_scale};
  for (std::size_t split = 0; split < runs.size(); ++split) {
    outputs.rows.emplace_back(shared.splits[split].held_out);
    outputs.outputs.emplace_back(runs[split].held_out);
  }
  return outputs;
}

double logit_scale_of(const SearchData& shared, std::span<const Run> runs) {
  Job job = {linear_network(shared.prepared)};
  std::vector<Outputs> outputs;
  for (std::size_t split = 0; split < runs.size(); ++split) {
    job.members.push_back({.held_out = shared.splits[split].held_out});
    outputs.push_back(runs[split].held_out);
  }
  return training::calibrate(job, shared.prepared.data, outputs);
}

}  // namespace sprat::tuning
