// The refit for a table that does not fit in memory, whose search saw only a sample.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "tune/ensemble/found.h"
#include "tune/search/study.h"

namespace sprat::tuning {

struct StreamedRefit {
  const ValidationPlan& validation;  ///< Its table has its stream back.
  const Hyperparameters& options;
  std::span<const std::size_t> chosen;  ///< In the study, heaviest first.
  std::size_t members = 0;              ///< Of each.
  double most_weights = 0;              ///< Of one member.
  std::optional<double> deadline;
};

/// Trains as many of the chosen trials on the stream as there is time for, one after another, and
/// gives the study and the report their recipes, weights and scores. Returns no bags and changes
/// nothing if none could be trained for longer than it was in the search.
Found refit_on_stream(const StreamedRefit& refit, Study& study, TuneReport& report,
                      Context& context);

}  // namespace sprat::tuning
