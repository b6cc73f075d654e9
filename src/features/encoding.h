// How a table's columns become a network's inputs. Fitted on the training rows, and saved.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "features/curve.h"
#include "table/table.h"

namespace sprat::features {

/// A column of the training file. Unused ones are kept too, to line up a file with no header.
struct SourceColumn {
  std::string name;
  ColumnKind kind = ColumnKind::number;
  bool used = false;
  std::string reason;  ///< Why it is not used.
  table::CellFormat format;
  bool wide = false;
  std::size_t missing = 0;          ///< Among the training rows.
  std::vector<std::string> levels;  ///< Of a used category.
};

/// A number as it is.
struct RawInput {
  double fill = 0;  ///< For a missing value.
};

/// 1 where a category has this level, otherwise 0.
struct IndicatorInput {
  std::size_t level = 0;
};

enum class DatePart { whole, day_of_year, day_of_month, weekday, time_of_day };

/// A number, or a part of a date, as a position along a curve's knots.
struct CurveInput {
  DatePart part = DatePart::whole;
  Curve curve;
};

/// A category as a row number: each of the first `common` levels has its own, and the next is
/// shared by rare and unseen levels.
struct CategoryInput {
  std::size_t common = 0;
};

struct Input {
  std::size_t column = 0;  ///< Among `Encoding::columns`.
  std::variant<RawInput, IndicatorInput, CurveInput, CategoryInput> form;
  /// Whether a curve or a category has one more position, the last, for missing values. If not,
  /// they count as the median or as an unseen level.
  bool learns_missing = false;

  /// How many positions it can take, or 0 if it is a plain number.
  std::size_t positions() const {
    const std::size_t extra = learns_missing ? 1 : 0;
    if (const auto* curve = std::get_if<CurveInput>(&form))
      return curve->curve.knots.size() + extra;
    if (const auto* category = std::get_if<CategoryInput>(&form))
      return category->common + 1 + extra;
    return 0;
  }

  /// Where a curve or a category puts a missing value.
  double missing_position() const {
    const auto* curve = std::get_if<CurveInput>(&form);
    return curve == nullptr || learns_missing ? static_cast<double>(positions() - 1)
                                              : curve->curve.position(curve->curve.centre);
  }
};

struct Encoding {
  bool had_header = false;
  char delimiter = ',';
  std::optional<std::vector<std::string>> missing;  ///< What --missing gave.
  std::vector<SourceColumn> columns;
  std::vector<Input> inputs;

  std::vector<std::string> names_of(const std::vector<std::size_t>& indices) const {
    std::vector<std::string> names;
    names.reserve(indices.size());
    for (const std::size_t index : indices) names.push_back(columns[index].name);
    return names;
  }
};

/// The value of `part` for a date, or for `DatePart::whole` the number itself.
double part_of(double value, DatePart part);

}  // namespace sprat::features
