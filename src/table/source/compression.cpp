#include "table/source/compression.h"

#define ZLIB_CONST
#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <new>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "table/source/limits.h"

namespace sprat::table {
namespace {

constexpr int gzip_wrapper = 16;

/// Text that grows a block at a time, within the limits.
class Output {
 public:
  Output(const std::string& name, const Bytes& packed, const Budget& budget)
      : name_(name),
        packed_(packed),
        limit_(std::max(free_expansion_size, packed.view().size() * max_expansion)),
        spool_(name, budget) {}

  std::span<char> block() { return block_; }

  /// `count` bytes of the block are filled, from the first `consumed` of the packed ones.
  void advance(std::size_t count, std::size_t consumed) {
    spool_.append({block_.data(), count});
    if (spool_.size() > limit_) {
      fail(tr("{}: it unpacks to more than {}, the limit for a file of its size.", name_,
              byte_size(static_cast<double>(limit_))),
           tr("If it really is a table, unpack it first."));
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
  fail(tr("{}: the {} data is {}.", name, format, cause), tr("Copy or download the file again."));
}

void unpack_gzip(const std::string& name, std::string_view bytes, Output& output) {
  const std::size_t size = bytes.size();
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + gzip_wrapper) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> closer(&stream, inflateEnd);
  while (true) {
    const std::span<char> block = output.block();
    const std::size_t offered = std::min(bytes.size(), std::size_t{1} << 30);
    stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream.avail_in = static_cast<uInt>(offered);
    stream.next_out = reinterpret_cast<Bytef*>(block.data());
    stream.avail_out = static_cast<uInt>(block.size());
    const int status = inflate(&stream, Z_NO_FLUSH);
    bytes.remove_prefix(offered - stream.avail_in);
    output.advance(block.size() - stream.avail_out, size - bytes.size());
    if (status == Z_STREAM_END) {
      // Tapes and some archivers pad the last member with zeros.
      if (bytes.find_first_not_of('\0') == std::string_view::npos) return;
      inflateReset(&stream);
    } else if (status == Z_BUF_ERROR) {
      fail_unpacking(name, "gzip", tr("cut short"));
    } else if (status != Z_OK) {
      fail_unpacking(name, "gzip", tr("corrupt ({})", stream.msg ? stream.msg : zError(status)));
    }
  }
}

void unpack_zstd(const std::string& name, std::string_view bytes, Output& output) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(),
                                                                     ZSTD_freeDCtx);
  if (!context) throw std::bad_alloc();
  ZSTD_inBuffer in{bytes.data(), bytes.size(), 0};
  while (true) {
    const std::span<char> block = output.block();
    ZSTD_outBuffer out{block.data(), block.size(), 0};
    const std::size_t pending = ZSTD_decompressStream(context.get(), &out, &in);
    if (ZSTD_isError(pending) != 0) {
      fail_unpacking(name, "zstd", tr("unreadable ({})", ZSTD_getErrorName(pending)));
    }
    output.advance(out.pos, in.pos);
    if (in.pos < in.size) continue;
    if (pending == 0) return;
    if (out.pos < out.size) fail_unpacking(name, "zstd", tr("cut short"));
  }
}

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

std::string gzip_member(std::string_view bytes) {
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, MAX_WBITS + gzip_wrapper, 8,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> closer(&stream, deflateEnd);
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  std::string packed(deflateBound(&stream, stream.avail_in), '\0');
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  if (deflate(&stream, Z_FINISH) != Z_STREAM_END) throw std::bad_alloc();
  packed.resize(stream.total_out);
  return packed;
}

std::string zstd_frame(std::string_view bytes) {
  std::string packed(ZSTD_compressBound(bytes.size()), '\0');
  const std::size_t size =
      ZSTD_compress(packed.data(), packed.size(), bytes.data(), bytes.size(), ZSTD_CLEVEL_DEFAULT);
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  packed.resize(size);
  return packed;
}

}  // namespace sprat::table
