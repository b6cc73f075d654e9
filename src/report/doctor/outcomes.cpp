#include "report/doctor/outcomes.h"

#include <fmt/core.h>

#include <algorithm>

#include "doctor/timeline.h"

namespace sprat::report {
namespace {

constexpr Text left_alone{"Left alone: {0}", "未作改动：{0}"};
constexpr Text as_it_is{"{0}", "{0}"};

Text reason_to_leave(const std::string& code) {
  if (code == "stream")
    return {
        "each worker runs its own copy of an IterableDataset, so their number decides what it "
        "yields.",
        "每个工作进程各自运行一份 IterableDataset，进程数会影响它产生的数据。"};
  if (code == "worker_init")
    return {
        "its worker_init_fn does more than seed, or seeds generators that the dataset draws from.",
        "它的 worker_init_fn 不只是设置随机种子，或者数据集用到了它所设置的随机数生成器。"};
  if (code == "worker_info")
    return {"its dataset calls get_worker_info().", "它的数据集调用了 get_worker_info()。"};
  if (code == "stateful")
    return {"its dataset changes as it is read, and each worker has its own copy.",
            "它的数据集在读取时会改变自身状态，而每个工作进程各有一份副本。"};
  if (code == "open_file")
    return {
        "its dataset holds an open file or connection, or something that may hide one, "
        "which workers would share.",
        "它的数据集持有打开的文件或连接，或可能藏有它们的对象，工作进程会共用它们。"};
  if (code == "unguarded")
    return {
        "new workers would run the whole script again, for it has no `if __name__ == "
        "\"__main__\":`.",
        "脚本没有 `if __name__ == \"__main__\":`，新的工作进程会把整个脚本再运行一遍。"};
  if (code == "no_fork")
    return {"this system cannot fork, and the loader cannot be pickled for a trial.",
            "本系统不支持 fork，而加载器无法被 pickle，所以无法测量。"};
  return {"its trials failed.", "对它的测量失败了。"};
}

std::string settings_of(double workers, bool persistent) {
  return fmt::format("num_workers={}{}", workers, persistent ? ", persistent_workers=True" : "");
}

std::string workers_outcome(const doctor::Tuning& tuning, bool applied, const Translator& tr) {
  if (!tuning.left_alone.empty()) {
    return tr(applied ? left_alone : Text{"No advice: {0}", "不作建议：{0}"},
              {tr(reason_to_leave(tuning.left_alone))});
  }
  const Text text =
      !tuning.changes() ? Text{"Its own settings are the best: {1}.", "现有设置已是最佳：{1}。"}
      : applied
          ? Text{"Changed {0} to {1}, for this run only.", "已把 {0} 改为 {1}，仅对本次运行有效。"}
          : Text{"Best: {1}.", "最佳设置：{1}。"};
  return tr(text, {settings_of(tuning.given_workers, tuning.given_persistent),
                   settings_of(tuning.workers, tuning.persistent)});
}

TextRows trial_rows(const doctor::Tuning& tuning, const Recording& recording,
                    const Translator& tr) {
  const bool applied = recording.mode == "apply";
  if (tuning.trials.empty() || (applied && !tuning.left_alone.empty())) return {};

  TextRows rows = {{tr({"workers", "工作进程"}), tr({"persistent", "常驻"}), tr({"start", "启动"}),
                    tr({"a batch", "每批"}), tr({"an epoch", "每轮"}), tr({"cores", "核心"}),
                    tr({"memory", "内存"}), ""}};
  std::vector<doctor::Trial> trials = tuning.trials;
  std::ranges::stable_sort(trials, {}, &doctor::Trial::workers);
  for (const doctor::Trial& trial : trials) {
    std::vector<std::string> row(rows[0].size(), "-");
    row[0] = fmt::format("{}", trial.workers);
    if (trial.workers > 0) row[1] = tr(trial.persistent ? Text{"yes", "是"} : Text{"no", "否"});
    const bool given =
        trial.workers == tuning.given_workers && trial.persistent == tuning.given_persistent;
    row[7] = !trial.error.empty() ? printable(trial.error)
             : given              ? tr({"the script's", "脚本的设置"})
                                  : "";
    if (trial.error.empty()) {
      row[2] = tr.seconds(trial.start_seconds);
      row[3] = tr.seconds(trial.batch_seconds);
      if (trial.length > 0) row[4] = tr.seconds(trial.batch_seconds * trial.length);
      if (!applied) {  // Its trials are too short to be sampled.
        // The samples at its two ends also hold the trials before and after.
        const double margin = std::min(0.15, (trial.ended - trial.began) / 4);
        const doctor::Window window(recording.samples, trial.began + margin, trial.ended - margin);
        if (const double memory = window.most(&Sample::memory); memory > 0) {  // It was sampled.
          row[5] =
              fmt::format("{:.1f}", std::min(window.mean(&Sample::cpu), recording.machine.cores));
          row[6] = byte_size(memory);
        }
      }
    }
    rows.push_back(std::move(row));
  }
  return rows;
}

Text reason_not_to_gather(const std::string& code) {
  if (code == "stream")
    return {"its dataset is an IterableDataset.", "它的数据集是 IterableDataset。"};
  if (code == "collation")
    return {"it has a collate_fn of its own, or no batch size.",
            "它有自己的 collate_fn，或没有设置批次大小。"};
  if (code == "own_iterator")
    return {"its class makes an iterator of its own.", "它的类使用自己的迭代器。"};
  if (code == "worker_init")
    return {"its worker_init_fn does more than seed.", "它的 worker_init_fn 不只是设置随机种子。"};
  if (code == "not_a_table")
    return {"its dataset may do more than index tensors or arrays.",
            "它的数据集可能不只是对张量或数组取下标。"};
  return {"sprat's loader failed on it.", "sprat 的加载器处理它时出错。"};
}

Outcome outcome_of(const doctor::Loader& loader, const Recording& recording, const Translator& tr) {
  const doctor::Gathering& gathering = loader.gathering;
  const doctor::Tuning& tuning = loader.tuning;
  std::vector<doctor::Sentence> sentences;
  if (gathering.epochs > 0) {
    sentences.push_back({{"sprat's loader gathered the same batches whole, in {0:epoch}.",
                          "sprat 的加载器整批读取了相同的批次，共 {0:n} 轮。"},
                         {gathering.epochs}});
    if (gathering.spared_workers > 0) {
      sentences.push_back({{"It needed none of num_workers={0:i}.",
                            "它不需要工作进程，num_workers={0:i} 没有启用。"},
                           {gathering.spared_workers}});
    }
  }
  if (!gathering.left_alone.empty()) {
    const Text text =
        gathering.epochs > 0
            ? Text{"Later batches were not gathered whole: {0}", "之后的批次没有整批读取：{0}"}
            : Text{"Its batches were not gathered whole: {0}", "它的批次没有整批读取：{0}"};
    sentences.push_back({text, {tr(reason_not_to_gather(gathering.left_alone))}});
  }
  if (tuning.exists()) {
    sentences.push_back({as_it_is, {workers_outcome(tuning, recording.mode == "apply", tr)}});
  }
  return {.kind = "loader",
          .place = loader.place,
          .changed = gathering.epochs > 0 || tuning.changes(),
          .title = tr({"The loader of {0}, at {1}", "{1} 处 {0} 的加载器"},
                      {loader.dataset, place_of(loader.place)}),
          .trials = trial_rows(tuning, recording, tr),
          .text = tr.paragraph(sentences)};
}

/// `{0}` is the recording's `reason`.
Text reason_to_leave_model(const std::string& code) {
  if (code == "unsupported")
    return {"sprat's engine cannot run it exactly: {0}.", "sprat 引擎无法精确地运行它：{0}。"};
  if (code == "device")
    return {"its weights are on {0}, and only a model on the CPU is accelerated.",
            "它的权重在 {0} 上，而只有 CPU 上的模型才能加速。"};
  if (code == "several_models")
    return {
        "it trains several modules that the script calls one by one ({0}). Make them one module.",
        "它训练的是脚本分别调用的多个模块（{0}）。请把它们合成一个模块。"};
  if (code == "direct_forward")
    return {"the script calls the model's forward() itself. Call model(x) in its place.",
            "脚本直接调用了模型的 forward()。请改为调用 model(x)。"};
  if (code == "no_module")
    return {"no call of a module that holds its weights was seen, such as model(x).",
            "没有观测到对持有这些权重的模块的调用，例如 model(x)。"};
  if (code == "no_optimizer")
    return {"the script makes no optimiser of torch.optim, by whose steps a model is found.",
            "脚本没有创建 torch.optim 的优化器，而模型要通过优化器的 step 才能找到。"};
  if (code == "one_step")
    return {"a model is found between two steps of its optimiser, and no second step came soon.",
            "模型要在优化器的两步之间才能找到，而第一步之后没有及时出现第二步。"};
  if (code == "keywords")
    return {"it is called with keyword arguments.", "调用它时使用了关键字参数。"};
  if (code == "shared")
    return {"another optimiser trains the same model at the same time.",
            "另一个优化器在同时训练这个模型。"};
  if (code == "compiled") return {"the script uses torch.compile.", "脚本使用了 torch.compile。"};
  if (code == "distributed")
    return {"the script uses torch.distributed.", "脚本使用了 torch.distributed。"};
  if (code == "threads")
    return {"the script runs models outside its main thread.", "脚本在主线程之外运行模型。"};
  if (code == "short_lived")
    return {"the models before it took too few steps to repay their tracing.",
            "之前的模型训练步数太少，不足以抵偿追踪它们的开销。"};
  return {"sprat failed on it: {0}.", "sprat 处理它时出错：{0}。"};
}

/// `{0}` is the engine's steps, and `{1}` its passes.
Text share_of_engine(const doctor::Acceleration& model) {
  if (model.steps == 0 && model.passes == 0)
    return {"It was given to sprat's engine after two steps, but no more were taken there.",
            "它在两步之后交给了 sprat 引擎，但此后引擎没有执行任何一步。"};
  if (model.steps == 0)
    return {
        "Its passes were given to sprat's engine. PyTorch took all of the optimiser's steps, as "
        "it does those with a closure.",
        "它的前向和反向计算交给了 sprat 引擎。优化器的每一步仍由 PyTorch 完成，带 closure 的 "
        "step 总是如此。"};
  if (model.passes < 0.9 * model.steps)
    return {
        "sprat's engine took {0:n} of the optimiser's steps, but only {1:n} of the model's passes. "
        "PyTorch makes those that the engine cannot, as under autocast, once a hook is added, or "
        "if the model keeps changing.",
        "优化器有 {0:n} 步由 sprat 引擎完成，但模型的前向和反向计算只有 {1:n} 次在引擎上运行。"
        "引擎无法完成的仍由 PyTorch 计算，例如启用了 autocast、添加了钩子，或模型不断变化。"};
  return {"It ran on sprat's engine, which took {0:n} of the optimiser's steps.",
          "它在 sprat 引擎上运行，优化器有 {0:n} 步由引擎完成。"};
}

Outcome outcome_of(const doctor::Acceleration& model, const Translator& tr) {
  const bool changed = model.left_alone.empty();
  const bool has_line = !model.reason_place.file.empty();
  std::vector<doctor::Sentence> sentences;
  if (changed) {
    sentences.push_back({share_of_engine(model), {model.steps, model.passes}});
  } else {
    const std::string reason = model.reason.substr(0, model.reason.find_last_not_of(". ") + 1);
    sentences.push_back({left_alone, {tr(reason_to_leave_model(model.left_alone), {reason})}});
  }
  if (model.count > 1) {
    sentences.push_back(
        {{"The script made {0:n} like it.", "脚本一共创建了 {0:n} 个这样的实例。"}, {model.count}});
  }
  if (model.idle_bias && !model.dropout) {
    sentences.push_back(
        {{"A bias before BatchNorm has only rounding error for a gradient, which this optimiser "
          "follows. So results in eval() differ a little from PyTorch's. With bias=False there, "
          "they would not.",
          "BatchNorm 之前的偏置，其梯度只是舍入误差，而这个优化器会跟随它更新。因此 eval() "
          "下的结果与 PyTorch 略有不同。在那一层设置 bias=False 即可避免。"}});
  }
  if (model.dropout && model.passes > 0) {
    sentences.push_back(
        {{"Dropout's masks there differ from PyTorch's, so the losses and later shuffles differ "
          "too, as they would with another seed.",
          "引擎的 dropout 掩码与 PyTorch "
          "的不同，因此损失和之后的打乱顺序也不同，就像换了一个随机种子。"}});
  }
  if (has_line) sentences.push_back({{"See {0}.", "见 {0}。"}, {place_of(model.reason_place)}});
  const Text title =
      model.optimizer.empty() ? Text{"The model trained at {2}", "在 {2} 处训练的模型"}
      : model.model.empty()
          ? Text{"The optimiser {1}, at {2}", "{2} 处的优化器 {1}"}
          : Text{"The model {0} and its {1}, at {2}", "{2} 处的模型 {0} 及其优化器 {1}"};
  return {.kind = "model",
          .place = has_line ? model.reason_place : model.place,
          .changed = changed,
          .title = tr(title, {model.model, model.optimizer, place_of(model.place)}),
          .text = tr.paragraph(sentences),
          .code = printable(model.reason_place.code)};
}

}  // namespace

std::string place_of(const doctor::Place& place) {
  return printable(place.file) + (place.line > 0 ? fmt::format(":{}", place.line) : "");
}

std::vector<Outcome> outcomes_of(const Recording& recording, const Translator& tr) {
  std::vector<Outcome> outcomes;
  for (const doctor::Loader& loader : recording.script.loaders) {
    if (loader.tuning.exists() || loader.gathering.epochs > 0) {
      outcomes.push_back(outcome_of(loader, recording, tr));
    }
  }
  for (const doctor::Acceleration& model : recording.script.accelerations) {
    outcomes.push_back(outcome_of(model, tr));
  }
  return outcomes;
}

}  // namespace sprat::report
