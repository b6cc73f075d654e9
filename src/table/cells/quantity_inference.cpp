#include "table/cells/quantity_inference.h"

#include <algorithm>
#include <string>
#include <utility>

#include "table/cells/inference.h"
#include "table/cells/units.h"

namespace sprat::table {
namespace {

/// The cells whose unit converts to `unit`.
std::size_t convertible(const Annotations& seen, std::string_view unit) {
  std::size_t cells = 0;
  for (const auto& entry : seen.units.entries())
    cells += unit_factor(entry.key, unit) ? entry.count : 0;
  return cells;
}

/// The unit that the most cells convert to, or "" if they have multipliers such as k and M.
std::string likeliest_unit(const Annotations& seen) {
  std::string best;
  std::pair<std::size_t, std::size_t> most;
  for (const auto& entry : seen.units.entries()) {
    if (const std::pair cells(convertible(seen, entry.key), entry.count); cells > most) {
      most = cells;
      best = entry.key;
    }
  }
  // "12 m" and "300 K" measure something, unless they are "£12m" or beside "900k".
  const bool measures = seen.currencies.total() == 0 &&
                        (is_measure(best) || (best.size() == 1 && seen.spaced_units > 0));
  const std::size_t multiplied = convertible(seen, "");
  return multiplied > most.first || (multiplied == most.first && !measures) ? "" : best;
}

/// Whether cells that end in `unit` are quantities, and not labels such as 5A, 3G or 4K.
bool is_credible(const ColumnStats& stats, const std::string& unit, std::size_t present) {
  const Annotations& seen = stats.annotations();
  const std::size_t cells = convertible(seen, unit);
  if (5 * cells < 4 * seen.units.total()) return false;
  const std::size_t bare = stats.count(number_forms);
  const bool varied = seen.values.size() >= many_quantities;
  const bool fractions = seen.quantities.count(fraction_forms) > 0;
  const bool spaced = 2 * seen.spaced_units > cells;
  if (unit.empty()) {
    const auto has = [&](std::string_view name) {
      return seen.units.commonest([&](const auto& key) { return key == name; }) != nullptr;
    };
    if (bare > 0 && seen.units.size() == 1 && has("Cr")) return false;  // A ledger's credits.
    if (seen.currencies.total() > 0 || fractions || spaced) return true;
    // 6M may be months and 12B a flat, unless thousands lie between them and the bare numbers.
    return has("k") ? varied || bare > cells : varied && bare == 0 && seen.units.size() == 1;
  }
  // Nothing says that the bare numbers around a few such cells have the same unit.
  if (has_few_strays(bare + seen.bounds, present) && seen.bounds < cells) return false;
  const bool letter = unit.size() == 1 && !spaced;
  if (letter && is_upper(unit[0]) && (!is_measure(unit) || unit == "B")) return varied && fractions;
  if (is_measure(unit) && !letter) return seen.values.size() > 2 || bare > 0;
  return varied && (cells > bare || is_measure(unit));
}

void choose_unit(ColumnState& state, std::size_t present) {
  const Annotations& seen = state.stats.annotations();
  if (seen.units.entries().empty()) return;
  std::string unit = likeliest_unit(seen);
  if (state.request.kind != ColumnKind::number && !is_credible(state.stats, unit, present)) return;
  state.column.format.multipliers = unit.empty();
  state.column.format.unit = std::move(unit);
}

}  // namespace

void plan_quantities(ColumnState& state, std::size_t rows) {
  ColumnStats& stats = state.stats;
  const Annotations& seen = stats.annotations();
  CellFormat& format = state.column.format;
  if (!state.is_fixed() && state.rules.reads_annotations()) {
    choose_unit(state, rows - stats.count(Form::missing));
    if (const auto* currency = seen.currencies.commonest([](auto) { return true; }))
      format.currency = currency->key;
    format.dash_is_zero = seen.accounting;
  }

  const std::size_t quantities = seen.quantities.count(number_forms);
  if (quantities == 0) return;
  const bool converts = format.multipliers || !format.unit.empty();
  const std::size_t others = seen.units.total() - (converts ? convertible(seen, format.unit) : 0);
  // A few bounds with nothing between them are labels, as <=50K and >50K are.
  const bool labels = stats.count(number_forms) == 0 && seen.bounds == quantities &&
                      seen.values.size() < many_quantities;
  const bool numbers = others < quantities && (!labels || state.request.kind);
  for (std::size_t form = 0; form < form_count; ++form) {
    if (const std::size_t cells = seen.quantities.counts[form])
      stats.add(numbers ? static_cast<Form>(form) : Form::word, seen.quantities.firsts[form],
                cells);
  }
  state.plan.other_units = numbers ? others : 0;
}

}  // namespace sprat::table
