// The unit of a search's work. Its result depends on nothing but the course, the heat and the
// device, so it may run anywhere, and again.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "backend/backend.h"
#include "sprat/recipe.h"
#include "train/loop.h"
#include "train/prepare.h"

namespace sprat::tuning {

/// The rows of one member.
struct Lane {
  std::vector<RowIndex> rows;
  std::vector<RowIndex> held_out;
};

/// What all heats of a search share. They read only the encoding, target and data of `prepared`.
struct Course {
  const training::Prepared& prepared;
  std::vector<Lane> lanes;
  std::vector<RowIndex> set_aside;  ///< The rows that give the reported score.
};

/// One trial's part in a heat: a member for each of its lanes. One that holds nothing out stops
/// where the others do.
struct Entry {
  Recipe recipe;
  std::uint64_t seed = 0;
  std::vector<std::size_t> lanes;
};

/// Trials that are trained together. Their recipes differ only in `lr`, `weight_decay`, `dropout`
/// and `selection`. An entry's result does not depend on the others.
struct Heat {
  std::vector<Entry> entries;
  std::size_t steps = 0;  ///< In place of the recipes' epochs.
};

/// For each lane of an entry. All three are empty if it diverged.
struct Finish {
  std::vector<Parameters> members;
  std::vector<Outputs> held_out;
  std::vector<Outputs> set_aside;
};

struct HeatResult {
  std::vector<Finish> entries;
  std::size_t steps = 0;  ///< Fewer than asked for if time ran short.
  double seconds = 0;     ///< Times the threads that it had.
};

training::Plan heat_plan(const Course& course, const Heat& heat);

/// Uses the context's present back end. With `seconds`, the schedule is shortened to end in time.
/// If the context's observer asks for a stop, the result is what there is by then.
HeatResult run_heat(const Course& course, const Heat& heat, std::optional<double> seconds,
                    Context& context);

}  // namespace sprat::tuning
