// Training steps of networks whose inputs and two hidden layers share one width.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "base/random.h"
#include "base/text.h"
#include "bench/workload.h"

namespace sprat::bench {
namespace {

constexpr std::size_t steps_per_pass = 16;

// The reference back end would take minutes over a wide batch. So the check fills a batch with
// copies of a few rows, and the reference takes each of them once, weighted by its copies.
constexpr std::size_t distinct_rows = 4;
constexpr std::size_t checked_steps = 3;

Network network_of(std::size_t width) { return Network(DenseChain{{width, width, width, 1}}); }

Dataset random_rows(std::size_t rows, std::size_t width, Random& random) {
  Dataset data(rows, width);
  for (std::size_t row = 0; row < rows; ++row) {
    float* inputs = data.row(row);
    for (std::size_t i = 0; i < width; ++i) inputs[i] = static_cast<float>(random.uniform(-2, 2));
    data.target(row) = inputs[0] * inputs[width - 1] > 0 ? 1 : 0;
    data.weight(row) = 1;
  }
  return data;
}

/// `members` are numbers that decide each one's seed, so that two jobs can share some.
Job make_job(std::size_t width, const std::vector<std::size_t>& members, std::size_t batch_size,
             std::size_t rows, std::uint64_t seed) {
  Job job = {.network = network_of(width), .batch_size = batch_size};
  // At any width, a step of Adam then moves the loss by about a hundredth.
  const Rate rate = {std::min(0.01, 0.2 * std::pow(width, -1.5))};
  for (const std::size_t number : members) {
    Member& member = job.members.emplace_back();
    member.seed = derive_seed(seed, number);
    member.rows.resize(rows);
    std::iota(member.rows.begin(), member.rows.end(), 0);
    member.start = textbook_parameters(job.network, derive_seed(member.seed, 1));
    member.rates.assign(job.network.shapes().size(), {rate, rate});
  }
  return job;
}

/// Member after member.
std::vector<double> losses_of(Trainer& trainer, std::size_t members, std::size_t steps) {
  std::vector<double> losses(members * steps, std::numeric_limits<double>::quiet_NaN());
  trainer.run(std::vector<float>(steps, 1), losses);
  return losses;
}

struct Task {
  Job job;
  Dataset data;
};

/// A task of the timed one's shape whose first losses are known.
class Check {
 public:
  Check(std::size_t width, const std::vector<std::size_t>& members, std::size_t batch_size,
        std::uint64_t seed)
      : task_{make_job(width, members, batch_size, batch_size, seed), Dataset(batch_size, width)} {
    Random random(scramble(seed));
    Dataset distinct = random_rows(distinct_rows, width, random);
    std::array<double, distinct_rows> copies{};
    for (std::size_t row = 0; row < batch_size; ++row) {
      const std::size_t source = random.below(distinct_rows);
      std::copy_n(distinct.row(source), distinct.stride(), task_.data.row(row));
      ++copies[source];
    }
    for (std::size_t row = 0; row < distinct_rows; ++row) {
      distinct.weight(row) =
          static_cast<float>(copies[row] * distinct_rows / static_cast<double>(batch_size));
    }
    checked_ = {members.front()};
    if (members.size() > 1) checked_.push_back(members.back());
    const Job job = make_job(width, checked_, distinct_rows, distinct_rows, seed);
    expected_ = losses_of(*make_reference_backend()->trainer(job, distinct), checked_.size(),
                          checked_steps);
  }

  /// The worst gap in a loss, as a share of how far the losses should have moved.
  double error_of(Backend& backend) const {
    const std::vector<double> losses =
        losses_of(*backend.trainer(task_.job, task_.data), task_.job.members.size(), checked_steps);
    double worst = 0;
    for (std::size_t i = 0; i < checked_.size(); ++i) {
      const double* expected = &expected_[i * checked_steps];
      const double moved = std::abs(expected[0] - expected[checked_steps - 1]) + 1e-3;
      for (std::size_t step = 0; step < checked_steps; ++step) {
        const double gap = std::abs(losses[checked_[i] * checked_steps + step] - expected[step]);
        if (!std::isfinite(gap)) return std::numeric_limits<double>::infinity();
        worst = std::max(worst, gap / moved);
      }
    }
    return worst;
  }

 private:
  Task task_;
  std::vector<std::size_t> checked_;
  std::vector<double> expected_;
};

class TrainAttempt final : public Attempt {
 public:
  TrainAttempt(const Task& task, const Check& check, Backend& backend)
      : task_(task), check_(check), backend_(backend), members_(task.job.members.size()) {}

