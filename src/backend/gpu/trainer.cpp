// Holds a job's state on the device, and keeps its queue full.
#include <algorithm>
#include <bit>
#include <chrono>

#include "backend/gpu/engines.h"
#include "backend/gpu/feed.h"
#include "backend/gpu/stepper.h"
#include "base/language.h"

namespace sprat::gpu {
namespace {

/// The device idles while the host reads a call's losses, so calls are long.
constexpr double call_seconds = 0.25;

class GpuTrainer final : public Trainer {
 public:
  GpuTrainer(Session& session, const Job& job, const Dataset& data)
      : session_(session), layout_(job, session), members_(job.members.size()) {
    const JobRecord& record = layout_.job();
    const std::size_t size = members_ * record.weight_size;
    const std::size_t gradients = members_ * record.slices * record.gradient_size;
    // Averages and snapshots come later, but a job without memory for them must be refused now.
    const std::size_t later =
        job.members[0].held_out.empty() ? 0 : 2 * members_ * layout_.predicting_size();
    session.require(3 * static_cast<double>(size) + static_cast<double>(gradients + later),
                    static_cast<double>(std::max(size, gradients)), tr_later("the networks"));
    stepper_ = make_stepper(session, layout_, job.rule.optimizer);
    step_seconds_ = stepper_->seconds();

    for (Array* array : {&weights_, &means_, &squares_})
      *array = session.allocate(size, tr_later("the networks"));
    if (stepper_->path() == Path::tiled) {
      gradients_ = session.allocate(gradients, tr_later("the networks"));
      work_ = session.allocate(members_ * record.work_size, tr_later("a batch"));
    }
    const std::size_t words = std::min<std::size_t>(session.free_words() / 16, 1 << 24);
    capacity_ = std::clamp<std::size_t>(words / (members_ + 2), 1, 1 << 17);
    turns_ = session.allocate(turn_slots, tr_later("the schedule"));
    schedule_ = session.allocate(capacity_, tr_later("the schedule"));
    results_ = session.allocate(capacity_ * (members_ + 1), tr_later("the losses"));
    plan_ = session.allocate(layout_.plan().size(), tr_later("the plan"));
    feed_.emplace(session, job, data, later + session.free_words() / 8);
    if (feed_->streams()) layout_.set_order(streamed_order);
    upload_start(job);
  }

  void run(std::span<const float> schedule, std::span<double> losses) override {
    in_rounds(schedule, [&](Range steps) {
      const std::span<const float> values = fetch({0, steps.size() * members_});
      for (std::size_t member = 0; member < members_; ++member) {
        for (std::size_t turn = 0; turn < steps.size(); ++turn)
          losses[member * schedule.size() + steps.begin + turn] = values[turn * members_ + member];
      }
    });
  }

  void run_for_mean(std::span<const float> schedule, std::size_t /*members*/,
                    std::span<double> losses) override {
    if (members_ == 1) return run(schedule, losses);
    const Source source = mean_source();
    const Kernel* kernel = session_.kernel(source);
    const std::size_t means_at = capacity_ * members_;
    in_rounds(schedule, [&](Range steps) {
      const Launch launch = {kernel,
                             divide_up(steps.size(), source.threads),
                             buffers_,
                             {word(steps.size()), word(members_), word(means_at)}};
      session_.launch({&launch, 1});
      std::ranges::copy(fetch({means_at, means_at + steps.size()}), &losses[steps.begin]);
    });
  }

  void rows_changed() override { feed_->reload(); }

  Parameters parameters(std::size_t member) const override {
    std::vector<float> part(layout_.predicting_size());
    session_.read(weights_, member * layout_.job().weight_size, part);
    return layout_.unpack(part);
  }

  MemberState state(std::size_t member) const override {
    std::vector<float> part(layout_.job().weight_size);
    const auto variables = [&](const Array& array) {
      session_.read(array, member * part.size(), part);
      return layout_.variables_of(part);
    };
    session_.finish();
    return {variables(weights_), variables(means_), variables(squares_)};
  }

  void restore(std::uint64_t steps, std::span<const MemberState> members) override {
    session_.finish();
    upload(weights_, [&](std::size_t member) { return std::span(members[member].values); });
    upload(means_, [&](std::size_t member) { return std::span(members[member].means); });
    upload(squares_, [&](std::size_t member) { return std::span(members[member].squares); });
    stepper_->start(buffers_);
    session_.finish();
    steps_ = steps;
    feed_->seek(steps);
  }

