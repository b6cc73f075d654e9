#pragma once

#include <optional>
#include <span>
#include <vector>

#include "features/encoding.h"
#include "model/dataset.h"
#include "train/survey/residuals.h"

namespace sprat::training {

/// The crosses that explain most of the residuals of `rows`, and are taken off them. They are made
/// of the inputs in `among`, the strongest first.
std::vector<features::Cross> choose_crosses(const features::Encoding& encoding,
                                            std::span<const std::size_t> among, const Dataset& rows,
                                            std::size_t most_cells, Residuals& residuals);

}  // namespace sprat::training
