// Messages in the user's language. The English is the key to the catalogue in zh/, which
// scripts/messages.py keeps in step with the code.
#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "sprat/language.h"

namespace sprat {

/// That of the calling thread. A `ThreadPool` hands it on to its workers.
Language current_language();

/// The catalogue's entry in the current language, or else `english` itself.
std::string_view translated(std::string_view english);

/// Marks a constant for the catalogue, to go through `translated` where it is shown.
constexpr const char* tr_later(const char* english) { return english; }

/// `tr` without its check.
std::string format_translated(fmt::string_view english, fmt::format_args arguments);

/// As `fmt::format`, in the current language. `english` is a literal, and as whole as can be.
template <typename... Arguments>
std::string tr(fmt::format_string<Arguments...> english, Arguments&&... arguments) {
  return format_translated(english, fmt::make_format_args(arguments...));
}

}  // namespace sprat
