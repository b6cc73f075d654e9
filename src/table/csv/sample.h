// The first records of a file under one delimiter: the evidence for its delimiter and header.
#pragma once

#include <cstddef>
#include <optional>
#include <string_view>
#include <vector>

#include "table/csv/tokenizer.h"
#include "table/reader.h"
#include "table/values.h"

namespace sprat::table {

struct SampleCell {
  Field field;  ///< Trimmed.
  Form form = Form::missing;
  double value = no_value;

  std::string_view text() const { return field.text; }
  /// A word to the layout, but a number or a date to a column: `<1`, `12 kg` or `Mar-24`.
  bool is_annotated() const;
  bool is_date() const { return date_forms.contains(form); }
  /// A number, a boolean or a date.
  bool is_value() const { return form != Form::missing && form != Form::word; }
  /// A word that stands in for a value: "unknown", "-", "<1".
  bool is_placeholder() const;
};

struct Record {
  std::vector<SampleCell> cells;
  std::string_view text;  ///< With its line end.
  std::size_t line = 0;
  bool after_blank = false;

  /// Whether it has `width` cells, not counting trailing separators.
  bool fits(std::size_t width) const;
  bool repeats(const Record& other) const;
  std::size_t filled() const;
  std::size_t distinct() const;  ///< Among the filled cells.
  std::size_t values() const;
  /// Whether it names every input of a model, and is unlikely to by chance.
  bool names_inputs(const LayoutHints& hints) const;
};

struct Sample {
  char delimiter = ',';
  std::vector<Record> records;                      ///< Without blank ones and comments.
  std::size_t width = 1;                            ///< The usual number of fields.
  Tokenizer::Fault fault = Tokenizer::Fault::none;  ///< In the record after the last.
  std::size_t fault_line = 0;
};

/// `text` starts on line `first_line` of its file.
Sample take_sample(std::string_view text, std::size_t first_line, char delimiter,
                   std::optional<char> comment, const MissingValues& missing);

/// The sample under the delimiter that explains `text` best. For a single column, that is one
/// that its lines do not contain.
Sample detect_delimiter(std::string_view text, std::size_t first_line, const ReadOptions& options,
                        const MissingValues& missing, const LayoutHints* hints);

/// Whether the lines of a one-column sample could also be two columns: "1,5".
bool could_be_two_columns(const Sample& sample);

/// Indices are into the sample's records.
struct HeaderChoice {
  std::size_t width = 1;
  std::size_t first = 0;  ///< The header, or else the first row. Records above it are titles.
  std::size_t body = 0;   ///< The first row. Records between it and the header are units.
  const Record* names = nullptr;  ///< One cell short of `width` if R wrote it.
  bool sure = true;
};

/// `sample` has records. `commented` is the comment just above them, without its "#", if any.
HeaderChoice choose_header(const Sample& sample, const Record* commented,
                           const ReadOptions& options, const LayoutHints* hints);

}  // namespace sprat::table
