// What `train` and `tune` show while they work.
#pragma once

#include <optional>

#include "report/text.h"

namespace sprat::cli {

/// Passes events on to the console. Until the first progress Ctrl-C simply exits; from then on
/// there is a model to keep and files to leave in good order, so it only asks for a stop.
class LearningWatch final : public Observer {
 public:
  explicit LearningWatch(report::Console& console, bool with_bar = true)
      : console_(console), with_bar_(with_bar) {}

  void on_note(const std::string& topic, const std::string& text) override {
    console_.on_note(topic, text);
  }
  void on_warning(const Warning& warning) override { console_.on_warning(warning); }
  bool should_stop() override { return system::interrupt_requested(); }

  void on_progress(const Progress& progress, std::span<const double> losses) override {
    if (!learning_) learning_.emplace();
    if (with_bar_) console_.on_progress(progress, losses);
  }

  void on_search(const SearchProgress& progress) override {
    if (!learning_) learning_.emplace();
    if (with_bar_) console_.on_search(progress);
  }

 private:
  report::Console& console_;
  bool with_bar_;
  std::optional<system::DeferredInterrupt> learning_;
};

}  // namespace sprat::cli
