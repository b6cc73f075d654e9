// Results as one JSON object and a newline. Each has `warnings`; an undefined number is null.
#pragma once

#include <string>

#include "bench/result.h"
#include "sprat/inspect.h"
#include "sprat/train.h"
#include "sprat/tune.h"

namespace sprat::report {

/// `row_by_row` adds each row's fold to `cv`.
std::string as_json(const TrainReport& from, const std::string& model_path,
                    bool row_by_row = false);
std::string as_json(const TuneReport& from, const std::string& model_path);
std::string as_json(const std::vector<Device>& devices);
std::string as_json(const bench::BenchResult& from);
/// Its scores, and any importance and effects.
std::string as_json(const Assessment& from);
std::string as_json(const Inspection& from);
std::string as_json(const ModelSummary& from);

/// The predictions themselves are included unless they went to the file `output`.
std::string as_json(const Predictions& predictions, const std::optional<std::string>& output);

}  // namespace sprat::report
