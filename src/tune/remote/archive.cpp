#include "tune/remote/archive.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/error.h"
#include "base/text.h"

namespace sprat::tuning {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(std::size_t) == 8);

constexpr std::size_t piece_bytes = std::size_t{1} << 20;

// Not translated: the other side reads it.
std::string label_start(std::string_view kind) { return fmt::format("a {} of sprat ", kind); }

std::uint32_t add_to_checksum(std::uint32_t sum, std::string_view bytes) {
  return static_cast<std::uint32_t>(
      crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
}

}  // namespace

std::string_view archive_version() { return SPRAT_VERSION; }

ArchiveWriter::ArchiveWriter(std::string_view kind, FunctionRef<void(std::string_view)> write)
    : write_(write), pending_(fmt::format("{}{}\n", label_start(kind), archive_version())) {}

void ArchiveWriter::put_bytes(std::span<const std::byte> bytes) {
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), piece_bytes - pending_.size());
    pending_.append(reinterpret_cast<const char*>(bytes.data()), count);
    bytes = bytes.subspan(count);
    if (pending_.size() == piece_bytes) flush();
  }
}

void ArchiveWriter::flush() {
  checksum_ = add_to_checksum(checksum_, pending_);
  write_(pending_);
  pending_.clear();
}

void ArchiveWriter::finish() {
  flush();
  write_({reinterpret_cast<const char*>(&checksum_), sizeof checksum_});
}

ArchiveReader::ArchiveReader(std::string_view kind, std::string_view bytes) : kind_(kind) {
  const std::string start = label_start(kind);
  const std::size_t label_end = bytes.find('\n');
  std::uint32_t checksum = 0;
  require(bytes.starts_with(start) && label_end != std::string_view::npos &&
              bytes.size() - label_end > sizeof checksum,
          "label");
  if (const std::string_view version = bytes.substr(start.size(), label_end - start.size());
      version != archive_version()) {
    fail(tr("a {} came from sprat {}, and this is sprat {}.", translated(kind), quote(version),
            archive_version()),
         tr("Install the same version on every machine."));
  }
  bytes.remove_suffix(sizeof checksum);
  std::memcpy(&checksum, bytes.data() + bytes.size(), sizeof checksum);
  require(checksum == add_to_checksum(0, bytes), tr_later("checksum"));
  rest_ = bytes.substr(label_end + 1);
}

void ArchiveReader::take_bytes(std::span<std::byte> bytes) {
  require(bytes.size() <= rest_.size(), tr_later("length"));
  if (!bytes.empty()) std::memcpy(bytes.data(), rest_.data(), bytes.size());
  rest_.remove_prefix(bytes.size());
}

std::uint8_t ArchiveReader::take_below(std::size_t count) {
  std::uint8_t value = 0;
  take(value);
  require(value < count, tr_later("choice"));
  return value;
}

void ArchiveReader::require(bool holds, std::string_view what) const {
  if (!holds)
    fail(tr("a {} arrived damaged: it has the wrong {}.", translated(kind_), translated(what)));
}

}  // namespace sprat::tuning
