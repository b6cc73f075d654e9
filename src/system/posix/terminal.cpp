#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <string_view>

#include "base/language.h"
#include "system/environment.h"
#include "system/terminal.h"

namespace sprat::system {

namespace {

std::atomic<int> deferrals = 0;
std::atomic<bool> requested = false;
std::atomic<std::int64_t> requested_at = 0;  ///< In milliseconds.

/// Wrappers such as `timeout` and `uv run` can deliver one signal twice in this many milliseconds.
constexpr std::int64_t echo_time = 250;

extern "C" void on_interrupt(int signal) {
  timespec time{};
  ::clock_gettime(CLOCK_MONOTONIC, &time);
  const std::int64_t now = std::int64_t{time.tv_sec} * 1000 + time.tv_nsec / 1'000'000 + 1;
  std::int64_t first = 0;
  const bool again = !requested_at.compare_exchange_strong(first, now) && now - first > echo_time;
  if (deferrals == 0 || (again && signal == SIGINT)) ::_exit(130);
  requested = true;
}

/// Looked up beforehand, which a handler may not do.
std::string_view bus_error_message;

/// A page of a mapped file that is no longer there.
extern "C" void on_bus_error(int signal, siginfo_t* details, void* /*context*/) {
  if (details->si_code != BUS_ADRERR) {
    ::signal(signal, SIG_DFL);
    ::raise(signal);
    return;
  }
  static std::atomic<bool> said = false;
  while (said.exchange(true)) ::pause();  // Several threads may be reading.
  [[maybe_unused]] const ssize_t count =
      ::write(STDERR_FILENO, bus_error_message.data(), bus_error_message.size());
  ::_exit(1);
}

struct sigaction inherited_bus_error {};

struct Disposition {
  int signal;
  bool interrupts;
  struct sigaction inherited;
};

/// With the last two ignored, a write to a closed pipe or past the file size limit fails with a
/// message, like one to a full disk.
std::array<Disposition, 4> dispositions = {
    {{SIGINT, true, {}}, {SIGTERM, true, {}}, {SIGPIPE, false, {}}, {SIGXFSZ, false, {}}}};

}  // namespace

Terminal error_terminal() {
  Terminal terminal;
  terminal.interactive = ::isatty(STDERR_FILENO) == 1 && variable("TERM") != "dumb";
  terminal.colour = terminal.interactive && variable("NO_COLOR").value_or("").empty();
  winsize size{};
  if (terminal.interactive && ::ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
    terminal.width = size.ws_col;
  }
  return terminal;
}

DeferredInterrupt::DeferredInterrupt() { ++deferrals; }
DeferredInterrupt::~DeferredInterrupt() { --deferrals; }

void install_signal_handlers() {
  bus_error_message = translated(
      "error: a file was cut short, or its disk failed, while it was being read.\n"
      "  Run the command again once nothing is writing to its inputs.\n");
  for (Disposition& disposition : dispositions) {
    struct sigaction action {};
    action.sa_handler = disposition.interrupts ? on_interrupt : SIG_IGN;
    action.sa_flags = SA_RESTART;
    ::sigaction(disposition.signal, &action, &disposition.inherited);
  }
  struct sigaction action {};
  action.sa_sigaction = on_bus_error;
  action.sa_flags = SA_SIGINFO;
  ::sigaction(SIGBUS, &action, &inherited_bus_error);
}

void restore_signal_handlers() {
  for (const Disposition& disposition : dispositions)
    ::sigaction(disposition.signal, &disposition.inherited, nullptr);
  ::sigaction(SIGBUS, &inherited_bus_error, nullptr);
}

bool interrupt_requested() { return requested; }

void write_text(std::FILE* stream, std::string_view text) {
  if (!text.empty()) std::fwrite(text.data(), 1, text.size(), stream);
}

}  // namespace sprat::system
