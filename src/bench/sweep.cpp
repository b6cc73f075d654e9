// Takes every device through the sizes, and decides where each one stops.
#include <algorithm>
#include <limits>
#include <utility>

#include "base/stopwatch.h"
#include "base/text.h"
#include "bench/bench.h"
#include "bench/workload.h"
#include "runtime/context.h"

namespace sprat::bench {
namespace {

constexpr Sampling quick_effort = {.sample_seconds = 0.01, .samples = 3, .patience = 0.3};
constexpr Sampling full_effort = {.sample_seconds = 0.05, .samples = 7, .patience = 3};

/// A device stops growing before one round trip would take this many times the patience.
constexpr double longest_round_trip = 2;

class Sweep {
 public:
  Sweep(const BenchRequest& request, std::span<const Contender> contenders, Context& context,
        BenchObserver& observer)
      : request_(request),
        context_(context),
        observer_(observer),
        workload_(request.benchmark == Benchmark::matmul
                      ? matmul_workload()
                      : train_workload(request.options.members.value_or(1),
                                       request.options.batch_size.value_or(256))),
        sizes_(request.sizes.empty() ? workload_->sizes(request.quick) : request.sizes),
        effort_(request.quick ? quick_effort : full_effort),
        result_{request.benchmark, workload_->method(), context.pool().size()} {
    std::ranges::sort(sizes_);
    sizes_.erase(std::unique(sizes_.begin(), sizes_.end()), sizes_.end());
    for (const Contender& contender : contenders) {
      runners_.push_back({&contender});
      result_.devices.push_back(contender.device);
    }
    if (const auto limit = request.options.time_limit) {
      // Half of the time for two readings at each size, and the rest for sizes that overrun.
      const auto samples =
          static_cast<double>(4 * (effort_.samples + 2) * sizes_.size() * runners_.size());
      effort_.sample_seconds = std::clamp(*limit / samples, 1e-3, effort_.sample_seconds);
    }
  }

  BenchResult run() {
    require_memory(request_.sizes.empty() ? sizes_.front() : sizes_.back());
    observer_.on_start(result_);
    try {
      for (const std::size_t size : sizes_) run_size(size);
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::interrupted) throw;
      result_.interrupted = true;
    }
    note_noise();
    result_.crossovers = find_crossovers(result_.timings);
    result_.warnings = context_.warnings();
    return std::move(result_);
  }

 private:
  struct Runner {
    const Contender* contender;
    bool running = true;
    // Of its last size.
    double operations = 0;
    double round_trip = 0;  ///< Of all its attempts together.
    double cost = 0;        ///< Seconds in all, compiling included.
    /// The lesser of its last two costs, because most compiling is done only once.
    double usual_cost = 0;
  };

  double seconds_left() const {
    return request_.options.time_limit.value_or(std::numeric_limits<double>::max()) -
           context_.seconds();
  }

  void require_memory(std::size_t size) const {
    context_.require_memory(workload_->problem_bytes(size) + workload_->trial_bytes(size),
                            tr("size {}", size), tr("Give smaller --sizes."));
  }

  /// Why `runner` should not try `size`, if there is a reason.
  std::string obstacle(const Runner& runner, std::size_t size) const {
    if (runner.operations == 0) return {};
    const double growth = workload_->operations(size) / runner.operations;
    const double cost = runner.usual_cost + growth * (4 * runner.round_trip + preparation_);
    if (cost > seconds_left()) return tr("size {} would pass --time-limit", size);
    if (!request_.sizes.empty()) return {};
    if (growth * runner.round_trip > longest_round_trip * effort_.patience)
      return tr("size {} would take too long", size);
    const Device& device = runner.contender->device;
    // The rest of a GPU's memory may be showing a desktop.
    if (device.gpu && workload_->trial_bytes(size) > static_cast<double>(device.memory) / 2)
      return tr("size {} would need more than half of its memory", size);
    try {
      require_memory(size);
    } catch (const Error& error) {
      return without_full_stop(error.what());
    }
    return {};
  }

