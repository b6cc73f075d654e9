// Choosing the delimiter.
#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "table/csv/sample.h"

namespace sprat::table {
namespace {

/// In order of preference: the rarer a character is within values, the more it says.
constexpr std::string_view delimiters = "\t;|,";

struct Fit {
  double regular = 0;  ///< The share of records with the usual width.
  double values = 0;   ///< The share of their cells that are numbers, booleans or dates.
  double unsplit = 0;  ///< The share that are words holding another delimiter.
};

Fit measure(const Sample& sample) {
  Fit fit;
  double cells = 0;
  for (const Record& record : sample.records) {
    if (!record.fits(sample.width)) continue;
    if (++fit.regular == 1 && record.values() == 0) continue;  // Perhaps the header.
    cells += static_cast<double>(sample.width);
    for (const SampleCell& cell : record.cells) {
      fit.values += cell.is_value();
      fit.unsplit += cell.form == Form::word &&
                     std::any_of(cell.text().begin(), cell.text().end(), [&](char c) {
                       return c != sample.delimiter && delimiters.find(c) != std::string_view::npos;
                     });
    }
  }
  cells = std::max(cells, 1.0);
  const double records = std::max(static_cast<double>(sample.records.size()), 1.0);
  return {fit.regular / records, fit.values / cells, fit.unsplit / cells};
}

double score(const Sample& sample, const LayoutHints* hints) {
  const Fit fit = measure(sample);
  const bool from_the_top = sample.records.front().cells.size() > 1;
  const bool as_trained = hints != nullptr && hints->delimiter == sample.delimiter;
  return fit.regular + 0.2 * from_the_top + 0.2 * fit.values - 0.3 * fit.unsplit + 0.1 * as_trained;
}

/// Whether each line is one value that merely has a comma or spaces in it: "1,5", "3 May 2025".
bool is_one_column(const Sample& lines, bool splits, bool decimal_comma) {
  if (lines.records.empty()) return false;
  const auto is_single = [](const Record& line) {
    return line.cells.size() == 1 && line.cells[0].form != Form::word;
  };
  const Record& top = lines.records.front();
  if (!std::all_of(lines.records.begin() + 1, lines.records.end(), is_single)) return false;
  const bool dates = lines.records.back().cells[0].is_date();
  if (is_single(top)) return dates || (splits && decimal_comma);
  return lines.records.size() > 1 && top.text.find_first_of(delimiters) == std::string_view::npos &&
         (dates || splits || top.cells[0].text().find(' ') == std::string_view::npos);
}

/// Spaces are common within names and sentences, so they must give a regular table with numbers.
/// To beat a `rival` delimiter, nearly every cell must be one.
bool is_spaced_table(const Sample& spaced, const std::optional<Sample>& rival,
                     const LayoutHints* hints) {
  if (spaced.width < 2) return false;
  const Fit fit = measure(spaced);
  if (rival) {
    const Fit other = measure(*rival);
    return fit.regular >= other.regular && fit.values > other.values + 0.25 && fit.unsplit == 0;
  }
  if (hints != nullptr && hints->delimiter == ' ') return true;
  const bool from_the_top = spaced.records.front().cells.size() > 1;
  return fit.regular >= 0.6 && fit.values > (from_the_top ? 0 : 0.6);
}

/// Whether every record has all the columns of a model without names, or all but the target.
bool has_known_width(const Sample& sample, const LayoutHints& hints) {
  const std::size_t all = hints.columns.size();
  return (sample.width == all || sample.width + 1 == all) &&
         std::ranges::all_of(sample.records,
                             [&](const Record& record) { return record.fits(sample.width); });
}

/// The sample under the delimiter that gives a model its columns, if one does.
std::optional<Sample> sample_by_schema(const auto& sample_with, const auto& occurs,
                                       const LayoutHints& hints) {
  constexpr std::size_t near_the_top = 8;
  for (const char delimiter : hints.delimiter + std::string(delimiters) + ' ') {
    Sample sample = sample_with(delimiter);
    for (const Record& record :
         std::span(sample.records).first(std::min(sample.records.size(), near_the_top))) {
      // Under a single name a line is one value, whatever it contains, unless R wrote the file.
      if (record.cells.size() == 1 && (sample.width > 1 || record.text.starts_with('"'))) continue;
      if (record.values() < record.filled() && record.names_inputs(hints)) return sample;
    }
  }
  Sample sample = sample_with(hints.delimiter);
  if (!has_known_width(sample, hints)) return std::nullopt;
  const auto kind = hints.columns[hints.target == 0 ? hints.columns.size() - 1 : 0].kind;
  // "Route 66" is one category, where "1 2" is more than a number.
  const bool single = std::ranges::none_of(delimiters, occurs) &&
                      (kind == ColumnKind::category || kind == ColumnKind::text);
  const bool spaced = hints.delimiter == ' ' && std::ranges::any_of(delimiters, occurs);
  const bool rival = std::ranges::any_of(delimiters, [&](char other) {
    return other != hints.delimiter && occurs(other) && has_known_width(sample_with(other), hints);
  });
  if (sample.width == 1 ? !single : spaced || rival) return std::nullopt;
  return sample;
}

}  // namespace

Sample detect_delimiter(std::string_view text, std::size_t first_line, const ReadOptions& options,
                        const MissingValues& missing, const LayoutHints* hints) {
  const auto sample_with = [&](char delimiter) {
    return take_sample(text, first_line, delimiter, options.comment, missing);
  };
  const std::string_view head = text.substr(0, std::size_t{1} << 16);
  const auto occurs = [&](char c) { return head.find(c) != std::string_view::npos; };

  if (hints != nullptr && Rules{options.rules}.keeps_doubtful_rows()) {
    if (auto known = sample_by_schema(sample_with, occurs, *hints)) return std::move(*known);
  }

  std::optional<Sample> best;
  for (const char delimiter : delimiters) {
    if (!occurs(delimiter)) continue;
    Sample sample = sample_with(delimiter);
    if (sample.records.empty() && sample.fault == Tokenizer::Fault::many_fields) return sample;
    if (sample.width > 1 && (!best || score(sample, hints) > score(*best, hints))) {
      best = std::move(sample);
    }
  }

  const bool decimal_comma =
      options.decimal == ',' || (hints != nullptr && hints->delimiter == ';');
  if (!best || (best->delimiter == ',' && best->width <= 3)) {
    Sample lines = sample_with(occurs(',') ? ';' : ',');
    if (is_one_column(lines, best.has_value(), decimal_comma)) return lines;
  }
  if (occurs(' ') && (!best || measure(*best).values < 0.75)) {
    Sample spaced = sample_with(' ');
    if (is_spaced_table(spaced, best, hints)) return spaced;
  }
  return best ? std::move(*best) : sample_with(decimal_comma ? ';' : ',');
}

bool could_be_two_columns(const Sample& sample) {
  if (sample.width != 1 || sample.records.size() < 2) return false;
  return std::all_of(sample.records.begin() + 1, sample.records.end(), [](const Record& record) {
    return record.cells[0].form == Form::comma && !record.text.starts_with('"');
  });
}

}  // namespace sprat::table
