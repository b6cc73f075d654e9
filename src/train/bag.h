// Folds for a bag of members, and what their held-out predictions say.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "backend/backend.h"
#include "train/prepare/row_keys.h"

namespace sprat::training {

/// Into how many parts the rows are cut. Members beyond that many start on a new cut.
std::size_t fold_count(std::size_t rows, std::size_t members);

/// Members with their seeds and rows. Each fold has its share of every class, or of every range of
/// a regression's target. Of the keys, only the copies count.
std::vector<Member> fold_members(const Dataset& data, Task task, std::size_t members,
                                 std::uint64_t seed, const RowKeys& keys = {});

/// The mean loss of the members' held-out outputs.
double held_out_loss(const Job& job, const Dataset& data, std::span<const Outputs> outputs,
                     double logit_scale = 1);

/// The factor on the logits that gives the lowest held-out loss, drawn towards 1 where there are
/// few rows or few mistakes to judge by. For regression it is 1.
double calibrate(const Job& job, const Dataset& data, std::span<const Outputs> outputs);

}  // namespace sprat::training
