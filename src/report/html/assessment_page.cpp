#include "report/recorders.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/arithmetic.h"
#include "base/text.h"
#include "report/html/effects.h"
#include "report/html/page.h"
#include "report/text/format.h"

namespace sprat::report {
namespace {

constexpr std::size_t most_bars = 100;
constexpr std::size_t most_matrix_labels = 26;
constexpr std::size_t most_listed_labels = 100;
constexpr std::size_t most_mistakes = 10;

double ratio(std::size_t part, std::size_t whole) {
  return static_cast<double>(part) / static_cast<double>(whole);
}

std::string percent(std::size_t part, std::size_t whole) {
  return whole == 0 ? tr("none") : fmt::format("{:.1f}%", 100 * ratio(part, whole));
}

void show_importance(Page& page, const Importance& importance) {
  std::vector<Page::Bar> bars;
  for (const Importance::Column& column : importance.columns) {
    const Estimate& rise = column.scores.at(importance.metric);
    if (bars.size() < most_bars)
      bars.push_back({column.name, rise.mean, rise.spread, with_spread(rise)});
  }
  page.heading(tr("Importance"));
  page.bars(tr("Rise in {} when a column is shuffled", metric_name(importance.metric)), bars);
  if (bars.size() < importance.columns.size()) {
    page.paragraph(tr("--json lists the other {}.",
                      count_of(importance.columns.size() - bars.size(), "column")));
  }
  page.paragraph(
      tr("The mean and standard deviation of {} on {}. This is what the model relies on, not what "
         "causes the target. Columns that say the same thing share their importance.",
         count_of(importance.repeats, "shuffle"), count_of(importance.rows, "row")));
}

struct LabelCounts {
  std::size_t actual = 0;
  std::size_t predicted = 0;
  std::size_t right = 0;

