#include "table/csv/structure.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "table/csv/body_texts.h"
#include "table/csv/sample.h"
#include "table/source/limits.h"
#include "table/values.h"

namespace sprat::table {
namespace {

/// The lines at the top that are known not to be the table before the delimiter is.
struct Preamble {
  std::string_view rest;
  std::size_t lines = 0;
  std::optional<char> delimiter;  ///< From Excel's "sep=;".
  std::string_view comment;       ///< The last line, without its "#", if it is a comment.
  std::string_view blank_end;     ///< The blank lines just above `rest`.
};

/// Not "#,name", "#id,name", "#ff0000,1" or "# of rooms,price".
bool is_plain_comment(std::string_view line) {
  if (!line.starts_with('#') || line.starts_with("# of ")) return false;
  if (line.size() == 1 || line[1] == ' ' || line[1] == '#') return true;
  return line.find_first_of(",;\t|") == std::string_view::npos &&
         line.find(' ') != std::string_view::npos;
}

Preamble skip_preamble(const std::string& name, std::string_view text, const ReadOptions& options) {
  Preamble preamble{text};
  for (; preamble.lines < options.skip_lines.value_or(0); ++preamble.lines) {
    take_line(preamble.rest);
    if (preamble.rest.empty()) {
      fail(tr("{}: --skip-lines {} leaves nothing to read.", name, *options.skip_lines));
    }
  }
  for (std::string_view rest = preamble.rest; !rest.empty(); ++preamble.lines) {
    const std::string_view line = take_line(rest);
    std::string_view bare = line;
    if (take_prefix(bare, "\"")) take_suffix(bare, "\"");
    const bool chosen_comment = options.comment && line.starts_with(*options.comment);
    if (bare.size() == 5 && equal_ignoring_case(bare.substr(0, 4), "sep=") && bare[4] != '"') {
      preamble.delimiter = bare[4];
    } else if (chosen_comment || (!options.skip_lines && is_plain_comment(line))) {
      preamble.comment = chosen_comment ? std::string_view() : line.substr(1);
    } else if (!line.starts_with("```") && !(trim(line).empty() && !trim(rest).empty())) {
      break;
    }
    const char* blank = preamble.blank_end.empty() ? line.data() : preamble.blank_end.data();
    preamble.blank_end = {trim(line).empty() ? blank : rest.data(), rest.data()};
    preamble.rest = rest;
  }
  return preamble;
}

/// Removes from the end of `body` the lines of nothing but padding and separators.
void drop_blank_end(Body& body) {
  const std::array<char, 6> blank = {' ', '\t', '\r', '\n', '\0', body.delimiter};
  const std::size_t last = body.text.find_last_not_of({blank.data(), blank.size()});
  body.text = body.text.substr(
      0, last == std::string_view::npos ? 0 : body.text.find_first_of("\r\n", last));
}

std::string_view last_line(std::string_view text) {
  return text.substr(text.find_last_of("\r\n") + 1);
}

/// Whether the last line starts with "Total" in a column where no sampled row has that word. If
/// the rules check totals, this is only for a line that is too short or too long to be a row.
bool ends_with_totals(const Body& body, const Sample& sample, const MissingValues& missing,
                      const Rules& rules) {
  // Not translated: these are looked for in the cells.
  static constexpr auto words = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "合计", "总计"});
  const std::string_view line = last_line(body.text);
  const Sample end = take_sample(line, 1, body.delimiter, {}, missing);
  if (line.size() == body.text.size() || end.records.empty() || end.records[0].values() == 0 ||
      std::count(line.begin(), line.end(), '"') % 2 != 0) {
    return false;
  }
  if (rules.checks_totals() && end.records[0].fits(body.width)) return false;
  const std::vector<SampleCell>& cells = end.records[0].cells;
  std::size_t column = 0;
  while (cells[column].text().empty()) ++column;
  std::string_view label = cells[column].text();
  take_suffix(label, ":");
  return std::find(words.begin(), words.end(), lower_case(label)) != words.end() &&
         std::none_of(sample.records.begin(), sample.records.end(), [&](const Record& record) {
           return record.text.data() < line.data() && column < record.cells.size() &&
                  record.cells[column].text() == cells[column].text();
         });
}

