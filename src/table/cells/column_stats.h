// What a pass over a column's cells finds.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <forward_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "table/cells/tally.h"
#include "table/rules.h"
#include "table/values.h"

namespace sprat::table {

/// How many cells have each form, and which is the first.
struct FormCounts {
  std::array<std::size_t, form_count> counts{};
  std::array<Example, form_count> firsts{};

  std::size_t count(Form form) const { return counts[static_cast<std::size_t>(form)]; }
  std::size_t count(Forms forms) const;
  /// The earliest cell of any of `forms`, of which there is one.
  Example first(Forms forms) const;

  /// Returns the form's example if that is now `example`, or else null.
  Example* add(Form form, Example example, std::size_t cells) {
    const auto index = static_cast<std::size_t>(form);
    const bool earliest = counts[index] == 0 || example.row < firsts[index].row;
    counts[index] += cells;
    return earliest ? &(firsts[index] = example) : nullptr;
  }
};

/// With this many different numbers before it, a word is a unit and not part of a label.
inline constexpr std::size_t many_quantities = 10;

/// What few columns have.
struct Annotations {
  /// The cells that are a `Quantity`. Until the column is planned, no other count has them.
  FormCounts quantities;
  Tally<double, many_quantities - 1> values;  ///< Theirs, as written.
  Tally<std::string, 16> units;
  std::size_t spaced_units = 0;
  std::size_t bounds = 0;

  Tally<std::string_view, 64> currencies;
  std::size_t percents = 0;
  std::size_t dashes = 0;   ///< Bare ones. They count as words.
  bool accounting = false;  ///< Some cell is as only an accounting format writes it.

  Tally<int, 64> offsets;  ///< From UTC, in seconds.
  bool short_years = false;
  bool unpadded_dates = false;  ///< Such as 3/4/2025.
};

struct ColumnStats : FormCounts {
  double least = HUGE_VAL;  ///< Of the stored values.
  double greatest = -HUGE_VAL;

  /// Empty ones, if none have been added.
  const Annotations& annotations() const;
  Annotations& annotate();
  void merge(const ColumnStats& other);

 private:
  std::unique_ptr<Annotations> annotations_;
};

/// Classifies cells, and adds them to their column's statistics.
struct CellCounter {
  char decimal;
  const MissingValues& missing;
  Rules rules;
  /// Holds copies of the examples, if their text does not last.
  std::forward_list<std::string>* copies = nullptr;

  /// For `cells` cells like `cell`, which is trimmed. Returns its number as written, or NaN.
  double add(ColumnStats& stats, Example cell, std::size_t cells = 1) const;

 private:
  void keep(Example* example) const;
  void add_sign(ColumnStats& stats, std::string_view sign, Example cell, std::size_t cells) const;
  Cell add_quantity(ColumnStats& stats, Example cell, std::size_t cells) const;
};

/// Cells that are neither missing nor of their column's kind.
struct Strays {
  /// More different words than this are not placeholders such as "unknown".
  static constexpr std::size_t most_placeholders = 3;

  std::size_t count = 0;
  std::size_t first_row = 0;
  std::string first_text;
  Tally<std::string, most_placeholders> texts;

  /// For `cells` cells like that of `row`, which is the first of them.
  void add(std::size_t row, std::string_view text, std::size_t cells = 1);
  void merge(const Strays& other);
};

}  // namespace sprat::table
