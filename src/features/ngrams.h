// Free text as a bag of hashed n-grams. docs/model-format.md specifies them, so they cannot change.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "table/row_set.h"
#include "table/table.h"

namespace sprat::features {

/// A column's n-grams, each of which has a row of one embedding and is weighted by tf-idf.
struct NGrams {
  /// An n-gram is known only by its hash, which is below this. A word's is odd.
  static constexpr std::uint32_t hash_range = 1U << 22;
  /// A slot is one float: a row, and its share in steps of 1/256.
  static constexpr std::size_t most_rows = 65536;
  static constexpr std::size_t most_slots = 4096;

  std::size_t column = 0;             ///< Among `Encoding::columns`.
  std::size_t slots = 0;              ///< A text with more n-grams keeps its weightiest.
  std::size_t texts = 0;              ///< The different ones that it was fitted on.
  std::vector<std::uint32_t> hashes;  ///< Rising.
  std::vector<std::uint32_t> counts;  ///< Of the texts that have each.

  /// Keeps the `most` commonest n-grams of those that two different texts have, or that many rows
  /// do. There may be none.
  static NGrams fit(std::size_t index, const table::Column& column, const table::RowSet& rows,
                    std::size_t most);

  std::size_t rows() const { return hashes.size(); }
};

/// What cutting a text takes. Once it has grown, no more is allocated.
struct NGramScratch {
  struct Term {
    float weight;
    std::uint32_t row;
  };

  std::u32string characters;
  std::u32string stretch;
  std::vector<std::uint32_t> hashes;
  std::vector<Term> terms;
};

/// Finds a text's n-grams among those that were fitted, which must outlive it.
class NGramIndex {
 public:
  explicit NGramIndex(const NGrams& ngrams);

  /// Writes all the slots, and returns how many n-grams were found.
  std::size_t encode(std::string_view text, float* slots, NGramScratch& scratch) const;

 private:
  static constexpr unsigned bucket_bits = 6;

  const NGrams& ngrams_;
  std::vector<std::uint32_t> first_row_;  ///< For each run of 2^bucket_bits hashes.
  std::vector<float> rarity_;             ///< The inverse document frequency of each row.
};

}  // namespace sprat::features
