#include "doctor/rules/rule.h"

namespace sprat::doctor::growing_tensor {

constexpr Text title{"A tensor or table grows by being copied", "张量或表格靠整体复制来增长"};
constexpr Text join_once{
    "Each call copies all that came before. Append the parts to a list, and join them once at the "
    "end.",
    "每次调用都要复制之前的全部内容。请把各部分追加到列表里，最后只拼接一次。"};

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  const bool joins =
      suspect.calls({"cat(", "concat", "torch.stack(", "vstack(", "hstack(", "append("});
  // One that starts afresh in each epoch does not grow over the run, but is its own argument.
  const bool piles_up = grows(suspect, run) || feeds_itself(suspect.line->code);
  if (suspect.phase == Phase::learning || !joins || !piles_up) return {};
  return wrong_way(join_once);
}

const Rule rule{.title = title, .cure_line = cure};

}  // namespace sprat::doctor::growing_tensor
