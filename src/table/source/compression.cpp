#include "table/source/compression.h"

#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "table/source/limits.h"

namespace sprat::table {
namespace {

using namespace std::string_view_literals;

/// Text that grows a block at a time, within the limits.
class Output {
 public:
  Output(const std::string& name, const Bytes& packed, const Budget& budget)
      : name_(name),
        packed_(packed),
        limit_(std::max(free_expansion_size, packed.view().size() * max_expansion)),
        spool_(name, budget) {}

  std::span<char> room() { return block_; }

  /// `count` bytes of the room are filled, from the first `consumed` of the packed ones.
  void advance(std::size_t count, std::size_t consumed) {
    spool_.append({block_.data(), count});
    if (spool_.size() > limit_) {
      fail(fmt::format("{}: it unpacks to more than {}, the limit for a file of its size.", name_,
                       byte_size(static_cast<double>(limit_))),
           "If it really is a table, unpack it first.");
    }
    if (consumed - released_ < 16 * block_.size()) return;
    packed_.passed(packed_.view().substr(released_, consumed - released_));
    released_ = consumed;
  }

  Bytes take() { return std::move(spool_).finish(); }

 private:
  const std::string& name_;
  const Bytes& packed_;
  std::size_t limit_;
  Spool spool_;
  std::vector<char> block_ = std::vector<char>(std::size_t{1} << 16);
  std::size_t released_ = 0;
};

[[noreturn]] void fail_unpacking(const std::string& name, std::string_view format,
                                 std::string_view cause) {
  fail(fmt::format("{}: the {} data is {}.", name, format, cause),
       "Copy or download the file again.");
}

void unpack_gzip(const std::string& name, std::string_view bytes, Output& output) {
  const std::size_t size = bytes.size();
  z_stream stream{};
  constexpr int gzip_wrapper = 16;
  if (inflateInit2(&stream, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  while (true) {
    const std::span<char> room = output.room();
    const std::size_t offered = std::min(bytes.size(), std::size_t{1} << 30);
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(room.data());
    stream.avail_out = static_cast<uInt>(room.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    bytes.remove_prefix(offered - stream.avail_in);
    output.advance(room.size() - stream.avail_out, size - bytes.size());
    if (status == Z_STREAM_END) {
      // Tapes and some archivers pad the last member with zeros.
      if (bytes.find_first_not_of('\0') == std::string_view::npos) return;
      inflateReset(&stream);
    } else if (status == Z_BUF_ERROR) {
      fail_unpacking(name, "gzip", "cut short");
    } else if (status != Z_OK) {
      fail_unpacking(name, "gzip",
                     fmt::format("corrupt ({})", stream.msg ? stream.msg : zError(status)));
    }
  }
}

void unpack_zstd(const std::string& name, std::string_view bytes, Output& output) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  while (true) {
    const std::span<char> room = output.room();
    ZSTD_outBuffer out{room.data(), room.size(), 0};
    const std::size_t pending = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(pending) != 0) {
      fail_unpacking(name, "zstd", fmt::format("unreadable ({})", ZSTD_getErrorName(pending)));
    }
    output.advance(out.pos, in.pos);
    if (in.pos < in.size) continue;
    if (pending == 0) return;
    if (out.pos < out.size) fail_unpacking(name, "zstd", "cut short");
  }
}

struct Signature {
  std::string_view magic;
  std::string_view what;
  std::string_view hint;
  std::size_t offset = 0;
};

constexpr auto export_it = "Export the table as CSV."sv;
constexpr auto unpack_it = "Unpack it first. Only gzip and zstd are read directly."sv;
constexpr auto check_it = "Check that this is the file you meant."sv;

constexpr std::array signatures = {
    Signature{"PK\3\4", "a zip archive or an Excel workbook (.xlsx)",
              "Unpack the archive, or save the sheet as CSV."},
    Signature{"\xd0\xcf\x11\xe0", "an Excel workbook (.xls)", "Save the sheet as CSV."},
    Signature{"PAR1\x15", "a Parquet file", export_it},
    Signature{"ARROW1\0"sv, "an Arrow or Feather file", export_it},
    Signature{"\x89HDF", "an HDF5 file", export_it},
    Signature{"\x93NUMPY", "a NumPy array", export_it},
    Signature{"\x80\4\x95", "a Python pickle", export_it},
    Signature{"\x80\5\x95", "a Python pickle", export_it},
    Signature{"SQLite format 3\0"sv, "an SQLite database", export_it},
    Signature{"1AY&SY", "compressed with bzip2", unpack_it, 4},
    Signature{"\3757zXZ", "compressed with xz", unpack_it},
    Signature{"7z\xbc\xaf", "a 7-Zip archive", unpack_it},
    Signature{"ustar\0"sv, "a tar archive", unpack_it, 257},
    Signature{"ustar  \0"sv, "a tar archive", unpack_it, 257},
    Signature{"\0\0\0\0{\""sv, "a model file", "Check the order of the arguments.", 4},
    Signature{"%PDF-", "a PDF document", check_it},
    Signature{"<!DOCTYPE", "a web page", "If it was downloaded, fetch the raw file instead."},
    Signature{"<!doctype", "a web page", "If it was downloaded, fetch the raw file instead."},
    Signature{"<html", "a web page", "If it was downloaded, fetch the raw file instead."},
    Signature{"<?xml", "an XML document", export_it},
    Signature{"{\"", "JSON", export_it},
    Signature{"[{\"", "JSON", export_it},
    Signature{"{\n", "JSON", export_it},
    Signature{"[\n", "JSON", export_it},
    Signature{"version https://git-lfs", "a Git LFS pointer", "Run `git lfs pull`."},
};

}  // namespace

std::string_view detect_compression(std::string_view bytes) {
  if (bytes.starts_with("\x1f\x8b")) return "gzip";
  // pzstd puts a skippable frame first.
  if (bytes.starts_with("\x28\xb5\x2f\xfd") || bytes.starts_with("\x50\x2a\x4d\x18")) return "zstd";
  return "none";
}

Bytes decompress(const std::string& name, const Bytes& packed, const Budget& budget) {
  const std::string_view bytes = packed.view();
  Output output(name, packed, budget);
  if (detect_compression(bytes) == "gzip") {
    unpack_gzip(name, bytes, output);
  } else {
    unpack_zstd(name, bytes, output);
  }
  return output.take();
}

void refuse_other_formats(const std::string& name, std::string_view bytes) {
  for (const Signature& signature : signatures) {
    if (bytes.substr(std::min(signature.offset, bytes.size())).starts_with(signature.magic)) {
      fail(fmt::format("{}: this is {}, not a table of delimited text.", name, signature.what),
           std::string(signature.hint));
    }
  }
}

}  // namespace sprat::table
