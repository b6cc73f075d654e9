// Writing a table, in the format that its file's name asks for.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sprat::table {

struct Heading {
  std::string name;
  std::string type = "string";  ///< See value_type.h.
};

/// It holds a few megabytes of rows at most. Without `commit`, the file is left as it was.
class Writer {
 public:
  virtual ~Writer() = default;

  /// The next cell, row by row: a value as the readers spell it, or nothing for a null.
  virtual void add(std::optional<std::string_view> cell) = 0;
  virtual void commit() = 0;
};

/// The names differ. "-" is standard output.
std::unique_ptr<Writer> create_writer(const std::string& path, std::vector<Heading> columns);

/// A cell of that type, as JSON.
std::string as_json_value(std::optional<std::string_view> cell, std::string_view type);

/// Whether `path` gets CSV, as any name does that asks for no other format.
bool is_written_as_csv(const std::string& path);

/// Fails as `create_writer` would for want of the format, so that this is found before the work.
void check_output_format(const std::string& path);

}  // namespace sprat::table
