#include "tune/search/halving.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <limits>

#include "base/arithmetic.h"
#include "base/language.h"
#include "options/option.h"

namespace sprat::tuning {
namespace {

constexpr double endless = std::numeric_limits<double>::infinity();

// Shares of the time. What the later rounds and the refit do not need goes to the first round.
constexpr double probe_share = 0.02;
constexpr double later_share = 0.25;
constexpr double refit_share = 0.35;
constexpr double first_share = 1 - later_share - refit_share;
constexpr double waves_in_first_round = 3;
constexpr std::size_t largest_wave = 256;

// These count the first trial's members.
constexpr double least_budget_to_search = 12;
constexpr double budget_for_three_rounds = 1500;
constexpr double typical_cost = 2.5;
constexpr double most_cost = 16;

class Halving {
 public:
  Halving(Study& study, const Space& space, const ValidationPlan& validation,
          const Allowance& allowance, Random& random, Dispatcher& dispatcher, Context& context)
      : study_(study),
        space_(space),
        validation_(validation),
        allowance_(allowance),
        random_(random),
        dispatcher_(dispatcher),
        context_(context),
        workers_(static_cast<double>(dispatcher.capacity().workers)) {}

  void run() {
    if (allowance_.deadline) probe();
    total_ = seconds_left();
    budget_ = total_ * workers_ / study_.member_seconds(0);
    if (budget_ < std::max(least_budget_to_search, 3 * workers_)) return train_first_alone();
    plan_rounds();
    run_first_round();
    for (std::size_t next = 1; next < rounds_.size(); ++next) promote(next);
  }

 private:
  double seconds_left() const {
    return std::max(allowance_.deadline.value_or(endless) - context_.seconds(), 0.0);
  }

  /// The deadline that lies `seconds` ahead, if there is any.
  std::optional<double> within(double seconds) const {
    if (!allowance_.deadline) return std::nullopt;
    return context_.seconds() + std::min(seconds, seconds_left());
  }

  void advance_first(const Round& round, std::optional<double> deadline) {
    study_.advance(std::array<std::size_t, 1>{0}, round, deadline, dispatcher_);
  }

  std::size_t one_split_each() const {
    return std::min(dispatcher_.capacity().workers, validation_.trial_splits);
  }

  /// Times the machine, and gives a first model. It has no deadline, so that there always is one.
  void probe() {
    const double length = probe_share * seconds_left() / study_.member_seconds(0);
    advance_first({0, std::clamp(length, 1e-9, 1.0), one_split_each(), 1, 0}, std::nullopt);
  }

  void train_first_alone() {
    context_.note("search",
                  tr("the time limit leaves no room for one, so the usual settings get it all"));
    // However far the clock shortens this, it need only beat the probe.
    Round round = {1, 1, one_split_each(), 1, study_[0].trial.length};
    for (; round.folds <= validation_.trial_splits; round.folds += one_split_each()) {
      advance_first(round, allowance_.deadline);
      if (seconds_left() < study_.member_seconds(0)) return;
      round.least_share = Round().least_share;
    }
  }

  void plan_rounds() {
    const std::size_t together = validation_.scoring_splits;
    const double trials = first_share * budget_ / typical_cost;
    // One fold of a small table is so poor a judge that more folds beat more trials.
    const auto folds =
        std::clamp(trials / (together > 3 ? 16 : 48), 1.0, static_cast<double>(together));
    rounds_ = {{1, std::clamp(trials / 20, 0.1, 1.0), static_cast<std::size_t>(folds), together}};
    const auto add = [&](double length, std::size_t count) {
      rounds_.push_back({rounds_.size() + 1, length, count, together});
    };
    if (rounds_[0].length < 0.25) add(std::sqrt(rounds_[0].length), 1);
    if (rounds_[0].length < 0.7) return add(1, 1);
    rounds_[0].length = 1;
    for (int more = budget_ < budget_for_three_rounds ? 1 : 2; more > 0; --more) {
      const std::size_t done = rounds_.back().folds;
      if (done < validation_.trial_splits)
        add(1, std::min({3 * done, done + 10, validation_.trial_splits}));
    }
  }

  static std::size_t promoted(std::size_t candidates) {
    return std::min(candidates, std::max<std::size_t>(divide_up(candidates, 3), 6));
  }

  /// The seconds that `members` of the leading trials would take, but at most `share` of all.
  double reserve(double members, double share) const {
    std::vector<std::size_t> leaders = study_.survivors();
    leaders.resize(std::min<std::size_t>(leaders.size(), 8));
    double seconds = leaders.size() < 2 ? typical_cost * study_.member_seconds(0) : 0;
    for (const std::size_t index : leaders)
      seconds += study_.member_seconds(index) / static_cast<double>(leaders.size());
    return std::min(1.1 * members * seconds / workers_, share * total_);
  }

  double refit_reserve() const {
    // The refit has more rows, and rounds each bag's members up.
    return reserve(1.6 * static_cast<double>(allowance_.members), refit_share);
  }

  double later_reserve() const {
    double members = 0;
    std::size_t candidates = std::max<std::size_t>(study_.size(), 24);
    for (std::size_t next = 1; next < rounds_.size(); ++next) {
      const Round& round = rounds_[next];
      const std::size_t done = rounds_[next - 1].length == 1 ? rounds_[next - 1].folds : 0;
      candidates = std::min(promoted(candidates), most_promoted);
      members += static_cast<double>(candidates * (round.folds - done)) * round.length;
    }
    return reserve(members, later_share);
  }

