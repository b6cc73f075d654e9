// What a column's name says about it.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace sprat::table {

enum class Naming {
  plain,
  numbering,   ///< "Order number" identifies a row; "Reynolds number" does not.
  identifier,  ///< "id", "PassengerId", "user_key".
};

Naming naming_of(std::string_view name);

/// "store_id", but not "index".
bool names_key(std::string_view name);
/// "dose", "day", "Week no.": something that is set in even steps.
bool names_setting(std::string_view name);
/// "n", "line", "rank": a row's place, if its numbers count the rows.
bool names_position(std::string_view name);
/// "n_claims", "visits".
bool names_count(std::string_view name);
/// "class", "rating".
bool names_classes(std::string_view name);

struct TargetGuess {
  /// The columns that are named most like a target, or else the last. Usually there is one.
  std::vector<std::size_t> columns;
  /// Another column is almost as likely.
  std::vector<std::size_t> rivals;
};

/// An empty name is of a column that has another use.
TargetGuess guess_target(std::span<const std::string> names);

}  // namespace sprat::table
