// The narrow engine's rows, a chunk at a time.

#include <algorithm>
#include <array>

#include "backend/cpu/vector-inl.h"
#include "backend/sampling.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

inline constexpr std::size_t chunk_vectors = lanes == 16 ? 2 : 4;
inline constexpr std::size_t chunk_rows = chunk_vectors * lanes;

/// The columns that are transposed at once. Sixteen would mostly be padding here.
inline constexpr std::size_t strip_width = std::min<std::size_t>(lanes, 8);

/// Lane r of `columns[c]` becomes `rows[r][column + c]`.
HWY_INLINE void load_strip(const float* const (&rows)[lanes], std::size_t column,
                           Vector (&columns)[strip_width]) {
#if HWY_TARGET == HWY_AVX3
  const hn::Half<Floats> half;
  SPRAT_UNROLL
  for (std::size_t i = 0; i < strip_width; ++i) {
    columns[i] = hn::Combine(Floats(), hn::LoadU(half, rows[2 * i + 1] + column),
                             hn::LoadU(half, rows[2 * i] + column));
  }
  unweave(columns);
#else
  load_transposed(rows, column, columns);
#endif
}

/// Copies whole rows of the dataset so that each of its columns becomes a chunk.
HWY_INLINE void gather_chunk(const Dataset& data, const RowIndex* rows, float* chunks) {
  const std::size_t stride = data.stride();
  const float* base = data.row(0);
  for (std::size_t first = 0; first < chunk_rows; first += lanes) {
    const float* sources[lanes];
    SPRAT_UNROLL
    for (std::size_t r = 0; r < lanes; ++r) sources[r] = base + rows[first + r] * stride;
    std::size_t column = 0;
    // The last few columns are cheaper to copy one by one.
    for (; column + strip_width / 4 < stride; column += strip_width) {
      Vector columns[strip_width];
      load_strip(sources, column, columns);
      SPRAT_UNROLL
      for (std::size_t c = 0; c < strip_width; ++c)
        store(columns[c], chunks + (column + c) * chunk_rows + first);
    }
    for (; column < stride; ++column) {
      SPRAT_UNROLL
      for (std::size_t r = 0; r < lanes; ++r)
        chunks[column * chunk_rows + first + r] = sources[r][column];
    }
  }
}

/// Works out a member's rows several chunks ahead. Shuffling one chunk's is a long chain of
/// multiplications, which would leave the processor waiting.
class RowQueue {
 public:
  /// `wanted` is at least the rows that will be taken.
  RowQueue(const BatchCursor& cursor, std::size_t wanted) : cursor_(cursor), wanted_(wanted) {}

  /// The next chunk of a batch, which lasts until the next call. A short one is followed by other
  /// rows of the dataset.
  HWY_INLINE const RowIndex* take() {
    const std::size_t count = std::min(chunk_rows, cursor_.size() - taken_);
    if (next_ + count > known_) refill();
    wanted_ -= count;
    taken_ += count;
    if (taken_ == cursor_.size()) {
      taken_ = 0;
      cursor_.advance();
    }
    return &queue_[std::exchange(next_, next_ + count)];
  }

 private:
  static constexpr std::size_t capacity = 256;

  HWY_NOINLINE void refill() {
    known_ = std::min({capacity, cursor_.left_in_epoch() - taken_, wanted_});
    cursor_.fill<64>({taken_, taken_ + known_}, queue_.data());
    next_ = 0;
  }

  BatchCursor cursor_;
  std::size_t taken_ = 0;  ///< Of the cursor's batch.
  std::size_t wanted_;
  std::array<RowIndex, capacity + chunk_rows> queue_{};
  std::size_t next_ = 0;
  std::size_t known_ = 0;
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
