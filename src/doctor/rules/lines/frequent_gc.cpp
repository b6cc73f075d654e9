#include "doctor/rules/rule.h"

namespace sprat::doctor::frequent_gc {

constexpr Text title{"The garbage collector is run too often", "垃圾回收调用得太频繁"};
constexpr Text remove_collection{
    "Remove it. Each call walks every object in the process, and tensors are freed without it as "
    "soon as nothing refers to them.",
    "删掉它。每次调用都要遍历进程中的所有对象，而张量只要不再被引用就会立即释放，并不需要它。"};

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  if (!is_repeated(suspect, run) || !suspect.calls({"gc.collect"})) return {};
  return waste(remove_collection, suspect, run);
}

const Rule rule{.title = title, .cure_line = cure};

}  // namespace sprat::doctor::frequent_gc
