// Which rows a step sees. Like `DropoutMask`, it is a pure function of the seed and the position,
// in 32-bit arithmetic, so that any thread, lane or device can work out its own share.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "backend/job.h"
#include "base/arithmetic.h"
#include "base/random.h"

namespace sprat {

/// A random permutation of [0, size): a Feistel network over a grid that is just large enough.
class Permutation {
 public:
  Permutation(std::size_t size, std::uint64_t seed)
      : size_(static_cast<std::uint32_t>(size)),
        low_bits_(std::max<std::uint32_t>(1, static_cast<std::uint32_t>(std::bit_width(size)) / 2)),
        high_count_(((size_ - 1) >> low_bits_) + 1) {
    Random random(seed);
    for (std::uint32_t& key : keys_) key = static_cast<std::uint32_t>(random.next());
  }

  /// Writes `labels[image]` for the image of each of `positions`, `run_length` side by side.
  template <std::uint32_t run_length = 32>
  [[gnu::always_inline]] void fill(Range positions, const RowIndex* labels,
                                   RowIndex* images) const {
    const Permutation self = *this;  // A copy cannot alias `images`, so the loops are vectorised.
    for (std::size_t done = 0; done < positions.size(); done += run_length) {
      std::array<std::uint32_t, run_length> cells;
      const auto first = static_cast<std::uint32_t>(positions.begin + done);
      for (std::uint32_t i = 0; i < run_length; ++i) cells[i] = first + i;
      self.scatter(cells);
      const std::size_t count = std::min<std::size_t>(run_length, positions.size() - done);
      // The few that land on the grid's spare cells move on until they are back in range.
      std::uint32_t largest = 0;
      for (const std::uint32_t cell : cells) largest = std::max(largest, cell);
      for (std::size_t i = 0; largest >= self.size_ && i < count; ++i) {
        std::array cell = {cells[i]};
        while (cell[0] >= self.size_) [[unlikely]] self.scatter(cell);
        cells[i] = cell[0];
      }
#pragma GCC unroll 8
      for (std::size_t i = 0; i < count; ++i) images[done + i] = labels[cells[i]];
    }
  }

 private:
  /// Round by round rather than cell by cell: a cell's rounds form one long chain.
  template <std::size_t count>
  [[gnu::always_inline]] void scatter(std::array<std::uint32_t, count>& cells) const {
    std::array<std::uint32_t, count> highs;
    for (std::size_t i = 0; i < count; ++i) {
      highs[i] = cells[i] >> low_bits_;
      cells[i] -= highs[i] << low_bits_;
    }
    for (std::size_t round = 0; round < keys_.size(); round += 2) {
      for (std::size_t i = 0; i < count; ++i) {
        highs[i] += ((hash32(cells[i] + keys_[round]) >> 16) * high_count_) >> 16;
        highs[i] = std::min(highs[i], highs[i] - high_count_);
      }
      for (std::size_t i = 0; i < count; ++i)
        cells[i] ^= hash32(highs[i] + keys_[round + 1]) >> (32 - low_bits_);
    }
    for (std::size_t i = 0; i < count; ++i) cells[i] |= highs[i] << low_bits_;
  }

  std::uint32_t size_;
  std::uint32_t low_bits_;
  std::uint32_t high_count_;
  std::array<std::uint32_t, 4> keys_{};
};

/// A member's place in its endless run of batches.
class BatchCursor {
 public:
  BatchCursor(const Job& job, const Member& member)
      : member_(&member), batch_size_(job.batch_size), shuffle_(job.shuffle), order_(order(0)) {}

  /// Steps taken so far.
  std::uint64_t step() const { return step_; }
  /// Rows in this batch.
  std::size_t size() const { return std::min(batch_size_, member_->rows.size() - position_); }
  /// Rows in this batch and the later ones of its epoch.
  std::size_t left_in_epoch() const { return member_->rows.size() - position_; }

  /// Writes the dataset's rows for `part` of this batch, which may run on to the epoch's end.
  template <std::uint32_t run_length = 32>
  [[gnu::always_inline]] void fill(Range part, RowIndex* rows) const {
    const RowIndex* all = member_->rows.data();
    if (shuffle_) {
      order_.fill<run_length>({position_ + part.begin, position_ + part.end}, all, rows);
    } else {
      std::copy_n(all + position_ + part.begin, part.size(), rows);
    }
  }

  void advance() {
    ++step_;
    position_ += size();
    if (position_ < member_->rows.size()) return;
    position_ = 0;
    order_ = order(++epoch_);
  }

  /// Goes to where `step` advances from the start would lead.
  void seek(std::uint64_t step) {
    const std::size_t steps_per_epoch = divide_up(member_->rows.size(), batch_size_);
    step_ = step;
    epoch_ = step / steps_per_epoch;
    position_ = static_cast<std::size_t>(step % steps_per_epoch) * batch_size_;
    order_ = order(epoch_);
  }

 private:
  Permutation order(std::uint64_t epoch) const {
    return {member_->rows.size(), derive_seed(member_->seed, epoch)};
  }

  const Member* member_;
  std::size_t batch_size_;
  bool shuffle_;
  Permutation order_;
  std::size_t position_ = 0;
  std::uint64_t epoch_ = 0;
  std::uint64_t step_ = 0;
};

}  // namespace sprat
