#include "backend/backend.h"

#include <algorithm>

namespace sprat {
namespace {

class HostAverages final : public Averages {
 public:
  HostAverages(const Trainer& trainer, Backend& backend, const Job& job, const Dataset& data)
      : trainer_(trainer),
        backend_(backend),
        job_(job),
        data_(data),
        averages_(job.members.size()),
        snapshots_(job.members.size()) {}

  void blend(float share) override {
    const auto move = [share](std::vector<float>& average, const std::vector<float>& latest) {
      for (std::size_t i = 0; i < average.size(); ++i)
        average[i] += share * (latest[i] - average[i]);
    };
    for (std::size_t member = 0; member < averages_.size(); ++member) {
      Parameters& average = averages_[member];
      Parameters latest = trainer_.parameters(member);
      for (std::size_t layer = 0; layer < average.size(); ++layer) {
        move(average[layer].weight, latest[layer].weight);
        move(average[layer].bias, latest[layer].bias);
      }
      if (average.empty()) average = std::move(latest);
    }
  }

  std::vector<Outputs> predict_held_out() override {
    return backend_.predictor(job_.network, averages_)->predict(data_, held_out_rows(job_));
  }

  void take_snapshot(std::size_t member) override { snapshots_[member] = averages_[member]; }
  Parameters snapshot(std::size_t member) const override { return snapshots_[member]; }

  Parameters average(std::size_t member) const override { return averages_[member]; }
  void restore(std::span<const Parameters> averages) override {
    averages_.assign(averages.begin(), averages.end());
  }

 private:
  const Trainer& trainer_;
  Backend& backend_;
  const Job& job_;
  const Dataset& data_;
  std::vector<Parameters> averages_;
  std::vector<Parameters> snapshots_;
};

}  // namespace

std::vector<Rows> held_out_rows(const Job& job) {
  std::vector<Rows> rows;
  rows.reserve(job.members.size());
  for (const Member& member : job.members) rows.emplace_back(member.held_out);
  return rows;
}

std::unique_ptr<Averages> Trainer::averages(Backend& backend, const Job& job,
                                            const Dataset& data) const {
  return std::make_unique<HostAverages>(*this, backend, job, data);
}

void Trainer::run_for_mean(std::span<const float> schedule, std::size_t members,
                           std::span<double> losses) {
  if (members == 1) return run(schedule, losses);
  std::vector<double> all(members * schedule.size());
  run(schedule, all);
  std::ranges::fill(losses, 0);
  for (std::size_t member = 0; member < members; ++member) {
    for (std::size_t step = 0; step < schedule.size(); ++step)
      losses[step] += all[member * schedule.size() + step];
  }
  for (double& loss : losses) loss /= static_cast<double>(members);
}

Pacing Trainer::pacing(const Job& job) const {
  // Threads meet after each call, so hundreds of tiny members still need hundreds of steps in one.
  constexpr std::size_t most_losses = 131072;
  constexpr std::size_t most_steps = 16384;
  const std::size_t members = job.members.size();
  const double products =
      job.network.products_per_row() * static_cast<double>(job.batch_size * members);
  return {0.05, 1e-6 + products * 1e-9,
          std::clamp<std::size_t>(most_losses / members, 1, most_steps)};
}

}  // namespace sprat
