// A table as delimited text. Every format becomes one, so that the same rules read them all.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "table/cells/batch_reader.h"
#include "table/csv/structure.h"

namespace sprat::table {

/// What a format says of a column.
struct StoredType {
  std::string name = "string";  ///< See value_type.h.
  bool categorical = false;
};

struct TextTable {
  std::unique_ptr<Source> source;
  Structure structure;
  Layout layout;
  std::vector<StoredType> types;  ///< One for each column.
  bool omits_empty_columns = false;

  /// Finds the layout of `text`, which `source` holds as UTF-8.
  static TextTable detect(std::unique_ptr<Source> source, std::string_view text,
                          const ReadOptions& options, const LayoutHints* hints,
                          std::shared_ptr<const Origins> origins = nullptr);

  /// All but those about its cells, once a pass over its `rows` has found `issues`.
  std::vector<Warning> warnings(const RowIssues& issues, std::size_t rows) const;
};

/// One pass over the rows, which keeps few of them in memory. The table outlives it.
class RawRows {
 public:
  explicit RawRows(const TextTable& table);

  /// False at the end. Fails if the row is ragged.
  bool next();
  /// Unquoted, but not trimmed. Nothing if it is empty and has no quotes. It lasts until `next`.
  std::optional<std::string_view> cell(std::size_t column);
  const RowCursor& cursor() const { return cursor_; }

 private:
  const TextTable& table_;
  RowCursor cursor_;
  const char* released_;
  std::vector<Field> fields_;
  std::vector<std::string> unescaped_;
};

std::unique_ptr<Reader> open_text_table(TextTable table, const ReadContext& context);

}  // namespace sprat::table
