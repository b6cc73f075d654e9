// What the process was started with, as UTF-8.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sprat/language.h"

namespace sprat::system {

/// From `main`'s parameters, which on Windows have lost what the system's code page lacks.
std::vector<std::string> program_arguments(int argc, const char* const* argv);

std::optional<std::string> variable(const std::string& name);
void set_variable(const std::string& name, const std::string& value);

/// What stands between the folders of PATH and its like.
extern const char path_list_separator;
/// Those that such a variable lists.
std::vector<std::string> folders_in(const std::string& name);

/// As in "zh-CN", on a system that has such a setting beside the locale's variables. Else empty.
std::string display_language();
/// Chinese under a Chinese locale, else English.
Language language_of_locale();

}  // namespace sprat::system
