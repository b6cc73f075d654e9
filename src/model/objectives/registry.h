// The kinds of objective. Each file of this folder lists its own.
#pragma once

#include <optional>
#include <span>

#include "model/objective.h"

namespace sprat {

/// Makes one kind: with its default parameter if given none, or null if it cannot take this one.
using ObjectiveFactory = ObjectivePtr (*)(std::optional<double> parameter);

template <typename Kind>
ObjectivePtr without_parameter(std::optional<double> parameter) {
  return parameter ? nullptr : std::make_shared<const Kind>();
}

std::span<const ObjectiveFactory> classification_objectives();
std::span<const ObjectiveFactory> regression_objectives();

}  // namespace sprat
