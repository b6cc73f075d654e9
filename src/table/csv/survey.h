// The first pass over the cells: it counts their forms, and stores the numbers as float32.
// For a clean numeric table it is also the last.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "table/csv/chunks.h"
#include "table/csv/row_cursor.h"
#include "table/values.h"

namespace sprat::table {

/// A cell to show in a message.
struct Example {
  std::size_t row = 0;
  std::string_view text;
};

/// Everything that is known of a column's cells.
struct Tally {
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
  void merge(const Tally& other);
};

struct SurveyTask {
  bool tally = false;
  /// Where to store the column as floats, if anywhere: its `narrow` or its `stored`. Needs `tally`.
  Column* column = nullptr;
};

struct Survey {
  std::vector<Tally> tallies;
  Oddities oddities;
};

/// Also checks the shape of every row. `tasks` has one entry for each column.
Survey survey(const RowIndex& index, std::span<const SurveyTask> tasks, char decimal,
              const MissingValues& missing);

}  // namespace sprat::table
