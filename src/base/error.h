// Shorthands for throwing sprat::Error.
#pragma once

#include <string>

#include "base/language.h"
#include "sprat/error.h"

namespace sprat {

/// Bad data or a failed run. `message` is "place: cause."; `hint` says what to do.
/// Give a `code` if a program is to treat it apart: nothing may match the words.
[[noreturn]] void fail(const std::string& message, const std::string& hint = {},
                       const std::string& code = {});

/// Options that are out of range or contradict each other.
[[noreturn]] void fail_usage(const std::string& message, const std::string& hint = {},
                             const std::string& code = {});

}  // namespace sprat
