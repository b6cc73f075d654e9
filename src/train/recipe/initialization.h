// Where the default recipe's networks start: their embeddings' bases and their first weights.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend/job.h"
#include "features/encoding.h"

namespace sprat::training {

/// A category's rows are free. A curve's are its scaled value times one vector, plus up to `waves`
/// cosines times a vector each; with no waves it is a plain linear input. Wave k has the
/// strength 1/k^smoothness.
std::vector<Basis> bases_for(const features::Encoding& encoding, std::size_t waves,
                             double smoothness);

/// Weights of variance 1 / inputs, and a last layer that gives `prior` whatever the row.
Parameters starting_parameters(const Job& job, const std::vector<float>& prior, std::uint64_t seed);

}  // namespace sprat::training
