#include "report/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "sprat/names.h"
#include "system/files.h"

namespace sprat::report {
namespace {

/// {fmt} knows which characters take two cells, and tells by how much it pads.
std::size_t display_width(const std::string& text) {
  const std::size_t room = 2 * text.size() + 1;
  return room - (fmt::formatted_size("{:<{}}", text, room) - text.size());
}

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
  if (column.decimal == ',') return "decimal comma";
  return std::string(column.date_order ? name_of(*column.date_order) : "");
}

}  // namespace

std::string aligned(const TextRows& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()), 1);
    for (std::size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], display_width(row[i]));
  }
  std::string text;
  for (const auto& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("{:<{}}  ", row[i], widths[i]);
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::string rounded(double value) {
  if (std::isnan(value)) return "undefined";
  return std::abs(value) >= 1e4 && std::abs(value) < 1e15 ? fmt::format("{:.0f}", value)
                                                          : fmt::format("{:.4g}", value);
}

std::string roughly(double spread) {
  return spread >= 10 && spread < 1e15 ? fmt::format("{:.0f}", spread)
                                       : fmt::format("{:.2g}", spread);
}

std::string with_spread(const Estimate& estimate, std::string_view sign) {
  if (!std::isfinite(estimate.spread)) return rounded(estimate.mean);
  return fmt::format("{} {} {}", rounded(estimate.mean), sign, roughly(estimate.spread));
}

std::string score_title(const std::string& name) {
  static const std::map<std::string, std::string> titles = {
      {"log_loss", "Log loss"}, {"accuracy", "Accuracy"}, {"auc", "AUC"},
      {"rmse", "RMSE"},         {"mae", "MAE"},           {"r2", "R\xc2\xb2"}};
  return titles.at(name);
}

std::string metric_name(const std::string& metric) {
  return metric == "rmse" ? "RMSE" : "log loss";
}

std::string file_name(const std::string& path) {
  return system::path_text(system::as_path(path).filename());
}

std::string describe_folds(const CrossValidation& cv) {
  std::string text = count_of(cv.folds.size(), "fold");
  if (!cv.group_column.empty()) text += " of whole groups in " + quote(cv.group_column);
  if (!cv.time_column.empty()) text += ", forward in " + quote(cv.time_column);
  return text;
}

std::string as_text(const TrainReport& report, const std::string& model_path) {
  std::string text =
      fmt::format("trained {} in {}, final loss {}\n", count_of(report.steps, "step"),
                  duration(report.train_seconds), rounded(report.final_loss));
  if (const auto& scores = report.validation) {
    text += fmt::format("score   {} {} out of fold; a linear model has {}, a constant {}\n",
                        scores->metric, rounded(scores->model), rounded(scores->linear),
                        rounded(scores->constant));
  }
  if (report.cv) {
    TextRows rows;
    for (const auto& [name, score] : report.cv->scores)
      rows.push_back({"      ", name, with_spread(score, "+/-")});
    text += fmt::format("cv      mean and standard deviation over {}\n{}",
                        describe_folds(*report.cv), aligned(rows));
  }
  return model_path.empty() ? text : text + fmt::format("saved   {}\n", printable(model_path));
}

std::string as_text(const Evaluation& evaluation) {
  TextRows rows = {{"rows", grouped(evaluation.rows)}};
  for (const auto& [name, score] : evaluation.scores) rows.push_back({name, rounded(score)});
  return aligned(rows);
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
