// Folds for a bag of members, and what their held-out predictions say.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/backend.h"
#include "infer/held_out.h"
#include "train/prepare/row_keys.h"

namespace sprat::training {

/// Members with their seeds and rows. Each fold has its share of every class, or of every range of
/// a regression's target. Members beyond the `folds` start on a new cut. Of the keys, only the
/// copies count.
std::vector<Member> fold_members(const Dataset& data, Task task, std::size_t members,
                                 std::size_t folds, std::uint64_t seed, const RowKeys& keys = {});

/// What training minimises, or the error that users are shown. See `Objective`.
enum class Measure { loss, error };

/// Its mean over the members' held-out outputs.
double held_out_mean(Measure measure, const Job& job, const Dataset& data,
                     std::span<const Outputs> outputs, double logit_scale);

/// The predictions that those outputs make.
infer::HeldOut held_out_of(const Job& job, const Dataset& data, std::span<const Outputs> outputs,
                           double logit_scale, const features::Target& target);

/// The factor on the logits that gives the lowest held-out loss, drawn towards 1 where there are
/// few rows or few mistakes to judge by. For regression it is 1.
double calibrate(const Job& job, const Dataset& data, std::span<const Outputs> outputs);
/// The same for some of the members, to whom `outputs` belong. It is close enough once a step
/// changes it by less than `tolerance`.
double calibrate(const Objective& objective, std::span<const Member> members, const Dataset& data,
                 std::span<const Outputs> outputs, double tolerance);

}  // namespace sprat::training
