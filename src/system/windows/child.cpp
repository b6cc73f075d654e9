#include <fmt/core.h>

#include <array>
#include <atomic>
#include <csignal>

#include "base/error.h"
#include "base/text.h"
#include "system/child.h"
#include "system/windows/launch.h"
#include "system/windows/snapshot.h"

namespace sprat::system {
namespace {

using win32::Handle;

std::atomic<int> last_signal = 0;

/// It is never closed, because a handler may still be running when the holding ends.
HANDLE signal_event() {
  static auto* const event = ::CreateEventW(nullptr, FALSE, FALSE, nullptr);
  return event;
}

BOOL WINAPI hold(DWORD event) {
  last_signal = event == CTRL_C_EVENT ? SIGINT : event == CTRL_BREAK_EVENT ? SIGBREAK : SIGTERM;
  ::SetEvent(signal_event());
  // When its window closes, the process lives until this returns, or for five seconds.
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) ::Sleep(INFINITE);
  return TRUE;
}

/// A crash leaves its exception's code as the exit status. Null for any other status.
const char* crash_name(DWORD status) {
  switch (status) {
    case 0xc0000005: return "STATUS_ACCESS_VIOLATION";
    case 0xc0000006: return "STATUS_IN_PAGE_ERROR";
    case 0xc0000017: return "STATUS_NO_MEMORY";
    case 0xc000001d: return "STATUS_ILLEGAL_INSTRUCTION";
    case 0xc0000094: return "STATUS_INTEGER_DIVIDE_BY_ZERO";
    case 0xc00000fd: return "STATUS_STACK_OVERFLOW";
    case 0xc0000135: return "STATUS_DLL_NOT_FOUND";
    case 0xc0000374: return "STATUS_HEAP_CORRUPTION";
    case 0xc0000409: return "STATUS_STACK_BUFFER_OVERRUN";
    default: return nullptr;
  }
}

Child::Exit exit_of(HANDLE process) {
  DWORD code = 0;
  ::GetExitCodeProcess(process, &code);
  if (code == STATUS_CONTROL_C_EXIT) return {128 + SIGINT, SIGINT};
  const auto status = static_cast<int>(code);
  return {status, crash_name(code) != nullptr ? status : 0};
}

[[noreturn]] void fail_starting(const std::string& program, DWORD error) {
  if (error == ERROR_FILE_NOT_FOUND) fail(tr("{}: no such command.", printable(program)));
  if (error == ERROR_BAD_EXE_FORMAT) {
    fail(tr("{}: cannot run: it is not a program.", printable(program)),
         tr("Name the interpreter too, as in `sprat doctor -- python train.py` or `-- cmd /c "
            "run.bat`."));
  }
  fail(tr("{}: cannot run: {}.", printable(program), win32::describe(error)));
}

}  // namespace

struct HeldSignals::State {
  Handle child;  ///< While it runs.
};

HeldSignals::HeldSignals() : state_(std::make_unique<State>()) {
  ::ResetEvent(signal_event());
  ::SetConsoleCtrlHandler(hold, TRUE);  // The last to be added is the first to be called.
}

HeldSignals::~HeldSignals() { ::SetConsoleCtrlHandler(hold, FALSE); }

std::optional<HeldSignals::Signal> HeldSignals::wait(double seconds) {
  const std::array<HANDLE, 2> events = {signal_event(), state_->child.get()};
  if (::WaitForMultipleObjects(state_->child ? 2 : 1, events.data(), FALSE,
                               win32::milliseconds(seconds)) != WAIT_OBJECT_0) {
    return {};
  }
  return Signal{last_signal, true};  // A console tells every process that is attached to it.
}

Child::Child(const Options& options, HeldSignals& signals) : signals_(signals) {
  win32::Launched launched = win32::launch(
      {.command = options.command,
       .variables = options.variables,
       .streams = {::GetStdHandle(STD_INPUT_HANDLE),
                   ::GetStdHandle(options.output_to_error ? STD_ERROR_HANDLE : STD_OUTPUT_HANDLE),
                   ::GetStdHandle(STD_ERROR_HANDLE)}});
  if (!launched.process) fail_starting(options.command[0], launched.error);
  id_ = launched.id;
  signals.state_->child = std::move(launched.process);
  win32::adopt_job(std::move(launched.job));
}

Child::~Child() {
  if (!exit_) end_process(id_, true);
  signals_.state_->child.close();
  win32::adopt_job({});
}

void Child::wait(double seconds) {
  signals_.wait(seconds);
  Handle& child = signals_.state_->child;
  if (!child || ::WaitForSingleObject(child.get(), 0) != WAIT_OBJECT_0) return;
  exit_ = exit_of(child.get());
  child.close();
}

// A console program cannot be asked alone: Ctrl-C goes to all on its console, the shell included.
void end_process(ProcessId id, bool force) {
  const Handle process(::OpenProcess(PROCESS_TERMINATE, FALSE, static_cast<DWORD>(id)));
  if (process) ::TerminateProcess(process.get(), force ? 137 : 143);
}

std::string signal_name(int number) {
  switch (number) {
    case SIGINT: return "SIGINT";
    case SIGBREAK: return "SIGBREAK";
    case SIGTERM: return "SIGTERM";
    default:
      const char* name = crash_name(static_cast<DWORD>(number));
      // Not translated: a recording holds it.
      return name != nullptr ? name : fmt::format("signal {}", number);
  }
}

}  // namespace sprat::system
