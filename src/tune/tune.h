#pragma once

#include <string>
#include <vector>

#include "model/model_data.h"
#include "runtime/context.h"
#include "sprat/tune.h"
#include "table/reader.h"

namespace sprat::tuning {

class Runner;

struct Tuned {
  ModelData model;
  TuneReport report;
};

/// All of `sprat tune` but the saving, here or on the cluster that the options name. `driver` is
/// the command that starts Ray's Python, if that is not to be looked for.
Tuned tune(const table::Data& source, const TuneOptions& options, Observer* observer,
           const std::vector<std::string>& driver = {}, const table::Data* validation = nullptr);

/// The same, with the trials run by `runner`.
Tuned tune(const table::Data& source, const TuneOptions& options, Runner& runner, Context& context,
           const table::Data* validation = nullptr);

}  // namespace sprat::tuning
