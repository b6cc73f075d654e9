#pragma once

#include <memory>
#include <string>
#include <vector>

#include "sprat/export.h"
#include "sprat/model.h"
#include "sprat/observer.h"

namespace sprat {

/// Those that it has of: the carried columns, `prediction`, `probability_LABEL`, `lower`, `upper`,
/// `base` and `contribution_COLUMN`. A carried name that is taken gets `_input` at its end.
SPRAT_API std::vector<std::string> column_names(const Predictions& predictions);

struct WriteOptions {
  bool raw_labels = false;  ///< In CSV, leave text as it is that a spreadsheet would run.
  bool interval = false;    ///< Write the columns `lower` and `upper` even if there are no rows.
};

/// Writes predictions as `sprat predict` does: in the format that the path's ending names, or else
/// as CSV. The file appears whole or not at all, and replaces only earlier predictions.
class SPRAT_API PredictionWriter {
 public:
  explicit PredictionWriter(std::string path, WriteOptions options = {},
                            Observer* observer = nullptr);
  PredictionWriter(const PredictionWriter&) = delete;
  PredictionWriter& operator=(const PredictionWriter&) = delete;
  ~PredictionWriter();

  /// The first block opens the file and decides the columns. It may have no rows.
  void write(const Predictions& block);
  /// After at least one block. Returns the warnings, which the observer has heard already.
  std::vector<Warning> commit();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace sprat
