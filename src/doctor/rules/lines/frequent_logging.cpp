#include "doctor/rules/rule.h"

namespace sprat::doctor::frequent_logging {

constexpr Text title{"The script logs too often", "日志写得太频繁"};
constexpr Text log_less{
    "Log every 100 steps or once a second, and log single numbers rather than whole tensors.",
    "每 100 步或每秒记录一次，并且只记录单个数值，不要记录整个张量。"};

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  const bool logs = suspect.calls({"print(", "pprint", "logging.", "loguru", "tqdm", "rich.",
                                   "tensorboard", "wandb", "mlflow", "_tensor_str", ".loggers.",
                                   "logger_connector", ".progress", "progbar", ".flush"});
  if (!is_repeated(suspect, run) || !logs) return {};
  return Cure{.fix = {{log_less}}, .saves_all = true};
}

const Rule rule{.title = title, .cure_line = cure};

}  // namespace sprat::doctor::frequent_logging
