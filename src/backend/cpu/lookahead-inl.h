// A thread's rows of each slab, worked out and sent for while it is busy with the slab before.

#include <algorithm>
#include <array>
#include <utility>

#include "backend/cpu/engine.h"
#include "backend/cpu/vector-inl.h"
#include "backend/sampling.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// Threads share rows in whole cache lines of the head's outputs.
inline constexpr std::size_t row_unit = 16;

/// One thread's part of a slab.
struct Share {
  std::uint64_t step;
  std::size_t batch_size;
  Range slab;                               ///< Within the batch.
  Range rows;                               ///< Within the slab.
  std::array<RowIndex, slab_rows> indices;  ///< In the dataset, at their places in the slab.
};

/// Shuffled rows are far apart, so the processor cannot foresee them. Nor can they all be asked for
/// at once: it drops the requests that it has no room for.
class Lookahead {
 public:
  Lookahead(const Dataset& data, const BatchCursor& cursor, const Team& team)
      : data_(data), cursor_(cursor), team_(team) {}

  /// The result lasts until the next call.
  const Share& next() {
    if (coming_ == nullptr) find(shares_[0], 0);
    const Share& now = *coming_;
    const bool ends_batch = now.slab.end == now.batch_size;
    if (ends_batch) cursor_.advance();
    find(shares_[&now == shares_.data() ? 1 : 0], ends_batch ? 0 : now.slab.end);
    // The last slab's calls are the best guess at this one's.
    each_ = divide_up(wanted_.size(), std::max<std::size_t>(std::exchange(calls_, 0), 1));
    return now;
  }

  /// Asks for a few more of the next share's rows. The processor follows a long row itself.
  HWY_INLINE void prefetch() {
    ++calls_;
    const std::size_t last = std::min<std::size_t>(data_.stride(), 96) - 1;
    for (std::size_t count = std::min(each_, wanted_.size()); count > 0; --count) {
      const float* row = data_.row(coming_->indices[wanted_.begin++]);
      for (std::size_t column = 0; column < last; column += 16) hwy::Prefetch(row + column);
      hwy::Prefetch(row + last);
    }
  }

 private:
  void find(Share& share, std::size_t first) {
    const std::size_t rows = std::min(slab_rows, cursor_.size() - first);
    share.step = cursor_.step();
    share.batch_size = cursor_.size();
    share.slab = {first, first + rows};
    share.rows = sprat::share(rows, team_.rank, team_.size, row_unit);
    cursor_.fill({first + share.rows.begin, first + share.rows.end},
                 share.indices.data() + share.rows.begin);
    coming_ = &share;
    wanted_ = share.rows;
  }

  const Dataset& data_;
  BatchCursor cursor_;
  const Team& team_;
  std::array<Share, 2> shares_;
  const Share* coming_ = nullptr;
  Range wanted_;
  std::size_t each_ = 0;
  std::size_t calls_ = 0;
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
