#include "doctor/rules/rule.h"

namespace sprat::doctor::shared_memory_full {

constexpr Text title{"Shared memory is full", "共享内存已满"};
constexpr Text enlarge_shared_memory{
    "Enlarge /dev/shm, as with `docker run --shm-size=8g`; or lower prefetch_factor, num_workers "
    "or the batch size.",
    "增大 /dev/shm，例如 `docker run --shm-size=8g`；或者调低 prefetch_factor、num_workers 或批次大"
    "小。"};
constexpr Text shared_memory_used{"Up to {0:b} of /dev/shm's {1:b} was in use.",
                                  "/dev/shm 共 {1:b}，最多时已用 {0:b}。"};
constexpr Text shared_memory_size{"/dev/shm holds {0:b}.", "/dev/shm 的容量是 {0:b}。"};
constexpr Text batches_in_flight{
    "Workers pass batches through it: up to {0:n} at once, of {1:b} each.",
    "工作进程通过它传递批次：最多同时 {0:n} 个，每个 {1:b}。"};

std::optional<Finding> check(const Run& run) {
  const std::string& error = run.script.error;
  const double size = run.machine.shared_memory;
  const double used = run.whole.most(&Sample::shared_memory);
  const Loader* loader = with_most_workers(run.script);
  const bool involved = loader != nullptr || run.whole.most(&Sample::workers) > 0 ||
                        used - run.whole.least(&Sample::shared_memory) > 0.25 * size;
  const bool full = size > 0 && used >= 0.85 * size && involved;
  const bool failed = mentions(error, {"Bus error", "shared memory", "</torch_"}) &&
                      !mentions(error, {"CUDA", "out of resource", "Too many open files"});
  if (!full && !failed) return {};

  const bool fatal = failed || run.recording.ending.signal == "SIGBUS";
  Finding finding{.severity = severity_of(true, fatal || used >= 0.95 * size),
                  .fix = {{enlarge_shared_memory}},
                  .place = loader != nullptr ? loader->place : Place{},
                  .weight = fatal ? 5.0 : 3.0};
  if (full) finding.evidence.push_back({shared_memory_used, {used, size}});
  if (!full && size > 0) finding.evidence.push_back({shared_memory_size, {size}});
  if (loader != nullptr && loader->batch_bytes > 0) {
    const double batches = loader->workers * loader->prefetch + 1;
    finding.evidence.push_back({batches_in_flight, {batches, loader->batch_bytes}});
  }
  if (failed) finding.evidence.push_back({script_error, {error}});
  return finding;
}

const Rule rule{.title = title, .check_run = check, .tie_break = 90};

}  // namespace sprat::doctor::shared_memory_full
