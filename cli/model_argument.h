// The MODEL of `predict` and `evaluate`.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "base/text.h"
#include "sprat/model.h"
#include "store/model_file.h"

namespace sprat::cli {

/// As `Model::load`, but its error says if MODEL and DATA have been swapped.
inline Model load_model_argument(std::string_view command, const std::string& model,
                                 const std::string& data) {
  try {
    return Model::load(model);
  } catch (const Error& error) {
    if (!store::is_model_file(data) || store::is_model_file(model)) throw;
    fail(error.what(), tr("{} is a model, and that comes first: `sprat {} MODEL DATA`.",
                          printable(data), command));
  }
}

}  // namespace sprat::cli
