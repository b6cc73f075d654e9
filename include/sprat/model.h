#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sprat/export.h"
#include "sprat/observer.h"
#include "sprat/options.h"
#include "sprat/paths.h"
#include "sprat/rows.h"

namespace sprat {

/// Each field is the flag of the same name.
struct PredictOptions : Options {
  std::optional<double> interval;  ///< The share of rows that it should cover.
  bool explain = false;
  std::optional<double> threshold;  ///< In place of the model's own.
  std::vector<std::string> with;
};

/// One of the input's columns, as its source has it.
struct CarriedColumn {
  std::string name;
  /// As Arrow's libraries print it: "int64", "double", "bool", "date32[day]". CSV has only
  /// "string".
  std::string type = "string";
  std::vector<std::optional<std::string>> cells;  ///< Nothing for a null, or an empty field.
};

/// One row out for each row in. Out of fold, a row may have no prediction: its numbers are then
/// NaN, and its class is `no_class`.
struct Predictions {
  static constexpr std::size_t no_class = SIZE_MAX;

  std::size_t rows = 0;
  std::vector<double> values;        ///< For regression.
  std::vector<std::string> labels;   ///< For classification, sorted.
  std::vector<std::size_t> classes;  ///< Each row's predicted label, as an index.
  std::vector<float> probabilities;  ///< Row-major, one for each label.
  std::vector<Warning> warnings;

  std::vector<double> lower;  ///< With `interval`.
  std::vector<double> upper;

  std::vector<std::string> explained;  ///< With `explain`: the columns that the model uses.
  std::vector<double> base;            ///< What each row's contributions are added to.
  std::vector<double> contributions;   ///< Row-major, one for each of `explained`.

  std::vector<CarriedColumn> carried;  ///< With `with`.
};

/// By name: `log_loss`, `accuracy`, `auc`, `precision`, `recall`, `f1` and `average_precision`, or
/// `rmse`, `mae` and `r2`. NaN where the rows leave one undefined, as a single class does the AUC.
using Scores = std::map<std::string, double>;

/// How intervals did on some rows.
struct Coverage {
  double share = 0;  ///< That they were meant to hold.
  double coverage = 0;
  double width = 0;  ///< Their mean.
};

struct Evaluation {
  std::size_t rows = 0;
  Scores scores;
  std::vector<Warning> warnings;
  Scores baseline;  ///< Of always predicting the mean, or the class shares, of these rows.
  std::optional<double> threshold;   ///< That decided the labels, if the likeliest did not.
  std::optional<Coverage> interval;  ///< If `assess` was asked for one.
};

struct MetricScore {
  Metric metric = Metric::log_loss;
  double value = 0;
};
struct ModelSummary {
  struct Column {
    std::string name;
    ColumnKind kind = ColumnKind::number;
    bool used = false;
    std::string reason;  ///< Why it is not an input.
  };
  /// Members of one shape. `train` makes one bag, and `tune` several.
  struct Bag {
    std::vector<std::size_t> widths;
    Activation activation = Activation::relu;
    std::size_t members = 0;
    std::size_t parameters = 0;  ///< Of each member.
    double weight = 1;           ///< Its share of the prediction.
  };

  Task task = Task::classification;
  std::string target;
  std::vector<std::string> labels;
  std::string positive;  ///< If there are two labels.
  std::size_t rows = 0;  ///< That it was trained on.
  bool has_header = false;
  char delimiter = ',';
  std::vector<Column> columns;
  std::vector<std::size_t> widths;  ///< The inputs, each hidden layer, and the outputs.
  Activation activation = Activation::relu;
  std::size_t members = 0;
  std::size_t parameters = 0;  ///< Of each member.
  /// Heaviest first. `widths`, `activation` and `parameters` are the first's; `members` counts all.
  std::vector<Bag> bags;
  std::string loss;  ///< What training minimised, in words: "cross-entropy".
  std::optional<Metric> metric;
  std::optional<double> threshold;  ///< Without one, the likeliest label is predicted.
  std::size_t interval_rows = 0;    ///< Whose errors its intervals come from. 0 if it has none.
};

struct AssessOptions;
struct Assessment;
struct ModelData;
namespace infer {
class CompiledModel;
}

/// A trained model. It never changes, so copies are cheap and threads may share it.
/// Paths are UTF-8, and "-" is standard input or output.
class SPRAT_API Model {
 public:
  explicit Model(std::shared_ptr<const ModelData> data);

  static Model load(const std::string& path);
  /// From the contents of a model file.
  static Model from_bytes(std::string_view bytes);
  /// The file appears whole or not at all. It does not replace a file of another kind.
  void save(const std::string& path) const;
  /// Writes a graph that holds the encodings and all members, and runs without sprat.
  void export_onnx(const std::string& path) const;

  ModelSummary summary() const;
  /// The columns that it uses, in the order in which rows in memory have them.
  const std::vector<std::string>& inputs() const;
  /// Sorted. Empty for a regression.
  const std::vector<std::string>& labels() const;

  /// For sprat's own use: the types are not public.
  const ModelData& data() const { return *data_; }
  const infer::CompiledModel& compiled() const { return *compiled_; }

  /// Columns are matched by name, in any order. The target may be absent.
  Predictions predict(const Paths& path, const PredictOptions& options,
                      Observer* observer = nullptr) const;
  /// The same in constant memory: `take` is handed the rows in order, a block at a time. The result
  /// has their count, the labels and the warnings.
  Predictions predict_in_blocks(const Paths& path,
                                const std::function<void(const Predictions&)>& take,
                                const PredictOptions& options, Observer* observer = nullptr) const;
  // Both without additions. As templates they yield to the above where `{}` would fit either.
  template <typename = void>
  Predictions predict(const Paths& path, const Options& options = {},
                      Observer* observer = nullptr) const {
    return predict(path, PredictOptions{options}, observer);
  }
  template <typename = void>
  Predictions predict_in_blocks(const Paths& path,
                                const std::function<void(const Predictions&)>& take,
                                const Options& options = {}, Observer* observer = nullptr) const {
    return predict_in_blocks(path, take, PredictOptions{options}, observer);
  }

  /// Packs the weights and compiles the encodings now. Otherwise the first prediction does.
  void prepare() const;
  Predictions predict_rows(const InputRows& rows, const PredictOptions& options = {},
                           Observer* observer = nullptr) const;
  /// On the calling thread, and as a rule with no allocation: see docs/serving.md. `probabilities`
  /// is empty, or has room for each label's.
  RowPrediction predict_row(std::span<const Cell> cells,
                            std::span<double> probabilities = {}) const;

  Evaluation evaluate(const Paths& path, const Options& options = {},
                      Observer* observer = nullptr) const;
  /// `evaluate`, with the errors broken down and each column's importance. See sprat/assessment.h.
  Assessment assess(const Paths& path, const AssessOptions& options,
                    Observer* observer = nullptr) const;

 private:
  std::shared_ptr<const ModelData> data_;
  std::shared_ptr<const infer::CompiledModel> compiled_;
};

}  // namespace sprat
