// From the trials that are left to one model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <vector>

#include "model/model_data.h"
#include "tune/ensemble/found.h"
#include "tune/search/study.h"

namespace sprat::tuning {

class Ensemble {
 public:
  /// Chooses among the study's survivors, of which there must be one, and writes their weights
  /// into it. The model will have at most `members`. The study and the plan must outlive
  /// this.
  Ensemble(Study& study, const ValidationPlan& validation, std::size_t members, std::uint64_t seed);

  /// Writes the scores on the rows that were set aside. No refitted member has a part in them.
  void score(TuneReport& report) const;
  /// Those of the trials as they were chosen, and no bags.
  Found predictions() const;

  /// Trains the chosen trials again on all rows, for as many members as `seconds` allow. Those take
  /// the place of members from the search. Returns whether there were any.
  bool refit(double seconds, std::optional<double> deadline, Dispatcher& dispatcher);

  /// The chosen trials' places in the study, heaviest first, as their bags will be.
  std::vector<std::size_t> chosen() const;

  /// Takes the members out of the study.
  std::vector<Bag> take_bags();

 private:
  struct Part {
    std::size_t index = 0;  ///< In the study.
    double weight = 0;
    std::size_t places = 0;  ///< For members.
    std::size_t requests = 0;
    /// In an order that does not depend on when each came in, with those that had all rows first.
    std::map<std::tuple<bool, std::uint64_t, std::size_t>, Parameters> refitted;
  };

  /// Of the parts together, with their own logit scales times `factor`.
  RowPredictions predict(const Scorer& scorer, double factor) const;
  double best_factor(const Scorer& scorer) const;
  void allot_places(std::size_t members);
  Request refit_request(const Part& part, std::size_t validators) const;
  std::vector<Request> plan_refit(double seconds, const Dispatcher& dispatcher);

  Study& study_;
  const ValidationPlan& validation_;
  std::vector<Part> parts_;  ///< Heaviest first.
  double factor_ = 1;
  std::size_t next_split_ = 0;
};

}  // namespace sprat::tuning
