// What each of a table's columns is for.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "features/encoding.h"
#include "runtime/context.h"
#include "table/reader.h"
#include "table/row_set.h"
#include "train/survey.h"

namespace sprat::training {

enum class Role { candidate, kept, ignored, target, weight, group, exposure };

/// Whether a column may be an input.
inline bool is_wanted(Role role) { return role == Role::candidate || role == Role::kept; }

struct Roles {
  std::vector<Role> of_column;
  std::size_t target = 0;
  std::optional<std::size_t> weight;
  std::optional<std::size_t> group;
  std::optional<std::size_t> time;
  std::optional<std::size_t> exposure;
};

/// From the options and the names alone.
Roles assign_roles(const table::Reader& reader, const ColumnOptions& options, Context& context);

/// Reads the columns that have a use, each as its role needs it.
table::Table read_table(table::Reader& reader, const Roles& roles, std::optional<Task> task,
                        bool plain);

/// Whole numbers under a name such as `store_id` become categories.
void read_keys_as_categories(table::Reader& reader, table::Table& table, const Roles& roles,
                             const table::RowSet& rows, Context& context);

/// An encoding that says which columns are used, and why the others are not, going by `rows`. It
/// has no inputs yet.
features::Encoding choose_columns(const table::Reader& reader, const table::Table& table,
                                  const Roles& roles, const table::RowSet& rows, bool plain,
                                  Context& context);

/// What the survey may do with each of those columns.
SurveyOptions survey_options(const features::Encoding& encoding, const table::Table& table,
                             const Roles& roles);

/// Says which columns are used in the end. Fails if none is.
void note_columns(const features::Encoding& encoding, const table::Table& table, const Roles& roles,
                  bool plain, Context& context);

}  // namespace sprat::training
