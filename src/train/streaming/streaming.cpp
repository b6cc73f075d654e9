#include "train/streaming.h"

#include <algorithm>
#include <future>
#include <numeric>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "train/streaming/row_stream.h"

namespace sprat::training {
namespace {

/// To the back end a window is a whole table, and a pass over it an epoch. Between passes its rows
/// are swapped for the next, which another thread has read meanwhile.
class StreamingTrainer final : public Trainer {
 public:
  StreamingTrainer(const Job& job, std::shared_ptr<const RowStream> stream, Backend& backend)
      : job_(job),
        stream_(std::move(stream)),
        window_steps_(stream_->steps_per_window(job)),
        window_(window_steps_ * job.batch_size, stream_->shape()),
        next_(window_.rows(), window_.shape()),
        inner_(backend.trainer(job, window_)) {}

  void run(std::span<const float> schedule, std::span<double> losses) override {
    const std::size_t members = job_.members.size();
    std::vector<double> part;
    by_window(schedule.size(), [&](Range steps) {
      part.resize(members * steps.size());
      inner_->run(schedule.subspan(steps.begin, steps.size()), part);
      for (std::size_t member = 0; member < members; ++member) {
        std::copy_n(&part[member * steps.size()], steps.size(),
                    &losses[member * schedule.size() + steps.begin]);
      }
    });
  }

  void run_for_mean(std::span<const float> schedule, std::size_t members,
                    std::span<double> losses) override {
    by_window(schedule.size(), [&](Range steps) {
      inner_->run_for_mean(schedule.subspan(steps.begin, steps.size()), members,
                           losses.subspan(steps.begin, steps.size()));
    });
  }

  void restore(std::uint64_t steps, std::span<const MemberState> members) override {
    inner_->restore(steps, members);
    done_ = steps;
  }

  TrainerSetup setup() const override { return inner_->setup(); }
  Pacing pacing(const Job& job) const override { return inner_->pacing(job); }
  Parameters parameters(std::size_t member) const override { return inner_->parameters(member); }
  MemberState state(std::size_t member) const override { return inner_->state(member); }
  std::size_t threads() const override { return inner_->threads(); }
  std::unique_ptr<Averages> averages(Backend& backend, const Job& job,
                                     const Dataset& data) const override {
    return inner_->averages(backend, job, data);
  }

 private:
  /// Calls `take` with each run of the next `count` steps that lies within one window.
  void by_window(std::size_t count, FunctionRef<void(Range)> take) {
    for (std::size_t first = 0; first < count;) {
      show(done_ / window_steps_);
      const std::size_t steps =
          std::min<std::size_t>(count - first, window_steps_ - done_ % window_steps_);
      take({first, first + steps});
      first += steps;
      done_ += steps;
    }
  }

  void show(std::uint64_t index) {
    if (shown_ == index) return;
    const bool read_ahead = reading_.valid() && *shown_ + 1 == index;
    if (reading_.valid()) reading_.get();
    if (!read_ahead) stream_->fill(job_, index, next_);
    std::swap(window_, next_);
    shown_ = index;
    inner_->rows_changed();
    reading_ = std::async(std::launch::async, [this, index, language = current_language()] {
      const LanguageScope scope(language);
      stream_->fill(job_, index + 1, next_);
    });
  }

  const Job& job_;
  std::shared_ptr<const RowStream> stream_;
  std::size_t window_steps_;
  Dataset window_;
  Dataset next_;
  std::unique_ptr<Trainer> inner_;
  std::uint64_t done_ = 0;
  std::optional<std::uint64_t> shown_;
  std::future<void> reading_;  ///< Last, so that it is waited for before `next_` goes.
};

}  // namespace

void stream_rows(Plan& plan, const Prepared& prepared) {
  if (!prepared.stream) return;
  const RowStream& stream = *prepared.stream;
  Job& job = plan.job;
  job.batch_size = std::min(job.batch_size, stream.rows());
  const auto batch_bytes =
      static_cast<double>(job.batch_size * prepared.data.stride() * sizeof(float));
  if (4 * batch_bytes > static_cast<double>(stream.memory())) {
    fail(tr("{}: a batch of {} takes {}, too much to stream within {} of memory.", prepared.name,
            count_of(job.batch_size, "row"), byte_size(batch_bytes),
            byte_size(static_cast<double>(stream.memory()))),
         tr("Use a smaller --batch-size, or allow more --memory."));
  }

  const std::size_t reserved = prepared.reserved_rows();
  std::vector<RowIndex> window(stream.steps_per_window(job) * job.batch_size);
  std::iota(window.begin(), window.end(), 0);
  for (std::size_t index = 0; index < job.members.size(); ++index) {
    Member& member = job.members[index];
    member.rows = std::vector(window);
    if (member.held_out.empty()) continue;
    std::erase_if(member.held_out, [&](RowIndex row) { return row >= reserved; });
    if (member.held_out.empty()) member.held_out = {static_cast<RowIndex>(index % reserved)};
  }
  plan.stream = prepared.stream;
}

std::unique_ptr<Trainer> make_trainer(const Plan& plan, const Dataset& data, Backend& backend) {
  if (!plan.stream) return backend.trainer(plan.job, data);
  return std::make_unique<StreamingTrainer>(plan.job, plan.stream, backend);
}

}  // namespace sprat::training
