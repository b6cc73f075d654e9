// JSON Lines: an object for each row.
#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "table/formats/formats.h"
#include "table/formats/text_builder.h"
#include "table/source/limits.h"
#include "table/value_type.h"

namespace sprat::table {
namespace {

/// A comment, or the fence of Markdown that it was copied from.
bool is_remark(std::string_view line) {
  return line.starts_with('#') || line.starts_with("//") || line.starts_with("```");
}

/// Python's json module writes NaN and Infinity, which JSON lacks.
std::string without_special_numbers(std::string_view line) {
  std::string plain;
  for (bool quoted = false; !line.empty();) {
    if (!quoted && take_prefix(line, "NaN")) {
      plain += "null";
    } else if (!quoted && take_prefix(line, "Infinity")) {
      plain += "\"inf\"";
    } else if (!quoted && take_prefix(line, "-Infinity")) {
      plain += "\"-inf\"";
    } else {
      const std::string_view next = line.substr(0, quoted && line[0] == '\\' ? 2 : 1);
      quoted ^= next == "\"";
      plain += next;
      line.remove_prefix(next.size());
    }
  }
  return plain;
}

/// Takes nlohmann's SAX events, which keep the spelling of a number. The members of an inner object
/// become columns such as "address.city", and an array becomes its JSON.
class LineParser {
 public:
  ColumnSet columns;
  std::vector<StoredType> types;
  std::vector<std::optional<std::string_view>> cells;

  struct Fault {
    std::string what;
    std::string hint = tr("JSON Lines has one whole object on each line. `jq -c .` puts them so.");
  };

  /// Fills `cells`, or else returns what is wrong.
  std::optional<Fault> parse(std::string_view line) {
    if (try_parse(line) || try_parse(without_special_numbers(line))) return std::nullopt;
    return fault_;
  }

  bool null() { return in_array() ? add_item("null") : add_cell(std::nullopt, "null"); }
  bool boolean(bool value) {
    if (in_array()) return add_item(value ? "true" : "false");
    return add_cell(value ? "True" : "False", "bool");
  }
  bool number_integer(std::int64_t value) { return add_number(std::to_string(value), "int64"); }
  bool number_unsigned(std::uint64_t value) {
    return add_number(std::to_string(value), value > INT64_MAX ? "uint64" : "int64");
  }
  bool number_float(double /*value*/, std::string text) {
    std::ranges::replace(text, ',', '.');  // The lexer has put in the locale's mark.
    const bool too_long_whole = text.find_first_of(".eE") == std::string::npos;
    return add_number(text, too_long_whole ? "string" : "double");
  }
  bool string(const std::string& text) {
    return in_array() ? add_item(nlohmann::json(text).dump()) : add_cell(text, "string");
  }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return false; }

  bool start_object(std::size_t /*size*/) {
    if (in_array()) return open("{");
    prefixes_.push_back(prefixes_.empty() ? 0 : (name_ += '.').size());
    return true;
  }
  bool key(const std::string& text) {
    if (in_array()) return add_item(nlohmann::json(text).dump() + ':');
    name_.resize(prefixes_.back());
    name_ += text;
    return true;
  }
  bool end_object() {
    if (in_array()) return close('}');
    prefixes_.pop_back();
    return true;
  }
  bool start_array(std::size_t /*size*/) { return open("["); }
  bool end_array() { return close(']'); }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) {
    fault_ = Fault{position > size_ ? tr("the object does not end on its line")
                                    : tr("it is not valid JSON at byte {}", position)};
    return false;
  }

 private:
  bool try_parse(std::string_view line) {
    std::ranges::fill(cells, std::nullopt);
    prefixes_.clear();
    array_.clear();
    depth_ = 0;
    previous_.reset();
    size_ = line.size();
    ++serial_;
    if (!nlohmann::json::sax_parse(line, this)) return false;
    for (std::size_t column = 0; column < cells.size(); ++column) {
      if (cells[column]) cells[column] = texts_[column];
    }
    return true;
  }

  bool in_array() const { return depth_ > 0; }

  bool add_number(const std::string& text, std::string_view type) {
    return in_array() ? add_item(text) : add_cell(text, type);
  }