/// How many of the last columns are empty in every row, up to `most`.
std::size_t count_empty_columns(const Bytes& bytes, const Body& body, std::size_t most) {
  RowCursor cursor(body, body.text, body.first_line);
  std::vector<Field> fields;
  for (const char* released = body.text.data(); most > 0 && cursor.next_row();) {
    if (const char* at = cursor.tokenizer().position(); at - released > 1 << 20)
      bytes.passed({std::exchange(released, at), at});
    cursor.tokenizer().record(fields);
    for (std::size_t column = body.width - most; column < std::min(body.width, fields.size());
         ++column) {
      if (!trim_cell(fields[column].text).empty()) most = body.width - 1 - column;
    }
  }
  return most;
}

/// Nothing if the sample has both, or neither.
std::optional<char> shown_decimal(const Sample& sample) {
  const auto has = [&](Form form) {
    return std::ranges::any_of(sample.records, [&](const Record& record) {
      return std::ranges::count(record.cells, form, &SampleCell::form) > 0;
    });
  };
  bool comma = has(Form::comma);
  bool point = has(Form::point);
  if (!comma && !point) {
    comma = sample.delimiter == ';' && has(Form::comma_or_group);
    point = sample.delimiter != ';' && has(Form::point_or_group);
  }
  return comma == point ? std::nullopt : std::optional(comma ? ',' : '.');
}

bool skips_totals(const ReadOptions& options, const LayoutHints* hints) {
  return !options.keep_totals && (hints == nullptr || !hints->every_row);
}

char likely_decimal(const Sample& sample) {
  std::ptrdiff_t lead = 0;
  for (const Record& record : sample.records) {
    for (const SampleCell& cell : record.cells) {
      lead += (cell.form == Form::comma) - (cell.form == Form::point);
    }
  }
  return lead > 0 ? ',' : '.';
}

class StructureFinder {
 public:
  StructureFinder(const Source& source, std::string_view text, const ReadOptions& options,
                  const LayoutHints* hints, std::shared_ptr<const Origins> origins)
      : bytes_(source.bytes()),
        options_(options),
        hints_(hints),
        rules_{options.rules},
        every_line_(hints != nullptr && hints->every_row && rules_.keeps_doubtful_rows()),
        missing_(options),
        preamble_(skip_preamble(source.name(), text, options)) {
    const std::string& name = source.name();
    const std::optional<char> delimiter =
        options.delimiter ? options.delimiter : preamble_.delimiter;
    const std::size_t line = preamble_.lines + 1;
    sample_ = delimiter ? take_sample(preamble_.rest, line, *delimiter, options.comment, missing_)
                        : detect_delimiter(preamble_.rest, line, options, missing_, hints);
    result_.body = {.name = name,
                    .text = preamble_.rest,
                    .first_line = line,
                    .delimiter = sample_.delimiter,
                    .comment = options.comment,
                    .keep_empty_rows = hints != nullptr,
                    .keep_header_copies = every_line_,
                    .origins = std::move(origins)};
    if (sample_.records.empty() && sample_.fault != Tokenizer::Fault::none)
      fail_tokenizing(result_.body.place(sample_.fault_line), sample_.fault);
    result_.shown_decimal = options.decimal ? options.decimal : shown_decimal(sample_);
    result_.skipped_lines = preamble_.lines;
    result_.likely_decimal = options.decimal.value_or(likely_decimal(sample_));
    if (!delimiter && !options.decimal && could_be_two_columns(sample_)) {
      warn("delimiter_guessed", sample_.records[1].line,
           tr("{} was read as one number with a decimal comma. If it is two columns, "
              "give --delimiter ,",
              quote(sample_.records[1].cells[0].text())));
    }
  }

