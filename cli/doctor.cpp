#include <array>
#include <cstdio>
#include <limits>

#include "base/error.h"
#include "base/text.h"
#include "commands.h"
#include "doctor/recording_json.h"
#include "doctor/watch.h"
#include "output.h"
#include "paths.h"
#include "report/doctor.h"
#include "system/files.h"
#include "system/terminal.h"

namespace sprat::cli {
namespace {

using doctor::Mode;
using report::Language;

class Doctor final : public Command {
 public:
  void declare(Flags flags) override {
    flags.rest("COMMAND...", "The command to run and explain, as in -- python train.py", command_);
    flags.option("--pid", "N", "Watch a process that is running already", [&](const Value& given) {
      const std::uint64_t id = given.whole();
      if (id == 0 || id > std::numeric_limits<std::uint32_t>::max()) given.reject("a process's id");
      pid_ = static_cast<system::ProcessId>(id);
    });
    flags.value("--replay", "FILE.json", "Explain a saved run", replay_, &Value::text);
    flags.value("--time-limit", "TIME", "Report after this long, as in 30s; it ends a COMMAND",
                time_limit_, &Value::seconds);
    flags.flag("--try-workers", "Measure counts of loader workers, and end before training",
               [&] { mode_ = Mode::try_workers; });
    flags.flag("--apply", "Run with the best loader settings, as measured",
               [&] { mode_ = Mode::apply; });
    flags.exclusive("--try-workers", "--apply");

    Flags output = flags.under("Output");
    output.value("--save", "FILE.json", "Write the findings and the recording", save_,
                 &Value::text);
    output.value("--report", "FILE.html", "Write a page with timelines", page_, &Value::text);
    output.value("--tensorboard", "DIR", "Write the timelines for TensorBoard", tensorboard_,
                 &Value::text);
    output.option("--lang", "en|zh", "English or Chinese [the locale's]", [&](const Value& given) {
      constexpr std::array<std::string_view, 2> names = {"en", "zh"};
      language_ = static_cast<Language>(given.choice(names));
    });
    output.flag("--json", "Print what --save writes; COMMAND's output goes to standard error",
                [&] { json_ = true; });
    output.flag("-q,--quiet", "Show no report on standard error", [&] { quiet_ = true; });
  }

  int run(report::Console& console) override {
    check_usage();
    if (replay_) {
      const system::InputFile file(*replay_, std::size_t{1} << 28);
      return present(doctor::read_saved_run(file.bytes(), system::input_name(*replay_)), console)
                 ? 0
                 : 1;
    }
    system::HeldSignals signals;  // Until the report is out.
    const system::Child::Options options{.command = command_,
                                         .output_to_error = json_ || save_ == "-" || page_ == "-"};
    const doctor::Recording recording =
        pid_ ? doctor::watch_process(*pid_, time_limit_, signals)
             : doctor::watch_command(options, mode_, time_limit_, signals);
    const bool written = present(recording, console);
    const auto status = static_cast<int>(recording.ending.status);
    return status == 0 && !written ? 1 : status;
  }

 private:
  void check_usage() const {
    const int sources = (command_.empty() ? 0 : 1) + (pid_ ? 1 : 0) + (replay_ ? 1 : 0);
    if (sources != 1) {
      fail_usage(sources == 0 ? "there is nothing to explain."
                              : "give only one of a command, --pid and --replay.",
                 "As in `sprat doctor -- python train.py`.");
    }
    if (mode_ != Mode::watch && command_.empty()) {
      fail_usage("--try-workers and --apply need a command to run.");
    }
    if (time_limit_ && replay_) fail_usage("--time-limit has no meaning with --replay.");
    check_paths(json_, {{"--replay", replay_}}, {{"--save", save_}, {"--report", page_}});
    for (const std::string& word : command_) {
      for (const auto& output : {save_, page_}) {
        if (!output || word == "-" || !system::same_file(*output, word)) continue;
        fail_usage(printable(*output) + " is also a file of the command.", "Choose another path.");
      }
    }
    if (tensorboard_) system::check_log_folder(*tensorboard_);
  }

  /// One output that fails does not cost the others. Returns whether all were written.
  bool present(const doctor::Recording& recording, report::Console& console) const {
    const report::DoctorReport report{recording, doctor::diagnose(recording), language_};
    if (!quiet_) system::write_text(stderr, as_text(report, system::error_terminal()));
    bool written = true;
    const auto attempt = [&](bool wanted, const auto& write) {
      try {
        if (wanted) write();
      } catch (const Error& error) {
        console.show_error(error);
        written = false;
      }
    };
    attempt(save_.has_value(), [&] { write_file(*save_, as_json(report)); });
    attempt(page_.has_value(), [&] { write_file(*page_, as_html(report)); });
    attempt(tensorboard_.has_value(), [&] { write_tensorboard(report, *tensorboard_); });
    attempt(json_, [&] { print(as_json(report)); });
    return written;
  }

  std::vector<std::string> command_;
  std::optional<system::ProcessId> pid_;
  std::optional<double> time_limit_;
  std::optional<std::string> replay_, save_, page_, tensorboard_;
  Mode mode_ = Mode::watch;
  Language language_ = report::language_of_locale();
  bool json_ = false;
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> doctor_command() { return std::make_unique<Doctor>(); }

}  // namespace sprat::cli
