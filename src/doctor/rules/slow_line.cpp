#include "doctor/rules/workers.h"

namespace sprat::doctor::slow_line {

constexpr Text title{"One line takes much of the time", "一行代码占用了大量时间"};
constexpr Text do_it_less{
    "It is no part of learning. Do it once before the loop, or less often, or on less data.",
    "它不属于学习过程。可以在循环之前只做一次，或者降低频率，或者减少处理的数据量。"};
constexpr Text handle_new_part{
    "It seems to go over all that has been gathered so far. Handle only the new part, or do it "
    "once at the end.",
    "它似乎每次都在处理迄今积累的全部内容。请只处理新增的部分，或者在最后只做一次。"};
constexpr Text prepare_rows{
    "Do this once for the whole dataset, in __init__ or ahead of training, and keep the result. "
    "More workers help only with what has to be done anew for each row.",
    "在 __init__ 里或训练之前对整个数据集只做一次，并保留结果。只有每行都必须重做的工作，才适合靠增"
    "加工作进程来解决。"};
constexpr Text hoist_constant_part{
    "It helps to compute the loss, but takes several times as long as the whole backward pass. "
    "Move what does not depend on the weights out of the loop, or compute that term less often.",
    "它参与计算损失，但耗时是整个反向传播的好几倍。请把与权重无关的部分移到循环之外，或者降低这一项"
    "的计算频率。"};
constexpr Text do_not_sleep{"It only waits. Remove it, or wait in another thread.",
                            "它只是在等待。请删掉它，或者放到另一个线程里去等。"};
constexpr Text keep_result{"Work on whole arrays, or save its result and load that in later runs.",
                           "改为对整个数组运算，或者保存它的结果，以后运行时直接读取。"};

/// Plain indexing of tiny rows is slow only by being done row by row, which per_item_fetch says.
bool only_indexes(const Suspect& suspect, const Run& run) {
  const auto is_quick = [&](const Loader& loader) {
    const Costs costs(loader, run);
    return has_tiny_rows(loader, costs) && costs.fetch < 60e-6 * loader.batch_size;
  };
  return !mentions(suspect.line->code, {"("}) && suspect.main_call().empty() &&
         std::ranges::any_of(run.script.loaders, is_quick);
}

/// Where more workers would be advised, the line that makes them needed is to be named first.
bool holds_up_loader(const Suspect& suspect, const Run& run) {
  const auto lacks_workers = [&](const Loader& loader) {
    return !loader.self_tuning && too_few_workers::rule.check_loader(loader, run).has_value();
  };
  return suspect.block_seconds > 0.5 * run.lines.share_of(Phase::loading) * run.lines.seconds &&
         std::ranges::any_of(run.script.loaders, lacks_workers);
}

/// What is differentiated takes about as long again to go back through. A line that takes far
/// longer than the whole backward pass, and not in a layer, mostly does something else.
bool outweighs_backward(const Suspect& suspect, const Run& run) {
  const SourceLine& line = *suspect.line;
  if (!line.learns || line.frozen || run.on_gpu()) return false;
  const double known = suspect.share_in({"torch.nn.modules", "backward", "torch.optim", "_dynamo",
                                         "sprat.", "keras.", "Trainer.", "trainer."});
  const double share = ratio(suspect.seconds * (1 - known), run.lines.seconds);
  return share > 0.35 && share > 2.5 * run.lines.share_in({"backward"});
}

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  if (suspect.phase == Phase::loading) {
    if (only_indexes(suspect, run)) return {};
    return Cure{.fix = {{prepare_rows}}, .least_share = holds_up_loader(suspect, run) ? 0.1 : 0.25};
  }
  if (!run.lines.knows_learning) return {};
  if (suspect.phase == Phase::learning) {
    return outweighs_backward(suspect, run) ? std::optional(Cure{{{hoist_constant_part}}})
                                            : std::nullopt;
  }
  if (suspect.calls({"sleep"})) return Cure{.fix = {{do_not_sleep}}, .saves_all = true};
  if (is_once(suspect, run)) return Cure{{{keep_result}}};
  return Cure{{{grows(suspect, run) ? handle_new_part : do_it_less}},
              is_in_every_step(suspect, run) ? 0.25 : Cure().least_share};
}

// It takes the lines that no other rule knows.
const Rule rule{.title = title, .cure_line = cure, .tie_break = 2000};

}  // namespace sprat::doctor::slow_line
