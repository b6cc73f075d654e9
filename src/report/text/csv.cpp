#include "report/text.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

#include "base/text.h"
#include "table/values.h"

namespace sprat::report {
namespace {

/// Also quoted for other separators than the comma, which a spreadsheet may split on instead.
std::string csv_cell(const std::string& text) {
  if (text.find_first_of(",;\t\"\r\n") == std::string::npos) return text;
  std::string result = "\"";
  for (const char c : text) result.append(c == '"' ? 2 : 1, c);
  return result + '"';
}

/// The shortest digits that read back as the same number.
template <typename Number>
void append_number(std::string& line, Number value) {
  std::array<char, 32> digits;
  line.append(digits.data(),
              std::to_chars(digits.data(), digits.data() + digits.size(), value).ptr);
}

/// Whether a spreadsheet would run `text` as a formula. Numbers such as -1 are safe.
bool looks_like_formula(const std::string& text) {
  if (text.size() < 2 || std::string_view("=+-@\t\r").find(text[0]) == std::string_view::npos)
    return false;
  if (text.find_first_not_of("+-") == std::string::npos) return false;
  return !table::parse_number(text, '.') && !table::parse_number(text, ',');
}

}  // namespace

std::optional<Warning> formula_warning(const Predictions& predictions) {
  const auto found = std::ranges::find_if(predictions.labels, looks_like_formula);
  if (found == predictions.labels.end()) return std::nullopt;
  return Warning{"labels_escaped",
                 tr("a spreadsheet would run the label {} as a formula, so such labels are written "
                    "with a leading apostrophe. --raw-labels writes them as they are.",
                    quote(*found))};
}

void write_prediction_header(const std::vector<std::string>& labels, system::OutputFile& file) {
  std::string line = "prediction";
  for (const std::string& label : labels) line += "," + csv_cell("probability_" + label);
  file.write(line + '\n');
}

void write_predictions(const Predictions& predictions, bool escape_formulas,
                       system::OutputFile& file) {
  std::vector<std::string> cells;
  cells.reserve(predictions.labels.size());
  for (const std::string& label : predictions.labels)
    cells.push_back(csv_cell(escape_formulas && looks_like_formula(label) ? "'" + label : label));

  std::string line;
  const float* probability = predictions.probabilities.data();
  for (std::size_t row = 0; row < predictions.rows; ++row) {
    line.clear();
    if (cells.empty()) {
      append_number(line, predictions.values[row]);
    } else {
      line += cells[predictions.classes[row]];
    }
    for (std::size_t label = 0; label < cells.size(); ++label)
      append_number(line += ',', *probability++);
    file.write(line += '\n');
  }
}

}  // namespace sprat::report
