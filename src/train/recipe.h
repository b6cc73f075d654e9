// The default recipe, and the plans that it makes.
#pragma once

#include <cmath>
#include <cstddef>
#include <vector>

#include "sprat/recipe.h"
#include "train/loop.h"
#include "train/prepare.h"

namespace sprat::training {

/// Knots for each number's embedding.
std::size_t curve_bins(std::size_t rows);

/// What is settled before the rows are divided among the members.
struct BagSizes {
  std::size_t members = 0;
  std::vector<std::size_t> hidden;
  std::size_t patience = 0;  ///< As in a Plan. Epochs that are asked for are all run.
};
BagSizes default_sizes(const Prepared& prepared, const Hyperparameters& options);

/// --lr and --weight-decay are those of the last layer. This turns them into those of a layer with
/// one input.
inline double last_root(const Recipe& recipe) {
  return std::sqrt(static_cast<double>(recipe.hidden.back()));
}

/// What `options` give, and for the rest what suits the table. A member trains on `member_rows`.
Recipe default_recipe(const Prepared& prepared, const Hyperparameters& options,
                      std::size_t member_rows);

Network network_of(const Prepared& prepared, const Recipe& recipe);

/// A plan is built in three steps. Members may be added by several recipes, if those differ only
/// in `lr`, `weight_decay`, `dropout` and `selection`.
Plan empty_plan(const Prepared& prepared, const Recipe& recipe);
/// `members` have their seeds and rows.
void add_members(Plan& plan, std::vector<Member> members, const Prepared& prepared,
                 const Recipe& recipe);
void set_steps(Plan& plan, std::size_t steps);

/// Fails, before anything is allocated, if training this would not fit in memory.
void require_memory_for(const Network& network, std::size_t members, std::size_t rows,
                        Context& context);

/// A bag of networks, each holding out one fold.
Plan default_plan(const Prepared& prepared, const Hyperparameters& options, Context& context);
/// The textbook network of --plain.
Plan plain_plan(const Prepared& prepared, const Hyperparameters& options, Context& context);

inline Plan make_plan(const Prepared& prepared, const Hyperparameters& options, Context& context) {
  return (options.plain ? plain_plan : default_plan)(prepared, options, context);
}

/// The rows of `data` that a baseline for `member` learns from: its own, unless those are streamed.
std::vector<RowIndex> baseline_rows(const Plan& plan, const Member& member, const Dataset& data);

/// A linear model on the same scaled columns and the same folds as `plan`, for comparison.
Plan linear_plan(const Prepared& prepared, const Plan& plan);

}  // namespace sprat::training
