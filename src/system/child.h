// Running other programs.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "system/processes.h"

namespace sprat::system {

/// While one exists, signals that would end this process wait to be asked for. Make it before any
/// thread is started.
class HeldSignals {
 public:
  struct Signal {
    int number = 0;
    bool reached_group = false;  ///< As Ctrl-C does: a child in this process group has it already.
  };

  HeldSignals();
  /// Discards those that were not asked for.
  ~HeldSignals();

  /// Returns early for a signal, and without one when a child has ended.
  std::optional<Signal> wait(double seconds);

 private:
  friend class Child;
  struct State;
  std::unique_ptr<State> state_;
};

/// It shares this process's streams, terminal and process group. Descendants that lose their
/// parent become this process's children, so none can slip away.
class Child {
 public:
  struct Options {
    std::vector<std::string> command;
    std::vector<std::pair<std::string, std::string>> variables;  ///< Added to the environment.
    bool output_to_error = false;
  };

  struct Exit {
    int status = 0;  ///< As a shell gives it: 128 plus the signal, if there was one.
    int signal = 0;
  };

  /// Fails if the command cannot be started.
  Child(const Options& options, HeldSignals& signals);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Passes signals on for `seconds`, or until any child ends.
  void wait(double seconds);
  const std::optional<Exit>& exit() const { return exit_; }

 private:
  HeldSignals& signals_;
  ProcessId id_ = 0;
  std::optional<Exit> exit_;
};

/// Asks a process to end, or with `force` ends it.
void end_process(ProcessId id, bool force);

/// "SIGKILL"
std::string signal_name(int number);

/// It does not hear the terminal's Ctrl-C, and it touches no signal handler and no other child of
/// this process, so a library may start one. Its input ends when this process does.
class Coprocess {
 public:
  /// A program without a folder is looked for in PATH. Fails if it cannot be started.
  explicit Coprocess(const std::vector<std::string>& command);
  Coprocess(const Coprocess&) = delete;
  Coprocess& operator=(const Coprocess&) = delete;
  /// Ends its input, and kills it if it has not left half a second later.
  ~Coprocess();

  /// Waits until it has taken all the bytes. False if it has gone.
  bool write(std::string_view bytes);
  /// Waits up to `seconds` for output, and appends what there is. False if there will be no more.
  bool read(std::string& output, double seconds);

  /// The last few thousand bytes of its standard error, which `read` collects.
  const std::string& error_output() const { return error_output_; }

 private:
  void keep_error_output(std::string_view text) {
    constexpr std::size_t most = 4000;
    error_output_ += text;
    if (error_output_.size() > most) error_output_.erase(0, error_output_.size() - most);
  }

  struct State;
  std::unique_ptr<State> state_;
  std::string error_output_;
};

/// Where a Python may be, the likeliest first: the one that pip installed this program for, then
/// names to look for in PATH.
std::vector<std::string> python_programs();

}  // namespace sprat::system
