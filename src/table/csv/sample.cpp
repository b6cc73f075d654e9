#include "table/csv/sample.h"

#include <algorithm>
#include <map>
#include <unordered_set>
#include <utility>

#include "table/cells/quantity.h"
#include "table/spelling.h"

namespace sprat::table {
namespace {

constexpr std::size_t most_records = 64;
constexpr std::size_t fewest_records = 8;
constexpr std::ptrdiff_t most_bytes = 1 << 18;

/// The commonest width, the earliest of equals. Titles have one field and export details two,
/// so their lines count for less.
std::size_t usual_width(const std::vector<Record>& records) {
  std::map<std::size_t, std::size_t> votes;
  for (const Record& record : records) {
    votes[record.cells.size()] += std::min<std::size_t>(record.cells.size(), 3);
  }
  std::size_t width = 1;
  std::size_t most = 0;
  for (const Record& record : records) {
    if (votes[record.cells.size()] > most) {
      width = record.cells.size();
      most = votes[width];
    }
  }
  return width;
}

}  // namespace

bool SampleCell::is_placeholder() const {
  if (form != Form::word) return false;
  const std::string_view own = text();
  if (own.find_first_not_of("-.*?_/ \u2013\u2014") == std::string_view::npos) return true;
  const bool bound = own.find_first_of("<>~") == 0 || own.starts_with("≤") ||
                     own.starts_with("≥") || own.ends_with('+');
  if (bound && std::ranges::any_of(own, is_digit)) return true;
  const bool accountants_zero = own.size() <= 8 && (own.starts_with('-') || own.ends_with('-'));
  if (accountants_zero && std::ranges::none_of(own, is_letter)) return true;
  std::string letters;
  for (const std::string& word : words_of(own)) letters += word;
  return (own.starts_with('#') && own.ends_with('!')) ||  // A spreadsheet's error.
         is_among(letters, {"unknown",      "unk",           "missing",   "none",
                            "nil",          "null",          "na",        "nd",
                            "nan",          "inf",           "tbd",       "tba",
                            "pending",      "error",         "undefined", "unavailable",
                            "notavailable", "notapplicable", "notknown",  "notrecorded",
                            "notmeasured",  "nodata",        "unbekannt", "inconnu",
                            "desconocido",  "未知",          "无",        "不明"});
}

bool Record::names_inputs(const LayoutHints& hints) const {
  if (!hints.had_header) return false;
  std::vector<std::string> known;
  known.reserve(hints.columns.size());
  for (const KnownColumn& column : hints.columns) known.push_back(column.name);
  std::vector<std::string> own;
  own.reserve(cells.size());
  for (const SampleCell& cell : cells) own.push_back(cell.field.unescaped());
  const std::vector<std::optional<std::size_t>> places = match_names(known, own);
  bool any_word = false;
  for (std::size_t column = 0; column < places.size(); ++column) {
    if (!places[column] && hints.columns[column].kind && column != hints.target) return false;
    any_word = any_word || (places[column] && !cells[*places[column]].is_value());
  }
  return any_word;
}

bool SampleCell::is_annotated() const {
  return form == Form::word && (split_quantity(text()) || parse_date(text(), DateOrder::day_first));
}

bool Record::fits(std::size_t width) const {
  return cells.size() >= width &&
         std::all_of(cells.begin() + static_cast<std::ptrdiff_t>(width), cells.end(),
                     [](const SampleCell& cell) { return cell.text().empty(); });
}

bool Record::repeats(const Record& other) const {
  return std::equal(cells.begin(), cells.end(), other.cells.begin(), other.cells.end(),
                    [](const SampleCell& a, const SampleCell& b) { return a.text() == b.text(); });
}

std::size_t Record::filled() const {
  return std::count_if(cells.begin(), cells.end(),
                       [](const SampleCell& cell) { return !cell.text().empty(); });
}

std::size_t Record::distinct() const {
  std::unordered_set<std::string_view> seen;
  for (const SampleCell& cell : cells) {
    if (!cell.text().empty()) seen.insert(cell.text());
  }
  return seen.size();
}

std::size_t Record::values() const {
  return std::count_if(cells.begin(), cells.end(),
                       [](const SampleCell& cell) { return cell.is_value(); });
}

Sample take_sample(std::string_view text, std::size_t first_line, char delimiter,
                   std::optional<char> comment, const MissingValues& missing) {
  Sample sample{.delimiter = delimiter};
  Tokenizer tokenizer(text, delimiter);
  std::vector<Field> fields;
  bool after_blank = false;
  while (tokenizer.position() != tokenizer.end() && sample.records.size() < most_records) {
    const char* begin = tokenizer.position();
    if (begin - text.data() > most_bytes && sample.records.size() >= fewest_records) break;
    if (*begin == comment) {
      tokenizer.skip_line();
      continue;
    }
    Record record{.line = first_line + tokenizer.lines(), .after_blank = after_blank};
    tokenizer.skip_byte_order_mark();
    tokenizer.record(fields);
    if (tokenizer.fault() != Tokenizer::Fault::none) {
      sample.fault = tokenizer.fault();
      sample.fault_line = record.line;
      break;
    }
    record.text = {begin, tokenizer.position()};
    record.cells.reserve(fields.size());
    for (Field field : fields) {
      field.text = trim_cell(field.text);
      const Cell cell = classify(field.text, '.', missing);
      record.cells.push_back({field, cell.form, cell.value});
    }
    after_blank = record.filled() == 0;
    if (!after_blank) sample.records.push_back(std::move(record));
  }
  sample.width = usual_width(sample.records);
  return sample;
}

}  // namespace sprat::table
