#include "train/loop.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <numbers>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"
#include "train/best_weights.h"

namespace sprat {
namespace {

/// How far along the run is, from 0 to 1. If its length changes, the rest is stretched to fit.
class Pace {
 public:
  explicit Pace(std::size_t steps) : steps_(steps) {}

  std::size_t steps() const { return steps_; }

  double at(std::size_t step) const {
    return anchor_share_ + (1 - anchor_share_) * static_cast<double>(step - anchor_) /
                               static_cast<double>(steps_ - anchor_);
  }

  void resize(std::size_t done, std::size_t steps) {
    if (steps == steps_) return;
    anchor_share_ = at(done);
    anchor_ = done;
    steps_ = steps;
  }

 private:
  std::size_t steps_;
  std::size_t anchor_ = 0;
  double anchor_share_ = 0;
};

class Loop {
 public:
  Loop(const Plan& plan, const Dataset& data, const LoopSettings& settings, Context& context)
      : plan_(plan),
        settings_(settings),
        context_(context),
        trainer_(context.backend().trainer(plan.job, data)),
        members_(plan.job.members.size()),
        steps_per_epoch_(plan.steps_per_epoch()),
        pace_(plan.steps) {
    if (plan.check_every > 0) best_.emplace(*trainer_, plan.job, plan.rivals, data, context);
  }

  Trained run() {
    if (!settings_.silent) note_device();
    start_ = context_.seconds();
    const Pacing pacing = trainer_->pacing(plan_.job);
    double seconds_per_step = pacing.step_seconds;
    std::size_t checked = 0;
    while (done_ < pace_.steps()) {
      context_.poll();
      const double wanted = std::min(pacing.call_seconds, seconds_left() / 8) / seconds_per_step;
      const auto most = static_cast<double>(pacing.most_steps);
      const auto count = static_cast<std::size_t>(std::max(1.0, std::min(wanted, most)));
      take_steps(std::min({count, pace_.steps() - done_, checked + check_interval() - done_}));
      seconds_per_step = (context_.seconds() - start_) / static_cast<double>(done_) + 1e-9;
      fit_deadline(seconds_per_step);
      std::optional<double> validation_loss;
      if (best_ && (done_ >= checked + check_interval() || done_ == pace_.steps())) {
        validation_loss = settings_.loss_unit * best_->check();
        checked = done_;
      }
      if (!settings_.silent) report(seconds_per_step, validation_loss);
    }
    return finish();
  }

 private:
  void note_device() {
    const std::size_t threads = trainer_->threads();
    const bool too_small = threads < context_.pool().size() && context_.backend().device() == "cpu";
    context_.note_device(threads, too_small ? "a step is too small to share among more" : "");
  }

  double seconds_left() const {
    return settings_.deadline.value_or(std::numeric_limits<double>::max()) - context_.seconds();
  }

  /// A run that the clock has shortened validates proportionally more often.
  std::size_t check_interval() const {
    if (plan_.check_every == 0) return plan_.steps;
    const double kept = static_cast<double>(pace_.steps()) / static_cast<double>(plan_.steps);
    return std::max(static_cast<std::size_t>(static_cast<double>(plan_.check_every) * kept),
                    std::min(plan_.check_every, steps_per_epoch_ / 2 + 1));
  }

  float rate_factor(std::size_t step) const {
    if (plan_.schedule == Schedule::constant) return 1;
    const double share = pace_.at(step);
    const double rise = plan_.warm_up > 0 ? std::min(1.0, pace_.at(step + 1) / plan_.warm_up) : 1;
    return static_cast<float>(rise * (1 + std::cos(std::numbers::pi * share)) / 2);
  }

  void take_steps(std::size_t count) {
    schedule_.resize(count);
    for (std::size_t step = 0; step < count; ++step) schedule_[step] = rate_factor(done_ + step);
    losses_.resize(count);
    trainer_->run_for_mean(schedule_, members_, losses_);

    for (std::size_t step = 0; step < count; ++step) {
      losses_[step] *= settings_.loss_unit;
      if (!std::isfinite(losses_[step]) && plan_.rivals.empty()) diverge_at(step);
    }
    if (done_ == 0) first_loss_ = losses_[0];
    done_ += count;
    last_epoch_.insert(
        last_epoch_.end(),
        losses_.end() - static_cast<std::ptrdiff_t>(std::min(count, steps_per_epoch_)),
        losses_.end());
    while (last_epoch_.size() > steps_per_epoch_) last_epoch_.pop_front();
  }

