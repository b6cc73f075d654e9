// How a job's rows reach the device.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "backend/gpu/session.h"
#include "backend/sampling.h"

namespace sprat::gpu {

/// If the table fits, it is uploaded once and the device does the shuffling. Otherwise the host
/// gathers the very same batches into one block while the device works through another.
class Feed {
 public:
  /// `spare_words` of the device's memory are left for others.
  Feed(Session& session, const Job& job, const Dataset& data, std::size_t spare_words);

  bool streams() const { return table_ == nullptr; }
  /// The most steps to a burst.
  std::size_t block_steps() const { return block_steps_; }
  /// The bursts that may still be running when `supply` is called.
  std::size_t lead() const { return streams() ? 1 : 3; }

  /// Points `buffers` at the rows for the next `steps`.
  void supply(std::size_t steps, Buffers& buffers);
  /// Brings the device's copy of the table up to date. Nothing may be queued.
  void reload();
  /// Makes `step` the next.
  void seek(std::uint64_t step);

 private:
  void upload_lists();
  void prepare_blocks();

  Session& session_;
  const Job& job_;
  const Dataset& data_;
  std::size_t list_size_ = 0;
  std::size_t batch_ = 0;

  std::shared_ptr<const Array> table_;
  Array lists_;

  std::size_t block_steps_ = SIZE_MAX;
  std::array<Array, 2> blocks_;
  std::vector<float> staging_;
  std::vector<BatchCursor> cursors_;
};

}  // namespace sprat::gpu
