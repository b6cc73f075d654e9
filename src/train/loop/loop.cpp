#include "train/loop.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <numbers>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"
#include "train/loop/checkpoints.h"
#include "train/loop/early_stopping.h"
#include "train/streaming.h"

namespace sprat::training {
namespace {

double share_at(const store::Pace& pace, std::size_t step) {
  return pace.anchor_share + (1 - pace.anchor_share) * static_cast<double>(step - pace.anchor) /
                                 static_cast<double>(pace.steps - pace.anchor);
}

/// Changes a run's length. The rest of its schedule is stretched to fit.
void resize(store::Pace& pace, std::size_t done, std::size_t steps) {
  if (steps != pace.steps) pace = {steps, done, share_at(pace, done)};
}

class Loop {
 public:
  Loop(const Plan& plan, const Dataset& data, const LoopSettings& settings, Context& context)
      : plan_(plan),
        settings_(settings),
        context_(context),
        checkpoints_(settings.checkpoints),
        trainer_(make_trainer(plan, data, context.backend())),
        members_(plan.job.members.size()),
        steps_per_epoch_(plan.steps_per_epoch()),
        pace_{plan.steps} {
    if (plan.check_every > 0) best_.emplace(*trainer_, plan, data, context);
  }

  Trained run() {
    if (!settings_.silent) note_device();
    Pacing pacing = trainer_->pacing(plan_.job);
    if (checkpoints_ != nullptr) {
      if (const std::optional<store::RunState> state = checkpoints_->begin(*trainer_))
        restore(*state);
      pacing.call_seconds = std::min(pacing.call_seconds, checkpoints_->patience());
    }
    start_ = context_.seconds();
    save();
    double seconds_per_step = pacing.step_seconds;
    if (done_ > 0) report(seconds_per_step, std::nullopt);
    while (done_ < pace_.steps && !must_stop()) {
      const double wanted = std::min(pacing.call_seconds, seconds_left() / 8) / seconds_per_step;
      const auto most = static_cast<double>(pacing.most_steps);
      const auto count = static_cast<std::size_t>(std::max(1.0, std::min(wanted, most)));
      take_steps(std::min({count, pace_.steps - done_, checked_ + check_interval() - done_}));
      seconds_per_step = measured_step() + 1e-9;
      fit_deadline(seconds_per_step);
      std::optional<double> validation_loss;
      if (done_ >= checked_ + check_interval() || done_ == pace_.steps) validation_loss = check();
      if (has_stalled()) resize(pace_, done_, done_);
      if (!settings_.silent) report(seconds_per_step, validation_loss);
      if (checkpoints_ != nullptr && checkpoints_->due()) save();
    }
    save();
    // Only after the save, since an unbroken run has no check here.
    if (done_ > checked_) check();
    return finish();
  }

 private:
  void restore(const store::RunState& state) {
    trainer_->restore(state.done, state.members);
    if (best_) best_->restore(state.validation);
    done_ = resumed_at_ = state.done;
    checked_ = state.checked;
    pace_ = state.pace;
    if (!settings_.deadline && !state.finished()) resize(pace_, done_, plan_.steps);
    earlier_seconds_ = state.seconds;
    first_loss_ = state.first_loss;
    last_epoch_.assign(state.last_epoch.begin(), state.last_epoch.end());
  }

  void save() {
    if (checkpoints_ == nullptr) return;
    const double seconds = training_seconds();
    checkpoints_->save(done_, done_ == pace_.steps, [&] {
      store::RunState state = {done_,   checked_,    pace_,
                               seconds, first_loss_, {last_epoch_.begin(), last_epoch_.end()}};
      for (std::size_t member = 0; member < members_; ++member)
        state.members.push_back(trainer_->state(member));
      if (best_) state.validation = best_->state();
      return state;
    });
    saving_seconds_ += training_seconds() - seconds;
  }

  /// If there is to be no result, throws rather than say yes.
  bool must_stop() {
    try {
      if (settings_.keep_best_on_stop && done_ > 0) return context_.wind_down();
      context_.poll();
      return false;
    } catch (...) {
      save();
      throw;
    }
  }

  /// Of all attempts, and without the time for checkpoints.
  double training_seconds() const {
    return std::max(0.0, earlier_seconds_ + context_.seconds() - start_ - saving_seconds_);
  }

  double measured_step() const {
    return (context_.seconds() - start_) / static_cast<double>(done_ - resumed_at_);
  }

  std::optional<double> check() {
    if (!best_) return std::nullopt;
    checked_ = done_;
    return settings_.loss_unit * best_->check();
  }

  bool has_stalled() const {
    return best_ && plan_.patience > 0 && best_->idle_checks() >= plan_.patience;
  }

  void note_device() {
    const std::size_t threads = trainer_->threads();
    const bool too_small = threads < context_.pool().size() && context_.backend().device() == "cpu";
    context_.note_device(threads, too_small ? tr("a step is too small to share among more") : "");
    context_.note_precision(plan_.job.precision, trainer_->setup().contains("precision"));
  }

  double seconds_left() const {
    return settings_.deadline.value_or(std::numeric_limits<double>::max()) - context_.seconds();
  }

