// The type that a format gives a column, by the name that Arrow's libraries print: "int64",
// "double", "bool", "timestamp[ms]". "null" is of a column without values, and "json" of lists.
// "percent" is of a sheet's numbers that are spelled as 35.5%. A duration is spelled in seconds.
#pragma once

#include <string>
#include <string_view>

namespace sprat::table {

constexpr bool is_integer_type(std::string_view type) {
  return type.starts_with("int") || type.starts_with("uint");
}

constexpr bool is_number_type(std::string_view type) {
  return is_integer_type(type) || type == "float" || type == "double" ||
         type.starts_with("decimal") || type.starts_with("duration");
}

/// One that holds the values of both.
inline std::string common_type(std::string_view first, std::string_view second) {
  if (first == second || second == "null") return std::string(first);
  if (first == "null") return std::string(second);
  const auto both = [&](const auto& test) { return test(first) && test(second); };
  if (both(is_integer_type)) return first == "uint64" || second == "uint64" ? "string" : "int64";
  if (both(is_number_type)) return "double";
  const auto is_local_time = [](std::string_view type) {
    return type.starts_with("date") || (type.starts_with("timestamp") && type.ends_with("s]"));
  };
  if (!both(is_local_time)) return "string";
  return first == "timestamp[ns]" || second == "timestamp[ns]" ? "timestamp[ns]" : "timestamp[us]";
}

}  // namespace sprat::table
