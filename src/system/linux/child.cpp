#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "base/text.h"
#include "system/child.h"
#include "system/linux/kernel_text.h"
#include "system/posix/posix.h"
#include "system/terminal.h"

namespace sprat::system {
namespace {

constexpr std::array held = {SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGUSR1,
                             SIGUSR2, SIGALRM, SIGPIPE, SIGCHLD};

timespec as_timespec(double seconds) {
  seconds = std::max(seconds, 0.0);
  return {static_cast<time_t>(seconds), static_cast<long>(std::fmod(seconds, 1.0) * 1e9)};
}

[[noreturn]] void fail_starting(const std::string& program, int error) {
  if (error == ENOENT) fail(tr("{}: no such command.", printable(program)));
  fail(tr("{}: cannot run: {}.", printable(program), describe(error)),
       error == EACCES ? tr("Name the interpreter too, as in `sprat doctor -- python train.py`.")
                       : "");
}

/// Nothing in a signal tells whether it was sent to one process or to its group, and passing on
/// one that the child has too would interrupt it twice. So an idle process stays in the group,
/// and is asked whether it got the same.
[[noreturn]] void run_signal_probe(int line, std::size_t command_size) {
  // Under another name, so that a signal aimed at sprat by name does not reach it.
  ::prctl(PR_SET_NAME, "signal-probe");
  std::memset(program_invocation_name, 0, command_size);
  for (int stream = 0; stream <= STDERR_FILENO; ++stream) {
    if (stream != line) ::close(stream);
  }
  for (int number = 0; ::read(line, &number, sizeof number) == sizeof number;) {
    sigset_t asked;
    ::sigemptyset(&asked);
    ::sigaddset(&asked, number);
    const timespec patience = as_timespec(0.05);
    const bool seen = ::sigtimedwait(&asked, nullptr, &patience) == number;
    if (::write(line, &seen, sizeof seen) < 0) break;
  }
  ::_exit(0);
}

}  // namespace

struct HeldSignals::State {
  sigset_t set{};
  sigset_t inherited_mask{};
  struct sigaction inherited_child {};
  pid_t probe = -1;
  int line = -1;

  bool probe_received(int number) const {
    bool seen = false;
    return ::send(line, &number, sizeof number, MSG_NOSIGNAL) > 0 &&
           ::read(line, &seen, sizeof seen) > 0 && seen;
  }
};

HeldSignals::HeldSignals() : state_(std::make_unique<State>()) {
  ::sigemptyset(&state_->set);
  for (const int number : held) ::sigaddset(&state_->set, number);
  ::pthread_sigmask(SIG_BLOCK, &state_->set, &state_->inherited_mask);
  struct sigaction standard {};  // Ignoring SIGCHLD would discard the exit status.
  ::sigaction(SIGCHLD, &standard, &state_->inherited_child);

  const std::size_t command_size = read_small_file("/proc/self/cmdline").size();
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  state_->probe = ::fork();
  if (state_->probe == 0) {
    ::close(ends[0]);
    run_signal_probe(ends[1], command_size);
  }
  state_->line = past_standard_streams(ends[0]);
  ::close(ends[1]);
}

HeldSignals::~HeldSignals() {
  if (state_->line >= 0) ::close(state_->line);
  if (state_->probe > 0) ::waitpid(state_->probe, nullptr, 0);
  const timespec none{};
  while (::sigtimedwait(&state_->set, nullptr, &none) > 0) continue;
  ::sigaction(SIGCHLD, &state_->inherited_child, nullptr);
  ::pthread_sigmask(SIG_SETMASK, &state_->inherited_mask, nullptr);
}

std::optional<HeldSignals::Signal> HeldSignals::wait(double seconds) {
  const timespec limit = as_timespec(seconds);
  const int number = ::sigtimedwait(&state_->set, nullptr, &limit);
  if (number <= 0 || number == SIGCHLD) return {};
  return Signal{number, state_->probe_received(number)};
}

Child::Child(const Options& options, HeldSignals& signals) : signals_(signals) {
  std::vector<std::string> command = options.command;
  std::vector<std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) variables.emplace_back(*entry);
  for (const auto& [name, value] : options.variables) {
    const std::string prefix = name + "=";
    std::erase_if(variables, [&](const std::string& entry) { return entry.starts_with(prefix); });
    variables.push_back(prefix + value);
  }
  const std::vector<char*> arguments = pointers_to(command);
  const std::vector<char*> environment = pointers_to(variables);

  std::array<int, 2> report{};  // Carries errno if exec fails, and closes if it succeeds.
  if (::pipe2(report.data(), O_CLOEXEC) != 0) fail_starting(command[0], errno);
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  const pid_t id = ::fork();
  int error = errno;
  if (id == 0) {
    ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // The one signal that cannot be passed on.
    if (options.output_to_error) ::dup2(STDERR_FILENO, STDOUT_FILENO);
    restore_signal_handlers();
    ::sigaction(SIGCHLD, &signals.state_->inherited_child, nullptr);
    ::sigprocmask(SIG_SETMASK, &signals.state_->inherited_mask, nullptr);
    ::execvpe(arguments[0], arguments.data(), environment.data());
    error = errno;
    ::_exit(::write(report[1], &error, sizeof error) < 0 ? 126 : 127);
  }
  ::close(report[1]);
  const bool failed = id < 0 || ::read(report[0], &error, sizeof error) > 0;
  ::close(report[0]);
  if (failed && id > 0) ::waitpid(id, nullptr, 0);
  if (failed) fail_starting(command[0], error);
  id_ = id;
}

Child::~Child() {
  if (exit_) return;
  end_process(id_, true);
  ::waitpid(static_cast<pid_t>(id_), nullptr, 0);
}

void Child::wait(double seconds) {
  const auto id = static_cast<pid_t>(id_);
  const auto signal = signals_.wait(seconds);
  if (signal && !exit_ && !(signal->reached_group && ::getpgid(id) == ::getpgrp())) {
    ::kill(id, signal->number);
  }
  int status = 0;
  for (pid_t ended = 0; (ended = ::waitpid(-1, &status, WNOHANG)) > 0;) {
    if (ended != id) continue;
    exit_ = WIFSIGNALED(status) ? Exit{128 + WTERMSIG(status), WTERMSIG(status)}
                                : Exit{WEXITSTATUS(status), 0};
  }
}

void end_process(ProcessId id, bool force) {
  if (id <= 0) return;
  ::kill(static_cast<pid_t>(id), force ? SIGKILL : SIGTERM);
  ::kill(static_cast<pid_t>(id), SIGCONT);
}

std::string signal_name(int number) {
  switch (number) {
    case SIGABRT: return "SIGABRT";
    case SIGBUS: return "SIGBUS";
    case SIGFPE: return "SIGFPE";
    case SIGHUP: return "SIGHUP";
    case SIGILL: return "SIGILL";
    case SIGINT: return "SIGINT";
    case SIGKILL: return "SIGKILL";
    case SIGPIPE: return "SIGPIPE";
    case SIGQUIT: return "SIGQUIT";
    case SIGSEGV: return "SIGSEGV";
    case SIGTERM: return "SIGTERM";
    // Not translated: a recording holds it.
    default: return fmt::format("signal {}", number);
  }
}

}  // namespace sprat::system
