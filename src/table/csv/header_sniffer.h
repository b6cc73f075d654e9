// Whether one record holds names or values, going by the records below it.
#pragma once

#include <cstddef>
#include <vector>

#include "table/csv/sample.h"
#include "table/reader.h"

namespace sprat::table {

struct HeaderGuess {
  bool header = false;
  bool sure = true;
};

/// What a record holds in the typed columns: those of numbers, booleans or dates.
struct Contrast {
  std::size_t words = 0;  ///< A date above numbers is one. A placeholder that recurs is not.
  std::size_t values = 0;
};

/// The records to ask about are the sample's, and have at least `width` cells.
class HeaderSniffer {
 public:
  HeaderSniffer(const Sample& sample, std::size_t width, Rules rules);

  bool any_typed() const;
  /// Whether a cell is a category that the model knows in some column.
  static bool has_known_level(const Record& record, const LayoutHints& hints);
  Contrast contrast(const Record& record) const;
  /// Words, and only words, in the typed columns. Any record may be asked about.
  bool is_naming(const Record& record) const;
  /// Whether a record with no number is a row all the same: a category of its comes again below, or
  /// it has placeholders in place of all its numbers.
  bool is_sparse_row(const Record& record) const;
  HeaderGuess guess(const Record& record, const LayoutHints* hints) const;

 private:
  enum class Type { words, numbers, dates };

  template <typename Predicate>
  bool any_below(const Record& record, std::size_t column, const Predicate& holds) const;
  bool recurs(const Record& record, std::size_t column) const;
  bool has_known_values(const Record& record, const LayoutHints& hints) const;
  HeaderGuess guess_from_file(const Record& record) const;
  HeaderGuess guess_from_words(const Record& record) const;
  std::size_t count_fractional(const Record& record) const;
  bool is_series(const Record& record, std::size_t least) const;
  bool has_only_placeholders(const Record& record) const;
  bool any_recurs(const Record& record) const;

  Rules rules_;
  std::vector<Type> types_;
  std::vector<const Record*> rows_;
};

}  // namespace sprat::table
