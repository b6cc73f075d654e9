#include "tune/search/search.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "base/error.h"
#include "base/text.h"
#include "train/recipe.h"
#include "tune/ensemble/ensemble.h"
#include "tune/ensemble/streamed_refit.h"
#include "tune/search/halving.h"

namespace sprat::tuning {
namespace {

constexpr std::size_t usual_members = 64;
/// Of the time, if the table is streamed. The rest is for training on all of it.
constexpr double sample_share = 0.4;

[[noreturn]] void fail_interrupted() {
  throw Error(tr("interrupted."), "", Error::Kind::interrupted);
}

class Search {
 public:
  /// The search proper takes the rows in memory for the whole table, so any stream is put by.
  Search(training::Prepared& prepared, const SearchOptions& options, Context& context)
      : prepared_(prepared),
        options_(options),
        context_(context),
        random_(options.fixed.seed),
        validation_(plan_validation(prepared, random_.next())),
        stream_(std::move(prepared.stream)),
        limits_(context, validation_.scoring_splits),
        space_(prepared, options.fixed, validation_.member_rows),
        study_(validation_, random_.next(), limits_),
        deadline_(options.deadline),
        start_(context.seconds()) {
    study_.add({}, space_.recipe({}));
  }

  Found run(Runner& runner, TuneReport& report) {
    training::require_memory_for(training::network_of(prepared_, study_[0].trial.recipe),
                                 context_.pool().size(), prepared_.data.rows(), context_);
    const std::size_t set_aside = validation_.shared.set_aside.size();
    context_.note(
        "rows", prepared_.validation
                    ? tr("of --validation, {} choose and {} are set aside for the score",
                         grouped(prepared_.validation->rows.size() - set_aside), grouped(set_aside))
                    : tr("{} train and choose; {} are set aside for the score",
                         grouped(prepared_.data.rows() - set_aside), grouped(set_aside)));
    Dispatcher dispatcher(runner,
                          runner.begin(validation_.shared, typical_batch(), deadline_, context_),
                          limits_, [this] { wait(); });
    report.device = dispatcher.capacity().device;
    report.threads = dispatcher.capacity().workers;

    until_stopped(
        [&] { halve(study_, space_, validation_, allowance(), random_, dispatcher, context_); });
    if (study_.survivors().empty()) fail_all_diverged();
    Ensemble ensemble(study_, validation_, members(), random_.next());
    ensemble.score(report);
    Found found = ensemble.predictions();
    refit(ensemble, dispatcher, found, report);

    report.interrupted = stopped_;
    for (const std::size_t index : study_.ranking()) {
      Trial& trial = report.trials.emplace_back(study_[index].trial);
      trial.round = std::max<std::size_t>(trial.round, 1);
    }
    return found;
  }

 private:
  Allowance allowance() const {
    Allowance allowance = {deadline_, options_.trials, stream_ ? 0 : members(), limits_.member};
    if (stream_ && deadline_)
      allowance.deadline = context_.seconds() + sample_share * seconds_left();
    return allowance;
  }

  void refit(Ensemble& ensemble, Dispatcher& dispatcher, Found& found, TuneReport& report) {
    if (stream_) {
      const std::vector<std::size_t> chosen = ensemble.chosen();
      const std::size_t each = std::clamp<std::size_t>(
          members() / chosen.size(), 1, std::max<std::size_t>(context_.pool().size(), 2));
      Found streamed;
      prepared_.stream = stream_;
      until_stopped([&] {
        streamed =
            refit_on_stream({validation_, options_.fixed, chosen, each, limits_.member, deadline_},
                            study_, report, context_);
      });
      prepared_.stream.reset();
      if (!streamed.bags.empty()) {
        found = std::move(streamed);
        return;
      }
      report.rows = prepared_.rows_in_memory();
      context_.note("memory", tr("there was no time to go beyond the sample of {}",
                                 count_of(report.rows, "row")));
    }
    until_stopped([&] {
      while (ensemble.refit(seconds_left(), deadline_, dispatcher)) wait();
    });
    found.bags = ensemble.take_bags();
  }

  double seconds_left() const {
    return deadline_.value_or(std::numeric_limits<double>::infinity()) - context_.seconds();
  }

  /// Judged by the size of the leading trials.
  std::size_t members() const {
    std::vector<std::size_t> leaders = study_.survivors();
    leaders.resize(std::clamp<std::size_t>(leaders.size(), 1, 8));
    double weights = 0;
    for (const std::size_t index : leaders) weights += study_.weights(study_[index].trial.recipe);
    const double fitting = limits_.model * static_cast<double>(leaders.size()) / weights;
    return options_.fixed.members.value_or(
        std::clamp<std::size_t>(static_cast<std::size_t>(fitting), 2, usual_members));
  }

  TrialBatch typical_batch() const {
    std::vector<std::size_t> splits(validation_.trial_splits);
    std::iota(splits.begin(), splits.end(), 0);
    const Request request = study_.request(0, std::move(splits), 1);
    return {{request.entry}, request.steps * options_.trials.value_or(30)};
  }

  void wait() {
    if (context_.wind_down()) fail_interrupted();
    const std::vector<std::size_t> leaders = study_.survivors();
    const std::size_t done = study_.finished();
    const double spent = context_.seconds() - start_;
    double share = deadline_ ? spent / std::max(*deadline_ - start_, 1e-9) : 0;
    if (options_.trials) {
      // By count, the first round is about half of the work.
      share =
          std::max(share, 0.5 * static_cast<double>(done) / static_cast<double>(*options_.trials));
    }
    share = std::min(share, 1.0);
    context_.observer().on_search({done, share, share > 0 ? spent * (1 - share) / share : 0,
                                   leaders.empty() ? std::nullopt : study_[leaders[0]].trial.loss});
  }

  /// If the observer asks for a stop and the best so far is to be kept, `work` ends quietly.
  void until_stopped(FunctionRef<void()> work) {
    try {
      if (!stopped_) work();
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::interrupted) throw;
      stopped_ = true;
    }
    stopped_ = stopped_ || context_.winding_down();
    if (stopped_ && (!options_.keep_best_on_stop || study_.survivors().empty())) fail_interrupted();
  }

  [[noreturn]] void fail_all_diverged() const {
    fail(tr("{}: training diverged in every trial.", prepared_.name),
         options_.fixed.lr ? tr("Leave out --lr, or give a lower one.")
                           : tr("Give a low rate with --lr."));
  }

  training::Prepared& prepared_;
  const SearchOptions& options_;
  Context& context_;
  Random random_;
  ValidationPlan validation_;
  std::shared_ptr<const training::RowStream> stream_;
  MemoryLimits limits_;
  Space space_;
  Study study_;
  std::optional<double> deadline_;
  double start_;
  bool stopped_ = false;
};

}  // namespace

Found search(training::Prepared& prepared, const SearchOptions& options, Runner& runner,
             TuneReport& report, Context& context) {
  return Search(prepared, options, context).run(runner, report);
}

}  // namespace sprat::tuning
