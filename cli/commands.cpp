#include "commands.h"

#include "completion.h"

namespace sprat::cli {

int run_command_line(int argc, const char* const* argv, report::Console& console) {
  CommandLine line("Trains neural networks on tables, at the hardware's limit.");
  std::vector<std::unique_ptr<Command>> commands;
  const auto add = [&](const char* name, const char* help, std::unique_ptr<Command> command) {
    commands.emplace_back(std::move(command))->declare(line.add_command(name, help));
  };
  add("train", "Fit a model to a table", train_command());
  add("tune", "Search for better settings, and combine the best models", tune_command());
  add("predict", "Write a prediction for each row, as CSV", predict_command());
  add("evaluate", "Score a model on labelled rows", evaluate_command());
  add("inspect", "Show how a table is read, or what a model holds", inspect_command());
  add("export", "Write a model that runs without sprat", export_command());
  add("devices", "List CPUs and GPUs, and say why a GPU cannot be used", devices_command());
  add("bench", "Time every device over growing sizes", bench_command());
  add("doctor", "Run a command and explain its use of CPU, memory and GPU", doctor_command());
  add("completion", "Print a script that completes these words in a shell",
      completion_command(line));
  const std::optional<std::size_t> chosen = line.parse(argc, argv);
  return chosen ? commands[*chosen]->run(console) : 0;
}

}  // namespace sprat::cli
