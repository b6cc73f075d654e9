// Takes a graph's steps on the device, a round of many at a time.
#include <algorithm>

#include "backend/gpu/engines.h"
#include "backend/gpu/general/schedule.h"
#include "backend/gpu/general/table.h"
#include "backend/gpu/general/variables.h"
#include "base/language.h"

namespace sprat::gpu {
namespace general {
namespace {

/// A driver spins once it holds about a thousand launches, and four bursts may be queued.
constexpr std::size_t burst_launches = 240;

class DeviceTrainer final : public GraphTrainer {
 public:
  DeviceTrainer(Session& session, const graph::Graph& graph)
      : session_(session), graph_(graph), variables_(session, graph), table_(session, graph) {}

  void load(VariableSpan variables) override {
    if (variables_.load(variables)) step_.reset();
  }

  void feed(std::span<const BatchSource> sources, std::size_t rows) override {
    table_.feed(sources, rows);
  }

  std::size_t run(const GraphSteps& steps, float* losses) override {
    if (steps.rows == 0) return 0;
    const std::size_t batch = std::min(steps.batch_size, steps.rows);
    reserve({batch, steps.clipping.norm > 0});
    std::size_t most = step_->most_turns;
    if (table_.streams()) most = std::min(most, table_.block_rows() / batch);
    std::size_t taken = 0;
    for (std::size_t first = 0; first < steps.rows; first += most * batch) {
      const Range rows = {first, std::min(first + most * batch, steps.rows)};
      const std::size_t turns = divide_up(rows.size(), batch);
      describe_round(steps, batch, rows);
      queue(turns);
      session_.finish();
      fetched_.resize(1 + turns);
      session_.read(step_->results, 0, fetched_);
      const auto done = static_cast<std::size_t>(fetched_[0]);
      std::copy_n(fetched_.begin() + 1, done, losses + taken);
      variables_.count_steps(done);
      taken += done;
      if (done < turns) break;
    }
    return taken;
  }

  void store() override { variables_.store(); }

 private:
  /// All that depends on the batch's size and on where the variables lie.
  struct Step {
    Capacity capacity;
    Schedule schedule;
    std::size_t most_turns = 0;
    Array plan, values, gradients, call, results;
    std::unique_ptr<Graph> recording;  ///< Of one step, if the driver can.
  };

  void reserve(Capacity wanted) {
    if (step_) {
      const Capacity had = step_->capacity;
      wanted = {std::max(wanted.rows, had.rows), wanted.clips_norm || had.clips_norm};
      if (wanted.rows > had.rows || wanted.clips_norm != had.clips_norm) step_.reset();
    }
    if (!step_) {
      table_.release();
      step_ = make_step(wanted);
    }
    if (table_.prepare(wanted.rows)) bind();
  }

  Step make_step(Capacity capacity) {
    const Program program = lower(graph_, variables_.slots(), capacity, session_.overrides().slab);
    const std::size_t values = program.values.size();
    const std::size_t gradients = program.gradients.size();
    session_.require(static_cast<double>(values + gradients),
                     static_cast<double>(std::max(values, gradients)), tr_later("a batch"),
                     smaller_batch);
    Step step = {capacity, schedule(session_, program)};
    // The wait at a round's end is nothing beside so many steps, or so many rows.
    const std::size_t turn_words =
        capacity.rows + variables_.rules_per_step() * sizeof(RuleRecord) / sizeof(float);
    const std::size_t spare = std::min<std::size_t>(session_.free_words() / 16, 1 << 20);
    step.most_turns = std::clamp<std::size_t>(spare / turn_words, 1, 4096);
    step.values = session_.allocate(values, tr_later("a batch"), smaller_batch);
    step.gradients = session_.allocate(gradients, tr_later("a batch"), smaller_batch);
    step.call = session_.allocate(sizeof(CallRecord) / sizeof(float) + step.most_turns * turn_words,
                                  tr_later("the schedule"), smaller_batch);
    step.results = session_.allocate(1 + step.most_turns, tr_later("the losses"), smaller_batch);
    step.plan = session_.allocate(step.schedule.plan.size(), tr_later("the plan"), smaller_batch);
    session_.write<std::uint32_t>(step.plan, step.schedule.plan);
    return step;
  }

