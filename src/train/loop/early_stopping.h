#pragma once

#include <vector>

#include "backend/backend.h"
#include "runtime/context.h"
#include "store/checkpoint.h"
#include "train/loop.h"

namespace sprat::training {

/// Each member's weights at its best check so far.
///
/// What is checked is a running average of the weights. A table that overfits early has its best
/// epoch while the rate is still high and the weights jitter; the average takes the jitter out.
class EarlyStopping {
 public:
  /// The plan must outlive it.
  EarlyStopping(const Trainer& trainer, const Plan& plan, const Dataset& data, Context& context);

  /// Returns the members' mean loss on their held-out rows. One that has none follows the others.
  double check();

  /// The checks in a row at which most members have done worse than at their best.
  std::size_t idle_checks() const { return idle_checks_; }

  /// Empty for a member that never had a loss.
  std::vector<Parameters> parameters() const;
  /// Of those parameters, on each member's held-out rows.
  std::vector<Outputs> take_outputs() { return std::move(outputs_); }

  store::ValidationState state() const;
  void restore(const store::ValidationState& state);

 private:
  /// What a member is judged by, if it has this loss. Less is better.
  double error_of(std::size_t member, const Outputs& outputs, double logit_scale,
                  double loss) const;

  const Job& job_;
  const std::optional<features::Target>& judged_;
  std::vector<std::size_t> groups_;
  const Dataset& data_;
  ThreadPool& pool_;
  std::unique_ptr<Averages> averages_;
  std::vector<Outputs> outputs_;
  std::vector<double> scores_;  ///< Infinite until there is a snapshot.
  double total_weight_ = 0;
  std::size_t idle_checks_ = 0;
};

}  // namespace sprat::training
