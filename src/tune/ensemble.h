// From the trials that are left to one model.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "store/model_data.h"
#include "tune/roster.h"

namespace sprat {

class Ensemble {
 public:
  /// Chooses among the roster's survivors, of which there must be one, and writes their weights
  /// into it. The model will have at most `members`. The roster and the track must outlive this.
  Ensemble(Roster& roster, const Track& track, std::size_t members, std::uint64_t seed);

  /// Writes the scores on the rows that were set aside. No refitted member has a part in them.
  void score(TuneReport& report) const;

  /// Trains the chosen trials again on all rows, for as many members as `seconds` allow. Those take
  /// the place of members from the search. Returns whether there were any.
  bool refit(double seconds, std::optional<double> deadline, Dispatcher& dispatcher);

  /// Takes the members out of the roster.
  std::vector<Bag> take_bags();

 private:
  struct Part {
    std::size_t index = 0;  ///< In the roster.
    double weight = 0;
    std::size_t places = 0;  ///< For members.
    std::size_t errands = 0;
    std::vector<Parameters> refitted;
  };

  /// Of the parts together, with their own sharpness times `factor`.
  Marks marks(const Examiner& examiner, double factor) const;
  double best_factor(const Examiner& examiner) const;
  void allot_places(std::size_t members);

  Roster& roster_;
  const Track& track_;
  std::vector<Part> parts_;  ///< Heaviest first.
  double factor_ = 1;
  std::size_t next_lane_ = 0;
};

}  // namespace sprat
