#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "sprat/assessment.h"
#include "sprat/devices.h"
#include "sprat/model.h"

namespace sprat {

/// Errors on rows that the predicting network did not train on. Each row is predicted by one
/// member, so the whole bag usually does a little better. A `validation` table is predicted by all.
struct Validation {
  std::string metric;  ///< "log_loss" or "rmse", or for some losses "mae", "rmsle" or "pinball".
  double model = 0;
  double linear = 0;
  double constant = 0;
  bool given = false;     ///< Whether the rows are those of `TrainOptions::validation`.
  bool of_rates = false;  ///< Whether each target and prediction was divided by its exposure.
};

struct TrainReport {
  std::size_t rows = 0;
  Task task = Task::classification;
  std::size_t steps = 0;  ///< Of each member.
  std::size_t members = 0;
  double final_loss = 0;     ///< The mean over the last epoch's steps and the members.
  double train_seconds = 0;  ///< Shuffling, steps and validation; not reading or encoding.
  std::string device;
  std::size_t threads = 0;
  std::optional<Validation> validation;  ///< Not with `plain`, which holds no rows out.
  std::vector<Warning> warnings;
  std::optional<DeviceCounters> counters;  ///< Not on the CPU.
  bool interrupted = false;                ///< See `keep_best_on_stop`.
  std::optional<CrossValidation> cv;
  std::optional<MetricScore> aim;          ///< With `metric`, on the rows of `validation`.
  std::optional<double> threshold;         ///< If the model has one.
  std::optional<Predictions> out_of_fold;  ///< One for each row that `predict` would count.
};

struct TrainResult {
  Model model;
  TrainReport report;
};

SPRAT_API TrainResult train(const Paths& path, const TrainOptions& options = {},
                            Observer* observer = nullptr);

}  // namespace sprat
