#include <fmt/core.h>

#include "report/doctor/comparison.h"
#include "report/doctor/profile_pictures.h"
#include "report/doctor/summary.h"
#include "report/html/page.h"

namespace sprat::report {
namespace {

std::string code_at(const std::string& place, const std::string& code) {
  return place.empty() || code.empty() ? place : place + "\n    " + code;
}

void add_item(Page& page, const DoctorSummary::Item& item, const Translator& tr) {
  std::vector<std::string> paragraphs = {item.evidence, tr({"Fix: ", "建议："}) + item.fix};
  if (!item.saving.empty())
    paragraphs.insert(paragraphs.begin() + 1, tr({"Saves {0}.", "可省{0}。"}, {item.saving}));
  const char* gap = item.command.empty() || item.place.empty() ? "" : "\n\n";
  page.callout(tone_of(item.severity),
               tr({"{0}: {1}", "{0}：{1}"}, {tr(name_of(item.severity)), item.title}), paragraphs,
               item.command + gap + code_at(item.place, item.code));
}

void add_parts(Page& page, Text title, const std::vector<DoctorSummary::Part>& parts,
               const Translator& tr) {
  std::vector<Page::Share> shares;
  for (const DoctorSummary::Part& part : parts) {
    if (part.is_detail) {
      shares.back().detail += tr({" ({0}: {1:s})", "（{0}：{1:s}）"}, {part.title, part.seconds});
      continue;
    }
    shares.push_back({part.title, part.seconds, tr.seconds(part.seconds)});
    if (part.phase) shares.back().colour = colour_of(part.phase);
  }
  page.share_bar(tr(title), shares);
}

void add_profile(Page& page, const DoctorReport& report, const DoctorSummary& summary) {
  const Translator& tr = summary.tr;
  const std::vector<Listing> listings = listings_of(report);
  const std::vector<FlameGraph> graphs = flame_graphs_of(report);
  if (listings.empty() && graphs.empty()) return;
  page.heading(summary.hot_title);
  add_parts(page, loop_title, summary.loop, tr);
  if (!listings.empty()) {
    const Text help{
        "From {0:sample} of the stack. A line's share includes the libraries that it "
        "calls. A pale bar adds the time of your other lines that it calls.",
        "根据 {0:n} "
        "次调用栈采样。每行的占比包含它调用的库；浅色条还计入了它调用的、你自己的其他代码行。"};
    page.paragraph(tr(help, {report.recording.profile.samples}));
  }
  for (const Listing& listing : listings) page.listing(listing);
  for (const FlameGraph& graph : graphs) page.flame_graph(graph);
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
  Page page("sprat doctor", summary.ending, report.language);
  if (!summary.command.empty()) page.preformatted(summary.command);
  if (!summary.all_clear.empty())
    page.callout(Page::Tone::info, summary.all_clear, {summary.checked});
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

  add_profile(page, report, summary);
  page.heading(tr(use_title));
  std::vector<Page::Fact> facts;
  facts.reserve(summary.use.size());
  for (const auto& row : summary.use) facts.push_back({row[0], row[1]});
  page.facts(facts);
  add_parts(page, time_title, summary.time, tr);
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

std::string as_html(const ComparisonReport& report) {
  using doctor::Verdict;
  const ComparisonSummary summary(report);
  const Verdict verdict = report.comparison.verdict;
  const bool is_bad = verdict == Verdict::slower || verdict == Verdict::failed;
  Page page("sprat doctor", summary.subject, report.language);
  page.callout(is_bad ? Page::Tone::warning : Page::Tone::info, summary.verdict, summary.notes);
  TextRows rows;
  for (const ComparisonSummary::Row& row : summary.rows)
    rows.push_back({row.title, row.before, row.after, row.difference, row.judgement});
  page.table({{}, {rows[0][1], true}, {rows[0][2], true}, {"", true}, {}},
             {rows.begin() + 1, rows.end()});
  if (!summary.items.empty()) page.heading(summary.tr(findings_title));
  std::string_view fate;
  for (const ComparisonSummary::Item& item : summary.items) {
    if (item.fate != fate) page.subheading(fate = item.fate);
    page.callout(item.pair.after ? tone_of(item.pair.after->severity) : Page::Tone::info,
                 item.title, {summary.tr.paragraph(item.pair.latest().evidence)},
                 code_at(item.place, item.code));
  }
  return page.html();
}

}  // namespace sprat::report
