// Results as text for people. Users' text in it cannot carry control characters.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"
#include "sprat/inspect.h"
#include "sprat/train.h"

namespace sprat {

/// To four digits, or whole if it has more.
std::string rounded(double value);
/// A spread or a standard error, to about two digits.
std::string roughly(double spread);
/// The mean, then `sign` and the spread if there is one. Terminals get ASCII.
std::string with_spread(const Estimate& estimate, std::string_view sign = "\xc2\xb1");
/// A score's name as a heading: "Log loss".
std::string score_title(const std::string& name);
/// "log_loss" or "rmse", as it reads within a sentence.
std::string metric_name(const std::string& metric);
/// Without its folders.
std::string file_name(const std::string& path);
/// `5 folds of whole groups in "patient"`
std::string describe_folds(const CrossValidation& cv);

/// A line for each row, with the cells set under one another.
std::string aligned(const TextRows& rows);

std::string as_text(const TrainReport& report, const std::string& model_path);
std::string as_text(const Evaluation& evaluation);
std::string as_text(const Importance& importance);
std::string as_text(const Inspection& inspection);
std::string as_text(const ModelSummary& summary);

}  // namespace sprat
