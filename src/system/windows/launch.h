// Starting programs, and the job objects that hold them with all their descendants.
#pragma once

#include <array>
#include <string>
#include <utility>
#include <vector>

#include "system/windows/win32.h"

namespace sprat::system::win32 {

/// A Windows program is given one line, which it splits itself. These two undo each other.
std::wstring join_command(const std::vector<std::string>& words);
std::vector<std::string> split_command(const std::wstring& line);

struct Launch {
  std::vector<std::string> command;
  std::vector<std::pair<std::string, std::string>> variables;  ///< Added to the environment.
  std::array<HANDLE, 3> streams{};                             ///< Input, output and error.
  bool hears_interrupts = true;
};

struct Launched {
  DWORD error = ERROR_SUCCESS;  ///< ERROR_BAD_EXE_FORMAT for a script, which needs an interpreter.
  DWORD id = 0;
  Handle process;
  Handle job;  ///< Closing it, as this process's death does, ends all that is in it.
};

/// Finds the program on PATH, as a shell would.
Launched launch(const Launch& request);

}  // namespace sprat::system::win32
