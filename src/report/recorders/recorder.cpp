#include "report/recorders/recorder.h"

#include <fmt/chrono.h>

#include <cmath>

#include "report/html/usage_plots.h"
#include "system/files.h"

namespace sprat::report {

Warning write_warning(const Error& error) {
  return {"write_failed", fmt::format("{} The work goes on without that file.", error.what())};
}

Recorder::Recorder(ReportPaths paths, std::string program, Observer& console)
    : paths_(std::move(paths)), program_(std::move(program)), console_(console) {}

void Recorder::log(FunctionRef<void(EventWriter&)> write) {
  if (!paths_.tensorboard || failure_) return;
  try {
    if (!events_) events_.emplace(*paths_.tensorboard);
    write(*events_);
    if (seconds() >= next_flush_) catch_up(*events_, {});
  } catch (const Error& error) {
    failure_ = error;
    events_.reset();
    console_.on_warning(warnings_.emplace_back(write_warning(error)));
  }
}

/// Writes the machine's use and the notes so far, and shows everything to a running TensorBoard.
void Recorder::catch_up(EventWriter& events, const std::string& outcome) {
  for (const UsageSampler::Reading& reading : sampler_.take_readings()) {
    const auto when = started_ + std::chrono::microseconds(std::llround(reading.seconds * 1e6));
    events.scalar("machine/" + reading.name, std::llround(reading.seconds * 1e3), reading.value,
                  std::chrono::time_point_cast<EventWriter::Clock::duration>(when));
  }
  std::string text;
  for (const auto& note : notes_) text += fmt::format("{:<7} {}\n", note[0], note[1]);
  for (const Warning& warning : warnings_) text += fmt::format("warning: {}\n", warning.message);
  text += outcome;
  // All of it each time: TensorBoard shows only the last text of a step.
  if (text != logged_text_) events.text("notes", 0, text);
  logged_text_ = std::move(text);
  events.flush();
  next_flush_ = seconds() + 1;
}

void Recorder::finish(const std::string& outcome, FunctionRef<Page()> compose) {
  sampler_.finish();
  next_flush_ = HUGE_VAL;
  log([&](EventWriter& events) { catch_up(events, outcome); });
  if (paths_.page) {
    system::OutputFile file(*paths_.page);
    file.write(compose().html());
    file.commit();
  }
  if (failure_) throw Error(*failure_);
}

Page Recorder::blank_page(const std::string& title) const {
  return Page(title, fmt::format("{}, {:%Y-%m-%d %H:%M} UTC", program_,
                                 fmt::gmtime(EventWriter::Clock::to_time_t(started_))));
}

void Recorder::show_warnings(Page& page) const {
  for (const Warning& warning : warnings_)
    page.callout(Page::Tone::warning, "Warning: " + warning.code, {warning.message});
}

void Recorder::show_notes(Page& page) const {
  if (notes_.empty()) return;
  page.heading("Notes");
  page.table({}, notes_);
}

void Recorder::show_usage(Page& page, const std::vector<Marker>& markers) {
  plot_usage(page, sampler_.finish(), markers);
}

}  // namespace sprat::report
