#include "tune/marks.h"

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

Examiner::Examiner(const Course& course, std::vector<RowIndex> rows, std::size_t lanes)
    : course_(course),
      rows_(std::move(rows)),
      places_(lanes),
      regression_(course.prepared.target.task == Task::regression) {
  for (std::size_t lane = 0; lane < lanes; ++lane) {
    for (const RowIndex row : course.lanes[lane].held_out) {
      places_[lane].push_back(
          static_cast<std::uint32_t>(std::ranges::lower_bound(rows_, row) - rows_.begin()));
    }
  }
}

Examiner Examiner::of_held_out(const Course& course, std::size_t lanes) {
  std::vector<RowIndex> rows;
  for (const Lane& lane : std::span(course.lanes).first(lanes))
    rows.insert(rows.end(), lane.held_out.begin(), lane.held_out.end());
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  return {course, std::move(rows), lanes};
}

Examiner Examiner::of_set_aside(const Course& course) { return {course, course.set_aside, 0}; }

Marks Examiner::marks(std::span<const Run> runs, double sharpness) const {
  const training::Prepared& prepared = course_.prepared;
  const Network network = linear_network(prepared);
  const std::size_t width = network.outputs();
  const bool set_aside = places_.empty();
  Marks marks(size());
  std::vector<double> counts(size());
  std::vector<double> meaning(prepared.target.width());
  for (std::size_t lane = 0; lane < (set_aside ? runs.size() : places_.size()); ++lane) {
    const std::span<const float> outputs = set_aside ? runs[lane].set_aside : runs[lane].held_out;
    for (std::size_t i = 0; i < outputs.size() / width; ++i) {
      const std::size_t place = set_aside ? i : places_[lane][i];
      std::ranges::fill(meaning, 0);
      infer::add_meaning(prepared.target, network.loss, sharpness,
                         outputs.subspan(i * width, width), 1, meaning.data());
      marks[place] += meaning[label_of(prepared.target, prepared.data.target(rows_[place]))];
      ++counts[place];
    }
  }
  for (std::size_t place = 0; place < size(); ++place) marks[place] /= counts[place];
  return marks;
}

double Examiner::row_loss(std::size_t place, double mark) const {
  if (!regression_) return -std::log(mark);
  const features::Target& target = course_.prepared.target;
  if (!target.bounds.empty()) mark = std::clamp(mark, target.bounds[0], target.bounds[1]);
  // In units of the spread, so that a huge target's square does not overflow.
  const double error =
      (mark - target.centre) / target.spread - course_.prepared.data.target(rows_[place]);
  return error * error;
}

double Examiner::mean_loss(const Marks& marks) const {
  infer::LossSum sum;
  for (std::size_t place = 0; place < size(); ++place)
    sum.add({weight(place) * row_loss(place, marks[place]), weight(place)});
  return sum.mean();
}

double Examiner::score(const Marks& marks) const {
  const double loss = mean_loss(marks);
  return regression_ ? course_.prepared.target.spread * std::sqrt(loss) : loss;
}

double Examiner::standard_error(const Marks& marks) const {
  const double mean = mean_loss(marks);
  double squares = 0;
  double total = 0;
  for (std::size_t place = 0; place < size(); ++place) {
    squares += std::pow(weight(place) * (row_loss(place, marks[place]) - mean), 2);
    total += weight(place);
  }
  if (squares == 0) return 0;
  const double error = std::sqrt(squares) / total;
  return regression_ ? score(marks) * error / (2 * mean) : error;
}

void Examiner::write_scores(const Marks& marks, TuneReport& report) const {
  const training::Prepared& prepared = course_.prepared;
  report.validation_rows = size();
  report.validation_loss = score(marks);
  report.validation_error = standard_error(marks);
  const double constant = infer::constant_loss(linear_network(prepared), prepared.data, rows_);
  report.constant_loss = regression_ ? prepared.target.spread * std::sqrt(constant) : constant;
}

std::vector<Run> runs_of(Finish finish) {
  std::vector<Run> runs;
  runs.reserve(finish.members.size());
  for (std::size_t i = 0; i < finish.members.size(); ++i) {
    runs.push_back({std::move(finish.members[i]), std::move(finish.held_out[i]),
                    std::move(finish.set_aside[i])});
  }
  return runs;
}

double sharpness_of(const Course& course, std::span<const Run> runs) {
  Job job = {linear_network(course.prepared)};
  std::vector<Outputs> outputs;
  for (std::size_t lane = 0; lane < runs.size(); ++lane) {
    job.members.push_back({.held_out = course.lanes[lane].held_out});
    outputs.push_back(runs[lane].held_out);
  }
  return training::calibrate(job, course.prepared.data, outputs);
}

}  // namespace sprat::tuning
