// Saying what is wrong with a command line, and what may have been meant.
#pragma once

#include "outline.h"

namespace sprat::cli {

/// A command line that the parser refused.
struct Refusal {
  std::string first_word;
  std::string complaint;  ///< Without its full stop.
  Words unplaced;         ///< The words that it had no place for.
  bool lacks_argument = false;
  bool lacks_separator = false;  ///< The command takes another after `--`, and there is none.
};

/// Throws the usage error that explains it.
[[noreturn]] void reject(const Refusal& refusal, const Outlines& commands);

}  // namespace sprat::cli
