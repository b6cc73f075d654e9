#include "doctor/rules/rule.h"

namespace sprat::doctor::model_too_small {

constexpr Text title{"The model is so small that its steps are mostly overhead",
                     "模型太小，每一步几乎都是额外开销"};
constexpr Text step_is_launches{
    "A step of this model of {0:weight} takes {1:s}, mostly to launch kernels that end at once.",
    "这个模型只有 {0:n} 个权重，一步耗时 {1:s}，大部分用于启动转瞬即完的核函数。"};
constexpr Text step_is_overhead{
    "A step of this model of {0:weight} is about {1:n} operations, which a core does in {2:s}. It "
    "takes {3:s}: the rest is overhead.",
    "这个模型只有 {0:n} 个权重，一步约 {1:n} 次运算，一个核心 {2:s}就能算完，实际却用了 {3:s}，其余"
    "都是框架开销。"};
constexpr Text batch_is_tiny{"A batch has only {0:row}.", "每个批次只有 {0:n} 行。"};
constexpr Text use_larger_batch_or_cpu{
    "Use a larger batch, or CUDA graphs. A very small model is faster on the CPU.",
    "增大批次，或使用 CUDA graphs。非常小的模型在 CPU 上反而更快。"};
constexpr Text use_larger_batch{"Use a larger batch. A GPU would not help.",
                                "增大批次。换用 GPU 不会更快。"};
constexpr Text use_engine{
    "On sprat's engine a model for tables has little overhead: sprat.torch.accelerate speeds up "
    "the loop as it is, and sprat.torch.fit replaces it.",
    "表格模型在 sprat 引擎上几乎没有额外开销：sprat.torch.accelerate "
    "可以直接加速现有的循环，sprat.torch.fit 可以取代整个循环。"};
constexpr Text use_fit{"What is left is the loop's own Python, which sprat.torch.fit replaces.",
                       "剩下的是循环本身的 Python 开销，可以用 sprat.torch.fit 取代整个循环。"};
constexpr Text use_sprat_train{"Or train the same network with sprat: {0}",
                               "或者用 sprat 训练同一个网络：{0}"};

double to_two_digits(double value) {
  const double unit = std::pow(10.0, std::max(std::floor(std::log10(value + 1)) - 1, 0.0));
  return std::round(value / unit) * unit;
}

/// As a number by itself.
bool has_digit(std::string code, char digit) {
  const auto is_apart = [](char each) { return each < '0' || each > '9'; };
  std::ranges::replace_if(code, is_apart, ' ');
  return (' ' + code + ' ').find(std::string{' ', digit, ' '}) != std::string::npos;
}

/// With a few rows in a batch, their count is the thing to change.
void blame_tiny_batch(const Run& run, Finding& finding) {
  const Loader* loader = largest(run.script.loaders, [&](const Loader& each) {
    return -std::abs(each.batches - run.script.steps);
  });
  const double rows = loader != nullptr ? loader->batch_size : run.script.network.batch_size;
  if (rows < 1 || rows > 8) return;
  finding.evidence.push_back({batch_is_tiny, {rows}});
  const Place setting = run.script.setting("batch_size").place;
  if (has_digit(setting.code, static_cast<char>('0' + static_cast<int>(rows)))) {
    finding.place = setting;
  } else if (loader != nullptr) {
    finding.place = loader->place;
  }
}

std::optional<Finding> check(const Run& run) {
  if (!run.is_overhead_bound()) return {};
  const Model& model = run.script.model;
  const double step = run.script.step_seconds;
  const Saving saving{run.overhead_seconds(), true};
  Finding finding = lost_time(run, saving).value_or(Finding{.saving = saving});
  // It is the hardest to cure, and is there behind most other faults of a small script.
  finding.weight *= 0.1;
  if (run.loader_seconds() < 0.42 * run.loop) finding.explains = {cause::per_item_fetch};
  finding.place = model.place;

  if (run.on_gpu()) {
    finding.evidence = {{step_is_launches, {model.weights, step}}};
    if (run.gpu_use()) finding.evidence.push_back(describe_gpu_use(run));
  } else {
    if (run.efficiency() >= 0.05) finding.severity = Severity::info;
    const double operations = to_two_digits(model.operations);
    finding.evidence = {
        {step_is_overhead, {model.weights, operations, run.arithmetic_seconds(), step}}};
  }
  blame_tiny_batch(run, finding);
  finding.fix = {{run.on_gpu() ? use_larger_batch_or_cpu : use_larger_batch}};
  // If --apply has tried the engine, the model is on it or the report says why not.
  const auto& tried = run.script.accelerations;
  if (std::ranges::all_of(tried, [](const auto& each) { return each.left_alone == "device"; })) {
    finding.fix.push_back({use_engine});
  } else if (run.script.engine_steps() > run.script.steps / 2) {
    finding.fix.push_back({use_fit});
  }
  const std::vector<std::string> command = equivalent_command(run.script);
  if (!command.empty()) finding.fix.push_back({use_sprat_train, {command}});
  return finding;
}

const Rule rule{.title = title, .check_run = check, .tie_break = 150};

}  // namespace sprat::doctor::model_too_small
