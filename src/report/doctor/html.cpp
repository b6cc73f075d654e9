#include <fmt/core.h>

#include "report/doctor.h"
#include "report/doctor/account.h"
#include "report/doctor/timelines.h"
#include "report/html/page.h"

namespace sprat::doctor {
namespace {

void add_item(report::Page& page, const Account::Item& item, const Words& words) {
  const report::Page::Tone tone = item.severity == Severity::critical ? report::Page::Tone::critical
                                  : item.severity == Severity::warning ? report::Page::Tone::warning
                                                                       : report::Page::Tone::info;
  std::vector<std::string> paragraphs = {item.evidence, words({"Fix: ", "建议："}) + item.fix};
  if (!item.saving.empty())
    paragraphs.insert(paragraphs.begin() + 1, words({"Saves {0}.", "可省{0}。"}, {item.saving}));
  std::string code = item.command;
  if (!item.place.empty()) {
    code +=
        (code.empty() ? "" : "\n\n") + item.place + (item.code.empty() ? "" : "\n    " + item.code);
  }
  page.callout(tone, words({"{0}: {1}", "{0}：{1}"}, {words(item.severity), item.title}),
               paragraphs, code);
}

report::Plot plot_of(const Chart& chart, const Report& report) {
  const auto& [recording, diagnosis, words] = report;
  const bool percent = chart.unit == report::Axis::Unit::percent;
  report::Plot plot{.title = words(chart.title),
                    .x = {.unit = report::Axis::Unit::seconds, .include = {0}},
                    .y = {.unit = chart.unit, .include = {0, percent ? 100 : chart.limit}}};
  for (const Chart::Curve& curve : chart.curves) {
    report::Series& series = plot.series.emplace_back();
    if (chart.curves.size() > 1) series.name = words(curve.name);
    for (const Sample& sample : recording.samples) {
      series.points.push_back({sample.time, sample.*curve.column * (percent ? 100 : 1)});
    }
  }
  if (chart.limit > 0) plot.y_markers = {{chart.limit, words({"limit", "上限"})}};
  if (diagnosis.time)
    plot.x_markers = {{recording.script.loop_start, words({"loop starts", "循环开始"})}};
  return plot;
}

void add_loaders(report::Page& page, const Script& script, const Words& words) {
  if (script.loaders.empty()) return;
  TextRows rows;
  for (const Loader& loader : script.loaders) {
    const auto count = [&](double value) { return words({"{0:n}", "{0:n}"}, {value}); };
    rows.push_back(
        {fmt::format("{}:{}", loader.place.file, loader.place.line), loader.dataset,
         loader.workers > 0 ? loader.start_method + (loader.persistent ? ", persistent" : "") : "",
         count(loader.workers), count(loader.batch_size), count(loader.epochs),
         count(loader.batches),
         words.seconds(loader.start_seconds + loader.first_wait_seconds + loader.wait_seconds)});
  }
  page.heading(words({"Loaders", "数据加载器"}));
  page.table({{words({"Line", "位置"})},
              {words({"Dataset", "数据集"})},
              {words({"Start", "启动方式"})},
              {words({"Workers", "工作进程"}), true},
              {words({"Batch size", "批次大小"}), true},
              {words({"Epochs", "轮数"}), true},
              {words({"Batches", "批次数"}), true},
              {words({"Waited", "等待"}), true}},
             rows);
}

}  // namespace

std::string as_html(const Report& report) {
  const Words& words = report.words;
  const Account account(report.recording, report.diagnosis, words);
  report::Page page("sprat doctor", account.ending,
                    words.language() == Language::chinese ? "zh-Hans" : "en");
  page.preformatted(account.command);
  if (!account.all_clear.empty()) page.callout(report::Page::Tone::info, account.all_clear, {});
  for (const Account::Item& item : account.items) add_item(page, item, words);
  for (const std::string& note : account.notes) page.paragraph(note);

  for (const Account::Trials& trials : account.trials) {
    page.heading(trials.title);
    if (!trials.table.empty()) {
      std::vector<report::Page::Column> columns;
      for (const std::string& title : trials.table[0]) columns.push_back({title, !title.empty()});
      page.table(columns, {trials.table.begin() + 1, trials.table.end()});
    }
    page.paragraph(trials.outcome);
  }

  page.heading(words({"What it used", "资源使用"}));
  std::vector<report::Page::Fact> facts;
  facts.reserve(account.use.size());
  for (const Account::Row& row : account.use) facts.push_back({row.name, row.value});
  page.facts(facts);
  std::vector<report::Page::Share> shares;
  shares.reserve(account.time.size());
  for (const Account::Row& row : account.time) shares.push_back({row.name, row.amount, row.value});
  if (!shares.empty()) page.share_bar(account.time_title, shares);
  for (const Chart& chart : charts_of(report.recording)) page.plot(plot_of(chart, report));
  if (!report.recording.machine.gpu_measured) {
    page.paragraph(words({"No NVIDIA GPU's use could be read, so there is no GPU timeline.",
                          "未能读取任何 NVIDIA GPU 的使用率，因此没有 GPU 时间线。"}));
  }

  if (report.recording.mode != "try") add_loaders(page, report.recording.script, words);
  if (!account.equivalent.empty()) {
    page.paragraph(account.equivalent_title);
    page.preformatted(account.equivalent);
  }
  return page.html();
}

}  // namespace sprat::doctor
