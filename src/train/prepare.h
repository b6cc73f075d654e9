// From a table to what a back end trains on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "features/encoding.h"
#include "features/target.h"
#include "infer/predict.h"
#include "model/dataset.h"
#include "model/model_data.h"
#include "runtime/context.h"
#include "table/reader.h"
#include "train/prepare/row_keys.h"
#include "train/streaming/row_stream.h"
#include "train/survey.h"

namespace sprat::training {

struct PrepareOptions {
  ReadOptions read;
  ColumnOptions columns;
  std::optional<double> threshold;
  std::optional<table::Data> validation;

  bool plain = false;        ///< Inputs as PyTorch would be given them, in place of embeddings.
  bool standardize = false;  ///< The numbers among those.
  bool finds_leaks = true;
  std::optional<std::size_t> knots;
  std::size_t knot_factor = 1;  ///< Multiplies the default number of knots.

  // What else the memory must hold.
  std::optional<std::size_t> members;
  bool folds = false;
  bool out_of_fold = false;   ///< Whether that is what the folds are for, for messages.
  bool memory_given = false;  ///< Whether the limit is the user's own, for messages.

  // For rows that go to disk.
  bool shuffle = true;
  std::uint64_t seed = 0;
  bool digest = false;
};

/// What a `Prepared` was made from. The source must outlive it.
struct Origin {
  table::Table table;               ///< Its cells may be on disk.
  features::TargetValues labelled;  ///< One for each row of the dataset.
  features::FittedTarget fitted;
  std::optional<std::size_t> weight_column;
  std::span<const double> given_weights;
  PrepareOptions options;
  features::Encoding unfitted;  ///< The columns, before the survey.
  SurveyOptions surveying;
};

/// The table of --validation.
struct GivenValidation {
  infer::MatchedTable matched;      ///< Its cells may be on disk.
  features::TargetValues labelled;  ///< One for each of `rows`.
  std::vector<RowIndex> rows;       ///< In `Prepared::data`, after all others.
};

struct Prepared {
  std::string name;  ///< Of the table, for messages.
  /// Both come from all the rows, whether they fit in memory or not.
  features::Encoding encoding;
  features::Target target;
  /// The rows that have a target. Weights average 1. Of two classes, the positive one is 1.
  /// With a stream, these are a uniform sample of them, in random order.
  Dataset data;
  RowKeys keys;
  double explained = 0;  ///< What the survey could of the target's variance, from 0 to 1.
  /// Whether the sides of a split may have unlike targets, as with groups, times or rare classes.
  bool skewed_splits = false;
  std::unique_ptr<const Origin> origin;  ///< Only for cross-validation.

  /// Null if all rows fit in memory. Else it has all but the first `reserved` rows of `data`.
  std::shared_ptr<const RowStream> stream;
  std::size_t reserved = 0;
  std::uint64_t digest = 0;  ///< Of all the rows of a streamed table, if there are checkpoints.

  /// Its rows are hidden from `data`, except while a `ValidationShown` lives.
  std::unique_ptr<const GivenValidation> validation;
  /// With --exposure: of each row of `data`, unless there is a `validation`.
  std::vector<float> exposures;

  std::size_t rows_in_memory() const { return validation ? validation->rows.front() : data.rows(); }
  std::size_t total_rows() const { return stream ? stream->rows() + reserved : rows_in_memory(); }
  /// How many of the first rows of `data` can be kept from training.
  std::size_t reserved_rows() const {
    return validation ? validation->rows.back() + 1 : stream ? reserved : data.rows();
  }
};

class ValidationShown {
 public:
  explicit ValidationShown(Prepared& prepared) : prepared_(prepared) {
    if (prepared.validation) prepared.data.set_rows(prepared.reserved_rows());
  }
  ValidationShown(const ValidationShown&) = delete;
  ValidationShown& operator=(const ValidationShown&) = delete;
  ~ValidationShown() {
    if (prepared_.validation) prepared_.data.set_rows(prepared_.rows_in_memory());
  }

 private:
  Prepared& prepared_;
};

/// Reads the table, chooses target and inputs, says what it chose, and encodes the rows.
Prepared prepare(const table::Data& source, const PrepareOptions& options, Context& context);

/// Encodes another table with the encoding and the target of `like`, which needs no networks.
Prepared prepare_like(const table::Data& source, const ModelData& like,
                      const PrepareOptions& options, Context& context);

/// The encodings, the target's scale and the weights, fitted on `rows` of `whole.data` alone, which
/// rise. The labels and the loss stay. It says nothing, and needs `whole.origin`.
Prepared prepare_fold(const Prepared& whole, std::span<const RowIndex> rows, Context& context);

}  // namespace sprat::training
