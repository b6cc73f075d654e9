// A search's trials as rows of text, for the terminal and the page.
#pragma once

#include <cstddef>
#include <string>

#include "base/text.h"
#include "sprat/tune.h"

namespace sprat::report {

/// "--hidden 64,64 --activation silu ..."
std::string flags_of(const Recipe& recipe);

/// A row of titles, then the first `count` trials and any others that are in the model. Only the
/// settings in which some trials differ have a column.
TextRows leaderboard(const TuneReport& report, std::size_t count);

/// How many trials are in the model.
std::size_t chosen_count(const TuneReport& report);

}  // namespace sprat::report