  bool add_cell(std::optional<std::string_view> text, std::string_view type) {
    if (prefixes_.empty()) {
      fault_ = Fault{tr("it is not an object")};
      return false;
    }
    const std::size_t column = columns.find_or_add(name_);
    if (column == cells.size()) {
      cells.emplace_back();
      texts_.emplace_back();
      serials_.emplace_back();
      types.push_back({"null"});
    }
    if (std::exchange(serials_[column], serial_) == serial_) {
      fault_ = Fault{tr("it has the key {} twice", quote(name_)),
                     tr("Each key becomes a column. Remove or rename one of the two.")};
      return false;
    }
    if (previous_) columns.precedes(*previous_, column);
    previous_ = column;
    if (types[column].name != type) types[column].name = common_type(types[column].name, type);
    if (text) cells[column] = texts_[column] = *text;
    return true;
  }

  bool add_item(std::string_view text) {
    if (!array_.empty() && std::string_view("[{:").find(array_.back()) == std::string_view::npos)
      array_ += ',';
    array_ += text;
    return true;
  }

  bool open(std::string_view bracket) {
    if (depth_++ == 0) array_.clear();
    return add_item(bracket);
  }

  bool close(char bracket) {
    array_ += bracket;
    return --depth_ > 0 || add_cell(array_, "json");
  }

  std::vector<std::string> texts_;    ///< They move as columns are added, so `cells` is set last.
  std::vector<std::size_t> serials_;  ///< Of the last parse that had each column.
  std::size_t serial_ = 0;
  std::size_t size_ = 0;
  std::optional<std::size_t> previous_;
  std::string name_;
  std::vector<std::size_t> prefixes_;  ///< How much of `name_` each open object accounts for.
  std::string array_;
  std::size_t depth_ = 0;  ///< Within the outermost array.
  std::optional<Fault> fault_;
};

/// Without the keys that are null in some lines, and objects in the others.
std::vector<std::size_t> columns_with_use(const LineParser& parser) {
  const std::vector<std::string>& names = parser.columns.names();
  const std::set<std::string_view> sorted(names.begin(), names.end());
  std::vector<std::size_t> order = parser.columns.order();
  std::erase_if(order, [&](std::size_t column) {
    const std::string prefix = names[column] + '.';
    const auto inner = sorted.lower_bound(prefix);
    return parser.types[column].name == "null" && inner != sorted.end() &&
           inner->starts_with(prefix);
  });
  return order;
}

}  // namespace

bool starts_as_json(std::string_view text) {
  text = trim(text.substr(0, 4096));
  while (is_remark(text)) {
    take_line(text);
    text = trim(text);
  }
  if (text.starts_with("[\n") || text.starts_with("[\r\n")) return true;
  if (take_prefix(text, "[")) text = trim(text);
  if (!take_prefix(text, "{")) return false;
  text = trim(text);
  return text.starts_with('"') || text.starts_with('}');
}

TextTable open_json_lines(std::unique_ptr<Source> source, std::string_view text,
                          const ReadContext& context) {
  const std::string name = source->name();
  const std::size_t most_cells = std::max(free_expansion_size, text.size() * max_expansion);
  TextBuilder builder(*source, context);
  builder.start_file(name, true);
  LineParser parser;
  std::size_t number = 0;
  source->bytes().for_each_piece(text, [&](std::string_view piece) {
    while (!piece.empty()) {
      const std::string_view line = take_line(piece);
      const std::string_view bare = trim(line);
      ++number;
      if (bare.empty() || is_remark(bare)) continue;
      if (bare.starts_with('[') && parser.cells.empty()) {
        fail(tr("{}: this is one JSON array, and not JSON Lines.", name),
             tr("Put each object on a line, as `jq -c '.[]'` does."));
      }
      if (const auto fault = parser.parse(line)) {
        fail(tr("{} line {}: {}.", name, number, fault->what), fault->hint);
      }
      if (parser.cells.size() > max_columns || parser.cells.size() * number > most_cells) {
        fail(tr("{} line {}: the lines so far have {} different keys, too many for a table.", name,
                number, grouped(parser.cells.size())),
             tr("Each key becomes a column. Remove the objects whose keys are data."));
      }
      builder.add_row(parser.cells, number);
    }
    return true;
  });
  TextTable table = std::move(builder).finish(std::move(source), parser.columns.names(),
                                              parser.types, columns_with_use(parser));
  table.layout.format = "jsonl";
  table.omits_empty_columns = true;
  skip_totals(*table.source, table.structure, context.options, context.hints);
  warn_of_lists(table);
  return table;
}

}  // namespace sprat::table
