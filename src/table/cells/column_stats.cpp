#include "table/cells/column_stats.h"

#include <algorithm>
#include <limits>

#include "table/cells/quantity.h"
#include "table/cells/units.h"

namespace sprat::table {
namespace {

void merge_forms(FormCounts& counts, const FormCounts& other) {
  for (std::size_t form = 0; form < form_count; ++form) {
    if (other.counts[form] > 0)
      counts.add(static_cast<Form>(form), other.firsts[form], other.counts[form]);
  }
}

bool is_unpadded(std::string_view date) {
  const std::string_view first = take_digits(date);
  return take_prefix(date, "/") && std::min(first.size(), take_digits(date).size()) == 1 &&
         !first.starts_with('0');
}

}  // namespace

std::size_t FormCounts::count(Forms forms) const {
  std::size_t sum = 0;
  for (std::size_t form = 0; form < form_count; ++form) {
    if (forms.contains(static_cast<Form>(form))) sum += counts[form];
  }
  return sum;
}

Example FormCounts::first(Forms forms) const {
  Example earliest{std::numeric_limits<std::size_t>::max()};
  for (std::size_t form = 0; form < form_count; ++form) {
    if (forms.contains(static_cast<Form>(form)) && counts[form] > 0 &&
        firsts[form].row < earliest.row)
      earliest = firsts[form];
  }
  return earliest;
}

const Annotations& ColumnStats::annotations() const {
  static const Annotations none;
  return annotations_ ? *annotations_ : none;
}

Annotations& ColumnStats::annotate() {
  if (!annotations_) annotations_ = std::make_unique<Annotations>();
  return *annotations_;
}

void ColumnStats::merge(const ColumnStats& other) {
  least = std::min(least, other.least);
  greatest = std::max(greatest, other.greatest);
  merge_forms(*this, other);
  if (!other.annotations_) return;
  Annotations& own = annotate();
  const Annotations& more = *other.annotations_;
  merge_forms(own.quantities, more.quantities);
  own.values.merge(more.values);
  own.units.merge(more.units);
  own.spaced_units += more.spaced_units;
  own.bounds += more.bounds;
  own.currencies.merge(more.currencies);
  own.percents += more.percents;
  own.dashes += more.dashes;
  own.accounting = own.accounting || more.accounting;
  own.offsets.merge(more.offsets);
  own.short_years = own.short_years || more.short_years;
  own.unpadded_dates = own.unpadded_dates || more.unpadded_dates;
}

double CellCounter::add(ColumnStats& stats, Example cell, std::size_t cells) const {
  const Cell found = classify(cell.text, decimal, missing, rules);
  if (found.digitless && is_letter(cell.text.front()) && is_letter(cell.text.back())) {
    keep(stats.add(Form::word, cell, cells));  // Not even an accountant's "USD -".
    return no_value;
  }
  if (found.form == Form::word && rules.reads_annotations()) {
    if (const Cell quantity = add_quantity(stats, cell, cells); quantity.form != Form::word)
      return quantity.value;
    if (is_dash(cell.text)) stats.annotate().dashes += cells;
  }
  keep(stats.add(found.form, cell, cells));
  add_sign(stats, found.unit, cell, cells);
  if (number_forms.contains(found.form) && cell.text.ends_with(')'))
    stats.annotate().accounting = true;
  if (found.offset) keep(stats.annotate().offsets.add(*found.offset, cell, cells));
  if (found.short_year) stats.annotate().short_years = true;
  if (found.form == Form::either_date && is_unpadded(cell.text))
    stats.annotate().unpadded_dates = true;
  return found.value;
}

void CellCounter::keep(Example* example) const {
  if (example != nullptr && copies != nullptr) example->text = copies->emplace_front(example->text);
}

void CellCounter::add_sign(ColumnStats& stats, std::string_view sign, Example cell,
                           std::size_t cells) const {
  if (sign == "%") {
    stats.annotate().percents += cells;
  } else if (!sign.empty()) {
    keep(stats.annotate().currencies.add(currency_name(sign), cell, cells));
  }
}

Cell CellCounter::add_quantity(ColumnStats& stats, Example cell, std::size_t cells) const {
  const std::optional<Quantity> quantity = split_quantity(cell.text);
  Cell found = quantity ? classify_number(quantity->number, decimal) : Cell{Form::word};
  if (found.form == Form::word) return found;
  Annotations& annotations = stats.annotate();
  keep(annotations.quantities.add(found.form, cell, cells));
  if (annotations.values.size() < many_quantities) {
    const std::optional<double> value = quantity->value('.');
    annotations.values.add(value ? *value : quantity->value(',').value_or(0), {}, cells);
  }
  if (!quantity->unit.empty()) {
    keep(annotations.units.add(quantity->unit, cell, cells));
    annotations.spaced_units += quantity->spaced ? cells : 0;
  }
  annotations.bounds += quantity->bound != Quantity::Bound::none ? cells : 0;
  annotations.accounting = annotations.accounting || quantity->dash;
  add_sign(stats, found.unit.empty() ? quantity->currency : found.unit, cell, cells);
  return found;
}

void Strays::add(std::size_t row, std::string_view text, std::size_t cells) {
  if (count == 0 || row < first_row) {
    first_row = row;
    first_text = text;
  }
  count += cells;
  texts.add(text, {}, cells);
}

void Strays::merge(const Strays& other) {
  if (other.count > 0 && (count == 0 || other.first_row < first_row)) {
    first_row = other.first_row;
    first_text = other.first_text;
  }
  count += other.count;
  texts.merge(other.texts);
}

}  // namespace sprat::table
