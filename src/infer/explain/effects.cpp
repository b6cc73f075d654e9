#include "infer/explain/effects.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "infer/run/model_runner.h"

namespace sprat::infer {
namespace {

constexpr std::size_t most_effect_points = 20;

void add_to_mean(Effect::Point& point, double value, double contribution) {
  const auto rows = static_cast<double>(++point.rows);
  point.value += (value - point.value) / rows;
  point.contribution += (contribution - point.contribution) / rows;
}

/// Runs of about equal length, which do not part equal values.
std::vector<Effect::Point> by_value(std::vector<std::pair<double, double>> pairs) {
  std::ranges::sort(pairs);
  std::vector<Effect::Point> points;
  const std::size_t run = divide_up(pairs.size(), most_effect_points);
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    if (at == 0 || (points.back().rows >= run && pairs[at].first != pairs[at - 1].first))
      points.emplace_back();
    add_to_mean(points.back(), pairs[at].first, pairs[at].second);
  }
  return points;
}

/// Levels that the model does not know are left out.
std::vector<Effect::Point> by_level(const std::vector<std::pair<double, double>>& pairs,
                                    const std::vector<std::string>& levels) {
  std::map<std::size_t, Effect::Point> known;
  for (const auto& [level, contribution] : pairs) {
    if (const auto index = static_cast<std::size_t>(level); index < levels.size())
      add_to_mean(known.try_emplace(index, Effect::Point{.level = levels[index]}).first->second, 0,
                  contribution);
  }
  std::vector<Effect::Point> points;
  points.reserve(known.size());
  for (auto& entry : known) points.push_back(std::move(entry.second));
  std::ranges::stable_sort(points, std::greater(), &Effect::Point::rows);
  points.resize(std::min(points.size(), most_effect_points));
  return points;
}

}  // namespace

std::vector<Effect> measure_effects(const CompiledModel& compiled, const MatchedTable& sample,
                                    Context& context) {
  const features::Encoding& encoding = compiled.data().encoding;
  const features::Encoder encoder(encoding, sample.table, sample.places);
  std::vector<std::uint32_t> rows(sample.table.rows);
  std::iota(rows.begin(), rows.end(), 0);
  const std::vector<double> contributions = ModelRunner(compiled, {.explain = true}, context)
                                                .run(sample.table, encoder, rows)
                                                .contributions;

  std::vector<Effect> effects;
  for (std::size_t index = 0; index < encoding.columns.size(); ++index) {
    const features::SourceColumn& source = encoding.columns[index];
    if (!source.used) continue;
    Effect effect = {source.name, source.kind};
    table::Cells cells(sample.table.columns[*sample.places[index]]);
    std::vector<std::pair<double, double>> pairs;
    for (const std::uint32_t row : rows) {
      const double contribution = contributions[row * compiled.inputs().size() + effects.size()];
      effect.strength += std::abs(contribution) / static_cast<double>(rows.size());
      if (cells.is_missing(row)) {
        add_to_mean(effect.missing, 0, contribution);
      } else if (source.kind == ColumnKind::category) {
        pairs.emplace_back(static_cast<double>(encoder.levels(index)[cells.code(row)]),
                           contribution);
      } else if (source.kind != ColumnKind::text) {
        pairs.emplace_back(cells.number(row), contribution);
      }
    }
    effect.points = source.kind == ColumnKind::category ? by_level(pairs, source.levels)
                                                        : by_value(std::move(pairs));
    effects.push_back(std::move(effect));
  }
  std::ranges::stable_sort(effects, std::greater(), &Effect::strength);
  return effects;
}

}  // namespace sprat::infer
