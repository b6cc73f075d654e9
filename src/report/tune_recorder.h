// `sprat tune --report`.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/recorder.h"
#include "sprat/tune.h"

namespace sprat {

/// Passes every event on to `next`, and with a path, keeps what the page needs.
class TuneRecorder final : public Observer {
 public:
  /// `program` is "sprat 0.1.0", and `data` names the table.
  TuneRecorder(const std::optional<std::string>& page, const std::string& program,
               const std::string& data, Observer& next);

  void on_note(const std::string& topic, const std::string& text) override;
  void on_warning(const Warning& warning) override;
  void on_search(const SearchProgress& progress) override;
  bool should_stop() override { return next_.should_stop(); }

  /// Writes the page, if one is wanted.
  void finish(const TuneReport& report);

 private:
  Observer& next_;
  std::string title_;
  std::optional<Recorder> recorder_;
  std::vector<Point> leaders_;  ///< The leading trial's loss over time, as a staircase.
};

}  // namespace sprat
