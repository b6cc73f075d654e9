// Finding the header among the first records, below any titles.
#include <algorithm>
#include <optional>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "table/csv/header_sniffer.h"

namespace sprat::table {
namespace {

/// The width without a separator that ends every row but not the header.
std::size_t width_of_header(const Sample& sample) {
  const std::vector<Record>& records = sample.records;
  const auto first = std::find_if(records.begin(), records.end(), [&](const Record& record) {
    return record.cells.size() == sample.width;
  });
  if (first == records.begin() || sample.width < 3) return sample.width;
  const bool trailing = std::all_of(first - 1, records.end(), [&](const Record& record) {
    return record.fits(sample.width - 1);
  });
  return sample.width - trailing;
}

/// Moves past titles that a spreadsheet has padded to full width, export details, and a row of
/// group names above the column names.
std::size_t skip_padded_titles(const Sample& sample, const HeaderSniffer& sniffer,
                               std::size_t width, std::size_t first, bool expects_captions) {
  const std::vector<Record>& records = sample.records;
  std::size_t fullest = 0;
  for (std::size_t index = first; index + 1 < records.size() && index < first + 30; ++index) {
    const Record& record = records[index];
    const bool naming = sniffer.any_typed() ? sniffer.is_naming(record)
                                            : record.fits(width) && width > 2 && fullest <= 1;
    const std::size_t distinct = record.distinct();
    const bool set_apart = width == 2 && record.after_blank && record.values() == 0;
    if (naming && (distinct > fullest || (distinct == fullest && set_apart)) &&
        !sniffer.is_sparse_row(record))
      first = index;
    const bool detail = record.filled() <= 2 && !record.cells[0].is_value();
    if (!naming && !detail) {
      // A table without a header, below titles that fill few of its columns.
      const Record& top = records[first];
      const bool titles = top.values() == 0 && !top.cells[0].text().empty() && width > 2 &&
                          (fullest == 1 || (2 * fullest <= width && record.after_blank));
      if (titles && expects_captions && record.fits(width) && !sniffer.is_sparse_row(top))
        first = index;
      break;
    }
    fullest = std::max(fullest, distinct);
  }
  return first;
}

std::optional<std::size_t> find_known_header(const Sample& sample, std::size_t width,
                                             const LayoutHints& hints) {
  for (std::size_t index = 0; index < sample.records.size(); ++index) {
    const Record& record = sample.records[index];
    if (!record.fits(width)) continue;
    if (record.values() < record.filled() && record.names_inputs(hints)) return index;
    if (record.values() > 1) break;  // That is a row, and a later header is a copy.
  }
  return std::nullopt;
}

/// R's write.table leaves out the name of its first column, the row names.
bool is_short_header(const Sample& sample, std::size_t index, std::size_t width) {
  const std::vector<Record>& records = sample.records;
  const Record& record = records[index];
  if (record.cells.size() + 1 != width || record.values() > 0 || records.size() < index + 3 ||
      records[index + 1].after_blank || (width == 2 && !record.text.starts_with('"'))) {
    return false;
  }
  std::unordered_set<std::string_view> row_names;
  for (std::size_t row = index + 1; row < records.size(); ++row) {
    const SampleCell& cell = records[row].cells[0];
    const bool name = cell.form == Form::word || cell.form == Form::whole;
    if (!name || !row_names.insert(cell.text()).second) return false;
  }
  return true;
}

bool is_units_row(const Record& record, const HeaderSniffer& sniffer) {
  if (!sniffer.is_naming(record) || record.values() > 0 || sniffer.is_sparse_row(record))
    return false;
  const std::size_t words = sniffer.contrast(record).words;
  return words > 1 || record.filled() == 1;
}

}  // namespace

HeaderChoice choose_header(const Sample& sample, const Record* commented,
                           const ReadOptions& options, const LayoutHints* hints) {
  const std::vector<Record>& records = sample.records;
  const std::size_t width = width_of_header(sample);
  const Rules rules = {options.rules};
  const HeaderSniffer sniffer(sample, width, rules);
  const bool by_schema = hints != nullptr && rules.keeps_doubtful_rows();
  // In a file to predict, a line that could be a row is one, unless training had such lines too.
  const bool expects_captions = !by_schema || !hints->every_row || hints->had_captions;
  std::size_t first = 0;
  while (!records[first].fits(width)) ++first;
  if (!options.skip_lines && options.header != false) {
    const auto named = by_schema ? find_known_header(sample, width, *hints) : std::nullopt;
    first = named ? *named : skip_padded_titles(sample, sniffer, width, first, expects_captions);
  }
  const Record& top = records[first];
  const HeaderGuess guess = sniffer.guess(top, hints);
  const bool evident = guess.header && guess.sure && (sniffer.any_typed() || hints != nullptr);

  if (!evident && options.header != false) {
    if (first > 0 && is_short_header(sample, first - 1, width)) {
      return {width, first - 1, first, &records[first - 1]};
    }
    if (first == 0 && commented != nullptr && commented->fits(width) && commented->values() == 0 &&
        (width > 1 || sniffer.any_typed()) && (!guess.header || sample.delimiter != ' ')) {
      return {width, 0, 0, commented};
    }
  }

  // Above a header, any line may be a title. Above a row, a line with several fields or a value
  // belongs to a ragged table: starting there has it reported.
  const bool header = options.header.value_or(guess.header);
  const std::size_t fitting = first;
  while (first > 0) {
    const Record& above = records[first - 1];
    const bool title = evident || records[first].after_blank || above.text.starts_with('#') ||
                       (above.values() == 0 && (above.filled() == 1 || sample.delimiter == ' '));
    if (title && !options.skip_lines) break;
    --first;
  }
  if (first != fitting) {
    const Record& start = records[first];
    if (!options.header.value_or(start.values() == 0)) return {width, first, first};
    return {start.cells.size(), first, first + 1, &start};
  }

  HeaderChoice choice{width, first, first + header, header ? &top : nullptr,
                      guess.sure || options.header.has_value()};
  while (header && expects_captions && choice.body + 1 < records.size() &&
         choice.body < first + 3 && width > 1 && is_units_row(records[choice.body], sniffer) &&
         (hints == nullptr || !HeaderSniffer::has_known_level(records[choice.body], *hints))) {
    ++choice.body;
  }
  return choice;
}

}  // namespace sprat::table
