// The units and currencies that sprat knows by name.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sprat::table {

/// One spelling for all of a unit's: "kg" for "KGs". An unknown unit stands for itself.
std::string unit_name(std::string_view spelling);

/// Whether a name is that of a known unit of length, mass, time and so on.
bool is_measure(std::string_view name);

/// What turns a number of `from` into a number of `to`, if anything does. With no `to`, it is the
/// size of a multiplier such as "k".
std::optional<double> unit_factor(std::string_view from, std::string_view to);

/// One spelling for all of a currency's: "$" for "USD". Empty if it is none.
std::string_view currency_name(std::string_view spelling);

/// Removes a currency's sign or code from the start of `text`, or its end, and returns its name.
std::string_view take_leading_currency(std::string_view& text);
std::string_view take_trailing_currency(std::string_view& text);

}  // namespace sprat::table
