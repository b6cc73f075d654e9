#include "train/validation/cross_validation.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <utility>

#include "base/arithmetic.h"
#include "base/text.h"
#include "infer/evaluate.h"
#include "table/values.h"
#include "train/bag.h"
#include "train/loop.h"
#include "train/recipe.h"
#include "train/splits.h"
#include "train/trends.h"

namespace sprat::training {
namespace {

constexpr std::size_t most_notes = 20;
/// Of a time limit. The rest is for the model that is saved.
constexpr double most_of_the_time = 2.0 / 3;
/// Keeps the folds apart from those of the bag, which are drawn from the seed itself.
constexpr std::uint64_t fold_stream = 0xf01d;

struct FoldJob {
  std::size_t index = 0;
  std::vector<RowIndex> scored;
  Prepared prepared;
  Plan plan;

  std::size_t bytes() const {
    return prepared.data.rows() * sizeof(float) *
           (prepared.data.stride() + plan.job.members.size());
  }
};

/// Members that validate cannot share a job with another fold's, since they have a say in each
/// other's stopping, and their embeddings were fitted on other rows.
bool can_share_job(const Plan& a, const Plan& b) {
  return a.check_every == 0 && b.check_every == 0 && a.steps == b.steps &&
         a.job.batch_size == b.job.batch_size &&
         a.job.network.chain().widths == b.job.network.chain().widths;
}

/// Moves the others' rows and members to the first job.
void merge(std::vector<FoldJob>& jobs) {
  if (jobs.size() == 1) return;
  std::size_t rows = 0;
  for (const FoldJob& job : jobs) rows += job.prepared.data.rows();
  Dataset all(rows, jobs[0].prepared.data.shape());
  std::vector<Member> members;
  RowIndex first = 0;
  for (FoldJob& job : jobs) {
    const Dataset own = std::exchange(job.prepared.data, {});
    std::copy_n(own.row(0), own.rows() * own.stride(), all.row(first));
    for (Member& member : job.plan.job.members) {
      for (RowIndex& row : member.rows) row += first;
      members.push_back(std::move(member));
    }
    first += static_cast<RowIndex>(own.rows());
  }
  jobs[0].prepared.data = std::move(all);
  jobs[0].plan.job.members = std::move(members);
}

class CrossValidator {
 public:
  CrossValidator(const Prepared& whole, std::size_t folds, const Hyperparameters& options,
                 std::optional<double> deadline, Predictions* predictions, Context& context)
      : whole_(whole),
        options_(options),
        deadline_(deadline),
        predictions_(predictions),
        context_(context),
        folds_({whole.name, whole.data, whole.target.task, whole.keys}, folds,
               derive_seed(options.seed, fold_stream)),
        result_{whole.keys.group_column, whole.keys.time_column} {
    const std::size_t rows = whole.origin->table.rows;
    result_.fold_of_row.assign(rows, -1);
    if (predictions != nullptr) {
      context.require_memory(12 * static_cast<double>(rows * whole.target.width()),
                             tr("{}: predicting {}", whole.name, count_of(rows, "row")),
                             tr("Allow more --memory."));
      values_.assign(rows * whole.target.width(), table::no_value);
    }
    for (std::size_t index = 0; index < folds_.size(); ++index) {
      const Split split = folds_[index];
      result_.folds.push_back({split.train.size(), split.scored.size()});
      fold_rows_ += split.train.size();
      for (const RowIndex row : split.scored)
        result_.fold_of_row[whole.origin->labelled.rows[row]] = static_cast<std::int16_t>(index);
    }
  }

  CrossValidation run() {
    std::vector<FoldJob> waiting;
    for (std::size_t index = 0; index < folds_.size(); ++index) {
      FoldJob job = prepare_job(index);
      if (!waiting.empty() && !can_share_job(waiting[0].plan, job.plan))
        train(std::exchange(waiting, {}));
      waiting.push_back(std::move(job));
      // Merging takes as much again, and the next fold must be prepared to be compared.
      const bool full = (waiting.size() + 1) * waiting.back().bytes() >
                        std::min<std::size_t>(context_.memory_budget() / 8, 1U << 30);
      if (full || !options_.plain || index + 1 == folds_.size()) train(std::exchange(waiting, {}));
    }
    summarise();
    if (predictions_ != nullptr) *predictions_ = decided();
    result_.seconds = context_.seconds() - start_;
    return std::move(result_);
  }

 private:
  /// Says in which folds an error arose.
  template <typename Work>
  auto within(std::size_t first, std::size_t count, const Work& work) {
    try {
      return work();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::failure) throw;
      throw Error(tr("{}: {}", name(first, count), error.what()), error.hint());
    }
  }

  std::string name(std::size_t first, std::size_t count) const {
    return count == 1 ? tr("fold {} of {}", first + 1, folds_.size())
                      : tr("folds {} to {} of {}", first + 1, first + count, folds_.size());
  }

  FoldJob prepare_job(std::size_t index) {
    context_.poll();
    return within(index, 1, [&] {
      Split split = folds_[index];
      FoldJob job = {index, std::move(split.scored), prepare_fold(whole_, split.train, context_)};
      job.plan = make_plan(job.prepared, options_, context_);
      return job;
    });
  }

