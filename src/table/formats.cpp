// The registry of file formats, and opening a table.
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "system/files.h"
#include "table/frames/frame_reader.h"
#include "table/source/source.h"

namespace sprat::table {

/// `source` has been decompressed.
using OpenFormat = std::unique_ptr<Reader>(std::unique_ptr<Source> source, const ReadContext&);

OpenFormat open_csv;

namespace {

using namespace std::string_view_literals;

/// A file is known by the bytes at `offset`, whatever its name. A format that sprat cannot `open`
/// is refused with `hint`.
struct Format {
  std::string_view magic;
  std::string_view what;
  std::string_view hint;
  std::size_t offset = 0;
  OpenFormat* open = nullptr;
};

constexpr auto export_it = "Export the table as CSV."sv;
constexpr auto unpack_it = "Unpack it first. Only gzip and zstd are read directly."sv;
constexpr auto check_it = "Check that this is the file you meant."sv;

/// The first that matches is taken.
constexpr auto formats = std::to_array<Format>({
    {"PK\3\4", "a zip archive or an Excel workbook (.xlsx)",
     "Unpack the archive, or save the sheet as CSV."},
    {"\xd0\xcf\x11\xe0", "an Excel workbook (.xls)", "Save the sheet as CSV."},
    {"PAR1\x15", "a Parquet file", export_it},
    {"ARROW1\0"sv, "an Arrow or Feather file", export_it},
    {"\x89HDF", "an HDF5 file", export_it},
    {"\x93NUMPY", "a NumPy array", export_it},
    {"\x80\4\x95", "a Python pickle", export_it},
    {"\x80\5\x95", "a Python pickle", export_it},
    {"SQLite format 3\0"sv, "an SQLite database", export_it},
    {"1AY&SY", "compressed with bzip2", unpack_it, 4},
    {"\3757zXZ", "compressed with xz", unpack_it},
    {"7z\xbc\xaf", "a 7-Zip archive", unpack_it},
    {"ustar\0"sv, "a tar archive", unpack_it, 257},
    {"ustar  \0"sv, "a tar archive", unpack_it, 257},
    {"\0\0\0\0{\""sv, "a model file", "Check the order of the arguments.", 4},
    {"%PDF-", "a PDF document", check_it},
    {"<!DOCTYPE", "a web page", "If it was downloaded, fetch the raw file instead."},
    {"<!doctype", "a web page", "If it was downloaded, fetch the raw file instead."},
    {"<html", "a web page", "If it was downloaded, fetch the raw file instead."},
    {"<?xml", "an XML document", export_it},
    {"{\"", "JSON", export_it},
    {"[{\"", "JSON", export_it},
    {"{\n", "JSON", export_it},
    {"[\n", "JSON", export_it},
    {"version https://git-lfs", "a Git LFS pointer", "Run `git lfs pull`."},
    {.what = "delimited text", .open = open_csv},
});

void check(const ReadOptions& options) {
  const auto unusable = [](std::optional<char> c) {
    return c && (*c == '"' || is_line_end(*c) || static_cast<unsigned char>(*c) >= 0x80);
  };
  if (unusable(options.delimiter)) {
    fail_usage("--delimiter must be an ASCII character, and not a double quote or a line end.");
  }
  if (unusable(options.comment) || (options.comment && options.comment == options.delimiter)) {
    fail_usage(
        "--comment must be an ASCII character, and not a double quote, a line end or the "
        "delimiter.");
  }
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    fail_usage("--decimal must be '.' or ','.");
  }
}

}  // namespace

std::string Data::name() const {
  if (is_frame()) return std::get<const Frame*>(contents_)->name;
  return std::holds_alternative<std::monostate>(contents_) ? system::input_name(path_) : path_;
}

std::unique_ptr<Reader> Data::open(const ReadOptions& options, ThreadPool& pool,
                                   const LayoutHints* hints, const Budget& budget,
                                   std::size_t chunk_size) const {
  check(options);
  const ReadContext context = {options, pool, hints, budget, chunk_size, !weights_.empty()};
  if (is_frame()) return open_frame(*std::get<const Frame*>(contents_), context);
  if (const auto* stream = std::get_if<ArrowArrayStream*>(&contents_))
    return open_frame(spool_arrow_stream(**stream, path_, budget), context);

  const auto* given = std::get_if<std::string_view>(&contents_);
  auto source = std::make_unique<Source>(
      name(), path_, given != nullptr ? std::optional(*given) : std::nullopt, pool, budget);
  const std::string_view bytes = source->bytes().view();
  const Format& format = *std::ranges::find_if(formats, [&](const Format& row) {
    return bytes.substr(std::min(row.offset, bytes.size())).starts_with(row.magic);
  });
  if (format.open == nullptr) {
    fail(fmt::format("{}: this is {}, not a table of delimited text.", name(), format.what),
         std::string(format.hint));
  }
  return format.open(std::move(source), context);
}

}  // namespace sprat::table
