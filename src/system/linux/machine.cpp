#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <fstream>
#include <memory>
#include <thread>

#include "base/text.h"
#include "system/linux/cgroup.h"
#include "system/linux/kernel_text.h"
#include "system/machine.h"

namespace sprat::system {

double busy_seconds(std::span<const std::size_t> cores) {
  const std::string text = read_small_file("/proc/stat");
  double ticks = 0;
  for (const std::string_view line : split(text, '\n')) {
    if (!line.starts_with("cpu")) break;
    const auto fields = split(line, ' ');  // cpuN user nice system idle iowait irq softirq steal
    const auto core = leading_number(fields[0].substr(3));
    if (!core || fields.size() < 9) continue;
    if (!std::binary_search(cores.begin(), cores.end(), static_cast<std::size_t>(*core))) continue;
    for (const std::size_t field : {1, 2, 3, 6, 7, 8}) {
      ticks += leading_number(fields[field]).value_or(0);
    }
  }
  return ticks / static_cast<double>(::sysconf(_SC_CLK_TCK));
}

MemoryEvents memory_events() {
  const std::string text = read_small_file("/proc/vmstat");
  return {keyed_number(text, "pswpin").value_or(0) * static_cast<double>(::sysconf(_SC_PAGESIZE)),
          keyed_number(text, "oom_kill").value_or(0)};
}

std::optional<ProcessLimits> process_limits(ProcessId id) {
  const std::string process = std::to_string(id);
  ProcessLimits limits;
  if (const auto quota = cgroup_quota({}, process)) {
    limits.quota = quota->cores;
    limits.periods = quota->periods;
    limits.throttled_periods = quota->throttled_periods;
  }

  const std::string memory = read_small_file("/proc/meminfo");
  limits.memory = keyed_number(memory, "MemTotal:").value_or(0) * 1024;
  limits.free_memory = keyed_number(memory, "MemAvailable:").value_or(limits.memory / 1024) * 1024;
  if (const auto group = cgroup_memory({}, process); group && group->free < limits.free_memory) {
    limits.memory = group->bytes;
    limits.free_memory = group->free;
    limits.memory_is_container = true;
  }

  // Through its root, because it may have mounts of its own.
  struct statvfs shared {};
  if (::statvfs(fmt::format("/proc/{}/root/dev/shm", id).c_str(), &shared) == 0) {
    const auto block = static_cast<double>(shared.f_frsize);
    limits.shared_memory = static_cast<double>(shared.f_blocks) * block;
    limits.used_shared_memory = static_cast<double>(shared.f_blocks - shared.f_bfree) * block;
  }

  // An ending process loses its memory first, then its mounts, then its groups.
  return process_heap(id).value_or(0) > 0 ? std::optional(limits) : std::nullopt;
}

std::size_t usable_cores() {
  const std::size_t listed = allowed_cores(0).size();  // 0 is the calling thread.
  const double allowed =
      listed > 0 ? static_cast<double>(listed) : std::thread::hardware_concurrency();
  const auto quota = cgroup_quota({}, "self");
  const double cores = quota ? std::min(allowed, std::round(quota->cores)) : allowed;
  return static_cast<std::size_t>(std::max(cores, 1.0));
}

std::size_t available_memory() {
  const double installed =
      static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGESIZE));
  const auto kibibytes = keyed_number(read_small_file("/proc/meminfo"), "MemAvailable:");
  double bytes = kibibytes ? *kibibytes * 1024 : installed;
  if (const auto group = cgroup_memory({}, "self")) bytes = std::min(bytes, group->free);
  rlimit limit{};
  if (::getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
    bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
  return static_cast<std::size_t>(bytes);
}

void advise_huge_pages(void* address, std::size_t size) {
  constexpr std::size_t huge_page = std::size_t{2} << 20;
  if (std::align(huge_page, huge_page, address, size) != nullptr) {
    ::madvise(address, size / huge_page * huge_page, MADV_HUGEPAGE);
  }
}

bool allow_amx() {
#ifdef __x86_64__
  // ARCH_REQ_XCOMP_PERM and XFEATURE_XTILEDATA, which headers before Linux 5.16 lack.
  return ::syscall(SYS_arch_prctl, 0x1023, 18) == 0;
#else
  return false;
#endif
}

std::string processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "CPU";
}

namespace {

double seconds_on(clockid_t clock) {
  timespec time{};
  ::clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

}  // namespace

double own_cpu_seconds() { return seconds_on(CLOCK_PROCESS_CPUTIME_ID); }
double thread_cpu_seconds() { return seconds_on(CLOCK_THREAD_CPUTIME_ID); }

void sleep_briefly(std::chrono::nanoseconds time) { std::this_thread::sleep_for(time); }

}  // namespace sprat::system
