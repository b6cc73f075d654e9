#include "table/parts.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "system/files.h"
#include "table/spelling.h"
#include "table/values.h"

namespace sprat::table {
namespace {

/// Sorts part-2 before part-10.
std::string with_padded_numbers(std::string_view name) {
  constexpr std::size_t width = 20;
  std::string padded;
  while (!name.empty()) {
    const std::string_view digits = take_digits(name);
    if (digits.empty()) {
      padded += name.front();
      name.remove_prefix(1);
    } else {
      padded.append(width - std::min(width, digits.size()), '0').append(digits);
    }
  }
  return padded;
}

/// Hive writes a slash, a colon and the like as %2F.
std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* digits = &text[at] + 1;
    const bool escape = text[at] == '%' && at + 2 < text.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += escape ? static_cast<char>(byte) : text[at];
    if (escape) at += 2;
  }
  return printable_lines(decoded);
}

/// What Spark, Hadoop, Excel and file managers leave beside the data.
bool is_bookkeeping(std::string_view name) {
  return name.starts_with('.') || name.starts_with("~$") || name.ends_with("_$folder$") ||
         name == "Thumbs.db" || name == "desktop.ini" ||
         (name.starts_with('_') && name.find('=') == std::string_view::npos);
}

bool is_named_like_table(const std::string& name) {
  return is_among(endings_of(name).first,
                  {"",         ".csv",  ".tsv", ".tab",   ".psv",    ".txt",     ".dat", ".data",
                   ".parquet", ".parq", ".pq",  ".arrow", ".arrows", ".feather", ".ipc", ".xlsx",
                   ".xlsm",    ".xlsb", ".xls", ".ods",   ".jsonl",  ".ndjson",  ".json"});
}

class FolderWalk {
 public:
  std::vector<Part> files;
  std::vector<std::string> skipped;
  std::vector<std::string> folders;

  /// `folder.path` is a folder.
  void enter(const Part& folder) {
    namespace fs = std::filesystem;
    const fs::path path = system::as_path(folder.path);
    std::error_code error;
    if (!entered_.insert(fs::canonical(path, error)).second) return;  // A link has led back.
    folders.push_back(folder.path);
    std::vector<std::pair<std::string, std::string>> names;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end;
         entry.increment(error)) {
      const std::string name = system::path_text(entry->path().filename());
      names.emplace_back(with_padded_numbers(name), name);
    }
    if (error) fail(tr("{}: cannot open: {}.", printable(folder.path), error.message()));
    std::ranges::sort(names);
    for (const auto& [order, name] : names) {
      if (name == "_delta_log" || name == ".hoodie") {
        fail(tr("{}: this is a Delta Lake or Hudi table, whose files include deleted rows.",
                printable(folder.path)),
             tr("Export its current version as Parquet."));
      }
      if (is_bookkeeping(name)) continue;
      const fs::path inner = path / system::as_path(name);
      Part part = {system::path_text(inner), folder.keys};
      if (fs::is_directory(inner, error)) {
        add_key(name, part);
        enter(part);
      } else if (!is_named_like_table(name)) {
        skipped.push_back(part.path);
      } else if (fs::file_size(inner, error) != 0) {  // A task without rows leaves an empty file.
        files.push_back(std::move(part));
      }
    }
  }

 private:
  static void add_key(std::string_view name, Part& part) {
    const std::size_t sign = name.find('=');
    if (sign == 0 || sign == std::string_view::npos) return;
    const std::string_view value = name.substr(sign + 1);
    part.keys.emplace_back(percent_decoded(name.substr(0, sign)),
                           value == "__HIVE_DEFAULT_PARTITION__" ? "" : percent_decoded(value));
  }

  std::set<std::filesystem::path> entered_;
};

}  // namespace

Parts list_parts(const Paths& paths) {
  if (paths.all.empty()) fail_usage(tr("the list of files is empty."));
  Parts parts;
  for (const std::string& path : paths.all) {
    std::error_code ignored;
    if (path == "-" || !std::filesystem::is_directory(system::as_path(path), ignored)) {
      parts.files.push_back({path});
      continue;
    }
    FolderWalk walk;
    walk.enter({path});
    if (walk.files.empty()) {
      fail(
          tr("{}: there are no tables in this folder.", printable(path)),
          tr("Files count if they end in .csv, .parquet or the like. Name any others one by one."));
    }
    parts.files.insert(parts.files.end(), walk.files.begin(), walk.files.end());
    parts.folders.insert(parts.folders.end(), walk.folders.begin(), walk.folders.end());
    if (walk.skipped.empty()) continue;
    parts.warnings.push_back(
        {"files_skipped", tr("{}: files that are not named like tables were skipped: {}.",
                             printable(path), quote_list(walk.skipped, 3))});
  }
  return parts;
}

bool would_be_part(const std::string& path, const std::string& folder) {
  if (path == "-") return false;
  std::error_code ignored;
  const std::filesystem::path file = std::filesystem::absolute(system::as_path(path), ignored);
  const std::string name = system::path_text(file.filename());
  return !is_bookkeeping(name) && is_named_like_table(name) &&
         std::filesystem::equivalent(file.parent_path(), system::as_path(folder), ignored);
}

std::string table_name(const Paths& paths) {
  if (paths.all.empty()) return {};
  const std::string first = system::input_name(paths.all[0]);
  return paths.all.size() == 1 ? first : tr("{} and {} more", first, paths.all.size() - 1);
}

std::pair<std::string, std::string> endings_of(const std::string& path) {
  const std::filesystem::path name = system::as_path(lower_case(path)).filename();
  std::string last = system::path_text(name.extension());
  if (last != ".gz" && last != ".zst") return {last, ""};
  return {system::path_text(name.stem().extension()), last};
}

}  // namespace sprat::table