  /// Tiles and the cut into launches are measured too, but they change no bit.
  TrainerSetup setup() const override {
    const Device& device = session_.device();
    const JobRecord& job = layout_.job();
    TrainerSetup setup = {{"gpu", device.name},
                          {"driver", device.driver},
                          {"path", stepper_->path() == Path::group ? "group" : "tiled"},
                          {"slab", std::to_string(job.slab)}};
    if (stepper_->path() == Path::tiled && job.slices > 1)
      setup["slice"] = std::to_string(job.slice);
    return setup;
  }

  std::unique_ptr<Averages> averages(Backend& /*backend*/, const Job& job,
                                     const Dataset& data) const override {
    return make_averages(session_, layout_, buffers_, job, data);
  }

  std::size_t threads() const override { return feed_->streams() ? session_.pool().size() : 1; }

  Pacing pacing(const Job& /*job*/) const override {
    return {call_seconds, stepper_->seconds(), capacity_};
  }

 private:
  /// `variables(member)` is in the order of a `MemberState`.
  void upload(const Array& array, const auto& variables) {
    const std::size_t size = layout_.job().weight_size;
    std::vector<float> all(array.size());
    for (std::size_t member = 0; member < members_; ++member)
      layout_.place_variables(variables(member), std::span(all).subspan(member * size, size));
    session_.write<float>(array, all);
  }

  void upload_start(const Job& job) {
    upload(weights_, [&](std::size_t at) { return starting_values(job, job.members[at]); });
    session_.write(plan_, layout_.plan());
    for (const Array* array : {&means_, &squares_, &turns_})
      session_.fill(*array, {0, array->size()}, 0);
    buffers_ = {.plan = plan_.get(),
                .weights = weights_.get(),
                .means = means_.get(),
                .squares = squares_.get(),
                .gradients = gradients_.get(),
                .work = work_.get(),
                .turns = turns_.get(),
                .schedule = schedule_.get(),
                .results = results_.get()};
    stepper_->start(buffers_);
    session_.finish();
  }

  /// Queues as many steps as `results` can hold, lets `collect` fetch their losses, and repeats.
  template <typename Collect>
  void in_rounds(std::span<const float> schedule, const Collect& collect) {
    for (std::size_t first = 0; first < schedule.size(); first += capacity_) {
      const std::size_t count = std::min(capacity_, schedule.size() - first);
      const auto start = std::chrono::steady_clock::now();
      queue_steps(schedule.subspan(first, count));
      collect(Range{first, first + count});
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      step_seconds_ = taken.count() / static_cast<double>(count) + 1e-9;
    }
  }

  void queue_steps(std::span<const float> schedule) {
    const auto set = [&](TurnSlot slot, std::uint64_t value) {
      session_.fill(turns_, {slot, slot + std::size_t{1}}, word(value));
    };
    if (std::ranges::adjacent_find(schedule, std::not_equal_to()) == schedule.end()) {
      session_.fill(schedule_, {0, schedule.size()}, std::bit_cast<std::uint32_t>(schedule[0]));
    } else {
      session_.write(schedule_, schedule);
    }
    set(pass_turn, 0);
    set(first_step_low, steps_);
    set(first_step_high, steps_ >> 32);
    const std::size_t burst = std::min(stepper_->burst(step_seconds_), feed_->block_steps());
    for (std::size_t turn = 0; turn < schedule.size(); turn += burst) {
      const std::size_t count = std::min(burst, schedule.size() - turn);
      if (turn > 0) session_.end_burst(feed_->lead());
      feed_->supply(count, buffers_);
      if (feed_->streams()) set(block_turn, turn);
      stepper_->queue(buffers_, {turn, turn + count});
    }
    steps_ += schedule.size();
  }

  /// Waits for the device, and reads part of `results`.
  std::span<const float> fetch(Range part) {
    session_.finish();
    fetched_.resize(part.size());
    session_.read(results_, part.begin, fetched_);
    return fetched_;
  }

  Session& session_;
  Layout layout_;
  std::size_t members_;
  std::size_t capacity_ = 0;  ///< Steps that `schedule` and `results` can hold.
  std::uint64_t steps_ = 0;
  double step_seconds_ = 0;
  Array plan_, weights_, means_, squares_, gradients_, work_, turns_, schedule_, results_;
  Buffers buffers_;
  std::optional<Feed> feed_;
  std::unique_ptr<Stepper> stepper_;
  std::vector<float> fetched_;
};

}  // namespace

std::unique_ptr<Trainer> make_trainer(Session& session, const Job& job, const Dataset& data) {
  return std::make_unique<GpuTrainer>(session, job, data);
}

}  // namespace sprat::gpu
