#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "sprat/export.h"
#include "sprat/observer.h"
#include "sprat/options.h"
#include "sprat/paths.h"

namespace sprat {

/// Every decision that goes into reading a table.
struct Inspection {
  struct Column {
    std::string name;
    ColumnKind kind = ColumnKind::number;
    bool used = false;
    std::string reason;  ///< Why training would leave it out.
    std::size_t missing = 0;
    std::size_t distinct = 0;
    std::optional<double> mean;           ///< Of numbers.
    std::optional<char> decimal;          ///< Of numbers.
    std::optional<DateOrder> date_order;  ///< Of dates such as 03/04/2025.
    std::optional<std::string> unit;      ///< Of numbers such as 1498 CC or $5.
  };

  std::size_t rows = 0;
  bool has_header = false;
  char delimiter = ',';
  std::string encoding;
  std::string compression;
  std::size_t skipped_lines = 0;
  std::vector<Column> columns;
  std::vector<std::vector<std::string>> preview;  ///< Cells unquoted, but not trimmed.
  std::vector<Warning> warnings;
  std::string format;  ///< "csv", "parquet", "arrow", "excel" or "jsonl"; of parts, also "mixed".
  std::size_t files = 1;  ///< The layout is the first's.
  std::optional<std::string> sheet;
};

SPRAT_API Inspection inspect(const Paths& path, std::size_t preview_rows = 0,
                             const Options& options = {}, Observer* observer = nullptr);

}  // namespace sprat
