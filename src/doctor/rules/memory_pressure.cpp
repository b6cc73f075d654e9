#include "doctor/rules/rule.h"

namespace sprat::doctor::memory_pressure {

constexpr Text title{"Memory is running out", "内存不足"};
constexpr Text killed_for_memory{"The system killed a process for lack of memory.",
                                 "系统因内存不足终止了一个进程。"};
constexpr Text container_limit{"The container's limit is {0:b}.", "容器的内存上限是 {0:b}。"};
constexpr Text machine_limit{"The machine has {0:b}.", "本机共有 {0:b} 内存。"};
constexpr Text container_memory_low{
    "Of the container's limit of {1:b}, as little as {0:b} was free.",
    "容器的内存上限是 {1:b}，空闲最少时只剩 {0:b}。"};
constexpr Text machine_memory_low{"Of the machine's {1:b}, as little as {0:b} was free.",
                                  "本机共有 {1:b} 内存，空闲最少时只剩 {0:b}。"};
constexpr Text swapping{
    "Up to {0:b} of the script was in swap, and {1:b} a second came back from there.",
    "脚本最多有 {0:b} 被换出到交换区，每秒换入 {1:b}。"};
constexpr Text largest_holder{
    "The script was seen to hold {0:b}. Its largest process was {1}, with {2:b}.",
    "观测到脚本占用了 {0:b}，其中最大的进程是 {1}，占 {2:b}。"};
constexpr Text hold_less{
    "Hold less at once: stream the table or map it from a file, use float32, and use fewer "
    "workers. Or raise the limit.",
    "减少同时驻留的数据：流式读取表格或使用内存映射，改用 float32，减少工作进程；或者提高内存上"
    "限。"};
constexpr Text close_others{"Other programs hold most of it: close some.",
                            "大部分内存被其他程序占用：请关闭其中一些。"};

std::optional<Finding> check(const Run& run) {
  const Recording& recording = run.recording;
  const Tree& tree = recording.tree;
  const std::string& error = run.script.error;
  const bool died = recording.ending.status == 137 || recording.ending.kind == "gone" ||
                    mentions(error, {"signal: Killed", "exited unexpectedly"});
  const double free = run.whole.least(&Sample::free_memory);
  const double held = run.whole.most(&Sample::memory);
  const double limit = run.machine.memory;
  const bool low = limit > 0 && run.whole.seconds() > 0 && free < 0.1 * limit;
  // The count of kills is the machine's, and a process that was only watched may just have ended.
  const bool killed = tree.memory_kills > 0 && died && (recording.mode != "attach" || low);
  const bool refused = error.starts_with("MemoryError") ||
                       mentions(error, {"ArrayMemoryError", "can't allocate memory", "bad_alloc"});
  const double swapped = run.whole.most(&Sample::swapped);
  const double swap_rate = run.working.mean(&Sample::swapped_in);
  const bool swaps = swapped > 64 * mebibyte && swap_rate > mebibyte;
  if (!killed && !refused && !low && !swaps) return {};

  const bool ours = killed || refused || held + swapped >= 0.25 * limit;
  const bool critical = killed || refused || (ours && (swaps || free < 0.05 * limit));
  const bool container = run.machine.memory_is_container;
  std::vector<Sentence> evidence;
  if (killed) evidence.push_back({killed_for_memory});
  if (killed && !low) evidence.push_back({container ? container_limit : machine_limit, {limit}});
  if (low)
    evidence.push_back({container ? container_memory_low : machine_memory_low, {free, limit}});
  if (swaps) evidence.push_back({swapping, {swapped, swap_rate}});
  evidence.push_back({largest_holder, {held, tree.largest_name, tree.largest_heap}});
  if (refused) evidence.push_back({script_error, {error}});
  return Finding{.severity = severity_of(ours || swaps, critical),
                 .evidence = evidence,
                 .fix = {{ours ? hold_less : close_others}},
                 .weight = killed || refused ? 4.0 : 2.0};
}

const Rule rule{.title = title, .check_run = check, .tie_break = 70};

}  // namespace sprat::doctor::memory_pressure