  /// A run that the clock has shortened validates proportionally more often.
  std::size_t check_interval() const {
    if (plan_.check_every == 0) return plan_.steps;
    const double kept = static_cast<double>(pace_.steps) / static_cast<double>(plan_.steps);
    return std::max(static_cast<std::size_t>(static_cast<double>(plan_.check_every) * kept),
                    std::min(plan_.check_every, steps_per_epoch_ / 2 + 1));
  }

  float rate_factor(std::size_t step) const {
    if (plan_.schedule == Schedule::constant) return 1;
    const double share = share_at(pace_, step);
    const double rise =
        plan_.warm_up > 0 ? std::min(1.0, share_at(pace_, step + 1) / plan_.warm_up) : 1;
    return static_cast<float>(rise * (1 + std::cos(std::numbers::pi * share)) / 2);
  }

  void take_steps(std::size_t count) {
    schedule_.resize(count);
    for (std::size_t step = 0; step < count; ++step) schedule_[step] = rate_factor(done_ + step);
    losses_.resize(count);
    trainer_->run_for_mean(schedule_, members_, losses_);

    for (std::size_t step = 0; step < count; ++step) {
      losses_[step] *= settings_.loss_unit;
      if (!std::isfinite(losses_[step]) && plan_.groups.empty()) diverge_at(step);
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
    const std::string loss = std::isnan(losses_[step]) ? tr("not a number") : tr("infinite");
    losses_.resize(step);
    done_ += step;
    if (step > 0 && !settings_.silent) report(measured_step(), std::nullopt);
    fail_diverged(plan_, tr("the loss is {} at epoch {}, step {}", loss, done_ / steps_per_epoch_,
                            done_ % steps_per_epoch_));
  }

  /// Shortens the run so that its schedule still ends, rather than being cut off.
  void fit_deadline(double seconds_per_step) {
    if (!settings_.deadline || done_ == pace_.steps) return;
    // The first steps are slow, and would shorten a run that has time enough.
    if (context_.seconds() - start_ < seconds_left() / 20) return;
    const double affordable = std::max(0.0, seconds_left() / seconds_per_step);
    resize(pace_, done_,
           done_ + static_cast<std::size_t>(
                       std::min(affordable, static_cast<double>(plan_.steps - done_))));
  }

  void report(double seconds_per_step, std::optional<double> validation_loss) {
    const std::size_t rows = plan_.stream ? plan_.stream->rows() : plan_.job.members[0].rows.size();
    const auto rows_per_step =
        static_cast<double>(rows * members_) / static_cast<double>(steps_per_epoch_);
    const double loss = losses_.empty() ? last_epoch_.back()
                                        : std::accumulate(losses_.begin(), losses_.end(), 0.0) /
                                              static_cast<double>(losses_.size());
    context_.observer().on_progress(
        {done_, pace_.steps, steps_per_epoch_, loss, rows_per_step / seconds_per_step,
         static_cast<double>(pace_.steps - done_) * seconds_per_step, validation_loss},
        losses_);
  }

  Trained finish() {
    Trained trained = {.steps = done_,
                       .first_loss = first_loss_,
                       .seconds = training_seconds(),
                       .threads = trainer_->threads(),
                       .interrupted = done_ < pace_.steps,
                       .stopped_early = done_ < plan_.steps && has_stalled()};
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
      if (plan_.groups.empty()) fail_diverged(plan_, tr("the weights are no longer finite"));
      member.clear();
    }
    if (done_ < plan_.steps && !trained.interrupted && !settings_.silent) {
      const std::string part = tr("{} of {}", grouped(done_), count_of(plan_.steps, "step"));
      if (trained.stopped_early) {
        context_.note("stopped", tr("after {}: the held-out score had stopped improving", part));
      } else {
        context_.note("time", tr("--time-limit allowed {}", part));
      }
    }
    return trained;
  }

  const Plan& plan_;
  const LoopSettings& settings_;
  Context& context_;
  Checkpoints* checkpoints_;
  double start_ = 0;
  double earlier_seconds_ = 0;
  double saving_seconds_ = 0;
  std::unique_ptr<Trainer> trainer_;
  std::size_t members_;
  std::size_t steps_per_epoch_;
  store::Pace pace_;
  std::optional<EarlyStopping> best_;
  std::size_t done_ = 0;
  std::size_t checked_ = 0;
  std::size_t resumed_at_ = 0;
  std::vector<float> schedule_;
  std::vector<double> losses_;
  double first_loss_ = 0;
  std::deque<double> last_epoch_;
};

}  // namespace

std::size_t Plan::steps_per_epoch() const {
  if (stream) return stream->steps_per_epoch(job);
  return divide_up(job.members[0].rows.size(), job.batch_size);
}

Trained run_plan(const Plan& plan, const Dataset& data, const LoopSettings& settings,
                 Context& context) {
  return Loop(plan, data, settings, context).run();
}

void fail_diverged(const Plan& plan, const std::string& evidence) {
  fail(tr("training diverged: {}.", evidence),
       tr("Try a lower rate, such as --lr {:.2g}{}.", std::min(plan.rate / 10, 0.01),
          plan.job.bases.empty() ? tr(", or leave out --plain so that the columns are scaled")
                                 : ""));
}

}  // namespace sprat::training