  Structure find() && {
    if (!sample_.records.empty()) {
      place_header();
    } else if (every_line_) {
      keep_empty_start();
      std::string_view text = preamble_.rest;
      result_.body.width += std::ranges::count(take_line(text), sample_.delimiter);
    }
    result_.below_header = result_.body.text;
    drop_footer();
    drop_trailing_columns();
    name_columns();
    return std::move(result_);
  }

 private:
  void warn(const char* code, std::size_t line, const std::string& message) {
    result_.warnings.push_back({code, tr("{}: {}", result_.body.place(line), message)});
  }

  /// Spreadsheets pad a table with rows of bare separators, but such a row may also be one whose
  /// values are all missing, and then its prediction is missing too.
  void warn_of_empty_rows(std::string_view dropped, std::string_view where) {
    const char delimiter = result_.body.delimiter;
    if (hints_ == nullptr || delimiter == ' ' || dropped.find(delimiter) == std::string_view::npos)
      return;
    result_.warnings.push_back(
        {"empty_rows_skipped",
         tr("{}: rows of bare separators at the {} were skipped. To have such a row "
            "predicted, write NA in one of its cells.",
            result_.body.name, where)});
  }

  /// With no header, a file to predict may start with rows whose values are all missing.
  void keep_empty_start() {
    const std::string_view blank = preamble_.blank_end;
    const std::string_view rest = preamble_.rest;
    result_.body.text = {rest.data() - blank.size(), blank.size() + rest.size()};
    result_.body.first_line = preamble_.lines + 1 - count_line_ends(blank);
  }

  void place_header() {
    const Sample commented = take_sample(preamble_.comment, 0, sample_.delimiter, {}, missing_);
    const Record* comment = commented.records.empty() ? nullptr : &commented.records.front();
    const HeaderChoice choice = choose_header(sample_, comment, options_, hints_);
    const Record& first = sample_.records[choice.first];

    Body& body = result_.body;
    const char* begin = first.text.data();
    body.first_line = first.line;
    if (choice.body > choice.first) {
      const Record& last = sample_.records[choice.body - 1];
      begin = last.text.data() + last.text.size();
      body.first_line = last.line + count_line_ends(last.text);
    }
    if (every_line_ && !choice.names && choice.first == 0) {
      keep_empty_start();
    } else {
      if (!choice.names)
        warn_of_empty_rows({body.text.data(), sample_.records[0].text.data()}, tr("start"));
      body.text.remove_prefix(begin - body.text.data());
    }
    body.width = choice.width;
    result_.has_header = choice.names != nullptr;
    result_.has_captions = choice.first > 0 || choice.body > choice.first + 1;
    result_.skipped_lines = first.line - 1 - (result_.has_header && choice.names == comment);
    if (result_.has_header) take_names(*choice.names);
    warn_of(choice);
  }

  void take_names(const Record& header) {
    Body& body = result_.body;
    if (header.cells.size() < body.width) result_.names.emplace_back();
    const bool has_words = header.values() < header.filled();  // A row could equal mere numbers.
    for (const SampleCell& cell : header.cells) {
      if (result_.names.size() == body.width) break;
      result_.names.push_back(cell.field.unescaped());
      if (has_words) body.header.push_back(cell.text());
    }
  }

