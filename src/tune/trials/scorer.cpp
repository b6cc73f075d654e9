#include "tune/trials/scorer.h"

#include <algorithm>
#include <cmath>

#include "infer/link.h"
#include "infer/losses.h"
#include "model/model_data.h"
#include "train/bag.h"

namespace sprat::tuning {
namespace {

/// Every trial has its outputs and its loss.
Network linear_network(const training::Prepared& prepared) {
  return network_for(prepared.encoding, prepared.target, {}, Activation::identity);
}

/// Where a row's own label is among the model's.
std::size_t label_of(const features::Target& target, float encoded) {
  if (target.labels.size() == 2) return encoded > 0 ? target.positive : 1 - target.positive;
  return target.labels.empty() ? 0 : static_cast<std::size_t>(encoded);
}

}  // namespace

Scorer::Scorer(const SearchData& shared, std::vector<RowIndex> rows, std::size_t splits)
    : shared_(shared),
      rows_(std::move(rows)),
      places_(splits),
      regression_(shared.prepared.target.task == Task::regression) {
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

RowPredictions Scorer::predict(std::span<const Run> runs, double sharpness) const {
  const training::Prepared& prepared = shared_.prepared;
  const Network network = linear_network(prepared);
  const std::size_t width = network.outputs();
  const bool set_aside = places_.empty();
  RowPredictions predictions(size());
  std::vector<double> counts(size());
  std::vector<double> meaning(prepared.target.width());
  for (std::size_t split = 0; split < (set_aside ? runs.size() : places_.size()); ++split) {
    const std::span<const float> outputs = set_aside ? runs[split].set_aside : runs[split].held_out;
    for (std::size_t i = 0; i < outputs.size() / width; ++i) {
      const std::size_t place = set_aside ? i : places_[split][i];
      std::ranges::fill(meaning, 0);
      infer::add_meaning(prepared.target, network.loss, sharpness,
                         outputs.subspan(i * width, width), 1, meaning.data());
      predictions[place] += meaning[label_of(prepared.target, prepared.data.target(rows_[place]))];
      ++counts[place];
    }
  }
  for (std::size_t place = 0; place < size(); ++place) predictions[place] /= counts[place];
  return predictions;
}

double Scorer::row_loss(std::size_t place, double prediction) const {
  if (!regression_) return -std::log(prediction);
  const features::Target& target = shared_.prepared.target;
  if (!target.bounds.empty())
    prediction = std::clamp(prediction, target.bounds[0], target.bounds[1]);
  // In units of the spread, so that a huge target's square does not overflow.
  const double error =
      (prediction - target.centre) / target.spread - shared_.prepared.data.target(rows_[place]);
  return error * error;
}

double Scorer::mean_loss(const RowPredictions& predictions) const {
  infer::LossSum sum;
  for (std::size_t place = 0; place < size(); ++place)
    sum.add({weight(place) * row_loss(place, predictions[place]), weight(place)});
  return sum.mean();
}

double Scorer::score(const RowPredictions& predictions) const {
  const double loss = mean_loss(predictions);
  return regression_ ? shared_.prepared.target.spread * std::sqrt(loss) : loss;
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
  const double error = std::sqrt(squares) / total;
  return regression_ ? score(predictions) * error / (2 * mean) : error;
}

void Scorer::write_scores(const RowPredictions& predictions, TuneReport& report) const {
  const training::Prepared& prepared = shared_.prepared;
  report.validation_rows = size();
  report.validation_loss = score(predictions);
  report.validation_error = standard_error(predictions);
  const double constant = infer::constant_loss(linear_network(prepared), prepared.data, rows_);
  report.constant_loss = regression_ ? prepared.target.spread * std::sqrt(constant) : constant;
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

double sharpness_of(const SearchData& shared, std::span<const Run> runs) {
  Job job = {linear_network(shared.prepared)};
  std::vector<Outputs> outputs;
  for (std::size_t split = 0; split < runs.size(); ++split) {
    job.members.push_back({.held_out = shared.splits[split].held_out});
    outputs.push_back(runs[split].held_out);
  }
  return training::calibrate(job, shared.prepared.data, outputs);
}

}  // namespace sprat::tuning
