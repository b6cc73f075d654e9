#include "train/survey/texts.h"

#include <algorithm>
#include <compare>
#include <string>

#include "train/prepare/row_hashes.h"
#include "train/survey/residuals.h"

namespace sprat::training {
namespace {

constexpr std::size_t most_text_rows = 4096;

/// A serial number tells where a row stands in its file, which in a sorted file gives the target
/// away.
bool is_serial(const table::Column& column, std::span<const std::uint32_t> rows) {
  table::Cells cells(column);
  std::string previous;
  std::size_t rises = 0;
  std::size_t falls = 0;
  for (const std::uint32_t row : rows) {
    const std::string_view text = cells.spelling(row);
    const auto order =
        std::pair(text.size(), text) <=> std::pair(previous.size(), std::string_view(previous));
    rises += std::is_gt(order) ? 1 : 0;
    falls += std::is_lt(order) ? 1 : 0;
    previous = text;
  }
  return 10 * std::min(rises, falls) < rises + falls;
}

/// What the n-grams of some texts tell about the targets of other texts, or of other groups.
Evidence test_text(std::size_t index, const Subject& subject, const Sample& sample) {
  const table::Column& column = subject.table.columns[index];
  const features::NGrams ngrams =
      features::NGrams::fit(index, column, features::RowSet::of(sample.rows), most_ngrams);
  if (ngrams.hashes.empty()) return {};
  const features::NGramIndex lookup(ngrams);
  features::NGramScratch scratch;
  Dataset slots(sample.rows.size(), ngrams.slots);
  std::vector<std::uint64_t> units(slots.rows());
  table::Cells cells(column);
  for (std::size_t row = 0; row < slots.rows(); ++row) {
    lookup.encode(cells.spelling(sample.rows[row]), slots.row(row), scratch);
    units[row] = subject.keys.groups.empty() ? hash_cells(slots.row(row), {0, slots.inputs()})
                                             : subject.keys.groups[sample.places[row]];
  }
  Residuals residuals(sample.targets, subject.fitted.target.task, units);
  return residuals.test(buckets_of({.rows = ngrams.rows(), .slots = ngrams.slots}, slots, 0));
}

}  // namespace

std::size_t room_for_ngrams(std::size_t memory, std::size_t texts) {
  return std::clamp(memory / memory_for_a_row / texts, fewest_rows_of_table, most_ngrams);
}

std::vector<features::NGrams> choose_texts(const features::Encoding& encoding,
                                           const Subject& subject, const SurveyOptions& options) {
  const std::vector<TextClaim>& claims = options.claims;
  std::vector<features::NGrams> texts;
  if (std::ranges::max(claims) == TextClaim::none) return texts;
  const Sample sample(subject, most_text_rows);
  std::vector<std::size_t> chosen;
  for (std::size_t index = 0; index < claims.size(); ++index) {
    const TextClaim claim = claims[index];
    const table::Column& column = subject.table.columns[index];
    if (claim == TextClaim::none ||
        (!encoding.columns[index].used && is_serial(column, sample.rows)))
      continue;
    if (claim == TextClaim::spelling || (claim == TextClaim::prose && !encoding.inputs.empty())) {
      const Evidence evidence = test_text(index, subject, sample);
      if (evidence.z < (claim == TextClaim::prose ? 1.5 : 3)) continue;
    }
    chosen.push_back(index);
  }
  for (const std::size_t index : chosen) {
    features::NGrams ngrams =
        features::NGrams::fit(index, subject.table.columns[index], subject.fitted.labelled.rows,
                              room_for_ngrams(options.memory, chosen.size()));
    if (!ngrams.hashes.empty()) texts.push_back(std::move(ngrams));
  }
  return texts;
}

}  // namespace sprat::training
