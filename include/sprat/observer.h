#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "sprat/error.h"
#include "sprat/export.h"

namespace sprat {

struct Progress {
  std::size_t step = 0;   ///< Steps that each member has taken.
  std::size_t steps = 0;  ///< Steps planned. A time limit can change it.
  std::size_t steps_per_epoch = 0;
  double loss = 0;  ///< The mean since the last report.
  double rows_per_second = 0;
  double seconds_left = 0;
  /// The members' mean loss on their held-out rows, if they were checked at this step.
  std::optional<double> validation_loss;
};

/// How far `tune` has come.
struct SearchProgress {
  std::size_t trials = 0;  ///< That have been trained at least once.
  double share = 0;        ///< Of the whole search, from 0 to 1.
  double seconds_left = 0;
  std::optional<double> best_loss;  ///< Of the leading trial, on the rows that choose.
};

/// Hears what an operation is doing; the library itself never prints. Calls come from the thread
/// that started the operation.
class SPRAT_API Observer {
 public:
  virtual ~Observer() = default;

  /// A decision that was made for the user, in one line.
  virtual void on_note(const std::string& /*topic*/, const std::string& /*text*/) {}
  virtual void on_warning(const Warning& /*warning*/) {}
  /// Several times a second. `losses` has one entry, the mean over the members before the update,
  /// for each step since the last call.
  virtual void on_progress(const Progress& /*progress*/, std::span<const double> /*losses*/) {}
  /// Polled as often. If true, the operation ends with an Error of kind `interrupted`.
  virtual bool should_stop() { return false; }
  /// Several times a second during `tune`, in place of `on_progress`.
  virtual void on_search(const SearchProgress& /*progress*/) {}
};

}  // namespace sprat
