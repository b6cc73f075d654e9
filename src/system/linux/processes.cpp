// The formats are those of proc(5).
#include <dirent.h>
#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <memory>

#include "base/text.h"
#include "system/linux/kernel_text.h"
#include "system/processes.h"

namespace sprat::system {
namespace {

std::string read_entry(ProcessId id, std::string_view name) {
  return read_small_file(fmt::format("/proc/{}/{}", id, name));
}

std::vector<ProcessId> numbered_entries(const std::string& path) {
  const auto close = [](DIR* folder) { ::closedir(folder); };
  const std::unique_ptr<DIR, decltype(close)> folder(::opendir(path.c_str()), close);
  std::vector<ProcessId> ids;
  while (const dirent* entry = folder ? ::readdir(folder.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    ProcessId id = 0;
    if (std::from_chars(name.data(), name.data() + name.size(), id).ec == std::errc()) {
      ids.push_back(id);
    }
  }
  std::sort(ids.begin(), ids.end());
  return ids;
}

/// A `stat` file. The name may hold spaces and brackets, so fields count from its end.
class StatLine {
 public:
  explicit StatLine(std::string_view text) {
    const std::size_t open = text.find('(');
    const std::size_t close = text.rfind(')');
    if (close == std::string_view::npos || open > close) return;
    name_ = text.substr(open + 1, close - open - 1);
    fields_ = split(text.substr(close + 1), ' ');
  }

  explicit operator bool() const { return fields_.size() > 20; }
  std::string_view name() const { return name_; }
  char state() const { return fields_[0][0]; }
  /// Numbered from 1, as in the manual.
  double field(std::size_t number) const { return leading_number(fields_[number - 3]).value_or(0); }
  double seconds(std::size_t user_field) const {
    static const auto ticks = static_cast<double>(::sysconf(_SC_CLK_TCK));
    return (field(user_field) + field(user_field + 1)) / ticks;
  }

 private:
  std::string_view name_;
  std::vector<std::string_view> fields_;
};

}  // namespace

ProcessId this_process() { return ::getpid(); }

std::optional<ProcessStatus> process_status(ProcessId id) {
  const std::string text = read_entry(id, "stat");
  const StatLine line(text);
  if (!line) return {};
  const auto threads = static_cast<std::size_t>(line.field(20));
  // A process whose first thread has ended looks like a zombie while the others run.
  return ProcessStatus{.id = id,
                       .parent = static_cast<ProcessId>(line.field(4)),
                       .birth = static_cast<std::uint64_t>(line.field(22)),
                       .name = std::string(line.name()),
                       .ended = (line.state() == 'Z' || line.state() == 'X') && threads <= 1,
                       .threads = threads,
                       .cpu_seconds = line.seconds(14),
                       .reaped_cpu_seconds = line.seconds(16),
                       .major_faults = line.field(12) + line.field(13)};
}

std::optional<ProcessMemory> process_memory(ProcessId id) {
  std::string text = read_entry(id, "smaps_rollup");
  if (text.empty()) text = read_entry(id, "smaps");  // Before Linux 4.14, and in gVisor.
  if (text.empty()) return {};
  ProcessMemory memory;
  double anonymous = 0;
  for (const std::string_view line : split(text, '\n')) {
    const auto add = [&](std::string_view key, double& sum) {
      if (line.starts_with(key)) sum += leading_number(line.substr(key.size())).value_or(0) * 1024;
    };
    add("Pss:", memory.proportional);
    add("Private_Dirty:", memory.unshared);
    add("Anonymous:", anonymous);
    add("SwapPss:", memory.swapped);
  }
  memory.unshared = std::min(memory.unshared, anonymous);
  return memory;
}

std::optional<double> process_heap(ProcessId id) {
  static const auto page = static_cast<double>(::sysconf(_SC_PAGESIZE));
  const std::string text = read_entry(id, "statm");  // size resident shared ...
  const auto fields = split(text, ' ');
  if (fields.size() < 3) return {};
  const double pages =
      leading_number(fields[1]).value_or(0) - leading_number(fields[2]).value_or(0);
  return std::max(pages, 0.0) * page;
}

std::optional<ProcessIo> process_io(ProcessId id) {
  const std::string text = read_entry(id, "io");
  const auto read = keyed_number(text, "read_bytes:");
  if (!read) return {};
  return ProcessIo{*read, keyed_number(text, "write_bytes:").value_or(0)};
}

std::vector<ThreadStatus> process_threads(ProcessId id) {
  std::vector<ThreadStatus> threads;
  for (const ProcessId thread : numbered_entries(fmt::format("/proc/{}/task", id))) {
    const std::string text = read_entry(id, fmt::format("task/{}/stat", thread));
    const StatLine line(text);
    if (!line) continue;
    ThreadStatus status{thread, line.state() == 'D', line.seconds(14), 0};
    const std::string schedule = read_entry(id, fmt::format("task/{}/schedstat", thread));
    if (const auto nanoseconds = split(schedule, ' '); nanoseconds.size() >= 2) {
      const double ran = leading_number(nanoseconds[0]).value_or(0) * 1e-9;
      if (ran > 0) status.cpu_seconds = ran;
      status.queued_seconds = leading_number(nanoseconds[1]).value_or(0) * 1e-9;
    }
    threads.push_back(status);
  }
  return threads;
}

std::vector<std::size_t> allowed_cores(ProcessId id) {
  cpu_set_t mask;
  std::vector<std::size_t> cores;
  if (::sched_getaffinity(static_cast<pid_t>(id), sizeof mask, &mask) != 0) return cores;
  for (std::size_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &mask)) cores.push_back(core);
  }
  return cores;
}

std::vector<std::string> process_command(ProcessId id) {
  const std::string text = read_entry(id, "cmdline");
  const auto words = split(text, '\0');
  return {words.begin(), words.end()};
}

std::optional<std::string> process_variable(ProcessId id, std::string_view name) {
  const std::string text = read_entry(id, "environ");
  const std::string prefix = std::string(name) + "=";
  for (const std::string_view entry : split(text, '\0')) {
    if (entry.starts_with(prefix)) return std::string(entry.substr(prefix.size()));
  }
  return {};
}

std::vector<std::string> process_libraries(ProcessId id) {
  const std::string text = read_entry(id, "maps");
  std::vector<std::string> paths;
  for (const std::string_view line : split(text, '\n')) {  // range rwxp offset device inode path
    const std::size_t slash = line.find('/');
    const std::size_t execute = line.find(' ') + 3;
    if (slash == std::string_view::npos || execute > slash || line[execute] != 'x') continue;
    if (paths.empty() || paths.back() != line.substr(slash)) paths.emplace_back(line.substr(slash));
  }
  return paths;
}

std::vector<ProcessId> all_processes() { return numbered_entries("/proc"); }

}  // namespace sprat::system
