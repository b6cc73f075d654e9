#include "doctor/rules/workers.h"

namespace sprat::doctor::slow_line {

constexpr Text title{"One line takes much of the time", "一行代码占用了大量时间"};
constexpr Text do_it_less{
    "Do what you can of it once, before the loop, and touch in each step only what that step "
    "needs. Or run it less often.",
    "能在循环之前做的部分只做一次，每一步只处理这一步需要的数据；或者降低执行频率。"};
constexpr Text shrink_term{
    "This part of the loss takes far longer than the model's layers, and so does its backward "
    "pass. "
    "Look for a large intermediate tensor, as broadcasting makes, and a function that avoids it, "
    "such as torch.cdist or a product of matrices.",
    "损失的这一部分比模型的各层慢得多，它的反向传播也是如此。请检查是否产生了很大的中间张量（广播常"
    "会如此），并改用能避免它的函数，例如 torch.cdist 或矩阵乘法。"};
constexpr Text waits_here{
    "The loop spends {0:%} of its time waiting for this loader's batches, but in no line of yours.",
    "训练循环有 {0:%} 的时间在等待这个加载器的批次，但这些时间不在你的任何一行代码里。"};
constexpr Text lighten_loading{
    "The time is in a library's dataset or transforms, which the flame graph of --report shows, or "
    "in workers that started before the doctor. Decode and resize once, and keep the result.",
    "时间花在库提供的数据集或变换里（见 --report 的火焰图），或者花在先于诊断启动的工作进程里。解码"
    "和缩放只做一次，并保留结果。"};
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

/// A term of the loss, outside every module, that dwarfs the forward pass of the layers.
bool outweighs_model(const Suspect& suspect, const Run& run) {
  if (!suspect.line->learns || suspect.line->frozen || suspect.in_module || run.on_gpu())
    return false;
  const double layers = run.lines.share_in({"torch.nn.modules.linear", "torch.nn.modules.conv"});
  const double known = suspect.share_in(
      {"torch.nn.modules", "backward", "torch.optim", "_dynamo", "sprat.", "keras."});
  return layers > 0 && ratio(suspect.seconds * (1 - known), run.lines.seconds) > 6 * layers;
}

std::optional<Finding> check_loading(const Run& run) {
  const Loader* loader = largest(run.script.loaders, [](const Loader& each) {
    return each.background ? 0 : each.wait_seconds;
  });
  if (loader == nullptr || loader->background || run.lines.share_of(Phase::loading) < 0.5)
    return {};
  auto finding = lost_time(run, {run.exposed(loader->wait_seconds), true});
  if (!finding || finding->weight < 0.5 || finding->severity == Severity::info) return {};
  finding->evidence = {{waits_here, {finding->weight}}};
  finding->fix = {{lighten_loading}};
  finding->place = loader->opened;
  return finding;
}

std::optional<Cure> cure(const Suspect& suspect, const Run& run) {
  if (suspect.phase == Phase::loading) {
    if (only_indexes(suspect, run)) return {};
    return Cure{.fix = {{prepare_rows}}, .least_share = holds_up_loader(suspect, run) ? 0.1 : 0.25};
  }
  if (!run.lines.knows_learning) return {};
  if (suspect.phase == Phase::learning) {
    if (outweighs_backward(suspect, run)) return Cure{{{hoist_constant_part}}};
    if (outweighs_model(suspect, run)) return Cure{{{shrink_term}}, 0.15, true};
    return {};
  }
  if (suspect.calls({"sleep"})) return Cure{.fix = {{do_not_sleep}}, .saves_all = true};
  if (is_once(suspect, run)) return Cure{{{keep_result}}};
  return Cure{{{grows(suspect, run) ? handle_new_part : do_it_less}},
              is_in_every_step(suspect, run) ? 0.25 : Cure().least_share};
}

// It takes the lines that no other rule knows.
const Rule rule{.title = title, .cure_line = cure, .check_last = check_loading, .tie_break = 2000};

}  // namespace sprat::doctor::slow_line
