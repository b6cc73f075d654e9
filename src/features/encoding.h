// How a table's columns become a network's inputs. Fitted on the training rows, and saved.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "features/encodings/categories.h"
#include "features/encodings/cross.h"
#include "features/encodings/numbers.h"
#include "features/encodings/piecewise_linear.h"
#include "features/encodings/trend.h"
#include "features/ngrams.h"
#include "table/rules.h"
#include "table/table.h"

namespace sprat::features {

/// Every encoding. encodings/formula.h says what one consists of. Exported models add up their
/// terms in this order, so a new one goes last.
using Form = std::variant<Passthrough, OneHot, PiecewiseLinear, Ordinal, Standardized>;

template <typename Kind>
inline constexpr bool reads_levels = std::is_same_v<typename Kind::Cell, Level>;
template <typename Kind>
inline constexpr bool is_dense = std::is_same_v<typename Kind::Output, double>;
template <typename Kind>
inline constexpr bool is_interpolated = std::is_same_v<typename Kind::Output, Interpolation<>>;

/// Calls `visit` with a default value of each encoding.
void for_each_form(const auto& visit) {
  [&]<typename... Kinds>(const std::variant<Kinds...>&) { (visit(Kinds{}), ...); }(Form{});
}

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

  // For noticing drift. The first release stored none of these.
  /// Of the values that are present, those that equal the commonest level or the median.
  std::optional<double> usual_share;
  double rare_share = 0;  ///< How many of new rows are expected to have none of `levels`.
  /// Of numbers without a curve: the median, the spread, and about the least and the greatest.
  std::vector<double> extent;

  /// It is left out by sprat's choice, though its values vary. Not stored.
  bool may_be_missed = false;
};

/// One input of the network. A model's are all dense, or all embedded.
struct Input {
  std::size_t column = 0;  ///< Among `Encoding::columns`.
  Form form;
  /// Whether its embedding has one more row, the last, for missing values.
  bool learns_missing = false;

  /// The rows of its embedding, or 0 if it is dense.
  std::size_t positions() const;
  bool interpolated() const;
  /// Empty unless it is piecewise linear.
  std::span<const double> knots() const;

  /// The output for a missing cell.
  template <typename Kind>
  typename Kind::Output missing() const {
    const Kind& own = std::get<Kind>(form);
    if constexpr (is_interpolated<Kind>) {
      if (learns_missing) return {own.rows() - 1, 1};
    } else if constexpr (!is_dense<Kind>) {
      if (learns_missing) return own.rows();
    }
    return own.missing();
  }
};

/// The matrices that an exported model takes in place of a table, as rising indices into
/// `Encoding::columns`.
struct GraphInputs {
  /// Numbers and dates. Columns without names cannot be picked by name, so there the unused
  /// numbers keep their place.
  std::vector<std::size_t> numbers;
  std::vector<std::size_t> categories;
  bool wide = false;               ///< The numbers need double precision.
  std::vector<std::size_t> texts;  ///< Their matrix holds their slots.
};

struct Encoding {
  bool had_header = false;
  char delimiter = ',';
  std::optional<std::vector<std::string>> missing;  ///< What --missing gave.
  std::vector<SourceColumn> columns;
  // An encoded row has a float for each input, then each text's slots, then one for each cross.
  std::vector<Input> inputs;
  std::vector<NGrams> texts;
  std::vector<Cross> crosses;
  /// How many inputs there were to choose from, if each member chooses its own. Otherwise 0.
  std::size_t screened_from = 0;
  std::vector<std::size_t>
      unscreened;  ///< The columns that every member uses all the same, rising.

  std::vector<Trend> trends;
  std::optional<std::size_t> exposure;  ///< A column that predictions are in proportion to.

  table::Rules rules;         ///< By which the training table was read, and every later one is.
  bool had_captions = false;  ///< Titles above the header, or units below it.
  std::size_t rows = 0;       ///< That it was fitted on, or 0 if that is not known.

  /// The floats of an encoded row, and those before the crosses.
  std::size_t width() const { return own_width() + crosses.size(); }
  std::size_t own_width() const;
  bool is_dense() const { return !inputs.empty() && inputs[0].positions() == 0; }
  /// Works out the crosses of an encoded row from its inputs.
  void encode_crosses(float* row) const;

  std::vector<std::string> names_of(const std::vector<std::size_t>& indices) const;
  GraphInputs graph_inputs(std::size_t target_column) const;
};

/// The same for all spellings of one label or category: 1, 1.0 and TRUE. Zero-padded codes, and
/// those too long for a double to tell apart, stand for themselves.
std::string spelling_key(const std::string& text, char decimal = '.');

}  // namespace sprat::features
