#include "features/ngrams.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <unordered_map>

#include "base/arithmetic.h"
#include "base/random.h"
#include "table/profile.h"
#include "table/spelling.h"

namespace sprat::features {
namespace {

using table::CharacterClass;

/// The rest of a longer text is left out.
constexpr std::size_t most_bytes = 65536;
/// So many rows show which n-grams are common. Their counts also fit 16 bits.
constexpr std::size_t most_rows_counted = 30000;
constexpr std::size_t rows_for_slots = 500;
constexpr std::size_t most_fitted_slots = 768;

constexpr std::uint64_t extended(std::uint64_t hash, std::uint64_t item) {
  return (hash ^ item) * golden_gamma + 1;
}

constexpr std::uint32_t finished(std::uint64_t hash, bool of_words) {
  return static_cast<std::uint32_t>(scramble(hash) >> 43) * 2 + (of_words ? 1 : 0);
}

/// Each word, each pair of neighbours, and the whole text.
void add_words(std::u32string_view text, std::vector<std::uint32_t>& hashes) {
  std::uint64_t previous = 0;
  std::uint64_t whole = 0;
  for (std::size_t at = 0; at < text.size();) {
    const CharacterClass kind = table::class_of(text[at]);
    std::uint64_t word = extended(0, text[at++]);
    if (kind == CharacterClass::blank) continue;
    while (kind == CharacterClass::in_word && at < text.size() && table::class_of(text[at]) == kind)
      word = extended(word, text[at++]);
    hashes.push_back(finished(word, true));
    hashes.push_back(finished(extended(scramble(previous + 1), word), true));
    whole = extended(scramble(whole + 2), word);
    previous = word;
  }
  hashes.push_back(finished(whole, true));
}

/// Within each stretch between blanks, with a space at either end.
void add_characters(std::u32string_view text, std::u32string& padded,
                    std::vector<std::uint32_t>& hashes) {
  constexpr std::size_t longest = 4;
  const auto is_blank = [](char32_t c) { return table::class_of(c) == CharacterClass::blank; };
  for (auto first = text.begin(); first < text.end();) {
    const auto end = std::find_if(first, text.end(), is_blank);
    padded.assign(1, U' ').append(std::u32string_view(first, end)).push_back(U' ');
    for (std::size_t start = 0; start < padded.size() && end > first; ++start) {
      const bool in_word = table::class_of(padded[start]) == CharacterClass::in_word;
      std::uint64_t hash = 0;
      for (std::size_t length = 1; length <= std::min(longest, padded.size() - start); ++length) {
        hash = extended(hash, padded[start + length - 1]);
        // The shorter ones of Chinese are among its words already.
        if (length > 2 || in_word) hashes.push_back(finished(hash, false));
      }
    }
    first = end + (end < text.end() ? 1 : 0);
  }
}

std::vector<std::uint32_t>& hashes_of(std::string_view text, NGramScratch& scratch) {
  if (text.size() > most_bytes) {
    std::size_t end = most_bytes;
    while (end > 0 && (text[end] & 0xc0) == 0x80) --end;
    text = text.substr(0, end);
  }
  table::fold_characters(text, scratch.characters);
  scratch.hashes.clear();
  add_words(scratch.characters, scratch.hashes);
  add_characters(scratch.characters, scratch.stretch, scratch.hashes);
  return scratch.hashes;
}

/// Calls `visit(text)` for about `most` of the rows, chosen by a hash so that no period of the
/// table shows through.
void for_some_texts(const table::Column& column, const table::RowSet& rows, std::size_t most,
                    const auto& visit) {
  const std::size_t one_in = divide_up(rows.size(), most);
  table::Cells cells(column);
  for (const std::uint32_t row : rows) {
    if (scramble(row) % one_in == 0 && !cells.is_missing(row)) visit(cells.spelling(row));
  }
}

}  // namespace

NGrams NGrams::fit(std::size_t index, const table::Column& column, const table::RowSet& rows,
                   std::size_t most) {
  NGrams result = {index};
  std::vector<std::uint16_t> counts(hash_range);
  std::unordered_map<std::uint64_t, std::size_t> rows_with;
  const std::size_t frequent = table::frequent_count(rows.size());
  std::vector<std::uint32_t> common;
  NGramScratch scratch;
  for_some_texts(column, rows, most_rows_counted, [&](std::string_view text) {
    const std::vector<std::uint32_t>& hashes = hashes_of(text, scratch);
    // A text counts once, so that a row which was entered twice, in any case, shares nothing with
    // itself.
    const std::size_t seen =
        ++rows_with[std::accumulate(hashes.begin(), hashes.end(), std::uint64_t{0}, extended)];
    if (seen != 1 && seen != frequent) return;
    ++result.texts;
    constexpr std::uint16_t counted = 0x8000;
    for (const std::uint32_t hash : hashes) {
      if (counts[hash] >= counted - 1) continue;
      if (++counts[hash] == 2) common.push_back(hash);
      counts[hash] |= counted;
    }
    for (const std::uint32_t hash : hashes) counts[hash] &= counted - 1;
  });

  std::ranges::sort(common, {}, [&](std::uint32_t hash) { return std::pair(-counts[hash], hash); });
  common.resize(std::min(common.size(), most));
  std::ranges::sort(common);
  for (const std::uint32_t hash : common) result.counts.push_back(counts[hash]);
  result.hashes = std::move(common);

  std::vector<std::size_t> found = {0};
  const NGramIndex lookup(result);
  for_some_texts(column, rows, rows_for_slots, [&](std::string_view text) {
    found.push_back(lookup.encode(text, nullptr, scratch));
  });
  std::ranges::sort(found);
  result.slots = std::clamp<std::size_t>(found[found.size() * 49 / 50], 16, most_fitted_slots);
  return result;
}

NGramIndex::NGramIndex(const NGrams& ngrams)
    : ngrams_(ngrams), first_row_((NGrams::hash_range >> bucket_bits) + 1) {
  for (const std::uint32_t hash : ngrams.hashes) ++first_row_[(hash >> bucket_bits) + 1];
  std::partial_sum(first_row_.begin(), first_row_.end(), first_row_.begin());
  rarity_.reserve(ngrams.counts.size());
  for (const std::uint32_t count : ngrams.counts) {
    rarity_.push_back(
        static_cast<float>(1 + std::log(static_cast<double>(ngrams.texts + 1) / (count + 1.0))));
  }
}

std::size_t NGramIndex::encode(std::string_view text, float* slots, NGramScratch& scratch) const {
  const std::vector<std::uint32_t>& known = ngrams_.hashes;
  std::vector<std::uint32_t>& rows = hashes_of(text, scratch);
  if (text.empty()) rows.clear();
  std::size_t found = 0;
  for (const std::uint32_t hash : rows) {
    const std::uint32_t end = first_row_[(hash >> bucket_bits) + 1];
    for (std::uint32_t row = first_row_[hash >> bucket_bits]; row < end; ++row) {
      if (known[row] == hash) rows[found++] = row;
    }
  }
  rows.resize(found);
  std::ranges::sort(rows);

  using Term = NGramScratch::Term;
  std::vector<Term>& terms = scratch.terms;
  terms.clear();
  std::array<float, 2> squares{};  // Of characters, and of words.
  for (std::size_t first = 0, end = 0; first < found; first = end) {
    const std::uint32_t row = rows[first];
    while (end < found && rows[end] == row) ++end;
    const float repeats = end == first + 1 ? 1 : 1 + std::log(static_cast<float>(end - first));
    terms.push_back({repeats * rarity_[row], row});
    squares[known[row] % 2] += terms.back().weight * terms.back().weight;
  }
  const std::size_t count = terms.size();
  const std::array lengths = {std::sqrt(squares[0]), std::sqrt(squares[1])};
  for (Term& term : terms) term.weight /= lengths[known[term.row] % 2];
  if (count > ngrams_.slots) {
    std::ranges::sort(terms, {},
                      [](const Term& term) { return std::pair(-term.weight, term.row); });
    terms.resize(ngrams_.slots);
  }
  std::fill_n(slots, ngrams_.slots, 0.0F);
  for (const Term& term : terms) {
    *slots++ = static_cast<float>(term.row) +
               std::clamp(std::floor(term.weight * 256 + 0.5F), 1.0F, 255.0F) / 256;
  }
  return count;
}

}  // namespace sprat::features
