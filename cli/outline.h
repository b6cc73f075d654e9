// What the commands have declared, as plain data for the shells' completion.
#pragma once

#include <string>
#include <vector>

namespace sprat::cli {

/// A flag or an argument.
struct Entry {
  std::vector<std::string> names;  ///< "-o" and "--output". An argument has none.
  std::string type;                ///< "FILE", as in the help. Empty if it takes no value.
  std::string help;
};

struct Outline {
  std::string name;
  std::string help;
  std::vector<Entry> flags;
  std::vector<Entry> arguments;
};

}  // namespace sprat::cli
