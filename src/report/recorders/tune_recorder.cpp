#include "report/recorders.h"

#include <algorithm>
#include <map>

#include "base/language.h"
#include "report/text/format.h"
#include "report/text/leaderboard.h"

namespace sprat::report {
namespace {

constexpr std::size_t most_trials_on_page = 50;

void show_score(Page& page, const TuneReport& report) {
  page.facts({{tr("Rows"), grouped(report.rows)},
              {tr("Trials"), grouped(report.trials.size())},
              {tr("Networks kept"), grouped(report.members)},
              {tr("Device"), report.device},
              {tr("Time"), duration(report.seconds)},
              {score_title(report.metric), rounded(report.validation_loss)}});
  page.paragraph(
      tr("That score is from {} that were set aside before the search, and has a standard error of "
         "{}. A constant has {} on them. Lower is better.",
         count_of(report.validation_rows, "row"), roughly(report.validation_error),
         rounded(report.constant_loss)));
  if (report.interrupted)
    page.callout(Page::Tone::warning, tr("The search was interrupted"),
                 {tr("This is the best so far.")});
}

void show_model(Page& page, const TuneReport& report) {
  std::vector<Page::Share> shares;
  for (const Trial& trial : report.trials) {
    if (trial.weight > 0) shares.push_back({tr("trial {}:", trial.number), trial.weight});
  }
  std::ranges::stable_sort(shares, std::greater(), &Page::Share::amount);
  page.heading(tr("The model"));
  page.share_bar(tr("Each trial's share of the prediction"), shares);
  page.paragraph(tr("To train the best trial alone, give sprat train these flags."));
  std::string flags = flags_of(report.trials.front().recipe);
  for (std::size_t end = 72; end < flags.size(); end += 72) {
    end = flags.rfind(" --", end);
    flags.insert(end, " \\\n ");
  }
  page.preformatted(flags);
}

void show_leaderboard(Page& page, const TuneReport& report) {
  TextRows rows = leaderboard(report, most_trials_on_page);
  std::vector<Page::Column> columns;
  for (const std::string& title : rows.front()) columns.push_back({title, true});
  rows.erase(rows.begin());
  page.heading(tr("Leaderboard"));
  page.paragraph(tr(
      "The better trials of each round go on to the next, which trains them more. So a loss "
      "compares only with those of its own round. These losses chose the trials, and flatter the "
      "leaders a little. Under hidden, 3x64 is three layers of 64."));
  page.table(columns, rows);
  if (rows.size() < report.trials.size())
    page.paragraph(tr("--json lists {} more.", grouped(report.trials.size() - rows.size())));
}

void show_rounds(Page& page, const TuneReport& report) {
  std::map<std::size_t, std::vector<const Trial*>> rounds;
  for (const Trial& trial : report.trials) rounds[trial.round].push_back(&trial);
  Plot plot = {.title = tr("Each trial, in the last round that it finished"),
               .x = {.label = tr("learning rate"), .scale = Axis::Scale::log},
               .y = {metric_name(report.metric)}};
  // A trial that is far behind would flatten the rest.
  const double ceiling = 1.25 * std::max(report.constant_loss, report.validation_loss);
  std::size_t unseen = 0;
  for (const auto& [round, trials] : rounds) {
    Series& series = plot.series.emplace_back();
    series.name = tr("round {}", round);
    series.stroke = Series::Stroke::dots;
    for (const Trial* trial : trials) {
      if (trial->loss && *trial->loss < ceiling)
        series.points.push_back({trial->recipe.lr, *trial->loss});
    }
    unseen += trials.size() - series.points.size();
    std::ranges::sort(series.points, {}, &Point::x);
  }
  if (unseen == report.trials.size()) return;
  page.plot(plot);
  if (unseen > 0) {
    page.paragraph(tr("Not shown: {} that diverged or did far worse than a constant.",
                      count_of(unseen, "trial")));
  }
}

}  // namespace

TuneRecorder::TuneRecorder(const std::optional<std::string>& page, const std::string& program,
                           const std::string& data, Observer& next)
    : Recorder({.page = page}, program, next), title_(tr("Tuning on {}", file_name(data))) {}

void TuneRecorder::on_search(const SearchProgress& progress) {
  next().on_search(progress);
  if (!recording() || !progress.best_loss) return;
  const Point now = {seconds(), *progress.best_loss};
  if (!leaders_.empty()) leaders_.back().x = now.x;
  if (leaders_.empty() || leaders_.back().y != now.y) leaders_.insert(leaders_.end(), 2, now);
}

void TuneRecorder::finish(const TuneReport& report) {
  write_reports(title_, "", [&](Page& page) {
    show_score(page, report);
    show_warnings(page);
    show_model(page, report);
    show_leaderboard(page, report);
    page.heading(tr("The search"));
    if (!leaders_.empty()) {
      page.plot({.title = tr("The leading trial"),
                 .x = {.label = tr("time"), .unit = Axis::Unit::seconds, .include = {0}},
                 .y = {metric_name(report.metric)},
                 .series = {{"", leaders_}}});
    }
    show_rounds(page, report);
    show_usage(page);
    show_notes(page);
  });
}

}  // namespace sprat::report