  void run_size(std::size_t size) {
    std::unique_ptr<Problem> problem;
    double preparation = 0;
    for (Runner& runner : runners_) {
      if (!runner.running) continue;
      if (const std::string reason = obstacle(runner, size); !reason.empty()) {
        context_.note("stop", tr("{}: {}", runner.contender->device.id, reason));
        runner.running = false;
        continue;
      }
      if (!problem) {
        const double start = context_.seconds();
        problem = workload_->problem(size, request_.options.seed);
        preparation = context_.seconds() - start;
        preparation_ = 0;
      }
      run_attempts(runner, *problem, size);
    }
    preparation_ = preparation;
  }

  /// On a CPU that poses as a GPU, a library takes half a minute to compile and tells little.
  bool wants_yardsticks(const Runner& runner) const {
    const bool hurried = request_.quick || request_.options.time_limit;
    return seconds_left() > 0 && (runner.contender->device.gpu || !hurried);
  }

  /// One device's failure leaves the others running.
  void run_attempts(Runner& runner, const Problem& problem, std::size_t size) {
    const double start = context_.seconds();
    runner.operations = workload_->operations(size);
    runner.round_trip = 0;
    try {
      for (auto& attempt : problem.attempts(*runner.contender->backend)) {
        if (attempt->library().empty() || wants_yardsticks(runner))
          run_attempt(runner, *attempt, size);
        attempt.reset();
      }
    } catch (const Error& error) {
      if (error.kind() == Error::Kind::interrupted) throw;
      note_failure("device_failed",
                   tr("{} failed at size {}: {}", runner.contender->device.id, size, error.what()));
      runner.running = false;
    }
    const double cost = context_.seconds() - start;
    runner.usual_cost = std::min(cost, std::exchange(runner.cost, cost));
  }

  void run_attempt(Runner& runner, Attempt& attempt, std::size_t size) {
    Timing timing = {runner.contender->device.id, attempt.library(), size};
    timing.started = context_.seconds();
    const Reading in_place = time([&](std::size_t units) { attempt.repeat(units); });
    const Reading round_trip = time([&](std::size_t times) {
      for (; times > 0; --times) attempt.round_trip();
    });
    runner.round_trip += round_trip.seconds;

    timing.error = attempt.error();
    if (timing.error > workload_->tolerance()) {
      return note_failure(
          "wrong_result",
          tr("{} gave a wrong result at size {}, so its time is left out: the error "
             "is {:.2g}, and rounding explains {:.2g} at most.",
             timing.library.empty() ? timing.device : tr("{} on {}", timing.library, timing.device),
             size, timing.error, workload_->tolerance()));
    }
    timing.seconds = in_place.seconds;
    timing.spread = in_place.spread;
    timing.gflops = runner.operations / in_place.seconds / 1e9;
    timing.seconds_with_transfer =
        round_trip.seconds / static_cast<double>(workload_->units_per_round_trip());
    observer_.on_timing(result_.timings.emplace_back(std::move(timing)));
  }

  Reading time(FunctionRef<void(std::size_t)> repeat) {
    Sampling effort = effort_;
    effort.patience = std::min(effort.patience, seconds_left() / 4);
    return measure(repeat, effort, [&] {
      context_.poll();
      return context_.seconds();
    });
  }

  void note_noise() {
    const std::size_t noisy = std::ranges::count_if(
        result_.timings, [](const Timing& timing) { return timing.spread > 0.25; });
    if (3 * noisy <= result_.timings.size()) return;
    context_.note("noise", tr("{} of {} spread by over 25%: is the machine busy?", noisy,
                              count_of(result_.timings.size(), "timing")));
  }

  void note_failure(const std::string& code, const std::string& message) {
    context_.warn({code, message});
    ++result_.failures;
  }

  const BenchRequest& request_;
  Context& context_;
  BenchObserver& observer_;
  std::unique_ptr<Workload> workload_;
  std::vector<std::size_t> sizes_;
  Sampling effort_;
  BenchResult result_;
  std::vector<Runner> runners_;
  double preparation_ = 0;  ///< Seconds that the last problem took to make, until the next is made.
};

}  // namespace

BenchResult bench(const BenchRequest& request, std::span<const Contender> contenders,
                  Context& context, BenchObserver& observer) {
  return Sweep(request, contenders, context, observer).run();
}

}  // namespace sprat::bench
