#pragma once

#include <string>
#include <vector>

#include "tune/search.h"

namespace sprat::tuning {

/// `search`, here or on the cluster that the options name. `driver` is as in `Cluster`.
Tuned search_anywhere(const table::Data& source, const TuneOptions& options, Observer* observer,
                      const std::vector<std::string>& driver = {});

}  // namespace sprat::tuning
