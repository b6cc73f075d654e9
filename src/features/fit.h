// Chooses the inputs for a table's columns.
#pragma once

#include <cstddef>
#include <vector>

#include "base/thread_pool.h"
#include "features/encoding.h"
#include "features/row_set.h"

namespace sprat::features {

// Both take an encoding whose `columns` say which of the table's are used, and complete it from
// `rows` of the table.

/// Numbers as they are, and categories one-hot in sorted order. Adds a warning wherever that loses
/// something.
void fit_plain_inputs(Encoding& encoding, const table::Table& table, const RowSet& rows,
                      ThreadPool& pool, std::vector<Warning>& warnings);

/// A curve with about `bins` knots for each number and date part, and a row for each category.
void fit_embedded_inputs(Encoding& encoding, const table::Table& table, const RowSet& rows,
                         std::size_t bins, ThreadPool& pool);

}  // namespace sprat::features