  void bind() {
    Buffers buffers = {.plan = step_->plan.get(),
                       .table = table_.buffer(),
                       .gradients = step_->gradients.get(),
                       .work = step_->values.get(),
                       .turns = step_->call.get(),
                       .results = step_->results.get()};
    variables_.bind(buffers);
    std::vector<Launch> launches;
    for (TimedLaunch& timed : step_->schedule.launches) {
      timed.launch.buffers = buffers;
      launches.push_back(timed.launch);
    }
    step_->recording.reset();
    if (!step_->schedule.one_group && launches.size() <= burst_launches &&
        step_->schedule.seconds() <= most_launch_seconds) {
      step_->recording = session_.queue().record(launches);
    }
  }

  /// One upload holds the `CallRecord`, the rules and the order of the rows.
  void describe_round(const GraphSteps& steps, std::size_t batch, Range rows) {
    const std::size_t turns = divide_up(rows.size(), batch);
    words_.assign(sizeof(CallRecord) / sizeof(float), 0);
    variables_.append_rules(words_, steps.rules, turns);
    CallRecord call = {.fault = UINT32_MAX,
                       .rows = word(rows.size()),
                       .batch = word(batch),
                       .rules = word(variables_.rules_per_step()),
                       .seed_low = word(steps.seed),
                       .seed_high = word(steps.seed >> 32),
                       .first_step = word(rows.begin / batch),
                       .clip_value = static_cast<float>(steps.clipping.value),
                       .clip_norm = static_cast<float>(steps.clipping.norm)};
    if (table_.streams()) {
      table_.upload(steps.order, rows);
    } else if (steps.order != nullptr) {
      call.order_at = word(words_.size());
      std::transform(steps.order + rows.begin, steps.order + rows.end, std::back_inserter(words_),
                     word);
    } else {
      call.first_row = word(rows.begin);
    }
    std::memcpy(words_.data(), &call, sizeof call);
    session_.write<std::uint32_t>(step_->call, words_);
  }

  void queue(std::size_t turns) {
    const Schedule& schedule = step_->schedule;
    std::size_t launches = 0;
    double seconds = 0;
    const auto make_room = [&](std::size_t more_launches, double more_seconds) {
      launches += more_launches;
      seconds += more_seconds;
      if (launches == more_launches) return;
      if (launches <= burst_launches && seconds <= most_launch_seconds) return;
      session_.end_burst(3);
      launches = more_launches;
      seconds = more_seconds;
    };
    const double step_seconds = schedule.seconds();
    while (turns > 0) {
      std::size_t count = 1;
      if (step_->recording) {
        make_room(schedule.launches.size(), step_seconds);
        session_.replay(*step_->recording, schedule.launches.size());
      } else if (schedule.one_group) {
        count = std::clamp<std::size_t>(
            static_cast<std::size_t>(most_launch_seconds / step_seconds), 1, turns);
        Launch launch = schedule.launches.front().launch;
        launch.numbers.back() = word(count);
        make_room(1, static_cast<double>(count) * step_seconds);
        session_.launch({&launch, 1});
      } else {
        for (const TimedLaunch& timed : schedule.launches) {
          make_room(1, timed.seconds);
          session_.launch({&timed.launch, 1});
        }
      }
      turns -= count;
    }
  }

  Session& session_;
  const graph::Graph& graph_;
  Variables variables_;
  Table table_;
  std::optional<Step> step_;
  std::vector<std::uint32_t> words_;
  std::vector<float> fetched_;
};

}  // namespace
}  // namespace general

std::unique_ptr<GraphTrainer> make_graph_trainer(Session& session, const graph::Graph& graph) {
  return std::make_unique<general::DeviceTrainer>(session, graph);
}

}  // namespace sprat::gpu
