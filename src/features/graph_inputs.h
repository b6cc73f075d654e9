// The two matrices that an exported model takes in place of a table.
#pragma once

#include <cstddef>
#include <vector>

#include "features/encoding.h"
#include "features/target.h"

namespace sprat::features {

/// Indices into `Encoding::columns`, rising.
struct GraphInputs {
  /// Numbers and dates. Columns without names cannot be picked by name, so there the unused
  /// numbers keep their place.
  std::vector<std::size_t> numbers;
  std::vector<std::size_t> categories;
  bool wide = false;  ///< The numbers need double precision.
};

inline GraphInputs graph_inputs(const Encoding& encoding, const Target& target) {
  GraphInputs inputs;
  for (std::size_t index = 0; index < encoding.columns.size(); ++index) {
    const SourceColumn& column = encoding.columns[index];
    if (column.used) {
      (column.kind == ColumnKind::category ? inputs.categories : inputs.numbers).push_back(index);
      inputs.wide = inputs.wide || column.wide;
    } else if (!encoding.had_header && column.kind == ColumnKind::number &&
               index != target.column) {
      inputs.numbers.push_back(index);
    }
  }
  return inputs;
}

}  // namespace sprat::features
