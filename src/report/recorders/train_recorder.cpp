#include "report/recorders.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/language.h"
#include "report/text.h"
#include "report/text/format.h"
#include "sprat/names.h"

namespace sprat::report {
namespace {

/// TensorBoard gets every step of a run this long, and means of equal stretches of a longer one.
constexpr std::size_t most_logged_steps = 5000;
/// However long a stretch is, a watcher sees news this often.
constexpr double longest_silence = 5;
constexpr std::size_t most_table_rows = 1000;

void show_first_rows(Page& page, const std::vector<Page::Column>& columns, TextRows rows) {
  const std::size_t hidden = rows.size() - std::min(rows.size(), most_table_rows);
  rows.resize(rows.size() - hidden);
  page.table(columns, rows);
  if (hidden > 0) page.paragraph(tr("The model file lists {} more.", grouped(hidden)));
}

void show_headlines(Page& page, const TrainReport& report) {
  page.facts({{tr("Rows"), grouped(report.rows)},
              {tr("Steps"), grouped(report.steps)},
              {tr("Members"), grouped(report.members)},
              {tr("Device"), report.device},
              {tr("Training time"), duration(report.train_seconds)},
              {tr("Final loss"), rounded(report.final_loss)}});
  if (const auto& scores = report.validation) {
    page.paragraph(
        tr("On rows that it did not train on, the model's {} is {}. A linear model has {}, and a "
           "constant {}. Lower is better.",
           metric_name(scores->metric), rounded(scores->model), rounded(scores->linear),
           rounded(scores->constant)));
  }
}

void show_cross_validation(Page& page, const CrossValidation& cv) {
  std::vector<Page::Fact> facts;
  std::vector<Page::Column> columns = {
      {tr("Fold"), true}, {tr("Trained on"), true}, {tr("Scored on"), true}};
  for (const auto& [name, score] : cv.scores) {
    facts.push_back({score_title(name), with_spread(score)});
    columns.push_back({score_title(name), true});
  }
  TextRows rows;
  for (const CrossValidation::Fold& fold : cv.folds) {
    rows.push_back({grouped(rows.size() + 1), grouped(fold.train_rows), grouped(fold.scored_rows)});
    for (const auto& [name, score] : fold.scores) rows.back().push_back(rounded(score));
  }
  page.heading(tr("Cross-validation"));
  page.facts(facts);
  page.paragraph(tr(
      "The mean and standard deviation over {}. Each fold trained a model of its own, without the "
      "rows that score it. The rest of this page is about the saved model, which had all rows.",
      describe_folds(cv)));
  page.table(columns, rows);
}

void show_columns(Page& page, const ModelSummary& model) {
  TextRows rows;
  for (const std::string& label : model.labels)
    rows.push_back(
        {label, model.labels.size() == 2 && label == model.positive ? tr("positive") : ""});
  if (!rows.empty()) {
    page.heading(tr("Labels of {}", quote(model.target)));
    show_first_rows(page, {}, std::exchange(rows, {}));
  }
  for (const ModelSummary::Column& column : model.columns) {
    rows.push_back({std::to_string(rows.size() + 1), column.name,
                    column.used ? kind_name(column.kind) : "",
                    column.used ? tr("input") : std::string(translated(column.reason))});
  }
  page.heading(tr("Columns"));
  show_first_rows(page, {{"#", true}, {tr("Name")}, {tr("Kind")}, {tr("Use")}}, std::move(rows));
}

}  // namespace

TrainRecorder::TrainRecorder(std::optional<std::string> log_steps, const ReportPaths& reports,
                             const std::string& program, const std::string& data, Observer& next)
    : Recorder(reports, program, next),
      step_log_(std::move(log_steps)),
      title_(tr("Training on {}", file_name(data))) {}

void TrainRecorder::on_progress(const Progress& progress, std::span<const double> losses) {
  next().on_progress(progress, losses);
  if (recording()) record(progress, losses);
  try {
    if (step_log_) step_log_->add(progress, losses, *this);
  } catch (const system::ClosedPipe&) {
    step_log_.reset();
    // Ctrl-C ends the pipe's reader too, and must still leave a model.
    if (!should_stop()) throw;
  } catch (const Error& error) {
    step_log_.reset();
    warn_unwritten(failures_.emplace_back(error));
  }
}

void TrainRecorder::record(const Progress& progress, std::span<const double> losses) {
  last_seconds_ = seconds();
  const auto epoch_at = [&](std::size_t step) {
    return static_cast<double>(step) / static_cast<double>(progress.steps_per_epoch);
  };
  std::size_t step = progress.step - losses.size();
  if (losses.empty()) {
    resumed_seconds_ = last_seconds_;
    training_.add({epoch_at(step - 1), progress.loss});
  }
  for (const double loss : losses) training_.add({epoch_at(step++), loss});
  if (progress.validation_loss) validation_.add({epoch_at(step), *progress.validation_loss});
  log([&](EventWriter& events) {
    log_losses(events, progress, losses);
    events.flush();  // Or a checkpoint could be ahead of the curve, and a kill would leave a gap.
  });
  last_ = progress;
}

void TrainRecorder::log_losses(EventWriter& events, const Progress& progress,
                               std::span<const double> losses) {
  // Not translated: tags.
  if (last_.step == 0) events.overlay("sprat train", {{"loss", "loss/"}});

  const std::size_t stretch = divide_up(progress.steps, most_logged_steps);
  const double logged_before = logged_at_;
  std::size_t done = progress.step - losses.size();
  for (const double loss : losses) {
    unlogged_sum_ += loss;
    ++done;
    if (++unlogged_steps_ >= stretch) log_mean(events, done);
  }
  if (last_seconds_ > logged_at_ + longest_silence) log_mean(events, done);
  const auto step = static_cast<std::int64_t>(done);
  if (progress.validation_loss) events.scalar("loss/validation", step, *progress.validation_loss);
  if (logged_at_ != logged_before)
    events.scalar("speed/rows_per_second", step, progress.rows_per_second);
}

void TrainRecorder::log_mean(EventWriter& events, std::size_t steps_done) {
  if (unlogged_steps_ == 0) return;
  events.scalar("loss/training", static_cast<std::int64_t>(steps_done - 1),
                unlogged_sum_ / static_cast<double>(unlogged_steps_));
  unlogged_steps_ = 0;
  unlogged_sum_ = 0;
  logged_at_ = last_seconds_;
}

void TrainRecorder::show_losses(Page& page, const std::string& measure) const {
  constexpr std::size_t most_means = 150;
  Plot plot = {.title = tr("Loss"), .x = {.label = tr("epoch"), .include = {0}}, .y = {measure}};
  std::vector<Point> steps = training_.extremes();
  if (const std::size_t stretch = training_.points_per_mean(most_means); stretch > 1) {
    plot.series = {{tr("each step"), std::move(steps), Series::Stroke::faint, 0},
                   {tr("training, mean of {} steps", grouped(stretch)), training_.means(most_means),
                    Series::Stroke::solid, 0}};
  } else {
    plot.series = {{tr("training"), std::move(steps)}};
  }
  const auto [lowest, highest] = std::ranges::minmax(plot.series.back().points, {}, &Point::y);
  if (lowest.y > 0 && highest.y > 30 * lowest.y) plot.y.scale = Axis::Scale::log;
  if (!validation_.empty())
    plot.series.push_back({tr("validation"), validation_.extremes(), Series::Stroke::solid, 1});

  page.heading(tr("Learning"));
  page.plot(plot);
  if (validation_.empty()) return;
  page.paragraph(
      tr("Both curves are means over the members. Each member is saved as it was at its own best "
         "validation, so a rise at the end does not reach the model."));
}

std::vector<Error> TrainRecorder::write_files(const std::string& outcome, bool with_reports,
                                              FunctionRef<void(Page&)> compose) {
  try {
    if (step_log_) step_log_->finish();
  } catch (const system::ClosedPipe&) {
    step_log_.reset();
  } catch (const Error& error) {
    failures_.push_back(error);
  }
  if (!with_reports) return failures_;
  try {
    log([&](EventWriter& events) { log_mean(events, last_.step); });
    write_reports(title_, outcome, compose);
  } catch (const Error& error) {
    failures_.push_back(error);
  }
  return failures_;
}

std::vector<Error> TrainRecorder::finish(const TrainReport& report, const ModelSummary& model,
                                         const std::string& model_path) {
  return write_files(as_text(report, model_path), true, [&](Page& page) {
    show_headlines(page, report);
    show_warnings(page);
    if (report.cv) show_cross_validation(page, *report.cv);
    show_losses(page, std::string(translated(model.loss)));

    const double training =
        resumed_seconds_ ? last_seconds_ - *resumed_seconds_ : report.train_seconds;
    const double before = std::max(0.0, last_seconds_ - training);
    const double after = seconds() - last_seconds_;
    show_usage(page, {{before, tr("training starts")}});
    const double folds = report.cv ? report.cv->seconds : 0;
    const double reading = std::max(0.0, before - folds);
    page.share_bar(tr("Where the time went"),
                   {{tr("reading and preparing"), reading, duration(reading)},
                    {tr("training"), training, duration(training)},
                    {tr("scoring and saving"), after, duration(after)},
                    {tr("cross-validation"), folds, duration(folds)}});
    show_notes(page);
    show_columns(page, model);
  });
}

std::vector<Error> TrainRecorder::finish(const Error& cause) {
  return write_files(tr("error: {}\n", cause.what()), !training_.empty(), [&](Page& page) {
    page.callout(Page::Tone::critical, tr("No model was saved"),
                 {tr("After {} of {}: {} {}", grouped(last_.step), count_of(last_.steps, "step"),
                     cause.what(), cause.hint())});
    show_warnings(page);
    show_losses(page, tr("loss"));
    show_usage(page);
    show_notes(page);
  });
}

}  // namespace sprat::report
