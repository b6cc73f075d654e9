#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sprat/language.h"
#include "sprat/read_options.h"
#include "sprat/recipe.h"

namespace sprat {

enum class Task { classification, regression };
enum class Metric { log_loss, auc, average_precision, f1, accuracy, rmse, mae, rmsle };

/// What every operation takes: how to read its table, and what it may use of the machine.
struct Options {
  ReadOptions read;
  std::optional<std::size_t> threads;  ///< An upper limit. Default: the cores the process may use.
  std::optional<std::size_t> memory;   ///< Bytes. A larger table is streamed.
  std::string device = "auto";
  std::optional<Language> lang;  ///< Of messages. Default: English, or a `LanguageScope`'s.
};

/// What each column is for, and how much each row counts.
struct ColumnOptions {
  std::optional<std::string> target;  ///< Default: the last column.
  std::optional<Task> task;
  std::vector<std::string> ignore;
  std::vector<std::string> keep;        ///< Columns to use even if they look like identifiers.
  std::optional<std::string> positive;  ///< Of two labels. Default: the one that sorts later.
  std::optional<std::string> weight_column;
  std::map<std::string, double> class_weights;  ///< By label. Others weigh 1.
  bool balance_classes = false;                 ///< Gives every class the same total weight.
  std::optional<std::string> group_column;
  std::optional<std::string> time_column;
  std::optional<std::string> loss;      ///< Of a regression, such as "poisson" or "quantile:0.9".
  std::optional<std::string> exposure;  ///< A column that predictions are in proportion to.
  std::optional<Metric> metric;         ///< What stopping, the threshold and `tune` aim at.
};

/// Where a run is saved as it goes, and what it goes on from.
struct CheckpointOptions {
  std::optional<std::string> checkpoint;
  std::optional<double> checkpoint_every;  ///< Seconds.
  std::optional<std::string> resume;
};

/// Each field, its own or inherited, is the flag of the same name.
struct TrainOptions : Options, ColumnOptions, Hyperparameters, CheckpointOptions {
  std::optional<double> time_limit;  ///< Seconds.
  std::optional<std::size_t> cv;     ///< The number of folds.
  /// If the observer asks for a stop once there is a model, return the best so far rather than an
  /// Error. The report then says `interrupted`.
  bool keep_best_on_stop = false;
  std::optional<std::string> validation;  ///< A table to stop and score on, in place of folds.
  std::optional<double> threshold;        ///< To store, in place of one that `metric` chooses.
  /// Keeps the predictions of `cv`, which is 5 unless it is set, in `TrainReport::out_of_fold`.
  bool out_of_fold = false;
  std::vector<std::string> out_of_fold_with;  ///< The columns of `--with`.
};

}  // namespace sprat
