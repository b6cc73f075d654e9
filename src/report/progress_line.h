// A bar and its figures, for the command and for Python.
#pragma once

#include <cstddef>
#include <string>

#include "sprat/observer.h"

namespace sprat {

/// Each gives one line of at most `width - 1` characters.
std::string progress_line(const Progress& progress, std::size_t width);
std::string progress_line(const SearchProgress& progress, std::size_t width);

}  // namespace sprat
