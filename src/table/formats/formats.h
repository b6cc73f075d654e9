// The formats that are converted to text. ../formats.cpp tells them apart.
#pragma once

#include <memory>
#include <string_view>

#include "base/function_ref.h"
#include "table/csv/text_table.h"
#include "table/formats/converter.h"
#include "table/parts.h"

namespace sprat::table {

/// What the files of one table share while it is being opened.
struct Opening {
  const ReadContext& context;
  Converters converters;
  bool names_only = false;  ///< A format that knows its columns may leave out the rows.
};

/// `source` has been decompressed.
using OpenFormat = TextTable(std::unique_ptr<Source> source, Opening& opening);

OpenFormat open_parquet, open_arrow, open_workbook;

/// `text` is what `source` decoded.
bool starts_as_json(std::string_view text);
TextTable open_json_lines(std::unique_ptr<Source> source, std::string_view text,
                          const ReadContext& context);

/// The rows of all the files, which `open` is given one at a time, as the table `name`.
TextTable join_parts(const std::string& name, const Parts& parts, const ReadContext& context,
                     FunctionRef<TextTable(const std::string& path)> open);

/// For the columns of lists, which are read as their JSON.
void warn_of_lists(TextTable& table);

}  // namespace sprat::table
