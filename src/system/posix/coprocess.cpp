#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <thread>

#include "base/error.h"
#include "base/text.h"
#include "system/child.h"
#include "system/posix/posix.h"

namespace sprat::system {
namespace {

/// Two connected sockets. Unlike a pipe, one can be written without the risk of SIGPIPE.
struct SocketPair {
  SocketPair() {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
      fail(tr("cannot open a socket: {}.", describe(errno)));
    ours = past_standard_streams(ends[0]);
    theirs = past_standard_streams(ends[1]);
  }
  SocketPair(const SocketPair&) = delete;
  SocketPair& operator=(const SocketPair&) = delete;
  ~SocketPair() {
    close(ours);
    close(theirs);
  }

  static void close(int& end) {
    if (end >= 0) ::close(end);
    end = -1;
  }

  /// Appends what has arrived. False at the end.
  bool take(std::string& text) const {
    std::array<char, 1 << 16> block;
    while (true) {
      const ssize_t count = ::recv(ours, block.data(), block.size(), MSG_DONTWAIT);
      if (count <= 0) return count < 0 && (errno == EAGAIN || errno == EINTR);
      text.append(block.data(), static_cast<std::size_t>(count));
    }
  }

  int ours = -1;
  int theirs = -1;
};

}  // namespace

struct Coprocess::State {
  SocketPair streams;
  SocketPair errors;
  pid_t id = 0;
};

Coprocess::Coprocess(const std::vector<std::string>& command) : state_(std::make_unique<State>()) {
  std::vector<std::string> words = command;
  const std::vector<char*> arguments = pointers_to(words);

  posix_spawn_file_actions_t streams;
  ::posix_spawn_file_actions_init(&streams);
  ::posix_spawn_file_actions_adddup2(&streams, state_->streams.theirs, STDIN_FILENO);
  ::posix_spawn_file_actions_adddup2(&streams, state_->streams.theirs, STDOUT_FILENO);
  ::posix_spawn_file_actions_adddup2(&streams, state_->errors.theirs, STDERR_FILENO);
  posix_spawnattr_t attributes;
  ::posix_spawnattr_init(&attributes);
  ::posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);  // Out of Ctrl-C's reach.
  const int error =
      ::posix_spawnp(&state_->id, arguments[0], &streams, &attributes, arguments.data(), environ);
  ::posix_spawnattr_destroy(&attributes);
  ::posix_spawn_file_actions_destroy(&streams);
  if (error != 0) {
    fail(tr("{}: {}.", printable(command[0]),
            error == ENOENT ? tr("no such program") : describe(error)));
  }
  SocketPair::close(state_->streams.theirs);
  SocketPair::close(state_->errors.theirs);
}

Coprocess::~Coprocess() {
  // Closing would not do: a process that was forked from this one holds the socket too.
  ::shutdown(state_->streams.ours, SHUT_RDWR);
  for (int look = 0; look < 100; ++look) {
    if (::waitpid(state_->id, nullptr, WNOHANG) != 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  ::kill(state_->id, SIGKILL);
  while (::waitpid(state_->id, nullptr, 0) < 0 && errno == EINTR) continue;
}

bool Coprocess::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(state_->streams.ours, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
  }
  return true;
}

bool Coprocess::read(std::string& output, double seconds) {
  std::array<pollfd, 2> ends = {
      {{state_->streams.ours, POLLIN, 0}, {state_->errors.ours, POLLIN, 0}}};
  ::poll(ends.data(), ends.size(), static_cast<int>(seconds * 1000));
  const bool open = state_->streams.take(output);
  std::string errors;
  if (state_->errors.ours >= 0 && !state_->errors.take(errors))
    SocketPair::close(state_->errors.ours);
  keep_error_output(errors);
  return open;
}

std::vector<std::string> python_programs() {
  std::error_code error;
  const std::filesystem::path beside =
      std::filesystem::read_symlink("/proc/self/exe", error).parent_path() / "python3";
  std::vector<std::string> programs = {"python3", "python"};
  if (!error && std::filesystem::exists(beside, error)) programs.insert(programs.begin(), beside);
  return programs;
}

}  // namespace sprat::system
