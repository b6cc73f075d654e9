#include "doctor/rules/rule.h"

namespace sprat::doctor::slow_disk {

constexpr Text title{"The script waits for the disk", "脚本在等待磁盘"};
constexpr Text blocked_on_reads{
    "For {0:%} of the time a thread was blocked on storage, which gave {1:b} a second, while the "
    "script used {2:x} cores.",
    "有 {0:%} 的时间线程阻塞在存储上，读取速度为每秒 {1:b}，而脚本只用了 {2:x} 个核心。"};
constexpr Text blocked_on_writes{
    "For {0:%} of the time a thread was blocked on storage, which took {1:b} a second, while the "
    "script used {2:x} cores.",
    "有 {0:%} 的时间线程阻塞在存储上，写入速度为每秒 {1:b}，而脚本只用了 {2:x} 个核心。"};
constexpr Text cache_data{
    "Keep the data in memory if it fits. If not, pack it into a few large files on a local disk, "
    "and read them in order.",
    "数据放得下就缓存到内存里；放不下就打包成本地磁盘上的少数几个大文件，并按顺序读取。"};
constexpr Text write_less{"Write checkpoints and logs less often, or to a faster disk.",
                          "降低保存检查点和写日志的频率，或写到更快的磁盘上。"};

std::optional<Finding> check(const Run& run) {
  const Window& window = run.working;
  const double read = window.mean(&Sample::read);
  const double written = window.mean(&Sample::written);
  const double cpu = window.mean(&Sample::cpu);
  const Loader* slowest =
      largest(run.script.loaders, [](const Loader& each) { return each.fetch.blocked_seconds; });

  // A few samples say little about a thread's state. The probe's clock is exact, but cannot tell
  // the disk from a server, so it counts only while the disk gives something to every batch.
  double blocked = window.parts().size() >= 8 ? window.mean(&Sample::blocked) : 0;
  if (slowest != nullptr && read * window.seconds() >= 4096 * slowest->batches &&
      (window.mean(&Sample::blocked) > 0.1 || read >= 8 * mebibyte)) {
    const double each = ratio(slowest->fetch.blocked_seconds, slowest->fetch.batches) *
                        slowest->batches / std::max(slowest->workers, 1.0);
    blocked = std::max(blocked, std::min(ratio(each, window.seconds()), 1.0));
  }
  if (window.seconds() < 0.5 || blocked < 0.25) return {};
  // A network file system moves no bytes that are counted, but then the signal must be plain.
  const bool traffic = read + written >= 64 * 1024;
  if (!traffic && (blocked < 0.5 || cpu > 0.5)) return {};

  // Workers that wait for the disk while the loop is fed do no harm.
  const bool reads = read >= written;
  double seconds = blocked * window.seconds();
  if (window.most(&Sample::workers) > 0 && run.loop > 0 && reads) {
    seconds = std::min(seconds, run.exposed(run.loader_seconds()));
  } else if (cpu > 0.9 * run.cores) {
    return {};
  }
  auto finding = lost_time(run, {seconds, true});
  if (!finding) return {};
  finding->evidence = {
      {reads ? blocked_on_reads : blocked_on_writes, {blocked, std::max(read, written), cpu}}};
  finding->fix = {{reads ? cache_data : write_less}};
  if (reads)
    finding->explains = {cause::too_few_workers, cause::per_item_fetch, cause::gpu_starved};
  if (reads && slowest != nullptr) finding->place = slowest->place;
  const auto is_apart = [](const Suspect& each) { return each.phase != Phase::learning; };
  const auto line = std::ranges::find_if(run.lines.suspects, is_apart);
  if (line != run.lines.suspects.end() && line->seconds > 0.5 * seconds) {
    finding->place = line->place();
    finding->explains.push_back(cause::slow_line);
  }
  return finding;
}

const Rule rule{.title = title, .check_run = check, .tie_break = 130};

}  // namespace sprat::doctor::slow_disk
