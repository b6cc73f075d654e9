#include "doctor/rules/rule.h"

namespace sprat::doctor::anomaly_detection {

constexpr Text title{"Anomaly detection is left on", "异常检测没有关闭"};
constexpr Text anomaly_is_on{
    "It is on in {0:%} of the steps. Every operation then records its Python stack, and every "
    "gradient is searched for NaN.",
    "有 {0:%} 的训练步开着它。此时每个运算都要记录 Python 调用栈，每个梯度都要检查是否含有 NaN。"};
constexpr Text stacks_recorded{"Recording the stacks alone takes {0:%} of the loop.",
                               "仅记录调用栈就占训练循环的 {0:%}。"};
constexpr Text turn_anomaly_off{"Turn it off, except while you are looking for a NaN.",
                                "除了排查 NaN 的时候，请把它关掉。"};

std::optional<Finding> check(const Run& run) {
  auto finding = setting_left_on(run, "anomaly", anomaly_is_on, turn_anomaly_off);
  const double share = run.lines.share_in({"format_stack"});
  if (!finding || share < 0.01) return finding;
  finding->evidence.push_back({stacks_recorded, {share}});
  finding->saving = Saving{share * run.lines.seconds};
  finding->severity = severity_of(true, share >= 0.4 && finding->saving->seconds >= 1);
  return finding;
}

const Rule rule{.title = title, .check_run = check};

}  // namespace sprat::doctor::anomaly_detection
