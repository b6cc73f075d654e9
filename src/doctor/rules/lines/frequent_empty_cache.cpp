#include "doctor/rules/rule.h"

namespace sprat::doctor::frequent_empty_cache {

constexpr Text title{"The GPU's cache is emptied too often", "显存缓存清空得太频繁"};
constexpr Text remove_emptying{
    "Remove it. It gives this script no more memory, waits for the GPU, and makes the next step "
    "ask the driver for all of it again.",
    "删掉它。它不会给脚本带来更多显存，却要等待 GPU，还让下一步重新向驱动申请全部显存。"};

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  if (!is_repeated(suspect, run) || !suspect.calls({"empty_cache"})) return {};
  return waste(remove_emptying, suspect, run);
}

const Rule rule{.title = title, .cure_line = cure};

}  // namespace sprat::doctor::frequent_empty_cache
