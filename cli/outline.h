// What the commands have declared, as plain data. The flags that the help hides are not in it.
#pragma once

#include <deque>
#include <string>
#include <vector>

namespace sprat::cli {

using Words = std::vector<std::string>;

/// A flag or an argument.
struct Entry {
  Words names;       ///< "-o" and "--output". An argument has none.
  std::string type;  ///< "FILE", as in the help. Empty if it takes no value.
  std::string help;
  Words choices;
};

struct Outline {
  std::string name;
  std::string help;
  std::vector<Entry> flags;
  std::vector<Entry> arguments;
  Words* rest = nullptr;  ///< Takes what follows `--`.

  /// Of every flag, or of those that take a value.
  Words flag_names(bool only_valued = false) const {
    Words all;
    for (const Entry& flag : flags) {
      if (!only_valued || !flag.type.empty())
        all.insert(all.end(), flag.names.begin(), flag.names.end());
    }
    return all;
  }
};

using Outlines = std::deque<Outline>;

}  // namespace sprat::cli