  /// At random in the first wave, and later mostly between two of the leaders.
  SearchPoint draw(const std::vector<std::size_t>& leaders) {
    if (leaders.size() < 2 || random_.below(5) == 0) return random_point(random_);
    const SearchPoint& first = study_[leaders[random_.below(leaders.size())]].point;
    return cross(first, study_[leaders[random_.below(leaders.size())]].point, random_);
  }

  bool is_affordable(const Recipe& recipe) const {
    const double most = std::clamp(0.08 * budget_ / workers_, 1.5, most_cost);
    return study_.work(recipe) <= most * study_.work(study_[0].trial.recipe) &&
           study_.weights(recipe) <=
               std::max(allowance_.most_weights, study_.weights(study_[0].trial.recipe));
  }

  /// Trials of one shape, which can be trained together.
  void enter_family(const std::vector<std::size_t>& leaders, std::size_t count) {
    SearchPoint point = draw(leaders);
    for (int tries = 1; !is_affordable(space_.recipe(point)); ++tries) {
      point = draw(leaders);
      if (tries >= 100) point.shape = {};
    }
    for (; count > 0; --count) {
      study_.add(point, space_.recipe(point));
      point.rates = draw(leaders).rates;
    }
  }

  /// New trials up to `end`, that take about `seconds` and no more than `most_seconds`.
  std::vector<std::size_t> draw_wave(std::size_t end, double seconds, double most_seconds) {
    std::vector<std::size_t> leaders = study_.survivors();
    leaders.resize(std::min(leaders.size(), std::max<std::size_t>(study_.size() / 5, 3)));
    const std::size_t family = dispatcher_.capacity().gpu ? 16 : 2;
    std::vector<std::size_t> wave;
    std::vector<Request> requests;
    const auto add = [&](std::size_t index) {
      wave.push_back(index);
      std::ranges::move(study_.requests(index, rounds_[0]), std::back_inserter(requests));
    };
    if (study_.size() == 1 && study_[0].trial.round == 0) add(0);
    for (int misses = 0;
         study_.size() < end && misses < 3 && dispatcher_.duration(requests) < seconds;) {
      const std::array sizes = {study_.size(), wave.size(), requests.size()};
      enter_family(leaders, std::min(family, end - study_.size()));
      for (std::size_t index = sizes[0]; index < study_.size(); ++index) add(index);
      if (dispatcher_.duration(requests) <= most_seconds) continue;
      ++misses;
      study_.truncate(sizes[0]);
      wave.resize(sizes[1]);
      requests.resize(sizes[2]);
    }
    return wave;
  }

  void run_first_round() {
    const std::size_t trials = allowance_.trials.value_or(options::most_trials);
    for (bool first = true; first || study_.size() < trials; first = false) {
      const double most_seconds =
          allowance_.deadline ? seconds_left() - later_reserve() - refit_reserve() : endless;
      if (!first && allowance_.deadline && most_seconds < 0.01 * total_) return;
      const std::size_t size = allowance_.trials
                                   ? std::clamp<std::size_t>(divide_up(trials, 3), 8, largest_wave)
                                   : std::max(largest_wave, 8 * dispatcher_.capacity().workers);
      const std::vector<std::size_t> wave =
          draw_wave(std::min(trials, study_.size() + size),
                    total_ * first_share / waves_in_first_round, most_seconds);
      if (wave.empty()) return;
      study_.advance(wave, rounds_[0], within(std::max(most_seconds, 0.0) + 0.05 * total_),
                     dispatcher_);
    }
  }

  void promote(std::size_t next) {
    const Round& round = rounds_[next];
    std::vector<std::size_t> ranked = study_.survivors();
    ranked.resize(std::min(ranked.size(), promoted(next == 1 ? study_.size() : ranked.size())));
    ranked = study_.first_that_fit(std::move(ranked), round.folds);
    if (ranked.empty()) return;
    // The usual settings go on with the leader, so that a search cannot do much worse than they do.
    if (ranked.front() != 0 && !study_[0].runs.empty()) {
      std::erase(ranked, 0);
      ranked.insert(ranked.begin() + 1, 0);
    }
    const double most_seconds = allowance_.deadline ? (seconds_left() - refit_reserve()) /
                                                          static_cast<double>(rounds_.size() - next)
                                                    : endless;
    std::vector<std::size_t> candidates;
    std::vector<Request> requests;
    for (const std::size_t index : ranked) {
      const std::size_t before = requests.size();
      std::ranges::move(study_.requests(index, round), std::back_inserter(requests));
      if (candidates.size() < 2 || dispatcher_.duration(requests) <= most_seconds) {
        candidates.push_back(index);
      } else {
        requests.resize(before);
      }
    }
    study_.keep_only(candidates);
    study_.advance(candidates, round, allowance_.deadline, dispatcher_);
  }

  Study& study_;
  const Space& space_;
  const ValidationPlan& validation_;
  const Allowance& allowance_;
  Random& random_;
  Dispatcher& dispatcher_;
  Context& context_;
  double workers_;
  double total_ = 0;   ///< The seconds that were left after the probe.
  double budget_ = 0;  ///< The first trial's members that they would give.
  std::vector<Round> rounds_;
};

}  // namespace

void halve(Study& study, const Space& space, const ValidationPlan& validation,
           const Allowance& allowance, Random& random, Dispatcher& dispatcher, Context& context) {
  Halving(study, space, validation, allowance, random, dispatcher, context).run();
}

}  // namespace sprat::tuning
