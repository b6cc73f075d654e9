#include "train/best_weights.h"

#include <cmath>
#include <limits>
#include <numeric>

#include "train/metrics.h"

namespace sprat {
namespace {

/// In the average, each check counts this much of the one after it.
constexpr double memory = 0.7;

}  // namespace

BestWeights::BestWeights(const Trainer& trainer, const Job& job, std::vector<std::size_t> rivals,
                         const Dataset& data, Context& context)
    : job_(job),
      rivals_(rivals.empty() ? std::vector{job.members.size()} : std::move(rivals)),
      data_(data),
      pool_(context.pool()),
      averages_(trainer.averages(context.backend(), job, data)),
      outputs_(job.members.size()),
      scores_(job.members.size(), std::numeric_limits<double>::infinity()) {}

std::vector<Parameters> BestWeights::parameters() const {
  std::vector<Parameters> best(scores_.size());
  for (std::size_t member = 0; member < best.size(); ++member) {
    if (std::isfinite(scores_[member])) best[member] = averages_->snapshot(member);
  }
  return best;
}

double BestWeights::check() {
  const std::size_t members = scores_.size();
  total_weight_ = memory * total_weight_ + 1;
  averages_->blend(static_cast<float>(1 / total_weight_));
  std::vector<Outputs> outputs = averages_->predict_held_out();
  std::vector<double> losses(members);
  pool_.for_each(members, [&](std::size_t member) {
    losses[member] =
        total_loss(job_.network, outputs[member], data_, job_.members[member].held_out).mean();
  });

  const auto mean = [&](std::size_t first, std::size_t count) {
    const auto part = std::span(losses).subspan(first, count);
    return std::accumulate(part.begin(), part.end(), 0.0) / static_cast<double>(count);
  };
  std::size_t member = 0;
  for (const std::size_t count : rivals_) {
    const double together = mean(member, count);
    for (const std::size_t end = member + count; member < end; ++member) {
      // One fold is a noisy judge, so the others have half the say.
      const double score = (losses[member] + together) / 2;
      if (!(score <= scores_[member])) continue;
      scores_[member] = score;
      averages_->take_snapshot(member);
      outputs_[member] = std::move(outputs[member]);
    }
  }
  return mean(0, members);
}

}  // namespace sprat
