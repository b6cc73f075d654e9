// Chooses the inputs for a table's columns.
#pragma once

#include <cstddef>
#include <vector>

#include "base/thread_pool.h"
#include "features/encoding.h"
#include "features/target.h"

namespace sprat::features {

struct EncodingOptions {
  /// Numbers as they are and categories one-hot, for a dense layer. Otherwise each is embedded.
  bool plain = false;
  bool standardize = false;  ///< The numbers of a plain encoding.
  std::size_t knots = 0;     ///< About how many an embedded number has.
};

/// Completes an encoding whose `columns` say which of the table's are used, from `rows` of the
/// table. Adds a warning wherever that loses something.
void fit_inputs(Encoding& encoding, const table::Table& table, const RowSet& rows,
                const EncodingOptions& options, ThreadPool& pool, std::vector<Warning>& warnings);

/// A warning for each used column that on its own all but determines the target.
std::vector<Warning> find_leaks(const Encoding& encoding, const table::Table& table, Task task,
                                const Labelled& labelled);

}  // namespace sprat::features
