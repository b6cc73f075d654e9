#include "tune/trials/validation_plan.h"

#include <algorithm>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"
#include "train/splits.h"

namespace sprat::tuning {
namespace {

constexpr std::size_t least_rows = 20;
constexpr std::size_t folds = 10;
constexpr std::size_t rows_to_set_aside = 2000;
constexpr std::size_t rows_to_score_on = 3000;

/// A small table is cut several times over. A large one has no time for all folds of one cut.
std::size_t splits_for(std::size_t rows) {
  return rows < 5000 ? 3 * folds : rows < 100000 ? folds : 4;
}

void add_splits(SearchData& shared, const training::Population& all,
                std::span<const RowIndex> among, std::size_t count, Random& random) {
  const std::size_t end = shared.splits.size() + count;
  while (shared.splits.size() < end) {
    for (training::Split& split : training::split_rows(all, among, folds, random.next())) {
      if (shared.splits.size() < end)
        shared.splits.push_back({std::move(split.train), std::move(split.scored)});
    }
  }
}

/// Every member trains on all of the table. Half of the given rows choose, and half score.
ValidationPlan plan_for_given(const training::Prepared& prepared, std::uint64_t seed) {
  constexpr std::size_t seeds = 4;
  const std::vector<RowIndex>& given = prepared.validation->rows;
  if (given.size() < least_rows) {
    fail(tr("{}: a search needs at least {} to choose by and to score on.",
            prepared.validation->matched.table.name, count_of(least_rows, "row")));
  }
  const training::RowKeys none;
  training::Split halves =
      std::move(training::split_rows({prepared.name, prepared.data, prepared.target.task, none},
                                     given, 2, seed)
                    .front());
  const MemberRows split = {training::rows_other_than(given, prepared.data),
                            std::move(halves.train)};
  ValidationPlan validation = {{prepared, std::vector(seeds + 1, split), std::move(halves.scored)},
                               seeds};
  validation.member_rows = split.rows.size();
  validation.scoring_splits = 1;
  validation.shared.splits.push_back({split.rows, {}});
  return validation;
}

}  // namespace

ValidationPlan plan_validation(const training::Prepared& prepared, std::uint64_t seed) {
  if (prepared.validation) return plan_for_given(prepared, seed);
  std::vector<RowIndex> rows(prepared.data.rows());
  if (rows.size() < least_rows) {
    fail(tr("{}: {} too few to train on some, choose by others and score on the rest.",
            prepared.name, count_of(rows.size(), "row is", "rows are")),
         tr("Give at least {}, or use `sprat train`.", least_rows));
  }
  std::iota(rows.begin(), rows.end(), 0);
  const training::Population all = {prepared.name, prepared.data, prepared.target.task,
                                    prepared.keys};
  Random random(seed);
  // After a refit on a stream, only the rows that it leaves out can give the score.
  const std::size_t parts =
      std::clamp<std::size_t>(prepared.reserved_rows() / rows_to_set_aside, 6, 50);
  training::Split first = std::move(training::split_rows(all, rows, parts, random.next()).front());

  ValidationPlan validation = {{prepared, {}, std::move(first.scored)}, splits_for(rows.size())};
  add_splits(validation.shared, all, first.train, validation.trial_splits, random);
  for (const MemberRows& split : validation.shared.splits)
    validation.member_rows = std::max(validation.member_rows, split.rows.size());
  validation.scoring_splits = std::min(
      divide_up(rows_to_score_on, validation.shared.splits.front().held_out.size()), folds);
  add_splits(validation.shared, all, rows, std::min(validation.trial_splits, folds), random);
  validation.shared.splits.push_back({std::move(rows), {}});
  return validation;
}

}  // namespace sprat::tuning
