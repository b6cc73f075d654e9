// The registry of file formats, and opening a table.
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

constexpr auto export_it = tr_later("Export the table as CSV.");
constexpr auto unpack_it = tr_later("Unpack it first. Only gzip and zstd are read directly.");
constexpr auto check_it = tr_later("Check that this is the file you meant.");

/// The first that matches is taken.
constexpr auto formats = std::to_array<Format>({
    {"PK\3\4", tr_later("a zip archive or an Excel workbook (.xlsx)"),
     tr_later("Unpack the archive, or save the sheet as CSV.")},
    {"\xd0\xcf\x11\xe0", tr_later("an Excel workbook (.xls)"), tr_later("Save the sheet as CSV.")},
    {"PAR1\x15", tr_later("a Parquet file"), export_it},
    {"ARROW1\0"sv, tr_later("an Arrow or Feather file"), export_it},
    {"\x89HDF", tr_later("an HDF5 file"), export_it},
    {"\x93NUMPY", tr_later("a NumPy array"), export_it},
    {"\x80\4\x95", tr_later("a Python pickle"), export_it},
    {"\x80\5\x95", tr_later("a Python pickle"), export_it},
    {"SQLite format 3\0"sv, tr_later("an SQLite database"), export_it},
    {"1AY&SY", tr_later("compressed with bzip2"), unpack_it, 4},
    {"\3757zXZ", tr_later("compressed with xz"), unpack_it},
    {"7z\xbc\xaf", tr_later("a 7-Zip archive"), unpack_it},
    {"ustar\0"sv, tr_later("a tar archive"), unpack_it, 257},
    {"ustar  \0"sv, tr_later("a tar archive"), unpack_it, 257},
    {"\0\0\0\0{\""sv, tr_later("a model file"), tr_later("Check the order of the arguments."), 4},
    {"%PDF-", tr_later("a PDF document"), check_it},
    {"<!DOCTYPE", tr_later("a web page"),
     tr_later("If it was downloaded, fetch the raw file instead.")},
    {"<!doctype", tr_later("a web page"),
     tr_later("If it was downloaded, fetch the raw file instead.")},
    {"<html", tr_later("a web page"),
     tr_later("If it was downloaded, fetch the raw file instead.")},
    {"<?xml", tr_later("an XML document"), export_it},
    {"{\"", "JSON", export_it},
    {"[{\"", "JSON", export_it},
    {"{\n", "JSON", export_it},
    {"[\n", "JSON", export_it},
    {R"(version https://git-lfs)", tr_later("a Git LFS pointer"), tr_later("Run `git lfs pull`.")},
    {.what = tr_later("delimited text"), .open = open_csv},
});

void check(const ReadOptions& options) {
  const auto unusable = [](std::optional<char> c) {
    return c && (*c == '"' || is_line_end(*c) || static_cast<unsigned char>(*c) >= 0x80);
  };
  if (unusable(options.delimiter)) {
    fail_usage(tr("--delimiter must be an ASCII character, and not a double quote or a line end."));
  }
  if (unusable(options.comment) || (options.comment && options.comment == options.delimiter)) {
    fail_usage(
        tr("--comment must be an ASCII character, and not a double quote, a line end or the "
           "delimiter."));
  }
  if (options.decimal && options.decimal != '.' && options.decimal != ',') {
    fail_usage(tr("--decimal must be '.' or ','."));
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
    fail(tr("{}: this is {}, not a table of delimited text.", name(), translated(format.what)),
         std::string(translated(format.hint)));
  }
  return format.open(std::move(source), context);
}

}  // namespace sprat::table
