#include <fmt/core.h>

#include "report/doctor/summary.h"
#include "report/html/page.h"

namespace sprat::report {
namespace {

void add_item(Page& page, const DoctorSummary::Item& item, const Translator& tr) {
  const Page::Tone tone = item.severity == Severity::critical  ? Page::Tone::critical
                          : item.severity == Severity::warning ? Page::Tone::warning
                                                               : Page::Tone::info;
  std::vector<std::string> paragraphs = {item.evidence, tr({"Fix: ", "建议："}) + item.fix};
  if (!item.saving.empty())
    paragraphs.insert(paragraphs.begin() + 1, tr({"Saves {0}.", "可省{0}。"}, {item.saving}));
  std::string code = item.command;
  if (!item.place.empty()) {
    code +=
        (code.empty() ? "" : "\n\n") + item.place + (item.code.empty() ? "" : "\n    " + item.code);
  }
  page.callout(tone, tr({"{0}: {1}", "{0}：{1}"}, {tr(name_of(item.severity)), item.title}),
               paragraphs, code);
}

void add_loaders(Page& page, const doctor::Script& script, const Translator& tr) {
  if (script.loaders.empty()) return;
  TextRows rows;
  for (const doctor::Loader& loader : script.loaders) {
    const auto count = [&](double value) { return tr({"{0:n}", "{0:n}"}, {value}); };
    rows.push_back(
        {fmt::format("{}:{}", loader.place.file, loader.place.line), loader.dataset,
         loader.workers > 0 ? loader.start_method + (loader.persistent ? ", persistent" : "") : "",
         count(loader.workers), count(loader.batch_size), count(loader.epochs),
         count(loader.batches), tr.seconds(loader.waited())});
  }
  page.heading(tr({"Loaders", "数据加载器"}));
  page.table({{tr({"Line", "位置"})},
              {tr({"Dataset", "数据集"})},
              {tr({"Start", "启动方式"})},
              {tr({"Workers", "工作进程"}), true},
              {tr({"Batch size", "批次大小"}), true},
              {tr({"Epochs", "轮数"}), true},
              {tr({"Batches", "批次数"}), true},
              {tr({"Waited", "等待"}), true}},
             rows);
}

}  // namespace

std::string as_html(const DoctorReport& report) {
  const DoctorSummary summary(report);
  const Translator& tr = summary.tr;
  Page page("sprat doctor", summary.ending,
            report.language == Language::chinese ? "zh-Hans" : "en");
  page.preformatted(summary.command);
  if (!summary.all_clear.empty()) page.callout(Page::Tone::info, summary.all_clear, {});
  for (const DoctorSummary::Item& item : summary.items) add_item(page, item, tr);
  for (const std::string& note : summary.notes) page.paragraph(note);

  for (const Outcome& outcome : summary.outcomes) {
    page.heading(outcome.title);
    if (!outcome.trials.empty()) {
      std::vector<Page::Column> columns;
      for (const std::string& title : outcome.trials[0]) columns.push_back({title, !title.empty()});
      page.table(columns, {outcome.trials.begin() + 1, outcome.trials.end()});
    }
    page.paragraph(outcome.text);
    if (!outcome.code.empty()) page.preformatted(outcome.code);
  }

  page.heading(tr(use_title));
  std::vector<Page::Fact> facts;
  facts.reserve(summary.use.size());
  for (const auto& row : summary.use) facts.push_back({row[0], row[1]});
  page.facts(facts);
  std::vector<Page::Share> shares;
  shares.reserve(summary.time.size());
  for (const doctor::TimeSpent& part : summary.time) {
    shares.push_back({tr(part.title), part.seconds, tr.seconds(part.seconds)});
  }
  if (!shares.empty()) page.share_bar(tr(time_title), shares);
  for (const Plot& plot : timeline_plots(report)) page.plot(plot);
  if (!report.recording.machine.gpu_measured) {
    page.paragraph(tr({"No NVIDIA GPU's use could be read, so there is no GPU timeline.",
                       "未能读取任何 NVIDIA GPU 的使用率，因此没有 GPU 时间线。"}));
  }

  if (report.recording.mode != "try") add_loaders(page, report.recording.script, tr);
  if (!summary.equivalent.empty()) {
    page.paragraph(tr(equivalent_title));
    page.preformatted(summary.equivalent);
  }
  return page.html();
}

}  // namespace sprat::report
