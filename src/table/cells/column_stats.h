// What a pass over a column's cells finds.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>

#include "table/values.h"

namespace sprat::table {

/// A cell to show in a message.
struct Example {
  std::size_t row = 0;
  std::string_view text;
};

/// How many cells have each form, and which is the first.
struct ColumnStats {
  double least = HUGE_VAL;  ///< Of the stored values.
  double greatest = -HUGE_VAL;
  std::array<std::size_t, form_count> counts{};
  std::array<Example, form_count> firsts{};
  std::size_t percents = 0;
  std::string_view currency;
  bool several_currencies = false;

  std::size_t count(Form form) const { return counts[static_cast<std::size_t>(form)]; }
  std::size_t count(Forms forms) const;
  /// The earliest cell of any of `forms`, of which there is one.
  Example first(Forms forms) const;

  void add_unit(std::string_view unit, std::size_t cells);
  void add_currency(std::string_view sign);
  void merge(const ColumnStats& other);
};

/// Cells that are neither missing nor of their column's kind.
struct Strays {
  std::size_t count = 0;
  std::size_t first_row = 0;
  std::string first_text;

  void add(std::size_t row, std::string_view text, std::size_t cells = 1) {
    if (cells > 0 && (count == 0 || row < first_row)) {
      first_row = row;
      first_text = text;
    }
    count += cells;
  }
  void merge(const Strays& other) { add(other.first_row, other.first_text, other.count); }
};

}  // namespace sprat::table
