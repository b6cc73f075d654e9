// What a reader should know about the run that is no fault of the script.
#include "doctor/rules/workers.h"

namespace sprat::doctor {

constexpr Text note_label{"This recording is labelled: {0}", "这份记录带有标注：{0}"};
constexpr Text note_attached{
    "A process that is running already is seen only from outside. Start it with `sprat doctor --` "
    "to learn about its loaders and steps.",
    "对已在运行的进程只能从外部观测。用 `sprat doctor --` 启动它，才能了解加载器和训练步的情况。"};
constexpr Text note_probe_fault{"The probe failed, and the script ran on without it: {0}",
                                "探针出错，脚本在没有探针的情况下继续运行：{0}"};
constexpr Text note_no_probe{
    "No process of the command was seen to import torch, so only what shows from outside is "
    "judged. The probe cannot enter a container, nor a Python run with -I, -E, -S or a PYTHONPATH "
    "of its own.",
    "没有发现该命令的任何进程导入 torch，因此只根据外部观测作判断。探针无法进入容器，也无法进入以 "
    "-I、-E、-S 或另设 PYTHONPATH 启动的 Python。"};
constexpr Text note_no_framework{
    "The script uses neither torch nor Keras, so its steps are unknown. The shares of its lines "
    "are of all the time after its imports.",
    "脚本既没有使用 torch 也没有使用 Keras，因此无法识别训练步。各行的占比按导入之外的全部时间计"
    "算。"};
constexpr Text note_no_stacks{
    "The system did not let sprat read the script's stack, so no line could be timed. It takes "
    "the right to debug one's own processes (on Linux, kernel.yama.ptrace_scope of 0 or 1): {0}",
    "系统不允许 sprat 读取脚本的调用栈，因此无法统计各行的耗时。这需要调试自己进程的权限（在 Linux "
    "上即 kernel.yama.ptrace_scope 为 0 或 1）：{0}"};
constexpr Text checked_outside{"Checked: the use of CPU, memory, disk and GPU.",
                               "已检查：CPU、内存、磁盘和 GPU 的使用情况。"};
constexpr Text checked_inside{
    "Checked: the use of CPU, memory, disk and GPU; loaders and their workers; and the model's "
    "size and settings.",
    "已检查：CPU、内存、磁盘和 GPU 的使用情况，加载器及其工作进程，以及模型的大小和设置。"};
constexpr Text checked_lines{
    "In {0:sample} of the stack, learning takes {1:%} of the loop, and no other line takes enough "
    "to be a fault.",
    "在调用栈的 {0:n} 次采样中，学习占训练循环的 {1:%}，其他各行的耗时都算不上问题。"};
constexpr Text checked_known_lines{
    "In {0:sample} of the stack, no line shows a known cause. With no step seen, the hottest may "
    "be the work itself, or may not.",
    "在调用栈的 {0:n} "
    "次采样中，没有哪一行符合已知的原因。由于没有观测到训练步，无法判断最耗时的行是"
    "不是必要的计算。"};
constexpr Text checked_few_lines{
    "Only {0:s} of the loop could be sampled, so a slow line may have been missed.",
    "训练循环只有 {0:s}得到了采样，因此可能漏掉了慢的行。"};
constexpr Text checked_no_lines{"The time of single lines was not measured.",
                                "没有测量各行的耗时。"};
constexpr Text note_no_loop{"No batch and no step was seen.", "没有观测到任何批次或训练步。"};
constexpr Text note_no_loader{
    "No DataLoader was used before training, so there were no workers to try.",
    "训练开始前没有使用 DataLoader，因此没有可供测量的工作进程。"};
constexpr Text note_trainers{
    "{0:n} processes trained at once. The loaders and steps here are those of one.",
    "同时有 {0:n} 个进程在训练，这里的加载器和训练步只来自其中一个。"};
constexpr Text note_busy_machine{
    "Other programs took {0:x} of the {1:core}, so the times here are longer than on an idle "
    "machine.",
    "其他程序占用了 {1:n} 个核心中的 {0:x} 个，因此这里的耗时比空闲机器上的长。"};
constexpr Text note_busy_threads{
    "torch's {0:thread} wait for each other in every operation, so with a core taken, fewer "
    "threads may be many times as fast: torch.set_num_threads({1:i}).",
    "torch 的 {0:n} 个线程在每次运算中都要互相等待，因此核心被占用时，减少线程可能快很多倍："
    "torch.set_num_threads({1:i})。"};
constexpr Text note_loader_bound{
    "The loop spends {0:%} of its time waiting for batches, and no core is left for another "
    "worker. Only less work for each row, or more cores, would help.",
    "训练循环有 {0:%} 的时间在等待批次，但已没有空闲核心可供增加工作进程。只能减少每行数据的处理"
    "量，或增加核心。"};
constexpr Text note_gpu_fault{"NVIDIA's management library is installed but does not answer: {0}",
                              "已安装 NVIDIA 管理库，但它无法使用：{0}"};
constexpr Text note_gpu_unmeasured{"The driver does not tell how busy the GPU is.",
                                   "驱动没有提供 GPU 的使用率。"};
constexpr Text note_left_behind{
    "The command left {0:process|processes} running, which sprat ended.",
    "命令结束后仍有 {0:n} 个进程在运行，已由 sprat 终止。"};
constexpr Text note_package_missing{
    "The script's Python lacks sprat's package. With it, --apply would also gather a table's "
    "batches whole, and train a model for tables on sprat's engine.",
    "脚本所用的 Python 没有安装 sprat 包。安装之后，--apply 还会整批读取表格数据，并在 sprat "
    "引擎上训练表格模型。"};
constexpr Text note_package_old{
    "The script's Python has an old sprat package. With this release's, --apply would also gather "
    "a table's batches whole, and train a model for tables on sprat's engine.",
    "脚本所用的 Python 里的 sprat 包版本太旧。升级到本版本之后，--apply 还会整批读取表格数据，并在 "
    "sprat 引擎上训练表格模型。"};
constexpr Text note_package_gain{"That could save up to {0:s} of the loop's {1:s}.",
                                 "训练循环共 {1:s}，这样最多可省 {0:s}。"};
constexpr Text note_package_broken{
    "sprat's package could not be imported, so --apply only set the workers: {0}",
    "无法导入 sprat 包，因此 --apply 只调整了工作进程：{0}"};

namespace {

/// What the package could have saved, at most: the waits for tiny rows, and the steps' overhead.
double gain_from_package(const Run& run) {
  double seconds = run.on_gpu() ? 0 : run.overhead_seconds();
  for (const Loader& loader : run.script.loaders) {
    if (!loader.background && !loader.self_tuning && has_tiny_rows(loader, Costs(loader, run)))
      seconds += loader.waited();
  }
  return std::min(seconds, run.loop);
}

std::vector<Sentence> lack_of_package(const Run& run) {
  const Script& script = run.script;
  if (script.package == "broken") return {{note_package_broken, {script.package_fault}}};
  std::vector<Sentence> sentences = {
      {script.package == "old" ? note_package_old : note_package_missing}};
  if (const double gain = gain_from_package(run); gain >= 0.05) {
    sentences.push_back({note_package_gain, {gain, run.loop}});
  }
  return sentences;
}

}  // namespace

std::vector<Sentence> what_was_checked(const Run& run) {
  const Attribution& lines = run.lines;
  const Sentence machine{run.script.torch.empty() ? checked_outside : checked_inside};
  if (lines.seconds <= 0) return {machine, {checked_no_lines}};
  if (lines.is_partial) return {machine, {checked_few_lines, {lines.seconds}}};
  return {machine,
          {lines.knows_learning ? checked_lines : checked_known_lines,
           {lines.profile.samples, lines.share_of(Phase::learning)}}};
}

std::vector<Note> notes_on(const Run& run, const std::vector<Finding>& findings) {
  const Recording& recording = run.recording;
  const Machine& machine = run.machine;
  std::vector<Note> notes;
  const auto note = [&](bool applies, std::string_view code, Sentence sentence) {
    if (applies) notes.push_back({code, {std::move(sentence)}});
  };

  const bool attached = recording.mode == "attach";
  const bool trying = recording.mode == "try";
  const bool probed = !run.script.torch.empty() || !run.script.framework.empty();
  const bool failed = !recording.probe_fault.empty();
  note(!recording.label.empty(), "labelled", {note_label, {recording.label}});
  note(attached, "outside_only", {note_attached});
  note(failed, "probe_failed", {note_probe_fault, {recording.probe_fault}});
  note(!attached && !probed && !failed, "outside_only",
       {run.lines.seconds > 0 ? note_no_framework : note_no_probe});
  note(!recording.profile.fault.empty(), "no_stacks", {note_no_stacks, {recording.profile.fault}});
  note(probed && !failed && !trying && run.loop <= 0, "no_loop", {note_no_loop});
  note(probed && trying && run.script.loaders.empty(), "no_loader", {note_no_loader});
  note(recording.tree.trainers > 1, "several_trainers", {note_trainers, {recording.tree.trainers}});
  if (!run.script.package.empty() && run.script.package != "used") {
    notes.push_back({"no_package", lack_of_package(run)});
  }

  const double others = std::min(run.working.mean(&Sample::others), machine.cores);
  const bool busy = run.working.seconds() >= 1 && others > 0.25 * machine.cores;
  note(busy, "busy_machine", {note_busy_machine, {others, machine.cores}});
  const double free = std::max(std::round(machine.cores - others), 1.0);
  if (busy && run.script.threads > free && !run.on_gpu() &&
      run.working.mean(&Sample::queued) > 0.3) {
    notes.back().message.push_back({note_busy_threads, {run.script.threads, free}});
  }

  const bool explained = !findings.empty() && findings[0].severity != Severity::info;
  double steady_waits = 0;
  for (const Loader& loader : run.script.loaders) {
    if (loader.workers > 0 && !loader.background) steady_waits += loader.wait_seconds;
  }
  const double waiting = ratio(run.exposed(steady_waits), run.loop);
  const bool full = run.working.mean(&Sample::cpu) > 0.85 * run.cores;
  note(!explained && waiting > 0.2 && full, "loader_bound", {note_loader_bound, {waiting}});

  note(!machine.gpu_fault.empty(), "gpu_unreadable", {note_gpu_fault, {machine.gpu_fault}});
  note(run.on_gpu() && !machine.gpus.empty() && !machine.gpu_measured, "gpu_unreadable",
       {note_gpu_unmeasured});
  const double left_behind = recording.ending.left_behind;
  note(left_behind > 0, "left_behind", {note_left_behind, {left_behind}});
  return notes;
}

}  // namespace sprat::doctor
