// The unit of a search's work. Its result depends on nothing but the data, the batch and the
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
struct MemberRows {
  std::vector<RowIndex> rows;
  std::vector<RowIndex> held_out;
};

/// What all batches of a search share. Of `prepared` they read only the encoding, the target, the
/// data and `skewed_splits`.
struct SearchData {
  const training::Prepared& prepared;
  std::vector<MemberRows> splits;
  std::vector<RowIndex> set_aside;  ///< The rows that give the reported score.
};

/// One trial's part in a batch: a member for each of its splits. One that holds nothing out stops
/// where the others do.
struct TrialSpec {
  Recipe recipe;
  std::uint64_t seed = 0;
  std::vector<std::size_t> splits;
};

/// Trials that are trained together. Their recipes differ only in `lr`, `weight_decay`, `dropout`
/// and `selection`. An entry's result does not depend on the others.
struct TrialBatch {
  std::vector<TrialSpec> entries;
  std::size_t steps = 0;  ///< In place of the recipes' epochs.
};

/// For each split of an entry. All three are empty if it diverged.
struct TrialOutput {
  std::vector<Parameters> members;
  std::vector<Outputs> held_out;
  std::vector<Outputs> set_aside;
};

struct BatchResult {
  std::vector<TrialOutput> entries;
  std::size_t steps = 0;  ///< Fewer than asked for if time ran short.
  double seconds = 0;     ///< Times the threads that it had.
};

training::Plan batch_plan(const SearchData& shared, const TrialBatch& batch);

/// Uses the context's present back end. With `seconds`, the schedule is shortened to end in time.
/// If the context's observer asks for a stop, the result is what there is by then.
BatchResult run_batch(const SearchData& shared, const TrialBatch& batch,
                      std::optional<double> seconds, Context& context);

}  // namespace sprat::tuning
