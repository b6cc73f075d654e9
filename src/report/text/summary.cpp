#include "report/text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/language.h"
#include "report/text/format.h"
#include "report/text/leaderboard.h"
#include "sprat/names.h"

namespace sprat::report {
namespace {

std::string delimiter_name(char delimiter) {
  switch (delimiter) {
    case ',': return tr("comma");
    case ';': return tr("semicolon");
    case '\t': return tr("tab");
    case '|': return tr("bar");
    case ' ': return tr("spaces");
    default: return quote({&delimiter, 1});
  }
}

std::string remarks(const Inspection::Column& column) {
  if (!column.used) return tr("ignored: {}", translated(column.reason));
  std::string unit = column.unit ? tr("in {}", printable(*column.unit)) : "";
  if (column.decimal == ',')
    return unit.empty() ? tr("decimal comma") : tr("{}, decimal comma", unit);
  if (column.unit) return unit;
  return std::string(column.date_order ? name_of(*column.date_order) : "");
}

std::string aim_line(const std::optional<MetricScore>& aim) {
  return aim ? tr("metric  {} {}, on the same rows\n", name_of(aim->metric), rounded(aim->value))
             : "";
}

}  // namespace

std::string as_text(const TrainReport& report, const std::string& model_path) {
  std::string text = tr("trained {} in {}, final loss {}\n", count_of(report.steps, "step"),
                        duration(report.train_seconds), rounded(report.final_loss));
  if (const auto& scores = report.validation) {
    const std::string metric =
        scores->of_rates ? tr("{} per unit of exposure", scores->metric) : scores->metric;
    text +=
        scores->given
            ? tr("score   {} {} on --validation; a linear model has {}, a constant {}\n", metric,
                 rounded(scores->model), rounded(scores->linear), rounded(scores->constant))
            : tr("score   {} {} out of fold; a linear model has {}, a constant {}\n", metric,
                 rounded(scores->model), rounded(scores->linear), rounded(scores->constant));
  }
  text += aim_line(report.aim);
  if (report.cv) {
    TextRows rows;
    for (const auto& [name, score] : report.cv->scores)
      rows.push_back({"      ", name, with_spread(score, "+/-")});
    text += tr("cv      mean and standard deviation over {}\n{}", describe_folds(*report.cv),
               aligned(rows));
  }
  return model_path.empty() ? text : text + tr("saved   {}\n", printable(model_path));
}

std::string as_text(const TuneReport& report, const std::string& model_path) {
  constexpr std::size_t shown_trials = 10;
  const auto rows = leaderboard(report, shown_trials);
  std::string text = aligned(rows);
  if (const std::size_t more = report.trials.size() + 1 - rows.size(); more > 0)
    text += tr("and {} more\n", grouped(more));
  text += tr("\n{} {} in {}; kept {}, as {}\n",
             report.interrupted ? tr("stopped after") : tr("tuned  "),
             count_of(report.trials.size(), "trial"), duration(report.seconds),
             chosen_count(report), count_of(report.members, "network"));
  text += tr("score   {} {} (standard error {}) on {} set aside; a constant has {}\n",
             report.metric, rounded(report.validation_loss), roughly(report.validation_error),
             count_of(report.validation_rows, "row"), rounded(report.constant_loss));
  text += aim_line(report.aim);
  text += tr("best    {}\n", flags_of(report.trials.front().recipe));
  return model_path.empty() ? text : text + tr("saved   {}\n", printable(model_path));
}

std::string as_text(const std::vector<Device>& devices) {
  std::string text;
  for (const Device& device : devices) {
    std::vector<std::string> facts = {device.capability, device.driver};
    if (device.memory > 0) {
      const std::string size = byte_size(static_cast<double>(device.memory));
      facts.insert(facts.begin(), device.id == "cpu" ? tr("{} free", size) : size);
    }
    std::erase(facts, "");
    std::vector<std::string> lines = {device.name,
                                      fmt::format("{}", fmt::join(facts, translated(", ")))};
    if (!device.usable) {
      lines.push_back(tr("cannot be used: {}", device.reason));
    } else if (!device.gpu && device.id != "cpu") {
      lines.emplace_back(tr("not a GPU, so it is used only if --device names it"));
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
  if (const auto& interval = evaluation.interval) {
    rows.push_back(
        {"coverage", rounded(interval->coverage), tr("of {} intended", interval->share)});
    rows.push_back({"interval_width", rounded(interval->width)});
  }
  if (evaluation.threshold)
    rows.push_back({tr("threshold"), fmt::to_string(*evaluation.threshold)});
  return aligned(rows);
}

std::string as_text(const std::vector<Effect>& effects) {
  TextRows rows = {{tr("mean"), tr("column")}};
  for (const Effect& effect : effects)
    rows.push_back({rounded(effect.strength), printable(effect.column)});
  return tr("size of each column's contribution to a prediction\n{}", aligned(rows));
}
std::string as_text(const Importance& importance) {
  TextRows rows = {{tr("mean"), tr("spread"), tr("column")}};
  for (const Importance::Column& column : importance.columns) {
    const Estimate& rise = column.scores.at(importance.metric);
    rows.push_back({rounded(rise.mean), rounded(rise.spread), printable(column.name)});
  }
  return tr("rise in {} when a column is shuffled ({}, {})\n{}", importance.metric,
            count_of(importance.rows, "row"), count_of(importance.repeats, "repeat"),
            aligned(rows));
}

std::string as_text(const Inspection& inspection) {
  TextRows layout = {{tr("rows"), grouped(inspection.rows)}};
  if (inspection.files > 1) layout.push_back({tr("files"), grouped(inspection.files)});
  if (inspection.format != "csv") layout.push_back({tr("format"), inspection.format});
  if (inspection.sheet) layout.push_back({tr("sheet"), printable(*inspection.sheet)});
  layout.push_back({tr("header"), inspection.has_header ? tr("yes") : tr("no")});
  if (inspection.format == "csv") {
    layout.push_back({tr("delimiter"), delimiter_name(inspection.delimiter)});
    layout.push_back({tr("encoding"), inspection.encoding});
  }
  if (inspection.compression != "none")
    layout.push_back({tr("compression"), inspection.compression});
  if (inspection.skipped_lines > 0)
    layout.push_back(
        {tr("skipped"), tr("{} above the table", count_of(inspection.skipped_lines, "line"))});

  TextRows columns = {{"#", tr("column"), tr("kind"), tr("missing"), tr("distinct"), tr("mean")}};
  for (const Inspection::Column& column : inspection.columns) {
    columns.push_back({std::to_string(columns.size()), printable(column.name),
                       kind_name(column.kind), grouped(column.missing), grouped(column.distinct),
                       column.mean ? rounded(*column.mean) : "", remarks(column)});
  }
  TextRows preview = inspection.preview;
  for (auto& row : preview) std::ranges::transform(row, row.begin(), quote);
  return aligned(layout) + "\n" + aligned(columns) +
         (preview.empty() ? "" : "\n" + aligned(preview));
}

std::string as_text(const ModelSummary& summary) {
  TextRows facts = {{tr("task"), summary.task == Task::regression
                                     ? tr("regression of {}", quote(summary.target))
                                     : tr("classification of {}", quote(summary.target))}};
  if (!summary.labels.empty()) facts.push_back({tr("labels"), quote_list(summary.labels, 30)});
  if (summary.labels.size() == 2) facts.push_back({tr("positive"), quote(summary.positive)});
  if (summary.metric) facts.push_back({tr("metric"), std::string(name_of(*summary.metric))});
  if (summary.threshold) facts.push_back({tr("threshold"), fmt::to_string(*summary.threshold)});
  if (summary.interval_rows > 0)
    facts.push_back(
        {tr("intervals"), tr("from the errors of {}", count_of(summary.interval_rows, "row"))});
  for (const ModelSummary::Bag& bag : summary.bags) {
    std::string text = tr("{} {}, {}", fmt::join(bag.widths, "-"), name_of(bag.activation),
                          count_of(bag.parameters, "weight"));
    if (summary.bags.size() > 1)
      text +=
          tr("; {}, {:.0f}% of the prediction", count_of(bag.members, "member"), 100 * bag.weight);
    facts.push_back({tr("network"), text});
  }
  facts.push_back({tr("members"), grouped(summary.members)});
  facts.push_back({tr("rows"), grouped(summary.rows)});

  TextRows columns = {{"#", tr("column"), tr("kind")}};
  for (const ModelSummary::Column& column : summary.columns) {
    columns.push_back({std::to_string(columns.size()), printable(column.name),
                       column.used ? kind_name(column.kind) : "",
                       std::string(translated(column.reason))});
  }
  return aligned(facts) + "\n" + aligned(columns);
}

}  // namespace sprat::report
