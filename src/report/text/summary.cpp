#include "report/text.h"

#include <fmt/format.h>

#include <algorithm>

#include "report/text/format.h"
#include "report/text/leaderboard.h"
#include "sprat/names.h"

namespace sprat::report {
namespace {

std::string delimiter_name(char delimiter) {
  switch (delimiter) {
    case ',': return "comma";
    case ';': return "semicolon";
    case '\t': return "tab";
    case '|': return "bar";
    case ' ': return "spaces";
    default: return quote({&delimiter, 1});
  }
}

std::string remarks(const Inspection::Column& column) {
  if (!column.used) return "ignored: " + column.reason;
  std::string unit = column.unit ? "in " + printable(*column.unit) : "";
  if (column.decimal == ',') return unit.empty() ? "decimal comma" : unit + ", decimal comma";
  if (column.unit) return unit;
  return std::string(column.date_order ? name_of(*column.date_order) : "");
}

std::string aim_line(const std::optional<MetricScore>& aim) {
  return aim ? tr("metric  {} {}, on the same rows\n", name_of(aim->metric), rounded(aim->value))
             : "";
}

}  // namespace

std::string as_text(const TrainReport& report, const std::string& model_path) {
  std::string text =
      fmt::format("trained {} in {}, final loss {}\n", count_of(report.steps, "step"),
                  duration(report.train_seconds), rounded(report.final_loss));
  if (const auto& scores = report.validation) {
    text += scores->given
                ? tr("score   {} {} on --validation; a linear model has {}, a constant {}\n",
                     scores->metric, rounded(scores->model), rounded(scores->linear),
                     rounded(scores->constant))
                : tr("score   {} {} out of fold; a linear model has {}, a constant {}\n",
                     scores->metric, rounded(scores->model), rounded(scores->linear),
                     rounded(scores->constant));
  }
  text += aim_line(report.aim);
  if (report.cv) {
    TextRows rows;
    for (const auto& [name, score] : report.cv->scores)
      rows.push_back({"      ", name, with_spread(score, "+/-")});
    text += fmt::format("cv      mean and standard deviation over {}\n{}",
                        describe_folds(*report.cv), aligned(rows));
  }
  return model_path.empty() ? text : text + fmt::format("saved   {}\n", printable(model_path));
}

std::string as_text(const TuneReport& report, const std::string& model_path) {
  constexpr std::size_t shown_trials = 10;
  const auto rows = leaderboard(report, shown_trials);
  std::string text = aligned(rows);
  if (const std::size_t more = report.trials.size() + 1 - rows.size(); more > 0)
    text += fmt::format("and {} more\n", grouped(more));
  text += fmt::format("\n{} {} in {}; kept {}, as {}\n",
                      report.interrupted ? "stopped after" : "tuned  ",
                      count_of(report.trials.size(), "trial"), duration(report.seconds),
                      chosen_count(report), count_of(report.members, "network"));
  text +=
      fmt::format("score   {} {} (standard error {}) on {} set aside; a constant has {}\n",
                  report.metric, rounded(report.validation_loss), roughly(report.validation_error),
                  count_of(report.validation_rows, "row"), rounded(report.constant_loss));
  text += aim_line(report.aim);
  text += fmt::format("best    {}\n", flags_of(report.trials.front().recipe));
  return model_path.empty() ? text : text + fmt::format("saved   {}\n", printable(model_path));
}

std::string as_text(const std::vector<Device>& devices) {
  std::string text;
  for (const Device& device : devices) {
    std::vector<std::string> facts = {device.capability, device.driver};
    if (device.memory > 0) {
      const std::string size = byte_size(static_cast<double>(device.memory));
      facts.insert(facts.begin(), device.id == "cpu" ? size + " free" : size);
    }
    std::erase(facts, "");
    std::vector<std::string> lines = {device.name, fmt::format("{}", fmt::join(facts, ", "))};
    if (!device.usable) {
      lines.push_back("cannot be used: " + device.reason);
    } else if (!device.gpu && device.id != "cpu") {
      lines.emplace_back("not a GPU, so it is used only if --device names it");
    }
    std::erase(lines, "");
    text += fmt::format("{:<10}{}\n", device.id, fmt::join(lines, "\n          "));
  }
  return text;
}

std::string as_text(const Evaluation& evaluation) {
  TextRows rows = {{tr("rows"), grouped(evaluation.rows)}};
  for (const auto& [name, score] : evaluation.scores)
    rows.push_back(
        {name, rounded(score), tr("a constant has {}", rounded(evaluation.baseline.at(name)))});
  return aligned(rows);
}

std::string as_text(const std::vector<Effect>& effects) {
  TextRows rows = {{tr("mean"), tr("column")}};
  for (const Effect& effect : effects)
    rows.push_back({rounded(effect.strength), printable(effect.column)});
  return tr("size of each column's contribution to a prediction\n{}", aligned(rows));
}
std::string as_text(const Importance& importance) {
  TextRows rows = {{"mean", "spread", "column"}};
  for (const Importance::Column& column : importance.columns) {
    const Estimate& rise = column.scores.at(importance.metric);
    rows.push_back({rounded(rise.mean), rounded(rise.spread), printable(column.name)});
  }
  return fmt::format("rise in {} when a column is shuffled ({}, {})\n{}", importance.metric,
                     count_of(importance.rows, "row"), count_of(importance.repeats, "repeat"),
                     aligned(rows));
}

std::string as_text(const Inspection& inspection) {
  TextRows layout = {{"rows", grouped(inspection.rows)},
                     {"header", inspection.has_header ? "yes" : "no"},
                     {"delimiter", delimiter_name(inspection.delimiter)},
                     {"encoding", inspection.encoding}};
  if (inspection.compression != "none") layout.push_back({"compression", inspection.compression});
  if (inspection.skipped_lines > 0)
    layout.push_back({"skipped", count_of(inspection.skipped_lines, "line") + " above the table"});

  TextRows columns = {{"#", "column", "kind", "missing", "distinct", "mean"}};
  for (const Inspection::Column& column : inspection.columns) {
    columns.push_back({std::to_string(columns.size()), printable(column.name),
                       std::string(name_of(column.kind)), grouped(column.missing),
                       grouped(column.distinct), column.mean ? rounded(*column.mean) : "",
                       remarks(column)});
  }
  TextRows preview = inspection.preview;
  for (auto& row : preview) std::ranges::transform(row, row.begin(), quote);
  return aligned(layout) + "\n" + aligned(columns) +
         (preview.empty() ? "" : "\n" + aligned(preview));
}

std::string as_text(const ModelSummary& summary) {
  TextRows facts = {
      {"task", fmt::format("{} of {}", name_of(summary.task), quote(summary.target))}};
  if (!summary.labels.empty()) facts.push_back({"labels", quote_list(summary.labels, 30)});
  if (summary.labels.size() == 2) facts.push_back({"positive", quote(summary.positive)});
  if (summary.metric) facts.push_back({tr("metric"), std::string(name_of(*summary.metric))});
  if (summary.threshold) facts.push_back({tr("threshold"), fmt::to_string(*summary.threshold)});
  if (summary.interval_rows > 0)
    facts.push_back(
        {tr("intervals"), tr("from the errors of {}", count_of(summary.interval_rows, "row"))});
  for (const ModelSummary::Bag& bag : summary.bags) {
    std::string text = fmt::format("{} {}, {}", fmt::join(bag.widths, "-"), name_of(bag.activation),
                                   count_of(bag.parameters, "weight"));
    if (summary.bags.size() > 1)
      text += fmt::format("; {}, {:.0f}% of the prediction", count_of(bag.members, "member"),
                          100 * bag.weight);
    facts.push_back({"network", text});
  }
  facts.push_back({"members", grouped(summary.members)});
  facts.push_back({"rows", grouped(summary.rows)});

  TextRows columns = {{"#", "column", "kind"}};
  for (const ModelSummary::Column& column : summary.columns) {
    columns.push_back({std::to_string(columns.size()), printable(column.name),
                       column.used ? std::string(name_of(column.kind)) : "", column.reason});
  }
  return aligned(facts) + "\n" + aligned(columns);
}

}  // namespace sprat::report