  void repeat(std::size_t units) override {
    if (!trainer_) trainer_ = backend_.trainer(task_.job, task_.data);
    take_steps(*trainer_, units);
  }

  void round_trip() override {
    trainer_.reset();
    const auto trainer = backend_.trainer(task_.job, task_.data);
    take_steps(*trainer, steps_per_pass);
    for (std::size_t member = 0; member < members_; ++member)
      finite_ &= all_finite(trainer->parameters(member));
  }

  double error() override {
    return finite_ ? check_.error_of(backend_) : std::numeric_limits<double>::infinity();
  }

 private:
  /// Through the same call as the training loop, with as many steps in each as it may ask for.
  void take_steps(Trainer& trainer, std::size_t steps) {
    const std::size_t most = trainer.pacing(task_.job).most_steps;
    while (steps > 0) {
      std::vector<double> losses(std::min(steps, most));
      trainer.run_for_mean(std::vector<float>(losses.size(), 1), members_, losses);
      finite_ &= std::isfinite(losses.back());
      steps -= losses.size();
    }
  }

  const Task& task_;
  const Check& check_;
  Backend& backend_;
  std::size_t members_;
  std::unique_ptr<Trainer> trainer_;
  bool finite_ = true;
};

class TrainProblem final : public Problem {
 public:
  TrainProblem(Task task, Check check) : task_(std::move(task)), check_(std::move(check)) {}

  std::vector<std::unique_ptr<Attempt>> attempts(Backend& backend) const override {
    std::vector<std::unique_ptr<Attempt>> list;
    list.push_back(std::make_unique<TrainAttempt>(task_, check_, backend));
    return list;
  }

 private:
  Task task_;
  Check check_;
};

class Training final : public Workload {
 public:
  Training(std::size_t members, std::size_t batch_size)
      : members_(members), batch_size_(batch_size) {}

  std::string method() const override {
    return tr(
        "Each time is for one step of {} on a batch of {}, with ReLU and Adam. The size is the "
        "width of the input and of both hidden layers. With transfer, it is a step's share of a "
        "job that sets up, sends the table and the weights, takes {} steps and fetches the "
        "weights; a longer job comes nearer to the time without.",
        count_of(members_, "network"), count_of(batch_size_, "row"), steps_per_pass);
  }

  std::vector<std::size_t> sizes(bool quick) const override {
    if (quick) return {8, 16, 32, 64, 128, 256};
    return {8, 16, 32, 64, 128, 256, 512, 1024, 2048};
  }

  std::size_t units_per_round_trip() const override { return steps_per_pass; }
  double tolerance() const override { return 1e-2; }

  /// Forward, gradient and backward; the first layer has no backward product.
  double operations(std::size_t size) const override {
    return 2 * rows_per_step() * (3 * network_of(size).products_per_row() - std::pow(size, 2));
  }

  /// Two jobs and their tables, and up to two members of the reference, in double precision.
  double problem_bytes(std::size_t size) const override {
    const auto members = static_cast<double>(members_);
    return (2 * members + 16 * std::min(members, 2.0)) * weight_bytes(size) +
           2 * table_bytes(size) + 2 * sizeof(RowIndex) * steps_per_pass * rows_per_step();
  }

  /// Weights, their gradients, moments and transposes; the table; each layer's activations.
  double trial_bytes(std::size_t size) const override {
    return 6 * static_cast<double>(members_) * weight_bytes(size + 64) + table_bytes(size) +
           6 * sizeof(float) * rows_per_step() * static_cast<double>(size);
  }

  std::unique_ptr<Problem> problem(std::size_t size, std::uint64_t seed) const override {
    std::vector<std::size_t> members(members_);
    std::iota(members.begin(), members.end(), 0);
    const std::size_t rows = steps_per_pass * batch_size_;
    Random random(seed);
    return std::make_unique<TrainProblem>(
        Task{make_job(size, members, batch_size_, rows, seed), random_rows(rows, size, random)},
        Check(size, members, batch_size_, seed));
  }

 private:
  double rows_per_step() const { return static_cast<double>(members_ * batch_size_); }
  static double weight_bytes(std::size_t size) {
    return sizeof(float) * network_of(size).parameter_count();
  }
  double table_bytes(std::size_t size) const {
    return static_cast<double>(sizeof(float) * steps_per_pass * batch_size_ * (size + 2));
  }

  std::size_t members_;
  std::size_t batch_size_;
};

}  // namespace

std::unique_ptr<Workload> train_workload(std::size_t members, std::size_t batch_size) {
  return std::make_unique<Training>(members, batch_size);
}

}  // namespace sprat::bench
