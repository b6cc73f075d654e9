#include "doctor/rules/rule.h"

namespace sprat::doctor::worker_memory {

constexpr Text title{"Every worker holds its own copy in memory",
                     "每个工作进程都在内存里保留一份副本"};
constexpr Text workers_copy_pages{
    "{0:worker} held {1:b} of their own, {2:b} each, of {3:b} in all. Reading a Python object "
    "writes to its reference count, so a forked worker ends up copying all that it reads.",
    "{0:n} 个工作进程独占 {1:b} 内存，每个 {2:b}，而总用量为 {3:b}。读取 Python 对象会改写它的引用"
    "计数，所以 fork 出的工作进程最终会复制它读过的全部数据。"};
constexpr Text workers_hold_copies{
    "{0:worker} held {1:b} of their own, {2:b} each, of {3:b} in all. Under {4}, each has its own "
    "torch and its own copy of the dataset.",
    "{0:n} 个工作进程独占 {1:b} 内存，每个 {2:b}，而总用量为 {3:b}。在 {4} 方式下，每个进程都有自己"
    "的一份 torch 和数据集。"};
constexpr Text use_arrays{
    "Keep the data in a few NumPy arrays or tensors, not in lists or dicts of objects; or use "
    "fewer workers.",
    "把数据存放在少数几个 NumPy 数组或张量里，而不是对象的列表或字典里；或者减少工作进程。"};
constexpr Text share_tensors{"Use fewer workers, and keep the data in tensors, which they share.",
                             "减少工作进程，并把数据存放在张量里，张量可以在进程间共享。"};

std::optional<Finding> check(const Run& run) {
  const Tree& tree = run.recording.tree;
  const Loader* loader = with_most_workers(run.script);
  const bool forked = loader == nullptr || loader->start_method == "fork";
  const double each = ratio(tree.worker_memory, tree.worker_count);
  const double all = std::max(run.whole.most(&Sample::memory), tree.worker_memory);

  // Any worker needs memory to build batches, and a spawned one holds torch and other imports.
  const double working =
      loader == nullptr ? 512 * mebibyte : 16 * mebibyte + 4 * loader->batch_bytes;
  const double imports = forked ? 0 : run.script.import_heap + 32 * mebibyte;
  const double copied = each - working - imports;
  // A lone fork is left holding every page that its parent goes on to write.
  const bool lone = forked && loader != nullptr && loader->workers < 2;
  const bool copies = !lone && copied >= 32 * mebibyte && copied * tree.worker_count >= 0.06 * all;
  const bool many =
      !forked && tree.worker_count > run.cores && tree.worker_memory >= 512 * mebibyte;
  if (!copies && !many) return {};

  // Copies that are small beside the machine's memory and the script's own do little harm.
  const double share = ratio(tree.worker_memory, all);
  const bool critical = ratio(tree.worker_memory, run.machine.memory) >= 0.25 ||
                        (copies && share >= 0.15 && copied * tree.worker_count >= 128 * mebibyte);
  const std::string method = forked ? "fork" : loader->start_method;
  return Finding{.severity = severity_of(true, critical),
                 .evidence = {{forked ? workers_copy_pages : workers_hold_copies,
                               {tree.worker_count, tree.worker_memory, each, all, method}}},
                 .fix = {{forked ? use_arrays : share_tensors}},
                 .place = loader != nullptr ? loader->place : Place{},
                 .weight = 1 + share};
}

const Rule rule{.title = title, .check_run = check, .tie_break = 60};

}  // namespace sprat::doctor::worker_memory
