#include "train/survey.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "base/language.h"
#include "train/prepare/row_hashes.h"
#include "train/survey/crosses.h"
#include "train/survey/residuals.h"
#include "train/survey/screening.h"
#include "train/survey/texts.h"

namespace sprat::training {
namespace {

constexpr std::size_t most_surveyed_rows = 32768;
constexpr std::size_t most_surveyed_cells = std::size_t{1} << 20;
constexpr std::size_t most_cross_cells = 4095;
/// A sample of the rows, and what a sum of the inputs' own effects leaves of their targets.
class AdditiveFit {
 public:
  AdditiveFit(const features::Encoding& encoding, const Subject& subject,
              const SurveyOptions& options)
      : sample(subject, std::clamp<std::size_t>(most_surveyed_cells / (encoding.width() + 2), 512,
                                                most_surveyed_rows)),
        rows(encode_rows(encoding, subject, sample.rows)),
        residuals(sample.targets, subject.fitted.target.task, units(encoding, subject, options)),
        by_strength(encoding.inputs.size()) {
    std::vector<double> strengths(by_strength.size());
    const auto buckets = [&](std::size_t index) {
      const features::Input& input = encoding.inputs[index];
      return buckets_of({input.positions(), input.interpolated()}, rows, index);
    };
    const auto sort = [&] {
      std::ranges::stable_sort(by_strength, std::greater(),
                               [&](std::size_t index) { return strengths[index]; });
    };
    std::iota(by_strength.begin(), by_strength.end(), 0);
    for (const std::size_t index : by_strength)
      strengths[index] = residuals.test(buckets(index)).share;
    sort();
    // Then an input that only repeats a stronger one counts for little.
    for (const std::size_t index : by_strength)
      strengths[index] = 0.1 * strengths[index] + residuals.explain(buckets(index)).share;
    sort();
    for (const std::size_t index :
         std::span(by_strength).first(std::min<std::size_t>(by_strength.size(), 16)))
      residuals.explain(buckets(index));
  }

  Sample sample;
  Dataset rows;
  Residuals residuals;
  std::vector<std::size_t> by_strength;  ///< The inputs, strongest first.

 private:
  /// A group is a unit, and without groups so are the copies of a row.
  std::vector<std::uint64_t> units(const features::Encoding& encoding, const Subject& subject,
                                   const SurveyOptions& options) const {
    std::vector<std::uint64_t> result(rows.rows());
    if (const std::vector<std::uint32_t>& groups = subject.keys.groups; !groups.empty()) {
      std::ranges::transform(sample.places, result.begin(),
                             [&](RowIndex row) { return groups[row]; });
      return result;
    }
    for (std::size_t row = 0; row < result.size(); ++row)
      result[row] = hash_cells(rows.row(row), {0, encoding.width()},
                               std::bit_cast<std::uint32_t>(sample.targets[row]));
    for (std::size_t column = 0; column < options.claims.size(); ++column) {
      if (options.claims[column] < TextClaim::prose) continue;
      table::Cells cells(subject.table.columns[column]);
      for (std::size_t row = 0; row < result.size(); ++row) {
        for (const char byte : cells.spelling(sample.rows[row]))
          result[row] = (result[row] ^ static_cast<unsigned char>(byte)) * golden_gamma;
      }
    }
    return result;
  }
};

void mark_columns(features::Encoding& encoding, const table::Table& table) {
  std::vector<bool> read(encoding.columns.size());
  for (const features::Input& input : encoding.inputs) read[input.column] = true;
  for (const features::NGrams& text : encoding.texts) {
    features::SourceColumn& column = encoding.columns[text.column];
    if (!column.used) column.missing = table.columns[text.column].missing;
    if (!read[text.column]) column.kind = ColumnKind::text;
    read[text.column] = true;
  }
  if (encoding.exposure) read[*encoding.exposure] = true;
  for (std::size_t index = 0; index < read.size(); ++index) {
    features::SourceColumn& column = encoding.columns[index];
    if (read[index]) {
      column.reason.clear();
      column.may_be_missed = false;
    } else if (column.used) {
      column = {column.name,
                column.kind,
                false,
                column.kind == ColumnKind::text ? tr_later("free text with nothing to learn from")
                                                : screened_out,
                column.format,
                column.wide};
      column.may_be_missed = true;
    }
    column.used = read[index];
  }
}

}  // namespace

double survey(features::Encoding& encoding, const Subject& subject, const SurveyOptions& options) {
  screen_inputs(encoding, subject, options.kept);
  std::vector<features::NGrams> texts = choose_texts(encoding, subject, options);
  // What is left of a screened table fits by chance too, so it is not looked at again.
  double explained = encoding.screened_from > 0 ? 0.5 : 0;
  if (encoding.screened_from == 0 && !encoding.inputs.empty()) {
    AdditiveFit fit(encoding, subject, options);
    // Later rows will fall into no cell that is made of earlier times.
    std::erase_if(fit.by_strength, [&](std::size_t index) {
      return encoding.inputs[index].column == options.time_column;
    });
    const std::size_t cells = std::min(options.memory / memory_for_a_row / 8, most_cross_cells);
    if (cells >= fewest_rows_of_table)
      encoding.crosses = choose_crosses(encoding, fit.by_strength, fit.rows, cells, fit.residuals);
    explained = fit.residuals.explained();
  }
  encoding.texts = std::move(texts);
  mark_columns(encoding, subject.table);
  return explained;
}

}  // namespace sprat::training