  std::size_t mistakes() const { return actual + predicted - 2 * right; }
};

/// At most `limit` of the labels, in their own order: those that are most often mixed up.
std::vector<std::size_t> most_confused(const std::vector<LabelCounts>& counts, std::size_t limit) {
  std::vector<std::size_t> labels(counts.size());
  std::iota(labels.begin(), labels.end(), 0);
  std::ranges::stable_sort(labels, std::greater(), [&](std::size_t label) {
    return std::pair(counts[label].mistakes(), counts[label].actual);
  });
  labels.resize(std::min(labels.size(), limit));
  std::ranges::sort(labels);
  return labels;
}

void show_matrix(Page& page, const Assessment& assessment, const std::vector<std::string>& labels,
                 const std::vector<LabelCounts>& counts) {
  const std::vector<std::size_t> shown = most_confused(counts, most_matrix_labels);
  const std::size_t side = shown.size();
  Page::Matrix matrix = {tr("Rows by actual and predicted label"), tr("actual"), tr("predicted")};
  matrix.cells.resize(side * side, {.text = side <= 6 ? "0" : ""});
  std::vector<std::size_t> place(labels.size(), side);
  for (const std::size_t label : shown) {
    place[label] = matrix.names.size();
    matrix.names.push_back(labels[label]);
  }
  for (const auto& [actual, predicted, rows] : assessment.confusion) {
    if (place[actual] == side || place[predicted] == side) continue;
    matrix.cells[place[actual] * side + place[predicted]] = {
        // The root lets a mistake of a few per cent show.
        grouped(rows), std::sqrt(ratio(rows, counts[actual].actual)),
        tr("{} of {} predicted as {}", percent(rows, counts[actual].actual), quote(labels[actual]),
           quote(labels[predicted]))};
  }
  page.matrix(matrix);
  std::string remark = tr("A cell's shade grows with its share of the actual label's rows.");
  if (side < labels.size()) {
    remark += tr(" Of {} labels, these {} are in the most mistakes.", grouped(labels.size()), side);
  }
  page.paragraph(remark);
}

void show_mistakes(Page& page, const Assessment& assessment,
                   const std::vector<std::string>& labels) {
  std::vector<Assessment::Confusion> worst(most_mistakes);
  const auto weight = [](const Assessment::Confusion& pair) {
    return pair.actual == pair.predicted ? 0 : pair.rows;
  };
  std::ranges::partial_sort_copy(assessment.confusion, worst, std::greater(), weight, weight);
  TextRows rows;
  for (const Assessment::Confusion& pair : worst) {
    if (weight(pair) > 0)
      rows.push_back({labels[pair.actual], labels[pair.predicted], grouped(pair.rows)});
  }
  if (rows.empty()) return;
  page.subheading(tr("Commonest mistakes"));
  page.table({{tr("Actual")}, {tr("Predicted")}, {tr("Rows"), true}}, rows);
}

void show_confusion(Page& page, const Assessment& assessment,
                    const std::vector<std::string>& labels) {
  std::vector<LabelCounts> counts(labels.size());
  for (const auto& [actual, predicted, rows] : assessment.confusion) {
    counts[actual].actual += rows;
    counts[predicted].predicted += rows;
    if (actual == predicted) counts[actual].right = rows;
  }
  page.heading(tr("Confusion"));
  show_matrix(page, assessment, labels, counts);
  if (labels.size() > 6) show_mistakes(page, assessment, labels);

  TextRows rows;
  for (const std::size_t label : most_confused(counts, most_listed_labels)) {
    const LabelCounts& own = counts[label];
    rows.push_back({labels[label], grouped(own.actual), grouped(own.predicted),
                    percent(own.right, own.actual), percent(own.right, own.predicted)});
  }
  page.subheading(rows.size() == labels.size()
                      ? tr("By label")
                      : tr("The {} labels in the most mistakes", rows.size()));
  page.table({{tr("Label")},
              {tr("Rows"), true},
              {tr("Predicted"), true},
              {tr("Recall"), true},
              {tr("Precision"), true}},
             rows);
}

void show_precision_recall(Page& page, const Assessment& assessment, const ModelSummary& model) {
  const std::vector<OperatingPoint>& points = assessment.precision_recall;
  const Evaluation& evaluation = assessment.evaluation;
  std::vector<Point> curve;
  TextRows rows;
  for (const OperatingPoint& point : points) {
    curve.push_back({100 * point.recall, 100 * point.precision});
    if (10 * point.recall + 1e-9 < static_cast<double>(rows.size() + 1)) continue;
    // Just below it, so that the row which has it is among those that it finds.
    rows.push_back({fmt::format("{:.6g}", point.threshold * (1 - 1e-5)),
                    fmt::format("{:.1f}%", 100 * point.recall),
                    fmt::format("{:.1f}%", 100 * point.precision)});
  }
  const double chance = 100 * evaluation.baseline.at("average_precision");
  page.heading(tr("Precision and recall"));
  page.plot({.title = tr("Finding {}, as the threshold falls", quote(model.positive)),
             .x = {tr("recall"), Axis::Unit::percent},
             .y = {tr("precision"), Axis::Unit::percent, Axis::Scale::linear, {0, 100}},
             .series = {{tr("chance"), {{0, chance}, {100, chance}}, Series::Stroke::dashed, 7},
                        {tr("the model"), curve, Series::Stroke::solid, 0}},
             .x_markers = {{100 * evaluation.scores.at("recall"),
                            tr("threshold {}", evaluation.threshold.value_or(0.5))}}});
  page.paragraph(
      tr("Recall is the share of its rows that are found, and precision the share of those named "
         "that are "
         "right. --threshold moves along the curve."));
  page.table({{tr("Threshold"), true}, {tr("Recall"), true}, {tr("Precision"), true}}, rows);
}

void show_calibration(Page& page, const Assessment& assessment, const ModelSummary& model) {
  const bool binary = model.labels.size() == 2;
  std::vector<Point> curve;
  TextRows rows;
  double gap = 0;
  for (const Outcome& bin : assessment.calibration) {
    curve.push_back({100 * bin.predicted, 100 * bin.actual});
    rows.push_back({fmt::format("{:.1f}%", 100 * bin.predicted),
                    fmt::format("{:.1f}%", 100 * bin.actual), grouped(bin.rows)});
    gap += std::abs(bin.actual - bin.predicted) * ratio(bin.rows, assessment.evaluation.rows);
  }
  page.heading(tr("Calibration"));
  page.plot({.title = binary ? tr("Probability of {}", quote(model.positive))
                             : tr("Probability of the likeliest label"),
             .x = {tr("predicted"), Axis::Unit::percent},
             .y = {tr("observed"), Axis::Unit::percent},
             .series = {{tr("perfect"), {{0, 0}, {100, 100}}, Series::Stroke::dashed, 7},
                        {tr("the model"), curve, Series::Stroke::solid, 0}}});
  page.paragraph(
      tr("Rows are pooled by tenths of probability. Predicted and observed differ by {:.1f} points "
         "for the average row. A tenth with few rows may stray by chance.",
         100 * gap));
  page.table({{tr("Predicted"), true}, {tr("Observed"), true}, {tr("Rows"), true}}, rows);
}

/// The mean of each of some equal runs of `points`.
std::vector<Point> run_means(const std::vector<Point>& points) {
  const std::size_t runs = std::min<std::size_t>(points.size() / 20, 20);
  std::vector<Point> means(runs);
  for (std::size_t run = 0; run < runs; ++run) {
    const Range range = share(points.size(), run, runs);
    for (std::size_t at = range.begin; at < range.end; ++at) {
      means[run].x += points[at].x / static_cast<double>(range.size());
      means[run].y += points[at].y / static_cast<double>(range.size());
    }
  }
  return means;
}

void show_residuals(Page& page, const Assessment& assessment, const ModelSummary& model) {
  std::vector<Point> pairs;
  std::vector<Point> residuals;
  std::vector<double> errors;
  for (const Outcome& row : assessment.residuals) {
    pairs.push_back({row.predicted, row.actual});
    errors.push_back(row.actual - row.predicted);
    residuals.push_back({row.predicted, errors.back()});
  }
  const double least = pairs.front().x;
  const double most = pairs.back().x;
  page.heading(tr("Residuals"));
  page.plot({.title = tr("Actual and predicted {}", quote(model.target)),
             .x = {tr("predicted")},
             .y = {tr("actual")},
             .series = {{tr("a row"), pairs, Series::Stroke::dots},
                        {tr("perfect"), {{least, least}, {most, most}}, Series::Stroke::dashed}}});
  Plot plot = {.title = tr("Residuals"),
               .x = {tr("predicted")},
               .y = {tr("actual less predicted")},
               .series = {{tr("a row"), residuals, Series::Stroke::dots}},
               .y_markers = {{0, ""}}};
  if (std::vector<Point> means = run_means(residuals); means.size() > 1)
    plot.series.push_back({tr("mean of similar predictions"), std::move(means)});
  page.plot(plot);

  std::ranges::sort(errors);
  std::vector<Page::Column> columns = {{tr("Percentile")}};
  std::vector<std::string> cells = {tr("Residual")};
  for (const std::size_t rank : {1, 5, 25, 50, 75, 95, 99}) {
    columns.push_back({std::to_string(rank), true});
    cells.push_back(rounded(errors[(rank * (errors.size() - 1) + 50) / 100]));
  }
  page.table(columns, {cells});
  if (errors.size() < assessment.evaluation.rows) {
    page.paragraph(
        tr("The plots and the percentiles show {} rows, drawn at random.", grouped(errors.size())));
  }
}

}  // namespace

void write_assessment(const std::string& path, const Assessment& assessment,
                      const ModelSummary& model, const std::string& program,
                      const std::string& data) {
  const Evaluation& evaluation = assessment.evaluation;
  Page page(tr("Scores on {}", file_name(data)),
            tr("{}, predicting {}", program, quote(model.target)));
  std::vector<Page::Fact> facts = {{tr("Rows"), grouped(evaluation.rows)}};
  for (const auto& [name, score] : evaluation.scores)
    facts.push_back({score_title(name), rounded(score)});
  page.facts(facts);
  page.warnings(evaluation.warnings);

  std::vector<Page::Column> titles = {{""}};
  TextRows baseline = {{model.task == Task::regression ? tr("Always the mean")
                                                       : tr("Always the shares of the labels")}};
  for (const auto& [name, score] : evaluation.baseline) {
    titles.push_back({score_title(name), true});
    baseline[0].push_back(rounded(score));
  }
  page.table(titles, baseline);

  if (const auto& interval = evaluation.interval) {
    page.paragraph(tr("Intervals for {:.4g}% hold {:.1f}% of the rows. Their mean width is {}.",
                      100 * interval->share, 100 * interval->coverage, rounded(interval->width)));
  }

  if (assessment.importance) show_importance(page, *assessment.importance);
  if (model.task == Task::classification) {
    show_confusion(page, assessment, model.labels);
    if (!assessment.precision_recall.empty()) show_precision_recall(page, assessment, model);
    show_calibration(page, assessment, model);
  } else {
    show_residuals(page, assessment, model);
  }
  if (!assessment.effects.empty()) show_effects(page, assessment.effects, model);
  page.save(path);
}

}  // namespace sprat::report
