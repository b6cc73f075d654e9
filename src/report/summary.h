// Results as text for people. Users' text in it cannot carry control characters.
#pragma once

#include <string>
#include <vector>

#include "sprat/inspect.h"
#include "sprat/train.h"

namespace sprat {

/// To four digits, or whole if it has more.
std::string rounded(double value);
/// The mean, a plus-minus sign, and the spread if there is one.
std::string with_spread(const Estimate& estimate);
/// `5 folds of whole groups in "patient"`
std::string describe_folds(const CrossValidation& cv);

/// A line for each row, with the cells set under one another.
std::string aligned(const std::vector<std::vector<std::string>>& rows);

std::string as_text(const TrainReport& report, const std::string& model_path);
std::string as_text(const Evaluation& evaluation);
std::string as_text(const Importance& importance);
std::string as_text(const Inspection& inspection);
std::string as_text(const ModelSummary& summary);

}  // namespace sprat
