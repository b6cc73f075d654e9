#include "report/recorders/recorder.h"

#include <fmt/chrono.h>

#include <cmath>

#include "base/language.h"

namespace sprat::report {

Recorder::Recorder(ReportPaths paths, std::string program, Observer& next)
    : paths_(std::move(paths)),
      program_(std::move(program)),
      next_(next),
      sampler_(paths_.any() ? std::make_unique<UsageSampler>() : nullptr) {}

void Recorder::on_note(const std::string& topic, const std::string& text) {
  next_.on_note(topic, text);
  notes_.push_back({std::string(translated(topic)), text});
}

void Recorder::on_warning(const Warning& warning) {
  next_.on_warning(warning);
  warnings_.push_back(warning);
}

void Recorder::warn_unwritten(const Error& error) {
  on_warning({"write_failed", tr("{} The work goes on without that file.", error.what())});
}

void Recorder::log(FunctionRef<void(EventWriter&)> write) {
  if (!paths_.tensorboard || failure_) return;
  try {
    if (!events_) events_.emplace(*paths_.tensorboard);
    write(*events_);
    if (seconds() >= next_flush_) catch_up(*events_, {});
  } catch (const Error& error) {
    failure_ = error;
    events_.reset();
    warn_unwritten(error);
  }
}

/// Writes the machine's use and the notes so far, and shows everything to a running TensorBoard.
void Recorder::catch_up(EventWriter& events, const std::string& outcome) {
  for (const UsageSampler::Reading& reading : sampler_->take_readings()) {
    const auto when = started_ + std::chrono::microseconds(std::llround(reading.seconds * 1e6));
    events.scalar("machine/" + reading.name, std::llround(reading.seconds * 1e3), reading.value,
                  std::chrono::time_point_cast<EventWriter::Clock::duration>(when));
  }
  std::string text;
  for (const auto& note : notes_) text += fmt::format("{:<7} {}\n", note[0], note[1]);
  for (const Warning& warning : warnings_) text += tr("warning: {}\n", warning.message);
  text += outcome;
  // All of it each time: TensorBoard shows only the last text of a step.
  if (text != logged_text_) events.text("notes", 0, text);
  logged_text_ = std::move(text);
  events.flush();
  next_flush_ = seconds() + 1;
}

void Recorder::write_reports(const std::string& title, const std::string& outcome,
                             FunctionRef<void(Page&)> compose) {
  if (!recording()) return;
  sampler_->finish();
  next_flush_ = HUGE_VAL;
  log([&](EventWriter& events) { catch_up(events, outcome); });
  if (paths_.page) {
    Page page(title, fmt::format("{}, {:%Y-%m-%d %H:%M} UTC", program_,
                                 fmt::gmtime(EventWriter::Clock::to_time_t(started_))));
    compose(page);
    page.save(*paths_.page);
  }
  if (failure_) throw Error(*failure_);
}

void Recorder::show_notes(Page& page) const {
  if (notes_.empty()) return;
  page.heading(tr("Notes"));
  page.table({}, notes_);
}

}  // namespace sprat::report
