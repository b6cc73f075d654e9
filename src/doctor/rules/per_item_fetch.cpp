#include "doctor/rules/workers.h"

namespace sprat::doctor::per_item_fetch {

constexpr Text title{"Tiny rows are fetched one at a time", "很小的数据行被逐个读取"};
constexpr Text rows_one_by_one{
    "{0:%} of the loop goes to fetching rows of {1:b} one at a time and collating them: {2:n} to a "
    "batch, at {3:s} each.",
    "训练循环有 {0:%} 的时间用于逐行读取并拼接数据：每行只有 {1:b}，每个批次 {2:n} 行，每行耗时 "
    "{3:s}。"};
constexpr Text index_batches{
    "Index a whole batch at once: keep the rows in tensors and slice them, or use "
    "sprat.torch.DataLoader, which takes the same arguments.",
    "一次取出整个批次：把数据放在张量里直接切片，或改用参数相同的 sprat.torch.DataLoader。"};
constexpr Text slice_batches{
    "Index a whole batch at once: keep the rows in tensors and slice them.",
    "一次取出整个批次：把数据放在张量里直接切片。"};

std::optional<Finding> check(const Loader& loader, const Run& run) {
  const Costs costs(loader, run);
  if (!costs.is_known() || !has_tiny_rows(loader, costs)) return {};
  const double fetching = ratio(loader.fetch.seconds, loader.fetch.batches) * loader.batches;
  const double waited = loader.wait_seconds;
  const double seconds =
      run.exposed(loader.workers == 0 ? waited : std::min(waited, fetching / loader.workers));
  const double share = ratio(seconds, run.loop);
  const double rows = loader.batch_size;
  // Slicing a batch costs about as much as a few rows.
  auto finding = lost_time(run, {seconds * (1 - 3 / rows)});
  if (!finding || finding->severity == Severity::info || share < 0.15) return {};
  if (share < 0.3) finding->severity = Severity::info;
  const double each = loader.workers == 0 ? ratio(waited, loader.batches) : costs.fetch;
  finding->evidence = {{rows_one_by_one, {share, loader.batch_bytes / rows, rows, each / rows}}};
  finding->fix = {{loader.gathering.left_alone.empty() ? index_batches : slice_batches}};
  finding->explains = {cause::gpu_starved};
  return finding;
}

const Rule rule{.title = title, .check_loader = check, .tie_break = 40};

}  // namespace sprat::doctor::per_item_fetch
