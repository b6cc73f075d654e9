#include <cstdio>

#include "commands.h"
#include "doctor/recording_json.h"
#include "doctor/watch.h"
#include "report/doctor.h"
#include "system/files.h"
#include "system/terminal.h"

namespace sprat::cli {
namespace {

using doctor::Mode;
using report::Language;

void check_usage(const Arguments& given) {
  if (given.try_workers && given.apply)
    fail_usage("--try-workers excludes --apply.", "See `sprat doctor --help`.");
  const int sources =
      (given.watched.empty() ? 0 : 1) + (given.pid ? 1 : 0) + (given.replay ? 1 : 0);
  if (sources != 1) {
    fail_usage(sources == 0 ? "there is nothing to explain."
                            : "give only one of a command, --pid and --replay.",
               "As in `sprat doctor -- python train.py`.");
  }
  if ((given.try_workers || given.apply) && given.watched.empty()) {
    fail_usage("--try-workers and --apply need a command to run.");
  }
  if (given.time_limit && given.replay) fail_usage("--time-limit has no meaning with --replay.");
  check_paths(given, {});
  for (const std::string& word : given.watched) {
    for (const auto& output : {given.save, given.report}) {
      if (!output || word == "-" || !system::same_file(*output, word)) continue;
      fail_usage(printable(*output) + " is also a file of the command.", "Choose another path.");
    }
  }
}

/// One output that fails does not cost the others. Returns whether all were written.
bool present(const doctor::Recording& recording, const Arguments& given, report::Console& console) {
  const Language language = !given.lang          ? report::language_of_locale()
                            : given.lang == "zh" ? Language::chinese
                                                 : Language::english;
  const report::DoctorReport report{recording, doctor::diagnose(recording), language};
  if (!given.quiet) system::write_text(stderr, as_text(report, system::error_terminal()));
  bool written = true;
  const auto attempt = [&](bool wanted, const auto& write) {
    try {
      if (wanted) write();
    } catch (const Error& error) {
      console.show_error(error);
      written = false;
    }
  };
  attempt(given.save.has_value(), [&] { system::write_file(*given.save, as_json(report)); });
  attempt(given.report.has_value(), [&] { system::write_file(*given.report, as_html(report)); });
  attempt(given.tensorboard.has_value(), [&] { write_tensorboard(report, *given.tensorboard); });
  attempt(given.json, [&] { print(as_json(report)); });
  return written;
}

}  // namespace

int run_doctor(const Arguments& given, report::Console& console) {
  check_usage(given);
  if (given.replay) {
    const system::InputFile file(*given.replay, std::size_t{1} << 28);
    const std::string name = system::input_name(*given.replay);
    return present(doctor::read_saved_run(file.bytes(), name), given, console) ? 0 : 1;
  }
  system::HeldSignals signals;  // Until the report is out.
  const system::Child::Options options{
      .command = given.watched,
      .output_to_error = given.json || given.save == "-" || given.report == "-"};
  const Mode mode = given.apply ? Mode::apply : given.try_workers ? Mode::try_workers : Mode::watch;
  const doctor::Recording recording =
      given.pid ? doctor::watch_process(static_cast<system::ProcessId>(*given.pid),
                                        given.time_limit, signals)
                : doctor::watch_command(options, mode, given.time_limit, signals);
  const bool written = present(recording, given, console);
  const auto status = static_cast<int>(recording.ending.status);
  return status == 0 && !written ? 1 : status;
}

}  // namespace sprat::cli
