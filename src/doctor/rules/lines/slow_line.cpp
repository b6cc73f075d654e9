#include "doctor/rules/workers.h"

namespace sprat::doctor::slow_line {

constexpr Text title{"One line takes much of the time", "一行代码占用了大量时间"};
constexpr Text do_it_less{
    "Do what you can of it once, before the loop, and touch in each step only what that step "
    "needs. Or run it less often.",
    "能在循环之前做的部分只做一次，每一步只处理这一步需要的数据；或者降低执行频率。"};
constexpr Text shrink_term{
    "It has no weights, yet takes far longer than the model's layers, and so does its backward "
    "pass. Look for a large intermediate tensor, as broadcasting makes, or a dense matrix that is "
    "mostly zeros. torch.cdist, a product of matrices or a sparse tensor may avoid it.",
    "它不含权重，却比模型的各层慢得多，它的反向传播也是如此。请检查是否有很大的中间张量（广播常会如"
    "此），或者几乎全是零的稠密矩阵。改用 torch.cdist、矩阵乘法或稀疏张量也许可以避免。"};
constexpr Text lighten_update{
    "It helps to update the weights, but takes several times as long as the whole backward pass. "
    "Compute no more than the update uses, or do this part only every few steps.",
    "它参与更新权重，但耗时是整个反向传播的好几倍。请只计算更新真正用到的部分，或者每隔几步才做一次"
    "。"};
constexpr Text keep_features{
    "It runs a network that this loss does not train. If that sees the same inputs in every epoch, "
    "compute its outputs once and train on those.",
    "它运行的网络不由这个损失训练。如果该网络每一轮看到的输入都相同，请只计算一次它的输出，再用这些"
    "输出来训练。"};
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

/// The share of the loop that a line takes by itself, and not in a layer or a library's own step.
double own_share(const Suspect& suspect, const Run& run) {
  const double known = suspect.share_in({"torch.nn.modules", "backward", "torch.optim", "_dynamo",
                                         "sprat.", "keras.", "Trainer.", "trainer."});
  return ratio(suspect.seconds * (1 - known), run.lines.seconds);
}

/// The share of the loop in the forward pass of torch's layers, and of the user's.
double share_of_layers(const Run& run) {
  double share = run.lines.share_in({"torch.nn.modules.linear", "torch.nn.modules.conv",
                                     "torch.nn.modules.rnn", "torch.nn.modules.transformer",
                                     "MultiheadAttention"});
  for (const Suspect& each : run.lines.suspects) {
    if (each.line->in_layer && each.phase == Phase::learning) share += own_share(each, run);
  }
  return share;
}

/// Learning is rightly slow, so a line of it is judged beside the rest. What is differentiated
/// takes about as long again to go back through, and what has no weights seldom outlasts what has.
std::optional<Cure> cure_in_learning(const Suspect& suspect, const Run& run) {
  const SourceLine& line = *suspect.line;
  if (run.on_gpu() || (!line.learns && line.runs == 0)) return {};
  if (line.frozen) return Cure{.fix = {{keep_features}}, .least_share = 0.5, .may_be_needed = true};
  const double share = own_share(suspect, run);
  if (share > 0.35 && share > 2.5 * run.lines.share_in({"backward"})) {
    if (line.learns) return Cure{{{hoist_constant_part}}};
    // Any update passes over the weights, and calls torch for each tensor of them.
    const double plain = 20e-9 * run.script.model.weights + 100e-6 * line.runs;
    if (suspect.seconds > plain * run.script.steps) return Cure{{{lighten_update}}};
  }
  const bool has_layers = run.script.extra["layers"] > 0;
  if (!line.learns || !has_layers || mentions(line.code, {".weight"})) return {};
  if (share > 6 * share_of_layers(run)) return Cure{{{shrink_term}}, 0.15, true};
  return {};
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
  if (suspect.phase == Phase::learning) return cure_in_learning(suspect, run);
  if (suspect.calls({"sleep"})) return Cure{.fix = {{do_not_sleep}}, .saves_all = true};
  if (is_once(suspect, run)) return Cure{{{keep_result}}};
  return Cure{{{grows(suspect, run) ? handle_new_part : do_it_less}},
              is_in_every_step(suspect, run) ? 0.25 : Cure().least_share};
}

// It takes the lines that no other rule knows.
const Rule rule{.title = title, .cure_line = cure, .check_last = check_loading, .tie_break = 2000};

}  // namespace sprat::doctor::slow_line
