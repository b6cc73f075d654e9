#include "report/doctor/words.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "base/text.h"
#include "report/doctor/shell.h"
#include "system/environment.h"

namespace sprat::doctor {
namespace {

Text headline(Cause cause) {
  switch (cause) {
    case Cause::too_many_workers:
      return {"The loader has too many workers", "数据加载器的工作进程太多"};
    case Cause::too_few_workers:
      return {"The loop waits for a loader with too few workers", "工作进程太少，训练在等待数据"};
    case Cause::worker_respawn:
      return {"Workers are started again in every epoch", "每一轮都在重新启动工作进程"};
    case Cause::top_level_rerun:
      return {"Every worker runs the script's top level again",
              "每个工作进程都重新运行脚本的顶层代码"};
    case Cause::worker_memory:
      return {"Every worker holds its own copy in memory", "每个工作进程都在内存里保留一份副本"};
    case Cause::memory_pressure: return {"Memory is running out", "内存不足"};
    case Cause::memory_leak:
      return {"Memory grows for as long as the script runs", "内存随着运行不断增长"};
    case Cause::per_item_fetch:
      return {"Tiny rows are fetched one at a time", "很小的数据行被逐个读取"};
    case Cause::thread_oversubscription:
      return {"There are far more busy threads than cores", "忙碌的线程远多于核心"};
    case Cause::cpu_quota:
      return {"A CPU quota keeps pausing the script", "CPU 配额使脚本不断被暂停"};
    case Cause::cpu_affinity: return {"The work is confined to one core", "任务被限制在一个核心上"};
    case Cause::shared_memory_full: return {"Shared memory is full", "共享内存已满"};
    case Cause::slow_disk: return {"The script waits for the disk", "脚本在等待磁盘"};
    case Cause::model_too_small:
      return {"The model is so small that its steps are mostly overhead",
              "模型太小，每一步几乎都是额外开销"};
    case Cause::gpu_starved:
      return {"The GPU idles while it waits for batches", "GPU 因等待数据而空闲"};
    case Cause::sync_every_step:
      return {"Every step stops to wait for the GPU", "每一步都停下来等待 GPU"};
    case Cause::gpu_unused: return {"The GPU is not used", "GPU 没有被使用"};
    case Cause::gpu_spin_wait:
      return {"One core is at 100% only because it waits for the GPU",
              "一个核心占用 100%，只是在等待 GPU"};
    case Cause::duplicate_openmp: return {"OpenMP may be loaded twice", "OpenMP 可能被重复加载"};
  }
  return {};
}

}  // namespace

Language language_of_locale() {
  std::string locale;
  for (const char* name : {"LC_ALL", "LC_MESSAGES", "LANG"}) {
    if (locale.empty()) locale = system::variable(name).value_or("");
  }
  if (locale.empty()) locale = system::display_language();
  return locale.starts_with("zh") ? Language::chinese : Language::english;
}

std::string Words::seconds(double value) const {
  if (value < 1e-3)
    return (*this)({"{0:x} µs", "{0:x} 微秒"},
                   {value < 1e-5 ? value * 1e6 : std::round(value * 1e6)});
  std::string text = duration(value);
  if (language_ == Language::english) return text;
  for (const auto& [unit, chinese] :
       {std::pair{" ms", " 毫秒"}, {" min", " 分"}, {" s", " 秒"}, {" h", " 小时"}}) {
    if (const std::size_t at = text.find(unit); at != std::string::npos) {
      text.replace(at, std::string_view(unit).size(), chinese);
    }
  }
  return text;
}

std::string Words::format(const Value& value, std::string_view kind) const {
  if (const auto* text = std::get_if<std::string>(&value)) return printable(*text);
  if (const auto* words = std::get_if<std::vector<std::string>>(&value))
    return shell_command(*words);
  const double number = std::clamp(std::get<double>(value), 0.0, 1e18);
  const auto count = static_cast<std::uint64_t>(std::llround(number));
  if (kind == "s") return seconds(number);
  if (kind == "b") return byte_size(number);
  if (kind == "%") return fmt::format("{:.0f}%", std::min(number, 1.0) * 100);
  if (kind == "x")
    return fmt::format("{}",
                       number < 1 ? std::round(number * 100) / 100 : std::round(number * 10) / 10);
  if (kind == "i") return std::to_string(count);
  if (kind == "n") return grouped(count);
  const std::size_t bar = kind.find('|');
  return count_of(count, kind.substr(0, bar),
                  bar == std::string_view::npos ? "" : kind.substr(bar + 1));
}

std::string Words::operator()(Text text, const std::vector<Value>& values) const {
  std::string_view rest = language_ == Language::chinese ? text.chinese : text.english;
  std::string result;
  for (std::size_t open = rest.find('{'); open != std::string_view::npos; open = rest.find('{')) {
    const std::string_view field = rest.substr(open + 1, rest.find('}') - open - 1);
    result += rest.substr(0, open);
    result += format(values.at(static_cast<std::size_t>(field[0] - '0')),
                     field.substr(std::min<std::size_t>(field.size(), 2)));
    rest.remove_prefix(open + field.size() + 2);
  }
  return result += rest;
}

std::string Words::operator()(std::span<const Phrase> phrases) const {
  std::string result;
  for (const Phrase& phrase : phrases) {
    if (!result.empty() && !result.ends_with("。")) result += ' ';
    result += (*this)(sentence(phrase.say), phrase.values);
  }
  return result;
}

std::string Words::operator()(Cause cause) const { return (*this)(headline(cause)); }

std::string Words::operator()(Severity severity) const {
  return (*this)(severity == Severity::critical  ? Text{"critical", "严重"}
                 : severity == Severity::warning ? Text{"warning", "警告"}
                                                 : Text{"info", "提示"});
}

}  // namespace sprat::doctor