  /// `step` is of the last call. The steps before it are reported, since they show how it came
  /// about.
  [[noreturn]] void diverge_at(std::size_t step) {
    const char* loss = std::isnan(losses_[step]) ? "not a number" : "infinite";
    losses_.resize(step);
    done_ += step;
    if (step > 0 && !settings_.silent)
      report((context_.seconds() - start_) / static_cast<double>(done_), std::nullopt);
    fail_diverged(plan_, fmt::format("the loss is {} at epoch {}, step {}", loss,
                                     done_ / steps_per_epoch_, done_ % steps_per_epoch_));
  }

  /// Shortens the run so that its schedule still ends, rather than being cut off.
  void fit_deadline(double seconds_per_step) {
    if (!settings_.deadline || done_ == pace_.steps()) return;
    // The first steps are slow, and would shorten a run that has time enough.
    if (context_.seconds() - start_ < seconds_left() / 20) return;
    const double affordable = std::max(0.0, seconds_left() / seconds_per_step);
    pace_.resize(done_, done_ + static_cast<std::size_t>(std::min(
                                    affordable, static_cast<double>(plan_.steps - done_))));
  }

  void report(double seconds_per_step, std::optional<double> validation_loss) {
    const auto rows_per_step = static_cast<double>(plan_.job.members[0].rows.size() * members_) /
                               static_cast<double>(steps_per_epoch_);
    context_.observer().on_progress(
        {done_, pace_.steps(), steps_per_epoch_,
         std::accumulate(losses_.begin(), losses_.end(), 0.0) / static_cast<double>(losses_.size()),
         rows_per_step / seconds_per_step,
         static_cast<double>(pace_.steps() - done_) * seconds_per_step, validation_loss},
        losses_);
  }

  Trained finish() {
    Trained trained = {.steps = done_,
                       .first_loss = first_loss_,
                       .seconds = context_.seconds() - start_,
                       .threads = trainer_->threads()};
    trained.final_loss = std::accumulate(last_epoch_.begin(), last_epoch_.end(), 0.0) /
                         static_cast<double>(last_epoch_.size());
    if (best_) {
      trained.members = best_->parameters();
      trained.held_out = best_->take_outputs();
    } else {
      for (std::size_t member = 0; member < members_; ++member)
        trained.members.push_back(trainer_->parameters(member));
    }
    for (Parameters& member : trained.members) {
      if (!member.empty() && all_finite(member)) continue;
      if (plan_.rivals.empty()) fail_diverged(plan_, "the weights are no longer finite");
      member.clear();
    }
    if (done_ < plan_.steps && !settings_.silent) {
      context_.note("time", fmt::format("--time-limit allowed {} of {}", grouped(done_),
                                        count_of(plan_.steps, "step")));
    }
    return trained;
  }

  const Plan& plan_;
  const LoopSettings& settings_;
  Context& context_;
  double start_ = 0;
  std::unique_ptr<Trainer> trainer_;
  std::size_t members_;
  std::size_t steps_per_epoch_;
  Pace pace_;
  std::optional<BestWeights> best_;
  std::size_t done_ = 0;
  std::vector<float> schedule_;
  std::vector<double> losses_;
  double first_loss_ = 0;
  std::deque<double> last_epoch_;
};

}  // namespace

std::size_t Plan::steps_per_epoch() const {
  return divide_up(job.members[0].rows.size(), job.batch_size);
}

Trained run_plan(const Plan& plan, const Dataset& data, const LoopSettings& settings,
                 Context& context) {
  return Loop(plan, data, settings, context).run();
}

void fail_diverged(const Plan& plan, const std::string& evidence) {
  fail(fmt::format("training diverged: {}.", evidence),
       fmt::format(
           "Try a lower rate, such as --lr {:.2g}{}.", std::min(plan.rate / 10, 0.01),
           plan.job.bases.empty() ? ", or leave out --plain so that the columns are scaled" : ""));
}

}  // namespace sprat
