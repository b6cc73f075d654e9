#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sprat/model.h"

namespace sprat {

/// A figure that was measured several times.
struct Estimate {
  double mean = 0;
  double spread = 0;  ///< The sample standard deviation. NaN for a single measurement.
};

/// By the names of `Evaluation::scores`.
using Estimates = std::map<std::string, Estimate>;

struct CrossValidation {
  struct Fold {
    std::size_t train_rows = 0;
    std::size_t scored_rows = 0;
    std::map<std::string, double> scores;  ///< As `Model::evaluate` would give them.
  };

  std::string group_column;  ///< Empty if there is none.
  std::string time_column;   ///< Likewise.
  std::vector<Fold> folds;
  Estimates scores;  ///< Each over the folds that define it.
  /// For each row of the table, the index of the fold that scored it, or -1.
  std::vector<std::int16_t> fold_of_row;
  double seconds = 0;
};

/// Each field is the flag of the same name.
struct AssessOptions : Options {
  bool importance = false;
  std::size_t repeats = 5;     ///< Shuffles of each column.
  std::size_t sample = 10000;  ///< Importance is measured on at most this many rows.
  std::uint64_t seed = 0;
  std::optional<double> threshold;  ///< In place of the model's own.
  bool explain = false;
  std::optional<double> interval;
};

/// What a model loses when one column's values are shuffled among the rows.
struct Importance {
  struct Column {
    std::string name;
    /// By how much each score got worse, so that more is always more important.
    Estimates scores;
  };

  std::string metric;  ///< "log_loss" or "rmse".
  std::size_t rows = 0;
  std::size_t repeats = 0;
  std::vector<Column> columns;  ///< Those that the model uses, by falling `metric`.
};

/// Rows with similar predictions, and what became of them.
struct Outcome {
  std::size_t rows = 0;
  double predicted = 0;  ///< Their mean.
  double actual = 0;     ///< Likewise.
};

/// What one column adds to the predictions of a sample of rows.
struct Effect {
  struct Point {
    double value = 0;   ///< Of a number, or of a date in seconds since 1970.
    std::string level;  ///< Of a category.
    std::size_t rows = 0;
    double contribution = 0;  ///< Their mean.
  };

  std::string column;
  ColumnKind kind = ColumnKind::number;
  double strength = 0;  ///< The mean size of its contributions.
  /// By rising value, or for the commonest levels. A text has none.
  std::vector<Point> points;
  Point missing;
};

/// Of the rows whose probability of the positive label is `threshold` or more.
struct OperatingPoint {
  double threshold = 0;
  double precision = 0;
  double recall = 0;
};

struct Assessment {
  struct Confusion {
    std::size_t actual = 0;  ///< An index into the model's labels.
    std::size_t predicted = 0;
    std::size_t rows = 0;
  };

  Evaluation evaluation;
  std::optional<Importance> importance;

  /// For classification: the pairs of labels that occur, in order.
  std::vector<Confusion> confusion;
  /// For classification: by tenths of the positive label's probability, or with more than two
  /// labels of the likeliest one's. `actual` is how often that label was right. No entry is empty.
  std::vector<Outcome> calibration;
  /// For regression: a random sample of the rows, one to an entry, by rising prediction.
  std::vector<Outcome> residuals;
  /// For two labels: up to 200 points, by falling threshold.
  std::vector<OperatingPoint> precision_recall;
  /// With `explain`: the columns that the model uses, strongest first.
  std::vector<Effect> effects;
};

}  // namespace sprat
