#include "output.h"

#include "base/text.h"
#include "system/files.h"
#include "system/terminal.h"

namespace sprat::cli {

bool print(const std::string& text) { return system::write_file("-", printable_lines(text)); }

bool print_text(const std::string& text, bool taken, bool quiet) {
  if (!taken) return print(text);
  if (!quiet) system::write_text(stderr, printable_lines(text));
  return true;
}

}  // namespace sprat::cli
