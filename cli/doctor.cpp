#include <cstdio>

#include "base/language.h"
#include "commands.h"
#include "doctor/recording_json.h"
#include "doctor/watch.h"
#include "report/doctor.h"
#include "system/files.h"
#include "system/terminal.h"

namespace sprat::cli {
namespace {

using doctor::Mode;

void check_comparison(const Arguments& given) {
  if (given.compare.size() != 2) {
    fail_usage(tr("--compare takes two saved runs, not {}.", given.compare.size()),
               tr("As in `sprat doctor --compare before.json after.json`."));
  }
  if (given.compare[0] == "-" && given.compare[1] == "-")
    fail_usage(tr("only one of the runs to compare can be standard input."));
  if (given.time_limit) fail_usage(tr("--time-limit has no meaning with --compare."));
  if (given.save)
    fail_usage(tr("--compare makes no run to --save."), tr("--json prints the comparison."));
  if (given.tensorboard) {
    fail_usage(tr("--compare has no timelines for --tensorboard."),
               tr("Write each run's to a folder of its own, with --replay."));
  }
}

void check_usage(const Arguments& given) {
  if (given.try_workers && given.apply)
    fail_usage(tr("--try-workers excludes --apply."), tr("See `sprat doctor --help`."));
  const int sources = (given.watched.empty() ? 0 : 1) + (given.pid ? 1 : 0) +
                      (given.replay ? 1 : 0) + (given.compare.empty() ? 0 : 1);
  if (sources != 1) {
    fail_usage(sources == 0 ? tr("there is nothing to explain.")
                            : tr("give only one of a command, --pid, --replay and --compare."),
               tr("As in `sprat doctor -- python train.py`."));
  }
  if (!given.compare.empty()) check_comparison(given);
  if ((given.try_workers || given.apply) && given.watched.empty()) {
    fail_usage(tr("--try-workers and --apply need a command to run."));
  }
  if (given.time_limit && given.replay)
    fail_usage(tr("--time-limit has no meaning with --replay."));
  check_paths(given, {});
  for (const std::string& word : given.watched) {
    for (const auto& output : {given.save, given.report}) {
      if (!output || word == "-" || !system::same_file(*output, word)) continue;
      fail_usage(tr("{} is also a file of the command.", printable(*output)),
                 tr("Choose another path."));
    }
  }
}

doctor::Recording read_run(const std::string& path) {
  const system::InputFile file(path, std::size_t{1} << 28);
  return doctor::read_saved_run(file.bytes(), system::input_name(path));
}

/// One output that fails does not cost the others. Returns whether all were written.
template <typename Report>
bool present(const Report& report, const Arguments& given, report::Console& console) {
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
  if constexpr (std::is_same_v<Report, report::DoctorReport>)
    attempt(given.tensorboard.has_value(), [&] { write_tensorboard(report, *given.tensorboard); });
  attempt(given.json, [&] { print(as_json(report)); });
  return written;
}

bool explain(const doctor::Recording& recording, const Arguments& given, report::Console& console) {
  const report::DoctorReport report{recording, doctor::diagnose(recording), current_language()};
  return present(report, given, console);
}

bool compare_runs(const Arguments& given, report::Console& console) {
  const doctor::Recording before = read_run(given.compare[0]);
  const doctor::Recording after = read_run(given.compare[1]);
  const report::ComparisonReport report{{system::input_name(given.compare[0]), before},
                                        {system::input_name(given.compare[1]), after},
                                        doctor::compare(before, after),
                                        current_language()};
  return present(report, given, console);
}

}  // namespace

int run_doctor(const Arguments& given, report::Console& console) {
  check_usage(given);
  if (!given.compare.empty()) return compare_runs(given, console) ? 0 : 1;
  if (given.replay) return explain(read_run(*given.replay), given, console) ? 0 : 1;
  system::HeldSignals signals;  // Until the report is out.
  const system::Child::Options options{
      .command = given.watched,
      .output_to_error = given.json || given.save == "-" || given.report == "-"};
  const Mode mode = given.apply ? Mode::apply : given.try_workers ? Mode::try_workers : Mode::watch;
  const doctor::Recording recording =
      given.pid ? doctor::watch_process(static_cast<system::ProcessId>(*given.pid),
                                        given.time_limit, signals)
                : doctor::watch_command(options, mode, given.time_limit, signals);
  const bool written = explain(recording, given, console);
  const auto status = static_cast<int>(recording.ending.status);
  return status == 0 && !written ? 1 : status;
}

}  // namespace sprat::cli
