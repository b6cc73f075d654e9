// Whether a target holds classes or a quantity.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "sprat/options.h"
#include "table/table.h"

namespace sprat::features {

/// The task, and the reason for it. `rows` is the column's length.
std::pair<Task, std::string> infer_task(const table::Column& column, std::size_t rows);

}  // namespace sprat::features
