// The column that a model predicts.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "sprat/options.h"
#include "table/reader.h"
#include "table/row_set.h"
#include "table/table.h"

namespace sprat::features {

using table::RowSet;

struct Target {
  std::size_t column = 0;  ///< Among the training file's.
  Task task = Task::classification;

  std::vector<std::string> labels;  ///< Sorted, as spelled in the file.
  std::size_t positive = 1;         ///< Of two labels, the one that the single logit is for.

  // A regression's value is `centre + spread × f(output)`, where its objective says what f is.
  double centre = 0;
  double spread = 1;
  /// The least and the greatest that it may be, or empty for no bounds.
  std::vector<double> bounds;

  /// The name of the objective, or empty for the task's usual one.
  std::string objective;

  std::optional<Metric> metric;
  /// With a metric, which does not count them: what each label's rows were weighted by, if at all.
  std::vector<double> class_weights;
  /// Of two labels, the positive one is predicted from this probability on.
  std::optional<double> threshold;

  /// Without a threshold, the likeliest. Probabilities are compared as they are written, in
  /// float32.
  std::size_t decide(std::span<const double> probabilities) const {
    if (!threshold)
      return static_cast<std::size_t>(std::ranges::max_element(probabilities) -
                                      probabilities.begin());
    return static_cast<float>(probabilities[positive]) >= static_cast<float>(*threshold)
               ? positive
               : 1 - positive;
  }
  /// A copy with `given` as its threshold, if there is one. That needs two labels.
  Target with_threshold(std::optional<double> given) const;

  /// The numbers in one row's prediction.
  std::size_t width() const { return labels.empty() ? 1 : labels.size(); }

  /// What no trend passes. There are bounds.
  double floor() const { return bounds[0] >= 0 ? 0 : -std::numeric_limits<double>::max(); }
  double ceiling() const { return bounds[1] <= 0 ? 0 : std::numeric_limits<double>::max(); }

  /// Finds a label in any spelling: "1.0" finds "1", and "Yes" finds "yes".
  std::optional<std::size_t> find_label(const std::string& spelling) const;
};

/// The rows that have a target, each with its value or the index of its label.
struct TargetValues {
  std::vector<std::uint32_t> rows;
  std::vector<double> values;
};

/// The same for a table of any size: the values stay in their column, which must outlive this.
struct Labelled {
  RowSet rows;
  const table::Column* column = nullptr;
  std::shared_ptr<const table::Column> own;  ///< `column`, if it is not one of the table's.
  std::vector<double> label_of_code;

  /// `cells` are those of `column`.
  double value(table::Cells& cells, std::size_t row) const {
    return column->is_coded() ? label_of_code[cells.code(row)] : cells.number(row);
  }
  /// Calls `visit(row, value)` for each.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    table::Cells cells(*column);
    for (const std::uint32_t row : rows) visit(row, value(cells, row));
  }
  /// Of some of the rows, which rise.
  TargetValues values_of(std::span<const std::uint32_t> some) const;
};

struct FittedTarget {
  Target target;
  Labelled labelled;
  std::string explanation;     ///< Of the task, in one line.
  std::size_t weightless = 0;  ///< The rows that have a target, but were left out for their weight.
};

struct TargetOptions {
  std::optional<Task> task;             ///< Default: inferred from the column.
  std::optional<std::string> positive;  ///< Of two labels. Default: the one that sorts later.
  std::optional<char> decimal;          ///< The mark in labels that are numbers.
  bool standardise = true;              ///< Whether a quantity is going to be scaled.
  /// Whether a row that has a target counts. It is asked of rising rows. Default: all do.
  std::function<bool(std::size_t row)> has_weight;
};

/// Sets a regression's centre, spread and bounds from its values.
void scale_target(FittedTarget& fitted, table::Rules rules);

/// Whether a column holds classes or a quantity, and the reason.
std::pair<Task, std::string> infer_task(const table::Column& column, const RowSet& rows,
                                        bool finds_counts);

/// Whether a column of a few whole numbers also has a bound such as "5+", or a word too often for a
/// stray.
bool has_worded_class(table::Reader& reader, const table::Table& table, std::size_t column);

/// `table` is what `reader` read; for classification, `column` may have been read as a category.
FittedTarget fit_target(table::Reader& reader, const table::Table& table, std::size_t column,
                        const TargetOptions& options, std::vector<Warning>& warnings);

/// A label that the model does not know is an error. With `numbers_only`, one that is no number
/// counts as missing instead, as it does when a column of numbers is fitted.
Labelled read_target(const Target& target, const table::Table& table, std::size_t column,
                     std::vector<Warning>& warnings, bool numbers_only = false);

}  // namespace sprat::features
