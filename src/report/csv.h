#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sprat/model.h"
#include "system/files.h"

namespace sprat {

/// Whether a spreadsheet would run `text` as a formula. Numbers such as -1 are safe.
bool looks_like_formula(const std::string& text);

/// The warning for labels that `write_predictions` would escape, if there are any.
std::optional<Warning> formula_warning(const Predictions& predictions);

/// `prediction`, then `probability_LABEL` for each class.
void write_prediction_header(const std::vector<std::string>& labels, OutputFile& file);

/// The rows below that. With `escape_formulas`, a label that looks like a formula gets a leading
/// apostrophe.
void write_predictions(const Predictions& predictions, bool escape_formulas, OutputFile& file);

}  // namespace sprat
