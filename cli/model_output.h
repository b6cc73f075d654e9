// Where `train` and `tune` put their model.
#pragma once

#include <string>

#include "options/field.h"
#include "sprat/model.h"
#include "sprat/observer.h"

namespace sprat::cli {

/// The path, once it and the command's other paths have been checked.
std::string checked_model_path(const options::Arguments& given);

/// A model of another table or target that has the default name is first kept under a new one,
/// since nobody asked for it to be replaced.
void save_trained(const Model& model, const options::Arguments& given, Observer& observer);

}  // namespace sprat::cli