  /// When a training on `rows` must end. Folds share their time by their rows, once it is known
  /// roughly how much of it encoding and scoring will take.
  std::optional<double> take_time(std::size_t rows) {
    if (!deadline_) return std::nullopt;
    const auto all = static_cast<double>(fold_rows_);
    const double left = all - static_cast<double>(rows_begun_);
    const auto own = static_cast<double>(rows);
    rows_begun_ += rows;
    const double share =
        std::min(all / (all + static_cast<double>(whole_.data.rows())), most_of_the_time);
    const double end = start_ + share * (*deadline_ - start_);
    const double now = context_.seconds();
    const double overhead_per_row = (now - start_ - training_) / static_cast<double>(rows_begun_);
    return now + (end - now - overhead_per_row * left) * own / left;
  }

  void train(std::vector<FoldJob> jobs) {
    const std::size_t members = jobs[0].plan.job.members.size();
    merge(jobs);
    const Plan& plan = jobs[0].plan;
    const Dataset& data = jobs[0].prepared.data;
    Trained trained = within(jobs[0].index, jobs.size(), [&] {
      require_memory_for(plan.job.network, plan.job.members.size(), data.rows() / jobs.size(),
                         context_);
      const LoopSettings settings = {.deadline = take_time(data.rows()), .silent = true};
      choose_device(plan, data, context_, deadline_);
      return run_plan(plan, data, settings, context_);
    });
    training_ += trained.seconds;
    context_.backend().keep(nullptr);
    const double logit_scale = options_.plain ? 1 : calibrate(plan.job, data, trained.held_out);
    if (jobs.size() > 1 && folds_.size() <= most_notes) {
      context_.note("cv", tr("{} trained together, as {}", name(jobs[0].index, jobs.size()),
                             count_of(trained.members.size(), "member")));
    }

    auto next = std::make_move_iterator(trained.members.begin());
    for (FoldJob& job : jobs) {
      ModelData model = {std::move(job.prepared.encoding), std::move(job.prepared.target)};
      const auto first = std::exchange(next, next + static_cast<std::ptrdiff_t>(members));
      model.bags.push_back({plan.job.network, {first, next}, logit_scale});
      fit_trends(model, members - 1, data, job.prepared.keys, context_);
      drop_lagging_members(model, plan.job, job.prepared.keys);
      if (model.target.metric && model.target.width() == 2 && !model.target.threshold) {
        model.target.threshold = infer::choose_threshold(
            held_out_of(plan.job, data, trained.held_out, logit_scale, model.target), model.target);
      }
      thresholds_.push_back(model.target.threshold);
      result_.folds[job.index].scores = within(job.index, 1, [&] {
        return infer::score_rows(model, whole_.origin->table, whole_.origin->labelled, job.scored,
                                 values_, context_);
      });
      note_fold(job.index, plan, trained);
    }
  }

  void note_fold(std::size_t index, const Plan& plan, const Trained& trained) {
    if ((index + 1) % divide_up(folds_.size(), most_notes) != 0) return;
    const CrossValidation::Fold& fold = result_.folds[index];
    const std::string metric(plan.job.network.objective->traits().main_score);
    const std::string cut = trained.steps < plan.steps && !trained.stopped_early
                                ? tr("; --time-limit allowed {} of {}", grouped(trained.steps),
                                     count_of(plan.steps, "step"))
                                : "";
    context_.note("cv", tr("{}: {} {:.4g} on {}, trained on {}{}", name(index, 1), metric,
                           fold.scores.at(metric), count_of(fold.scored_rows, "row"),
                           grouped(fold.train_rows), cut));
  }

  /// Each row by its own fold's threshold.
  Predictions decided() const {
    Predictions predictions = infer::as_predictions({values_}, whole_.target);
    features::Target target = whole_.target;
    for (std::size_t row = 0; row < predictions.classes.size(); ++row) {
      if (result_.fold_of_row[row] < 0) continue;
      target.threshold = thresholds_[static_cast<std::size_t>(result_.fold_of_row[row])];
      predictions.classes[row] =
          target.decide(std::span(values_).subspan(row * target.width(), target.width()));
    }
    return predictions;
  }

  void summarise() {
    std::vector<Scores> all;
    all.reserve(result_.folds.size());
    for (const CrossValidation::Fold& fold : result_.folds) all.push_back(fold.scores);
    result_.scores = infer::estimate_scores(all);
    for (const auto& entry : result_.scores) {
      const auto undefined = static_cast<std::size_t>(std::ranges::count_if(
          all, [&](const Scores& fold) { return std::isnan(fold.at(entry.first)); }));
      // One that rests on the positive rows is undefined only where the AUC is.
      if (undefined == 0 || (entry.first != "auc" && result_.scores.contains("auc"))) continue;
      context_.warn({"score_undefined",
                     tr("{} is undefined in {} of {}, whose rows all have the same target. "
                        "Its mean leaves those out; a smaller --cv makes folds larger.",
                        entry.first, grouped(undefined), count_of(all.size(), "fold"))});
    }
  }

  const Prepared& whole_;
  const Hyperparameters& options_;
  std::optional<double> deadline_;
  Predictions* predictions_;
  std::vector<double> values_;  ///< Of those.
  Context& context_;
  double start_ = context_.seconds();
  Folds folds_;
  CrossValidation result_;
  std::vector<std::optional<double>> thresholds_;  ///< Of each fold so far.
  std::size_t fold_rows_ = 0;                      ///< That all folds together train on.
  std::size_t rows_begun_ = 0;                     ///< Of those.
  double training_ = 0;                            ///< Seconds in steps so far.
};

}  // namespace

CrossValidation cross_validate(Prepared& whole, std::size_t folds, const Hyperparameters& options,
                               std::optional<double> deadline, Predictions* predictions,
                               Context& context) {
  CrossValidation result =
      CrossValidator(whole, folds, options, deadline, predictions, context).run();
  whole.origin.reset();
  return result;
}

}  // namespace sprat::training
