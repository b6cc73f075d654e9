#include "train/loop/checkpoints.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <limits>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "options/file_kind.h"
#include "runtime/devices.h"
#include "store/checkpoint.h"
#include "system/files.h"
#include "train/loop/differences.h"
#include "train/loop/fingerprint.h"
#include "train/recipe.h"

namespace sprat::training {
namespace {

constexpr double usual_interval = 1;
/// Of the run's time, unless --checkpoint-every says otherwise.
constexpr double most_cost = 0.02;

void take_over(const store::SavedPlan& saved, const std::vector<MemberState>& states, Plan& plan) {
  std::vector<Member> dealt = std::move(plan.job.members);
  const Precision precision = plan.job.precision;  // Like the device, it is each run's own.
  plan.job = saved.job;
  plan.job.precision = precision;
  for (std::size_t index = 0; index < dealt.size(); ++index) {
    Member& member = plan.job.members[index];
    member.rows = std::move(dealt[index].rows);
    member.held_out = std::move(dealt[index].held_out);
    member.start = unflatten(states[index].values.data(), trained_shapes(plan.job));
  }
  plan.steps = saved.steps;
  plan.schedule = saved.schedule;
  plan.warm_up = saved.warm_up;
  plan.check_every = saved.check_every;
  plan.rate = saved.rate;
  plan.patience = saved.patience;
}

/// "sprat 0.1.0 on cpu (tiled, AVX2)"
std::string machine_of(const store::Checkpoint& checkpoint) {
  std::vector<std::string> choices;
  choices.reserve(checkpoint.setup.size());
  for (const auto& [key, value] : checkpoint.setup)
    choices.push_back(key == "slab" ? tr("slabs of {}", value) : value);
  return printable(
      tr("sprat {} on {} ({})", checkpoint.release, checkpoint.device, fmt::join(choices, ", ")));
}

}  // namespace

Checkpoints::Checkpoints(const CheckpointOptions& options, options::GivenFlags flags,
                         Context& context)
    : options_(options), context_(context), own_{.flags = std::move(flags)} {
  if (options.checkpoint) {
    system::check_writable(*options.checkpoint);
    options::require_replaceable(*options.checkpoint, options::FileKind::checkpoint);
  }
  if (!options.resume) return;
  const std::string& path = *options.resume;
  continues_file_ = options.checkpoint && system::same_file(*options.checkpoint, path);
  std::error_code error;
  if (std::filesystem::exists(system::as_path(path), error) || error) {
    resumed_ = store::load_checkpoint(path);
    // Names are compared as they are shown, and an earlier release escaped fewer characters.
    for (auto& input : resumed_->table.inputs) input.name = printable(input.name);
    resumed_->table.target.name = printable(resumed_->table.target.name);
    // What is free varies from run to run, and the order of a stream's rows depends on it.
    if (resumed_->memory_budget > 0) context.pin_memory(resumed_->memory_budget);
  } else if (continues_file_) {
    context.note("resume", tr("{} does not exist yet, so this is the start", printable(path)));
  } else {
    fail(tr("{}: no such file.", printable(path)),
         tr("To start afresh when there is no checkpoint yet, name it in --checkpoint too."));
  }
}

Hyperparameters Checkpoints::with_saved_sizes(Hyperparameters options) const {
  if (!resumed_ || resumed_->reading_rules == latest_reading_rules || options.plain) return options;
  const Job& job = resumed_->plan.job;
  if (!options.members) options.members = job.members.size();
  if (!options.batch_size) options.batch_size = job.batch_size;
  return options;
}

void Checkpoints::match(const Prepared& prepared, Plan& plan) {
  if (!options_.checkpoint && !resumed_) return;
  own_ = fingerprint(std::move(own_.flags), prepared, plan);
  if (resumed_) {
    if (const auto clauses = differences(*resumed_, own_); !clauses.empty()) {
      fail(tr("{}: the checkpoint is of another run: {}.", printable(*options_.resume),
              fmt::join(clauses, translated("; "))),
           tr("Give the data and the flags that it was made with{}, or leave out --resume "
              "to start again.",
              resumed_->release == SPRAT_VERSION
                  ? ""
                  : tr(" (by sprat {})", printable(resumed_->release))));
    }
    if (!store::same_plan(resumed_->plan, own_.plan)) {
      require_memory_for(resumed_->plan.job.network, plan.job.members.size(), prepared.data.rows(),
                         context_);
      take_over(resumed_->plan, resumed_->state.members, plan);
    }
    // A flag that was left out this time still explains the plan.
    own_.flags = resumed_->flags;
    own_.plan = resumed_->plan;
    follow_device(*resumed_);
    if (continues_file_) on_disk_ = resumed_->state.done;
  }
  own_.release = SPRAT_VERSION;
  own_.reading_rules = prepared.encoding.rules.version;
  own_.memory_budget = context_.memory_budget();
  if (options_.checkpoint && !continues_file_) spare_if_ahead(*options_.checkpoint);
}

/// Someone who forgets --resume should not lose hours of work for it.
void Checkpoints::spare_if_ahead(const std::string& path) {
  store::Checkpoint found;
  try {
    found = store::load_checkpoint(path);
  } catch (const Error&) {
    return;
  }
  const std::size_t start = resumed_ ? resumed_->state.done : 0;
  if (found.state.finished() || found.state.done <= start || !differences(found, own_).empty())
    return;
  on_disk_ = found.state.done;
  context_.warn(
      {"checkpoint_ahead", tr("{} already holds {} of this run, and is kept until there are more. "
                              "To go on from there, name it in --resume.",
                              printable(path), count_of(found.state.done, "step"))});
}

void Checkpoints::follow_device(const store::Checkpoint& saved) {
  context_.settle_device([&]() -> std::string {
    try {
      context_.use(open_backend(saved.device, context_.pool()));
      return tr("as in the checkpoint");
    } catch (const Error&) {
      context_.use(open_backend("cpu", context_.pool()));
      return tr("the checkpoint's {} cannot be used", printable(saved.device));
    }
  });
  context_.backend().follow(saved.setup);
}

double Checkpoints::linear_loss(FunctionRef<double()> work_out) {
  own_.linear_loss = resumed_ ? resumed_->linear_loss : work_out();
  return own_.linear_loss;
}

std::optional<double> Checkpoints::deadline(std::optional<double> time_limit) const {
  if (!time_limit) return std::nullopt;
  return *time_limit - (resumed_ ? resumed_->state.seconds : 0);
}

std::optional<store::RunState> Checkpoints::begin(const Trainer& trainer) {
  own_.device = context_.backend().device();
  own_.setup = trainer.setup();
  if (!resumed_) return std::nullopt;
  const store::RunState& state = resumed_->state;
  context_.note("resume", tr("{}: {} of {} done", printable(*options_.resume), grouped(state.done),
                             count_of(state.pace.steps, "step")));
  const bool alike = resumed_->setup == own_.setup && resumed_->release == own_.release;
  if (!alike && !state.finished()) {
    context_.warn(
        {"inexact_resume",
         tr("the checkpoint was made by {}, and the run goes on with {}. These may round "
            "differently, so the model may not be the very one that an unbroken run gives.",
            machine_of(*resumed_), machine_of(own_))});
  }
  return std::move(resumed_->state);
}

double Checkpoints::patience() const {
  return options_.checkpoint_every.value_or(std::numeric_limits<double>::infinity());
}

bool Checkpoints::due() const { return options_.checkpoint && context_.seconds() >= next_save_; }

void Checkpoints::save(std::size_t done, bool finished, FunctionRef<store::RunState()> collect) {
  if (!options_.checkpoint) return;
  const double start = context_.seconds();
  // The clock can end a run before the step that a spared file stands at.
  if (!on_disk_ || done > *on_disk_ || (finished && done < *on_disk_)) {
    own_.state = collect();
    try {
      store::save_checkpoint(own_, *options_.checkpoint);
      on_disk_ = done;
      failing_ = false;
    } catch (const Error& error) {
      if (!on_disk_) throw;
      if (!std::exchange(failing_, true)) {
        context_.warn(
            {"write_failed", tr("{} It still holds step {}. The work goes on, and so do the "
                                "attempts to save it.",
                                error.what(), grouped(*on_disk_))});
      }
    }
    own_.state = {};
  }
  const double now = context_.seconds();
  next_save_ =
      now + options_.checkpoint_every.value_or(std::max(usual_interval, (now - start) / most_cost));
}

std::string Checkpoints::advice() const {
  if (!options_.checkpoint) return {};
  return tr("To finish the run, repeat it and name {} in --resume.",
            printable(*options_.checkpoint));
}

}  // namespace sprat::training
