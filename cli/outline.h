// A command's part of the table of options, as its help and the shells' completion show it.
#pragma once

#include "options/option.h"

namespace sprat::cli {

using Words = std::vector<std::string>;

/// A flag or an argument.
struct Entry {
  Words names;       ///< "-o" and "--output". An argument has none.
  std::string type;  ///< "FILE", as in the help. Empty if it takes no value.
  std::string help;
  Words choices;
  std::string heading;
  const options::Option* option = nullptr;

  /// How many words follow a flag.
  std::size_t values() const;
};

struct Outline {
  std::string name;
  std::string help;
  std::vector<Entry> flags;
  std::vector<Entry> arguments;
  std::vector<Entry> ignored;  ///< Accepted, but neither in the help nor completed.

  Outline(const char* command, const char* summary, options::Commands takes);

  /// Of every flag, or of those that take a value.
  Words flag_names(bool only_valued = false) const;
};

using Outlines = std::vector<Outline>;

}  // namespace sprat::cli
