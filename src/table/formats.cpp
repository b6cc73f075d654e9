// The registry of file formats, and opening a table.
#include <algorithm>
#include <array>

#include "base/error.h"
#include "system/files.h"
#include "table/formats/formats.h"
#include "table/frames/frame_reader.h"
#include "table/source/charset.h"
#include "table/source/source.h"
#include "table/spelling.h"

namespace sprat::table {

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

/// A model's names and levels.
std::vector<std::string_view> known_texts(const ReadContext& context) {
  std::vector<std::string_view> texts;
  if (context.hints == nullptr || !Rules{context.options.rules}.tells_code_pages()) return texts;
  for (const KnownColumn& column : context.hints->columns) {
    texts.emplace_back(column.name);
    texts.insert(texts.end(), column.levels.begin(), column.levels.end());
  }
  return texts;
}

TextTable open_text(std::unique_ptr<Source> source, Opening& opening) {
  const ReadContext& context = opening.context;
  const std::string ending = endings_of(source->name()).first;
  if (is_among(ending, {".parquet", ".arrow", ".feather", ".xlsx"}) &&
      looks_binary(source->bytes().view())) {
    fail(tr("{}: it does not start as a {} file does.", source->name(), ending),
         tr("It may be damaged or cut short. Copy or export it again."));
  }
  const std::string_view text = source->decode(context.options, known_texts(context));
  if (starts_as_json(text)) return open_json_lines(std::move(source), text, context);
  return TextTable::detect(std::move(source), text, context.options, context.hints);
}

/// The first that matches is taken.
constexpr auto formats = std::to_array<Format>({
    {.magic = "PAR1\x15", .open = open_parquet},
    {.magic = "ARROW1\0"sv, .open = open_arrow},
    {.magic = "\xff\xff\xff\xff", .open = open_arrow},
    {.magic = "PK\3\4", .open = open_workbook},
    {.magic = "\xd0\xcf\x11\xe0", .open = open_workbook},
    {"FEA1\0"sv, tr_later("a Feather file of version 1"), export_it},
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
    {R"(version https://git-lfs)", tr_later("a Git LFS pointer"), tr_later("Run `git lfs pull`.")},
    {.open = open_text},
});

TextTable open_file(std::unique_ptr<Source> source, Opening& opening) {
  const std::string_view bytes = source->bytes().view();
  const Format& format = *std::ranges::find_if(formats, [&](const Format& row) {
    return bytes.substr(std::min(row.offset, bytes.size())).starts_with(row.magic);
  });
  if (format.open == nullptr) {
    fail(tr("{}: this is {}, not a table that sprat reads.", source->name(),
            translated(format.what)),
         std::string(translated(format.hint)));
  }
  return format.open(std::move(source), opening);
}

TextTable open_path(const std::string& path, Opening& opening) {
  const ReadContext& context = opening.context;
  return open_file(std::make_unique<Source>(system::input_name(path), path, std::nullopt,
                                            context.pool, context.budget),
                   opening);
}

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

std::vector<std::string> stored_names(const std::string& path) {
  ThreadPool pool(1);
  const ReadOptions options = {
      .header = true, .delimiter = ',', .skip_lines = 0, .keep_totals = true};
  const ReadContext context = {options, pool, nullptr, Budget(32 << 20), default_chunk_size};
  Opening opening = {.context = context, .names_only = true};
  const Layout layout = open_path(path, opening).layout;
  return layout.sheet_count > 1 ? std::vector<std::string>() : layout.names;
}

bool Data::opens_once() const {
  const auto* paths = std::get_if<Paths>(&contents_);
  return paths != nullptr ? std::ranges::any_of(paths->all, system::is_stream)
                          : std::holds_alternative<ArrowArrayStream*>(contents_);
}

std::string Data::name() const {
  if (is_frame()) return std::get<const Frame*>(contents_)->name;
  const auto* paths = std::get_if<Paths>(&contents_);
  return paths != nullptr ? table_name(*paths) : name_;
}

std::unique_ptr<Reader> Data::open(const ReadOptions& options, ThreadPool& pool,
                                   const LayoutHints* hints, const Budget& budget,
                                   std::size_t chunk_size) const {
  check(options);
  const ReadContext context = {options, pool, hints, budget, chunk_size, !weights_.empty()};
  if (is_frame()) return open_frame(*std::get<const Frame*>(contents_), context);
  if (const auto* stream = std::get_if<ArrowArrayStream*>(&contents_))
    return open_frame(spool_arrow_stream(**stream, name_, budget), context);

  Opening opening = {context};
  if (const auto* bytes = std::get_if<std::string_view>(&contents_)) {
    auto source = std::make_unique<Source>(name_, "", *bytes, pool, budget);
    return open_text_table(open_file(std::move(source), opening), context);
  }
  const auto open_part = [&](const std::string& path) { return open_path(path, opening); };
  const auto& paths = std::get<Paths>(contents_);
  const Parts parts = list_parts(paths);
  const bool is_one_file = paths.all.size() == 1 && parts.files[0].path == paths.all[0];
  return open_text_table(
      is_one_file ? open_part(paths.all[0]) : join_parts(name(), parts, context, open_part),
      context);
}

}  // namespace sprat::table
