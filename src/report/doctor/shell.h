// Commands that a reader may paste into a shell.
#pragma once

#include <span>
#include <string>

namespace sprat::report {

enum class Shell { posix, windows };

/// That of the system that this runs on.
Shell local_shell();

/// One line, in which no word can run as code. For Windows it suits both cmd and PowerShell if
/// there is such a spelling. Otherwise it is PowerShell's, and starts with the `&` that cmd
/// refuses.
std::string shell_command(std::span<const std::string> words, Shell shell = local_shell());

}  // namespace sprat::report
