#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "sprat/model.h"
#include "sprat/recipe.h"

namespace sprat {

/// A setting of the recipe that is given stays fixed, and the others are searched.
struct TuneOptions : TrainOptions {
  /// How many to try. Without `time_limit`, the result then depends on no clock. With neither, the
  /// limit is 60 seconds.
  std::optional<std::size_t> trials;
  /// Of a Ray cluster to train on. That takes a Python with sprat and ray: see docs/ray.md.
  std::optional<std::string> ray_address;
};

struct Trial {
  std::size_t number = 0;  ///< From 1, in the order drawn. The first is `train`'s own choice.
  Recipe recipe;
  std::size_t round = 0;  ///< The last that it finished, from 1.
  std::size_t folds = 0;  ///< That it was trained for in that round.
  double length = 1;      ///< The share of its epochs that it was trained for in that round.
  /// On the rows that choose. It compares with those of the same round only. None if it diverged.
  std::optional<double> loss;
  double weight = 0;          ///< Its share of the model's prediction.
  double seconds = 0;         ///< Of one core or device, in all rounds.
  std::optional<double> aim;  ///< With `TrainOptions::metric`: its value, which ranks the trials.
};

struct TuneReport {
  std::size_t rows = 0;
  Task task = Task::classification;
  std::string metric;         ///< Of every loss here: "log_loss" or "rmse".
  std::vector<Trial> trials;  ///< Best first; never empty.
  /// Rows that were set aside before the search. They trained and chose nothing that they score.
  std::size_t validation_rows = 0;
  double validation_loss = 0;   ///< The ensemble's, on those rows.
  double validation_error = 0;  ///< The standard error of that.
  double constant_loss = 0;     ///< Of predicting the mean or the class shares, on those rows.
  std::size_t members = 0;      ///< Networks in the model.
  double seconds = 0;           ///< All of it, reading included.
  std::string device;
  std::size_t threads = 0;
  bool interrupted = false;  ///< See `keep_best_on_stop`.
  std::vector<Warning> warnings;
  std::optional<MetricScore> aim;   ///< With `TrainOptions::metric`, on the rows set aside.
  std::optional<double> threshold;  ///< If the model has one.
};

struct TuneResult {
  Model model;
  TuneReport report;
};

/// Searches the recipe's settings, and combines the best trials into one model.
SPRAT_API TuneResult tune(const Paths& path, const TuneOptions& options = {},
                          Observer* observer = nullptr);

}  // namespace sprat
