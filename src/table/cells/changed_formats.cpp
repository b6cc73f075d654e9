// The warnings for cells that are not written as a model's were.
#include "base/text.h"
#include "sprat/names.h"
#include "table/cells/column_warnings.h"
#include "table/cells/units.h"

namespace sprat::table {

void ColumnWarnings::review_changed_units(const ColumnState& state) {
  const CellFormat& format = state.column.format;
  const Annotations& seen = state.stats.annotations();
  const auto foreign = [&](std::string_view own) { return own != format.currency; };
  const std::string& usual = format.currency.empty() ? format.unit : format.currency;
  if (const auto* other = seen.currencies.commonest(foreign); other && !usual.empty()) {
    add("format_changed", state.column, other->first,
        tr("is in {}, but training was in {}. Nothing was converted.", other->key,
           printable(usual)));
  }
  const auto converted = [&](const std::string& own) {
    return !format.unit.empty() && own != format.unit && unit_factor(own, format.unit);
  };
  if (const auto* other = seen.units.commonest(converted)) {
    add("format_changed", state.column, other->first,
        tr("was converted to {}, as in training.", quote(format.unit)));
  }
}

void ColumnWarnings::review_changed_dates(const ColumnState& state) {
  const Column& column = state.column;
  const CellFormat& format = column.format;
  const ColumnStats& stats = state.stats;
  const Form rival =
      format.date_order == DateOrder::day_first ? Form::month_first : Form::day_first;
  if (state.plan.either_order && format.uses_order && stats.count(rival) > 0) {
    const std::string_view other =
        name_of(rival == Form::day_first ? DateOrder::day_first : DateOrder::month_first);
    add("format_changed", column, stats.first({rival}),
        tr("was read {0}, but {1} in training. Dates that fit both orders are read as in "
           "training; if they too are {0}, give --date-order {0}.",
           other, name_of(format.date_order)));
  }
  const std::size_t times = stats.count(Form::time);
  if (format.times_only ? stats.count(date_forms) > times : times > 0) {
    add("format_changed",
        format.times_only
            ? tr("column {} has dates, but had times of day alone in training.", quote(column.name))
            : tr("column {} has times of day alone, but had dates in training.",
                 quote(column.name)));
  }
}

}  // namespace sprat::table
