// How a graph's sources reach the device, where they lie side by side in one matrix.
#pragma once

#include "backend/gpu/session.h"

namespace sprat::gpu::general {

/// A table that fits is uploaded once. Otherwise the host gathers some steps' rows at a time.
class Table {
 public:
  Table(Session& session, const graph::Graph& graph);

  void feed(std::span<const BatchSource> sources, std::size_t rows);
  /// Gives the device's memory back.
  void release();
  /// Makes ready for batches of up to `batch` rows. True if `buffer` has changed.
  bool prepare(std::size_t batch);

  const Memory* buffer() const { return buffer_.get(); }
  bool streams() const { return streams_; }
  /// The most rows for one call of `upload`, if it streams.
  std::size_t block_rows() const { return buffer_.size() / width_; }
  /// Puts `rows` of `order`, or of the table itself, at the start of the buffer.
  void upload(const std::int64_t* order, Range rows);

 private:
  Session& session_;
  std::span<const std::size_t> widths_;
  std::size_t width_ = 0;
  std::vector<BatchSource> sources_;
  std::size_t rows_ = 0;
  bool ready_ = false;
  bool streams_ = false;
  Array buffer_;
  std::vector<float> staging_;
};

}  // namespace sprat::gpu::general
