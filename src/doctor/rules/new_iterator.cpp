#include "doctor/rules/rule.h"

namespace sprat::doctor::new_iterator {

constexpr Text title{"The loader is started afresh for each batch", "每取一个批次都重新启动加载器"};
constexpr Text iterators_made{
    "{0:iterator} gave {1:batch|batches}, though one could give {2:n}. Each shuffles all the rows "
    "and starts any workers anew, and the loop spends {3:%} of its time waiting.",
    "{0:n} 个迭代器总共只给出 {1:n} 个批次，而一个迭代器本可给出 {2:n} 个。每个迭代器都要重新打乱全"
    "部数据行并重启工作进程，训练循环有 {3:%} 的时间在等待。"};
constexpr Text keep_iterator{
    "Loop over the loader with `for`. Or call iter(loader) once, and again only when next() raises "
    "StopIteration.",
    "用 `for` 遍历加载器；或者只调用一次 iter(loader)，等 next() 抛出 StopIteration "
    "时再重新调用。"};

std::optional<Finding> check(const Loader& loader, const Run& run) {
  const double length = std::floor(ratio(loader.rows, loader.batch_size));
  const double taken = ratio(loader.batches, loader.epochs);
  if (loader.epochs < 8 || taken > 2 || length < 4 * std::max(taken, 1.0)) return {};
  // Without workers, what is not the making of the batch itself.
  const double making = run.lines.share_in({"torch.utils.data._utils.fetch"}) * run.lines.seconds;
  const double lost = loader.waited() - (loader.workers == 0 ? making : 0);
  auto finding = lost_time(run, {run.exposed(std::max(lost, 0.0))});
  if (!finding) return {};
  finding->evidence = {
      {iterators_made, {loader.epochs, loader.batches, length, ratio(loader.waited(), run.loop)}}};
  finding->fix = {{keep_iterator}};
  finding->place = loader.opened;
  finding->explains = {cause::worker_respawn, cause::too_many_workers, cause::too_few_workers,
                       cause::per_item_fetch, cause::gpu_starved,      cause::model_too_small};
  return finding;
}

const Rule rule{.title = title, .check_loader = check, .judges_sprats_loader = true};

}  // namespace sprat::doctor::new_iterator
