// What scoring held-out rows takes, besides their encoded form.
#pragma once

#include <vector>

#include "train/prepare.h"
#include "train/prepare/training_rows.h"

namespace sprat::training {

/// Reads the table of --validation as the training table was read.
class ValidationReader {
 public:
  /// `weights` is a column of the training table.
  ValidationReader(const PrepareOptions& options, const Prepared& prepared,
                   std::optional<std::size_t> weights, Context& context);

  std::size_t rows() const { return fitted_.labelled.rows.size(); }

  /// Encodes them after those of `prepared.data`, where it may have room for them already.
  void append_to(Prepared& prepared, const TrainingRows& training, Context& context) &&;

 private:
  infer::MatchedTable matched_;
  std::optional<std::size_t> weights_;
  features::FittedTarget fitted_;
};

/// `Prepared::exposures`.
std::vector<float> exposures_of(const TrainingRows& rows, const Prepared& prepared);

}  // namespace sprat::training
