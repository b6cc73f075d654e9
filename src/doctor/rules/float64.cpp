#include "doctor/rules/rule.h"

namespace sprat::doctor::float64 {

constexpr Text title{"The model trains in float64", "模型在用 float64 训练"};
constexpr Text weights_are_doubles{
    "{0:%} of its weights are float64, which takes twice the time of float32 on a CPU, and up to "
    "64 times on a GeForce card.",
    "模型有 {0:%} 的权重是 float64。在 CPU 上它的耗时是 float32 的两倍，在 GeForce 显卡上最多可达 "
    "64 倍。"};
constexpr Text use_float32{
    "Unless you need the digits, keep the model in float32 and convert the data, with .float() or "
    "astype(\"float32\"). NumPy's default is float64.",
    "除非确实需要这么高的精度，请让模型保持 float32，并用 .float() 或 astype(\"float32\") "
    "转换数据。NumPy 默认使用 float64。"};

std::optional<Finding> check(const Run& run) {
  const double share = run.script.extra["float64_share"];
  if (share < 0.5 || run.is_overhead_bound()) return {};
  const double learning =
      run.lines.seconds > 0 ? run.lines.share_of(Phase::learning) : 1 - run.waiting_share();
  auto finding = lost_time(run, {run.loop * learning * (run.on_gpu() ? 0.9 : 0.5), true});
  if (!finding) return {};
  finding->evidence = {{weights_are_doubles, {share}}};
  finding->fix = {{use_float32}};
  finding->place = place_of_setting(run, "float64");
  return finding;
}

const Rule rule{.title = title, .check_run = check};

}  // namespace sprat::doctor::float64
