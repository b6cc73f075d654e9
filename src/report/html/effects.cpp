#include "report/html/effects.h"

#include <algorithm>
#include <span>

#include "report/text/format.h"
#include "table/values.h"

namespace sprat::report {
namespace {

constexpr std::size_t most_strength_bars = 20;
constexpr std::size_t most_drawn_effects = 8;

void show_effect(Page& page, const Effect& effect) {
  const std::string title = tr("What {} adds", quote(effect.column));
  if (effect.kind == ColumnKind::category || effect.points.size() <= 4) {
    std::vector<Page::Bar> bars;
    const auto add = [&](const Effect::Point& point, const std::string& name) {
      bars.push_back(
          {name, point.contribution, 0,
           fmt::format("{} ({})", rounded(point.contribution), count_of(point.rows, "row"))});
    };
    for (const Effect::Point& point : effect.points) {
      const table::CivilTime time = table::civil_time(point.value);
      add(point, effect.kind == ColumnKind::category ? point.level
                 : effect.kind == ColumnKind::date
                     ? fmt::format("{}-{:02}-{:02}", time.year, time.month, time.day)
                     : rounded(point.value));
    }
    if (effect.missing.rows > 0) add(effect.missing, tr("(missing)"));
    return page.bars(title, bars);
  }
  const bool dated = effect.kind == ColumnKind::date;
  const double span = effect.points.back().value - effect.points.front().value;
  const bool years = dated && span > 2 * table::seconds_per_day;
  Plot plot = {.title = title,
               .x = {years   ? tr("year")
                     : dated ? tr("hours from the first")
                             : effect.column},
               .y = {tr("contribution")},
               .series = {{}},
               .y_markers = {{0, ""}}};
  for (const Effect::Point& point : effect.points) {
    plot.series[0].points.push_back({years
                                         ? 1970 + point.value / (365.2425 * table::seconds_per_day)
                                     : dated ? (point.value - effect.points.front().value) / 3600
                                             : point.value,
                                     point.contribution});
  }
  if (effect.missing.rows > 0)
    plot.y_markers.push_back({effect.missing.contribution, tr("(missing)")});
  page.plot(plot);
}

}  // namespace

void show_effects(Page& page, const std::vector<Effect>& effects, const ModelSummary& model) {
  std::vector<Page::Bar> bars;
  for (const Effect& effect :
       std::span(effects).first(std::min(effects.size(), most_strength_bars)))
    bars.push_back({effect.column, effect.strength, 0, rounded(effect.strength)});
  page.heading(tr("What drives the predictions"));
  page.bars(model.task == Task::regression
                ? tr("Mean size of a column's contribution to {}", quote(model.target))
            : model.labels.size() == 2
                ? tr("Mean size of a column's contribution to the probability of {}",
                     quote(model.positive))
                : tr("Mean size of a column's contribution to the predicted label's probability"),
            bars);
  page.paragraph(tr(
      "A row's contributions add up to its prediction, less that of an average row. They show what "
      "the "
      "model does, not what causes the target. Each point or bar below is a mean over like rows."));
  for (const Effect& effect :
       std::span(effects).first(std::min(effects.size(), most_drawn_effects))) {
    if (!effect.points.empty() && effect.strength > effects[0].strength / 50)
      show_effect(page, effect);
  }
}

}  // namespace sprat::report
