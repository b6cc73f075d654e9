// Scores, errors and importance, for the HTML pages.
#pragma once

#include <string>

#include "report/page.h"
#include "sprat/assessment.h"

namespace sprat {

void show_cross_validation(Page& page, const CrossValidation& cv);

/// Writes the page of `evaluate --report`. `program` is "sprat 0.1.0", and `data` names the table.
void write_assessment(const std::string& path, const Assessment& assessment,
                      const ModelSummary& model, const std::string& program,
                      const std::string& data);

}  // namespace sprat
