// The page of `evaluate --report`: scores, errors and importance.
#pragma once

#include <string>

#include "sprat/assessment.h"

namespace sprat {

/// `program` is "sprat 0.1.0", and `data` names the table.
void write_assessment(const std::string& path, const Assessment& assessment,
                      const ModelSummary& model, const std::string& program,
                      const std::string& data);

}  // namespace sprat
