#include <exception>
#include <new>

#include "commands.h"
#include "system/environment.h"

namespace sprat::cli {
namespace {

/// Returns the exit status.
int run_command_line(Words words, report::Console& console) {
  CommandLine line("Trains neural networks on tables, at the hardware's limit.");
  std::vector<std::unique_ptr<Command>> commands;
  const auto add = [&](const char* name, const char* help, std::unique_ptr<Command> command,
                       std::optional<options::Commands> takes = 0) {
    Flags flags = line.add_command(name, help);
    command->declare(flags);
    if (takes) flags.shared(*takes, command->common);
    commands.push_back(std::move(command));
  };
  add("train", "Fit a model to a table", train_command(), options::train);
  add("tune", "Search for better settings, and combine the best models", tune_command(),
      options::tune);
  add("predict", "Write a prediction for each row, as CSV", predict_command(), options::predict);
  add("evaluate", "Score a model on labelled rows", evaluate_command(), options::evaluate);
  add("inspect", "Show how a table is read, or what a model holds", inspect_command(),
      options::inspect);
  add("export", "Write a model that runs without sprat", export_command());
  add("devices", "List CPUs and GPUs, and say why a GPU cannot be used", devices_command());
  add("bench", "Time every device over growing sizes", bench_command(), options::bench);
  add("doctor", "Run a command and explain its use of CPU, memory and GPU", doctor_command());
  add("completion", "Print a script that completes these words in a shell",
      completion_command(line), std::nullopt);
  const std::optional<std::size_t> chosen = line.parse(std::move(words));
  if (!chosen) return 0;
  if (commands[*chosen]->common.quiet) console.be_quiet();
  return commands[*chosen]->run(console);
}

}  // namespace
}  // namespace sprat::cli

int main(int argc, char** argv) {
  using sprat::Error;
  sprat::system::install_signal_handlers();
  sprat::report::Console console;
  try {
    std::vector<std::string> words = sprat::system::program_arguments(argc, argv);
    if (!words.empty()) words.erase(words.begin());
    const int status = sprat::cli::run_command_line(std::move(words), console);
    return sprat::system::interrupt_requested() ? 130 : status;
  } catch (const Error& error) {
    console.show_error(error);
    return error.kind() == Error::Kind::usage         ? 2
           : error.kind() == Error::Kind::interrupted ? 130
                                                      : 1;
  } catch (const std::bad_alloc&) {
    console.show_error(
        Error("out of memory.", "Use fewer rows, narrower layers or fewer members."));
  } catch (const std::exception& error) {
    console.show_error(Error(error.what()));
  }
  return 1;
}
