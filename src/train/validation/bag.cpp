#include "train/bag.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "train/splits.h"

namespace sprat::training {

std::vector<Member> fold_members(const Dataset& data, Task task, std::size_t members,
                                 std::size_t folds, std::uint64_t seed, const RowKeys& keys) {
  folds = std::min(folds, data.rows() - keys.copies());
  Random random(seed);
  std::vector<Member> result(members);
  std::vector<std::uint16_t> fold_of;
  for (std::size_t index = 0; index < members; ++index) {
    if (index % folds == 0) fold_of = deal_folds(data, task, keys, folds, random);
    Member& member = result[index];
    member.seed = derive_seed(seed, index);
    for (RowIndex row = 0; row < fold_of.size(); ++row)
      (fold_of[row] == index % folds ? member.held_out : member.rows).push_back(row);
  }
  return result;
}

double held_out_mean(Measure measure, const Job& job, const Dataset& data,
                     std::span<const Outputs> outputs, double logit_scale) {
  const Objective& objective = *job.network.objective;
  WeightedMean sum;
  for (std::size_t member = 0; member < outputs.size(); ++member) {
    const Rows rows = job.members[member].held_out;
    sum.add(measure == Measure::loss
                ? objective.total_loss(outputs[member], data, rows, logit_scale)
                : objective.total_error(outputs[member], data, rows, logit_scale));
  }
  return sum.mean();
}

infer::HeldOut held_out_of(const Job& job, const Dataset& data, std::span<const Outputs> outputs,
                           double logit_scale, const features::Target& target) {
  const infer::HeldOutOutputs bag = {
      held_out_rows(job), {outputs.begin(), outputs.end()}, logit_scale};
  return infer::pool_members({&bag, 1}, data, target);
}

double calibrate(const Job& job, const Dataset& data, std::span<const Outputs> outputs) {
  return calibrate(*job.network.objective, job.members, data, outputs, 1e-3);
}

double calibrate(const Objective& objective, std::span<const Member> members, const Dataset& data,
                 std::span<const Outputs> outputs, double tolerance) {
  // Newton's method on a convex loss, with a normal prior of deviation 0.25 around 1.
  constexpr double prior_precision = 16;
  double logit_scale = 1;
  for (int round = 0; round < 20; ++round) {
    Derivatives loss;
    for (std::size_t member = 0; member < outputs.size(); ++member) {
      objective.add_scale_derivatives(outputs[member], data, members[member].held_out, logit_scale,
                                      loss);
    }
    const double step =
        (loss.slope + prior_precision * (logit_scale - 1)) / (loss.curvature + prior_precision);
    logit_scale = std::clamp(logit_scale - step, logit_scale / 1.5, logit_scale * 1.5);
    if (std::abs(step) < tolerance) break;
  }
  return logit_scale;
}

}  // namespace sprat::training
