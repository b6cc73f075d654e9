#include <algorithm>
#include <exception>
#include <new>

#include "commands.h"
#include "system/environment.h"

int main(int argc, char** argv) {
  using sprat::Error;
  sprat::system::install_signal_handlers();
  sprat::report::Console console;
  try {
    const std::vector<std::string> arguments = sprat::system::program_arguments(argc, argv);
    std::vector<const char*> words(arguments.size());
    std::ranges::transform(arguments, words.begin(), [](auto& word) { return word.c_str(); });
    const int status =
        sprat::cli::run_command_line(static_cast<int>(words.size()), words.data(), console);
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
