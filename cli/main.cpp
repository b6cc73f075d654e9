#include <algorithm>
#include <exception>
#include <new>

#include "base/language.h"
#include "commands.h"
#include "system/environment.h"

namespace sprat::cli {

std::span<const Command> commands() {
  static constexpr Command all[] = {
      {"train", tr_later("Fit a model to a table"), options::train, run_train},
      {"tune", tr_later("Search for better settings, and combine the best models"), options::tune,
       run_tune},
      {"predict", tr_later("Write a prediction for each row"), options::predict, run_predict},
      {"evaluate", tr_later("Score a model on labelled rows"), options::evaluate, run_evaluate},
      {"inspect", tr_later("Show how a table is read, or what a model holds"), options::inspect,
       run_inspect},
      {"export", tr_later("Write a model that runs without sprat"), options::export_model,
       run_export},
      {"devices", tr_later("List CPUs and GPUs, and say why a GPU cannot be used"),
       options::devices, run_devices},
      {"bench", tr_later("Time every device over growing sizes"), options::bench, run_bench},
      {"doctor", tr_later("Run a command and explain its use of CPU, memory and GPU"),
       options::doctor, run_doctor},
      {"completion", tr_later("Print a script that completes these words in a shell"),
       options::completion, run_completion}};
  return all;
}

namespace {

/// Ahead of the parser, whose help and complaints are in it.
Language language_of(const Words& words) {
  constexpr std::string_view joined = "--lang=";
  const auto end = std::ranges::find(words, "--");
  for (auto word = words.begin(); word != end; ++word) {
    std::optional<Language> named;
    if (word->starts_with(joined)) named = from_name<Language>(word->substr(joined.size()));
    if (*word == "--lang" && word + 1 != end) named = from_name<Language>(word[1]);
    if (named) return *named;
  }
  return system::language_of_locale();
}

}  // namespace

Outlines outlines() {
  Outlines all;
  for (const Command& command : commands())
    all.emplace_back(command.name, command.help, command.takes);
  return all;
}

}  // namespace sprat::cli

int main(int argc, char** argv) {
  using sprat::Error, sprat::tr;
  std::vector<std::string> words = sprat::system::program_arguments(argc, argv);
  if (!words.empty()) words.erase(words.begin());
  const sprat::LanguageScope language(sprat::cli::language_of(words));
  sprat::system::install_signal_handlers();
  sprat::report::Console console;
  try {
    sprat::options::Arguments given;
    given.keep_best_on_stop = true;
    const sprat::cli::Command* command = sprat::cli::parse(std::move(words), given);
    if (given.quiet) console.be_quiet();
    const int status = command != nullptr ? command->run(given, console) : 0;
    return sprat::system::interrupt_requested() ? 130 : status;
  } catch (const sprat::system::ClosedPipe&) {
    // Work is left undone. A shell shows this status for any program that a closed pipe ends.
    return sprat::system::interrupt_requested() ? 130 : 141;
  } catch (const Error& error) {
    console.show_error(error);
    return error.kind() == Error::Kind::usage         ? 2
           : error.kind() == Error::Kind::interrupted ? 130
                                                      : 1;
  } catch (const std::bad_alloc&) {
    console.show_error(
        Error(tr("out of memory."), tr("Use fewer rows, narrower layers or fewer members.")));
  } catch (const std::exception& error) {
    console.show_error(Error(error.what()));
  }
  return 1;
}
