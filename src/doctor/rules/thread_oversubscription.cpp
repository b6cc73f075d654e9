#include "doctor/rules/rule.h"

namespace sprat::doctor::thread_oversubscription {

constexpr Text title{"There are far more busy threads than cores", "忙碌的线程远多于核心"};
constexpr Text threads_compete{
    "On average {0:x} threads were ready to run on {1:core}, and they spent {2:%} of that time "
    "queueing.",
    "平均有 {0:x} 个线程争用 {1:n} 个核心，其中 {2:%} 的时间在排队。"};
constexpr Text limit_threads{
    "Keep processes times threads within {0:n}: set OMP_NUM_THREADS, OPENBLAS_NUM_THREADS and "
    "MKL_NUM_THREADS, or start fewer at once.",
    "让进程数乘以线程数不超过 {0:n}：设置 OMP_NUM_THREADS、OPENBLAS_NUM_THREADS 和 "
    "MKL_NUM_THREADS，或减少同时运行的数量。"};
constexpr Text torch_threads{"torch uses {0:thread}.", "torch 使用了 {0:n} 个线程。"};
constexpr Text set_threads{"Call torch.set_num_threads({0:n}), or set OMP_NUM_THREADS={0:n}.",
                           "调用 torch.set_num_threads({0:n})，或设置 OMP_NUM_THREADS={0:n}。"};

std::optional<Finding> check(const Run& run) {
  // Workers have rules of their own. Without them, threads too brief to be sampled count too.
  const double runnable =
      run.working.most(&Sample::workers) > 0 ? run.working.mean(&Sample::runnable) : run.demand();
  const double queueing = ratio(run.working.mean(&Sample::queued), run.demand());
  const bool torch_exceeds = run.script.threads > run.own_cores();
  const double limit = torch_exceeds ? 1.1 * run.cores : 1.5 * run.cores + 1;
  if (run.working.seconds() < shortest_window || runnable < limit || queueing < 0.25) return {};

  Finding finding{.severity = severity_of(true, runnable >= 3 * run.cores + 1),
                  .evidence = {{threads_compete, {run.demand(), run.cores, queueing}}},
                  .fix = {{limit_threads, {run.cores}}},
                  .saving = Saving{queueing * run.working.seconds(), true},
                  .weight = queueing,
                  .explains = {cause::model_too_small, cause::too_few_workers}};
  if (torch_exceeds) {
    finding.evidence.push_back({torch_threads, {run.script.threads}});
    finding.fix = {{set_threads, {run.own_cores()}}};
  }
  finding.place = run.script.setting("threads").place;
  return finding;
}

const Rule rule{.title = title, .check_run = check, .tie_break = 100};

}  // namespace sprat::doctor::thread_oversubscription
