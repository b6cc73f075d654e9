#include "output.h"

#include "system/files.h"
#include "system/terminal.h"

namespace sprat::cli {

void write_file(const std::string& path, const std::string& text) {
  system::OutputFile file(path);
  file.write(text);
  file.commit();
}

void print_text(const std::string& text, bool taken, bool quiet) {
  if (!taken) {
    print(text);
  } else if (!quiet) {
    system::write_text(stderr, text);
  }
}

}  // namespace sprat::cli
