#include "table/writers/packed_file.h"

#include <utility>

#include "table/parts.h"
#include "table/source/compression.h"

namespace sprat::table {

PackedFile::PackedFile(const std::string& path) : file_(path) {
  const std::string ending = endings_of(path).second;
  if (!ending.empty()) pack_ = ending == ".gz" ? gzip_member : zstd_frame;
}

void PackedFile::write(std::string_view bytes) {
  if (pack_ == nullptr) return file_.write(bytes);
  if (pending_.size() >= piece_size) file_.write(pack_(std::exchange(pending_, {})));
  pending_ += bytes;
}

void PackedFile::commit() {
  if (pack_ != nullptr) file_.write(pack_(pending_));
  file_.commit();
}

}  // namespace sprat::table
