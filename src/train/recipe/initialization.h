// Where the default recipe's networks start: their embeddings' bases and their first weights.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend/job.h"
#include "sprat/recipe.h"
#include "train/prepare.h"

namespace sprat::training {

/// Whether there is free text, and little else.
bool is_mostly_text(const features::Encoding& encoding);

/// A category's rows are free. A curve's are its scaled value times one vector, plus up to `waves`
/// cosines times a vector each; with no waves it is a plain linear input. Wave k has the
/// strength 1/k^smoothness.
///
/// Texts, crosses and categories of many levels are sparse.
std::vector<Basis> bases_for(const Prepared& prepared, const Recipe& recipe);

/// The inputs that a unit of a layer sums. A text is one, however many n-grams it has.
std::size_t fan_in(const Network& network, std::size_t layer);

/// Weights of variance 1 / inputs, and a last layer that gives `prior` whatever the row.
Parameters starting_parameters(const Job& job, const std::vector<float>& prior, std::uint64_t seed);

/// Turns off for good the inputs that a member's own rows screen out.
void screen_start(Member& member, const Job& job, const Prepared& prepared,
                  std::span<const RowIndex> rows);

}  // namespace sprat::training
