// A job in progress, free of any engine's packing: what one trainer leaves, any other can take up.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "backend/job.h"

namespace sprat {

/// A member's trainable numbers and the optimiser's memory of them. Each vector has the layers of
/// `Member::start`, flattened, and then the embeddings' scales.
struct MemberState {
  std::vector<float> values;
  std::vector<float> means;
  std::vector<float> squares;
  /// From a back end that works in double precision: the three above in turn, before rounding.
  std::vector<double> unrounded;

  bool operator==(const MemberState&) const = default;
};

/// The choices of a trainer that decide how its sums are rounded: {"instruction_set", "AVX2"}.
using TrainerSetup = std::map<std::string, std::string>;

/// Empty if `setup` has no such entry.
std::string entry_of(const TrainerSetup& setup, const std::string& key);

/// Those of `Member::start`, in which an embedding layer has a row for each term of its bases.
std::vector<LayerShape> trained_shapes(const Job& job);

/// The length of a `MemberState`'s `values`.
std::size_t variable_count(const Job& job);

/// Each layer's weight and then its bias, and then a 1 for each of `scales`.
std::vector<float> flatten(const Parameters& parameters, std::size_t scales = 0);
/// The `values` of a member's state before its first step.
std::vector<float> starting_values(const Job& job, const Member& member);
/// The reverse of `flatten`, which reads no more than it needs.
Parameters unflatten(const float* values, std::span<const LayerShape> shapes);

}  // namespace sprat
