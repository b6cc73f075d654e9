#include "doctor/rules/rule.h"

namespace sprat::doctor::duplicate_openmp {

constexpr Text title{"OpenMP may be loaded twice", "OpenMP 可能被重复加载"};
constexpr Text unset_duplicates{
    "Remove that setting. If an error then appears, install torch and NumPy from one source.",
    "删除该设置。如果随后出现报错，请从同一来源安装 torch 和 NumPy。"};
constexpr Text two_runtimes{
    "One process has loaded both {0} and {1}, and each keeps its own threads.",
    "同一个进程同时加载了 {0} 和 {1}，两者各有一套线程。"};
constexpr Text install_one_runtime{
    "Install torch, NumPy and the rest from one source, all pip or all conda, so that they share "
    "one runtime. Do not set KMP_DUPLICATE_LIB_OK.",
    "从同一来源（全用 pip 或全用 conda）安装 torch、NumPy 等库，让它们共用一个运行库。不要设置 "
    "KMP_DUPLICATE_LIB_OK。"};
constexpr Text same_runtime_twice{
    "Two copies of one runtime are mostly harmless. If both libraries compute in the loop, install "
    "them from one source, so that they share it.",
    "同一运行库的两份副本通常无害。如果两个库都在循环里做计算，请从同一来源安装它们，让它们共用一"
    "份。"};
constexpr Text duplicates_allowed{
    "KMP_DUPLICATE_LIB_OK is set, which hides the error that a second OpenMP runtime would give.",
    "设置了 KMP_DUPLICATE_LIB_OK，它会掩盖加载第二个 OpenMP 运行库时的报错。"};
constexpr Text one_runtime{"This run loaded only {0}.", "本次运行只加载了 {0}。"};

std::string family(const std::string& path) { return path.substr(path.find_last_of("/\\") + 1, 6); }

std::optional<Finding> check(const Run& run) {
  const std::vector<std::string>& paths = run.recording.tree.openmp;
  const bool allowed = run.recording.tree.duplicate_allowed || run.script.duplicate_allowed;
  // scikit-learn sets the variable as it is imported, which is no doing of the user's.
  const Setting setting = run.script.setting("duplicates");
  const bool is_librarys = !run.recording.tree.duplicate_allowed && setting.place.file.empty() &&
                           (setting.share > 0 || !run.script.framework.empty());
  if (paths.size() < 2 && (!allowed || is_librarys)) return {};
  Finding finding{.fix = {{unset_duplicates}}, .weight = 0.5};
  if (paths.size() >= 2) {
    const auto differs = [&](const std::string& path) { return family(path) != family(paths[0]); };
    const auto other = std::ranges::find_if(paths, differs);
    // Wheels bundle their own copies of one runtime all the time, and nothing comes of it.
    // GNU's does not read the variable, so with GNU's alone it hides nothing.
    const bool clash = other != paths.end() || (allowed && family(paths[0]) != "libgom");
    finding.severity = severity_of(clash, false);
    finding.evidence = {{two_runtimes, {paths[0], other != paths.end() ? *other : paths[1]}}};
    finding.fix = {{clash ? install_one_runtime : same_runtime_twice}};
  }
  if (allowed) finding.place = setting.place;
  if (allowed) finding.evidence.push_back({duplicates_allowed});
  if (paths.size() == 1) finding.evidence.push_back({one_runtime, {paths[0]}});
  return finding;
}

const Rule rule{.title = title, .check_run = check, .tie_break = 140};

}  // namespace sprat::doctor::duplicate_openmp