  void warn_of(const HeaderChoice& choice) {
    const std::vector<Record>& records = sample_.records;
    const Record& first = records[choice.first];
    if (choice.first > 0) {
      warn("title_skipped", records[0].line,
           tr("{} was taken for a title, and the table to start on line {}. To start "
              "elsewhere, give --skip-lines.",
              quote(trim(records[0].text)), first.line));
    }
    if (!choice.sure) {
      warn("header_guessed", first.line,
           result_.has_header
               ? tr("{} was taken for column names. If it is a row, give --no-header.",
                    quote(trim(first.text)))
               : tr("{} was taken for a row. If it holds column names, give --header.",
                    quote(trim(first.text))));
    }
    if (result_.has_header && choice.names->cells.size() < choice.width) {
      warn("short_header", first.line,
           tr("the header has one field fewer than the rows, so their first field was taken for a "
              "row name, as R writes it. If a name is missing, add it."));
    }
    if (choice.body > choice.first + 1) {
      const Record& units = records[choice.first + 1];
      warn("units_skipped", units.line,
           tr("{} has words above columns of numbers, so it was skipped as part of the "
              "header.",
              quote(trim(units.text))));
    }
  }

  void drop_footer() {
    Body& body = result_.body;
    const auto drop_last_line = [&] {
      body.text.remove_suffix(last_line(body.text).size());
      drop_blank_end(body);
    };
    const std::string_view whole = body.text;
    drop_blank_end(body);
    const bool fenced = trim(last_line(body.text)) == "```";
    if (every_line_ && !fenced) {
      // Zero bytes pad a file, and are no row.
      body.text = whole.substr(0, whole.find_last_not_of('\0') + 1);
    } else {
      warn_of_empty_rows(whole.substr(body.text.size()), tr("end"));
    }
    if (fenced) drop_last_line();
    if (skips_totals(options_, hints_) && ends_with_totals(body, sample_, missing_, rules_)) {
      warn("totals_skipped", body.first_line + bytes_.count_lines(body.text),
           tr("{} was skipped as a row of totals.", quote(last_line(body.text))));
      drop_last_line();
    }
  }

  /// A separator at the end of every line makes a column with no name and no values.
  void drop_trailing_columns() {
    Body& body = result_.body;
    std::size_t kept = 1;
    if (hints_ != nullptr && !result_.has_header) kept = std::max(kept, hints_->columns.size());
    for (std::size_t column = 0; column < result_.names.size(); ++column) {
      if (!result_.names[column].empty()) kept = column + 1;
    }
    if (kept < body.width) body.width -= count_empty_columns(bytes_, body, body.width - kept);
    if (body.header.size() > body.width) body.header.resize(body.width);
    if (body.width > max_columns) {
      fail_tokenizing(body.place(result_.skipped_lines + 1), Tokenizer::Fault::many_fields);
    }
  }

  void name_columns() {
    std::vector<std::string>& names = result_.names;
    names.resize(result_.body.width);
    result_.unnamed_index = result_.has_header && names.size() > 1 && names[0].empty();
    const std::vector<std::string> repeated = make_names_unique(names);
    if (!repeated.empty()) {
      warn("repeated_names", result_.skipped_lines + 1,
           tr("the header repeats {}. Later copies are named with _2, _3 and so on.",
              quote_list(repeated)));
    }
  }

  const Bytes& bytes_;
  const ReadOptions& options_;
  const LayoutHints* hints_;
  Rules rules_;
  bool every_line_;  ///< Whatever could be a row is one, even at the ends of the file.
  MissingValues missing_;
  Preamble preamble_;
  Sample sample_;
  Structure result_;
};

}  // namespace

Structure find_structure(const Source& source, std::string_view text, const ReadOptions& options,
                         const LayoutHints* hints, std::shared_ptr<const Origins> origins) {
  Structure found = StructureFinder(source, text, options, hints, std::move(origins)).find();
  skip_totals(source, found, options, hints);
  return found;
}

void skip_totals(const Source& source, Structure& structure, const ReadOptions& options,
                 const LayoutHints* hints) {
  if (!skips_totals(options, hints) || !Rules{options.rules}.checks_totals()) return;
  Totals totals = find_totals(BodyTexts(source.bytes(), structure.body), MissingValues(options));
  structure.body.totals = std::move(totals.places);
  structure.warnings.insert(structure.warnings.end(), totals.warnings.begin(),
                            totals.warnings.end());
}

}  // namespace sprat::table
