// How much each finalist counts.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "tune/trials/scorer.h"

namespace sprat::tuning {

/// A weight for each candidate. They add up to 1, and at most `most` are above 0.
///
/// Candidates are picked greedily, with replacement, each time the one that improves the mean most
/// (Caruana et al., 2004). That is repeated on resampled rows and candidates, so that no accident
/// decides.
std::vector<double> blend_weights(std::span<const RowPredictions> candidates, const Scorer& scorer,
                                  std::size_t most, std::uint64_t seed);

RowPredictions mix(std::span<const RowPredictions> parts, std::span<const double> weights);

}  // namespace sprat::tuning
