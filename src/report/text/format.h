// Numbers, names and tables, as both the terminal and the pages write them.
#pragma once

#include <string>
#include <string_view>

#include "base/text.h"
#include "sprat/assessment.h"

namespace sprat::report {

/// To four digits, or whole if it has more.
std::string rounded(double value);
/// A spread or a standard error, to about two digits.
std::string roughly(double spread);
/// The mean, then `sign` and the spread if there is one. Terminals get ASCII.
std::string with_spread(const Estimate& estimate, std::string_view sign = "\xc2\xb1");
/// A score's name within a sentence: "log loss", "RMSE".
std::string metric_name(std::string metric);
/// The same as a heading: "Log loss".
std::string score_title(const std::string& metric);
std::string kind_name(ColumnKind kind);
/// Without its folders.
std::string file_name(const std::string& path);
/// `5 folds of whole groups in "patient"`
std::string describe_folds(const CrossValidation& cv);

/// In a terminal's cells, of printable text.
std::size_t display_width(std::string_view text);
/// Ends in "..." if it is too wide, or is empty if nothing else would fit.
std::string cut_to(std::string_view text, std::size_t width);
/// The same with no dots.
std::string_view first_cells(std::string_view text, std::size_t width);
/// A line for each row, with the cells set under one another.
std::string aligned(const TextRows& rows);

}  // namespace sprat::report
