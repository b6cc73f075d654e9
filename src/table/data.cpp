#include "table/reader.h"

#include "system/files.h"
#include "table/frames/frame_reader.h"

namespace sprat::table {

std::string Data::name() const {
  return frame_ != nullptr ? frame_->name : bytes_ ? path_ : system::input_name(path_);
}

std::unique_ptr<Reader> Data::open(const ReadOptions& options, ThreadPool& pool,
                                   const LayoutHints* hints, const Budget& budget) const {
  if (frame_ != nullptr) return std::make_unique<FrameReader>(*frame_, options, pool, hints);
  if (bytes_)
    return std::make_unique<TableReader>(path_, *bytes_, options, pool, hints, default_chunk_size,
                                         budget);
  return std::make_unique<TableReader>(path_, options, pool, hints, budget);
}

}  // namespace sprat::table
