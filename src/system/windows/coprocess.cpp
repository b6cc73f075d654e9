#include <fmt/core.h>

#include <chrono>

#include "base/error.h"
#include "base/text.h"
#include "system/child.h"
#include "system/machine.h"
#include "system/windows/launch.h"

namespace sprat::system {
namespace {

using win32::Handle;

struct Pipe {
  Pipe() {
    HANDLE reading = nullptr;
    HANDLE writing = nullptr;
    if (!::CreatePipe(&reading, &writing, nullptr, 1 << 20)) {
      fail(tr("cannot open a pipe: {}.", win32::describe(::GetLastError())));
    }
    from = Handle(reading);
    to = Handle(writing);
  }

  /// Appends what has arrived. False at the end.
  bool take(std::string& text) const {
    for (DWORD count = 0; ::PeekNamedPipe(from.get(), nullptr, 0, nullptr, &count, nullptr);) {
      if (count == 0) return true;
      const std::size_t before = text.size();
      text.resize(before + count);
      if (!::ReadFile(from.get(), &text[before], count, &count, nullptr)) count = 0;
      text.resize(before + count);
    }
    return false;
  }

  Handle from;
  Handle to;
};

}  // namespace

struct Coprocess::State {
  Pipe input;
  Pipe output;
  Pipe errors;
  win32::Launched program;
};

Coprocess::Coprocess(const std::vector<std::string>& command) : state_(std::make_unique<State>()) {
  State& state = *state_;
  state.program = win32::launch(
      {.command = command,
       .streams = {state.input.from.get(), state.output.to.get(), state.errors.to.get()},
       .hears_interrupts = false});
  if (const DWORD error = state.program.error; !state.program.process) {
    fail(tr("{}: {}.", printable(command[0]),
            error == ERROR_FILE_NOT_FOUND ? tr("no such program") : win32::describe(error)));
  }
  for (Handle* theirs : {&state.input.from, &state.output.to, &state.errors.to}) theirs->close();
}

Coprocess::~Coprocess() {
  state_->input.to.close();
  state_->output.from.close();
  auto* const process = state_->program.process.get();
  if (::WaitForSingleObject(process, 500) != WAIT_OBJECT_0) ::TerminateProcess(process, 137);
}

bool Coprocess::write(std::string_view bytes) {
  return win32::write_all(state_->input.to.get(), bytes) == ERROR_SUCCESS;
}

// An anonymous pipe cannot be waited for with a time limit.
bool Coprocess::read(std::string& output, double seconds) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::duration<double>(seconds);
  for (const std::size_t before = output.size();; sleep_briefly(std::chrono::milliseconds(2))) {
    const bool open = state_->output.take(output);
    std::string errors;
    state_->errors.take(errors);
    keep_error_output(errors);
    if (!open || output.size() > before || std::chrono::steady_clock::now() >= end) return open;
  }
}

std::vector<std::string> python_programs() {
  std::vector<std::string> programs;
  // pip puts programs in Scripts. A virtual environment's Python is there, and any other above it.
  const std::string folder = win32::utf8(win32::folder_of(win32::module_path()));
  for (const char* place : {"python.exe", "..\\python.exe"}) {
    const std::wstring path = win32::long_path(folder + place);
    if (win32::is_file(path)) programs.push_back(win32::utf8(path));
  }
  programs.insert(programs.end(), {"python", "py"});
  return programs;
}

}  // namespace sprat::system
