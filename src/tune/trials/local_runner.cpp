// Batches on this machine: side by side on the cores, or one after another on a GPU.
#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>

#include "base/arithmetic.h"
#include "train/loop.h"
#include "train/recipe.h"
#include "tune/trials/memory_limits.h"
#include "tune/trials/runner.h"

namespace sprat::tuning {
namespace {

using Finished = FunctionRef<void(std::size_t, BatchResult)>;

/// Nothing if the deadline has passed.
std::optional<BatchResult> run_in_time(const SearchData& shared, const TrialBatch& batch,
                                       std::optional<double> deadline, const Context& clock,
                                       Context& context) {
  if (!deadline) return run_batch(shared, batch, std::nullopt, context);
  const double left = *deadline - clock.seconds();
  if (left <= 0) return std::nullopt;
  return run_batch(shared, batch, left, context);
}

/// Threads that each take batch after batch, and leave the results for the thread that made them.
class Crew final : public Observer {
 public:
  Crew(const SearchData& shared, std::span<const TrialBatch> batches,
       std::optional<double> deadline, const Context& clock)
      : shared_(shared), batches_(batches), deadline_(deadline), clock_(clock) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;

  ~Crew() override {
    abandoned_ = true;
    for (std::thread& thread : threads_) thread.join();
  }

  /// Runs `size` batches at once, which share the cores.
  void run(std::size_t size, std::size_t cores, Finished finished, FunctionRef<void()> waiting) {
    for (std::size_t index = 0; index < size; ++index)
      threads_.emplace_back([this, own = share(cores, index, size).size()] { work(own); });

    std::exception_ptr stop;
    for (bool over = false; !over;) {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, std::chrono::milliseconds(50),
                        [&] { return !results_.empty() || (error_ && !stop) || retired_ == size; });
      if (error_ && !stop) std::rethrow_exception(error_);
      over = retired_ == size;
      auto results = std::exchange(results_, {});
      lock.unlock();
      for (auto& [index, result] : results) finished(index, std::move(result));
      try {
        if (!stop) waiting();
      } catch (const Error&) {
        stop = std::current_exception();
        abandoned_ = true;
      }
    }
    if (stop) std::rethrow_exception(stop);
  }

  bool should_stop() override { return abandoned_; }

 private:
  void work(std::size_t threads) {
    std::exception_ptr error;
    try {
      Context context({.threads = threads, .device = "cpu", .lang = language_}, this);
      for (std::size_t index = next_++; index < batches_.size() && !abandoned_; index = next_++) {
        auto result = run_in_time(shared_, batches_[index], deadline_, clock_, context);
        if (!result) break;
        const std::scoped_lock lock(mutex_);
        results_.emplace_back(index, std::move(*result));
        changed_.notify_one();
      }
    } catch (...) {
      error = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    if (!error_) error_ = error;
    ++retired_;
    changed_.notify_one();
  }

  const SearchData& shared_;
  std::span<const TrialBatch> batches_;
  std::optional<double> deadline_;
  const Context& clock_;
  std::atomic<std::size_t> next_ = 0;
  std::atomic<bool> abandoned_ = false;
  Language language_ = current_language();
  std::vector<std::thread> threads_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::pair<std::size_t, BatchResult>> results_;
  std::size_t retired_ = 0;
  std::exception_ptr error_;
};

class LocalRunner final : public Runner {
 public:
  Capacity begin(const SearchData& shared, const TrialBatch& typical,
                 std::optional<double> deadline, Context& context) override {
    shared_ = &shared;
    context_ = &context;
    most_weights_ = MemoryLimits(context, 1).training;
    training::choose_device(batch_plan(shared, typical), shared.prepared.data, context, deadline);
    const std::string device = context.backend().device();
    on_gpu_ = device != "cpu";
    const std::size_t workers = on_gpu_ ? 1 : context.pool().size();
    context.note_device(workers, "");
    context.note_precision(typical.entries.front().recipe.precision, std::nullopt);
    return {workers, on_gpu_, device};
  }

  void run(std::span<const TrialBatch> batches, std::optional<double> deadline, Finished finished,
           FunctionRef<void()> waiting) override {
    if (!on_gpu_) {
      return Crew(*shared_, batches, deadline, *context_)
          .run(batches_at_once(batches), context_->pool().size(), finished, waiting);
    }
    for (std::size_t index = 0; index < batches.size(); ++index) {
      auto result = run_in_time(*shared_, batches[index], deadline, *context_, *context_);
      if (!result) return;
      finished(index, std::move(*result));
      waiting();
    }
  }

 private:
  std::size_t batches_at_once(std::span<const TrialBatch> batches) const {
    double largest = 1;
    for (const TrialBatch& batch : batches) {
      std::size_t members = 0;
      for (const TrialSpec& entry : batch.entries) members += entry.splits.size();
      const Network network = training::network_of(shared_->prepared, batch.entries.front().recipe);
      largest = std::max(largest, static_cast<double>(members) * network.parameter_count());
    }
    const auto most = static_cast<double>(std::min(context_->pool().size(), batches.size()));
    return static_cast<std::size_t>(std::min(std::max(most_weights_ / largest, 1.0), most));
  }

  double most_weights_ = 0;
  const SearchData* shared_ = nullptr;
  Context* context_ = nullptr;
  bool on_gpu_ = false;
};

}  // namespace

std::unique_ptr<Runner> local_runner() { return std::make_unique<LocalRunner>(); }

}  // namespace sprat::tuning
