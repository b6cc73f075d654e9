// From prepared rows to the best ensemble of trials.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "model/model_data.h"
#include "sprat/tune.h"
#include "tune/ensemble/found.h"
#include "tune/trials/runner.h"

namespace sprat::tuning {

struct SearchOptions {
  Hyperparameters fixed;  ///< The others are searched.
  std::optional<std::size_t> trials;
  std::optional<double> deadline;  ///< On the context's clock.
  bool keep_best_on_stop = false;
};

/// Fills in all of the report that the search decides.
Found search(training::Prepared& prepared, const SearchOptions& options, Runner& runner,
             TuneReport& report, Context& context);

}  // namespace sprat::tuning
