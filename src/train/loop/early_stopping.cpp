#include "train/loop/early_stopping.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "infer/held_out.h"
#include "train/bag.h"

namespace sprat::training {
namespace {

/// In the average, each check counts this much of the one after it.
constexpr double check_decay = 0.7;
/// Scores within this share of each other are a tie, and the later weights win: they are less
/// shrunken.
constexpr double tie = 1e-3;

}  // namespace

EarlyStopping::EarlyStopping(const Trainer& trainer, const Plan& plan, const Dataset& data,
                             Context& context)
    : job_(plan.job),
      judged_(plan.judged),
      groups_(plan.groups.empty() ? std::vector{job_.members.size()} : plan.groups),
      data_(data),
      pool_(context.pool()),
      averages_(trainer.averages(context.backend(), job_, data)),
      outputs_(job_.members.size()),
      scores_(job_.members.size(), std::numeric_limits<double>::infinity()) {}

double EarlyStopping::error_of(std::size_t member, const Outputs& outputs, double logit_scale,
                               double loss) const {
  const Rows rows = job_.members[member].held_out;
  if (!judged_ || rows.empty() || !std::isfinite(loss)) return loss;
  const infer::HeldOutOutputs own = {{rows}, {outputs}, logit_scale};
  const double value =
      infer::attainable_metric(infer::pool_members({&own, 1}, data_, *judged_), *judged_);
  if (std::isnan(value)) return loss;
  const double shortfall = infer::shortfall(*judged_->metric, value);
  // Ranks and decisions are noisy on few rows, and are content with weights whose probabilities
  // are far off. So the loss keeps half the say.
  return judged_->task == Task::regression ? shortfall : std::sqrt((shortfall + tie) * loss);
}

std::vector<Parameters> EarlyStopping::parameters() const {
  std::vector<Parameters> best(scores_.size());
  for (std::size_t member = 0; member < best.size(); ++member) {
    if (std::isfinite(scores_[member])) best[member] = averages_->snapshot(member);
  }
  return best;
}

double EarlyStopping::check() {
  const std::size_t members = scores_.size();
  total_weight_ = check_decay * total_weight_ + 1;
  averages_->blend(static_cast<float>(1 / total_weight_));
  std::vector<Outputs> outputs = averages_->predict_held_out();
  // Overconfidence is mended afterwards, so it is no reason to stop.
  const Objective& objective = *job_.network.objective;
  std::vector<double> logit_scales;
  for (const std::size_t count : groups_) {
    const std::size_t first = logit_scales.size();
    logit_scales.insert(logit_scales.end(), count,
                        calibrate(objective, std::span(job_.members).subspan(first, count), data_,
                                  std::span(outputs).subspan(first, count), 0.1));
  }
  std::vector<double> losses(members);
  std::vector<double> errors(members);
  pool_.for_each(members, [&](std::size_t member) {
    losses[member] =
        objective
            .total_loss(outputs[member], data_, job_.members[member].held_out, logit_scales[member])
            .mean();
    errors[member] = error_of(member, outputs[member], logit_scales[member], losses[member]);
  });

  const auto mean = [&](const std::vector<double>& values, std::size_t first, std::size_t count) {
    double sum = 0;
    double judges = 0;
    for (std::size_t member = first; member < first + count; ++member) {
      if (job_.members[member].held_out.empty()) continue;
      sum += values[member];
      ++judges;
    }
    return sum / judges;
  };
  std::size_t member = 0;
  std::size_t improved = 0;
  for (const std::size_t count : groups_) {
    const double together = mean(errors, member, count);
    for (const std::size_t end = member + count; member < end; ++member) {
      // One fold is a noisy judge, so the others have half the say.
      const double score =
          job_.members[member].held_out.empty() ? together : (errors[member] + together) / 2;
      if (!(score <= scores_[member] * (1 + tie))) continue;
      ++improved;
      scores_[member] = std::min(scores_[member], score);
      averages_->take_snapshot(member);
      outputs_[member] = std::move(outputs[member]);
    }
  }
  idle_checks_ = 4 * improved > members ? 0 : idle_checks_ + 1;
  return mean(losses, 0, members);
}

store::ValidationState EarlyStopping::state() const {
  if (total_weight_ == 0) return {};
  store::ValidationState state = {total_weight_, scores_, {}, parameters(), idle_checks_};
  for (std::size_t member = 0; member < scores_.size(); ++member) {
    state.averages.push_back(averages_->average(member));
    if (state.best[member].empty()) state.best[member] = state.averages[member];
  }
  return state;
}

void EarlyStopping::restore(const store::ValidationState& state) {
  if (state.scores.empty()) return;
  total_weight_ = state.total_weight;
  scores_ = state.scores;
  idle_checks_ = state.idle_checks;
  // The outputs grow with the table, so they are not saved but predicted again, as they first were.
  averages_->restore(state.best);
  outputs_ = averages_->predict_held_out();
  for (std::size_t member = 0; member < scores_.size(); ++member) averages_->take_snapshot(member);
  averages_->restore(state.averages);
}

}  // namespace sprat::training
