#include <io.h>

#include <atomic>

#include "system/environment.h"
#include "system/terminal.h"
#include "system/windows/win32.h"

namespace sprat::system {

namespace {

std::atomic<int> deferrals = 0;
std::atomic<bool> requested = false;

/// Windows calls it on a thread of its own.
BOOL WINAPI on_interrupt(DWORD event) {
  const bool key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
  const bool again = requested.exchange(true);
  // ExitProcess would run the libraries' exit code under threads that are still at work.
  if (deferrals == 0 || (again && key)) ::TerminateProcess(::GetCurrentProcess(), 130);
  // When its window closes, the process lives until this returns, or for five seconds.
  if (!key) ::Sleep(INFINITE);
  return TRUE;
}

}  // namespace

Terminal error_terminal() {
  auto* const console = ::GetStdHandle(STD_ERROR_HANDLE);
  DWORD mode = 0;
  Terminal terminal;
  terminal.interactive = variable("TERM") != "dumb" && ::GetConsoleMode(console, &mode) &&
                         ::SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
  terminal.colour = terminal.interactive && variable("NO_COLOR").value_or("").empty();
  CONSOLE_SCREEN_BUFFER_INFO screen{};
  if (terminal.interactive && ::GetConsoleScreenBufferInfo(console, &screen)) {
    terminal.width = screen.srWindow.Right - screen.srWindow.Left + 1;
  }
  return terminal;
}

DeferredInterrupt::DeferredInterrupt() { ++deferrals; }
DeferredInterrupt::~DeferredInterrupt() { --deferrals; }

void install_signal_handlers() { ::SetConsoleCtrlHandler(on_interrupt, TRUE); }

void restore_signal_handlers() { ::SetConsoleCtrlHandler(on_interrupt, FALSE); }

bool interrupt_requested() { return requested; }

void write_text(std::FILE* stream, std::string_view text) {
  std::fflush(stream);
  const int descriptor = ::_fileno(stream);
  if (descriptor < 0) return;  // A program with windows may have no streams.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the C library gives handles as numbers.
  auto* const handle = reinterpret_cast<HANDLE>(::_get_osfhandle(descriptor));
  if (win32::is_console(handle)) {
    win32::write_console(handle, text);
  } else {
    win32::write_all(handle, text);
  }
}

}  // namespace sprat::system
