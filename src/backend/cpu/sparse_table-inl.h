// The update of an embedding with far more rows than a batch reads. Its cost depends on the batch
// alone.

#include <algorithm>
#include <vector>

#include "backend/cpu/optimizer-inl.h"
#include "backend/cpu/tiled_layout-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

class SparseTable {
 public:
  /// `table` is where its rows lie among the variables.
  SparseTable(const Job& job, const Member& member, std::size_t embedding, const Matrix& table)
      : embedding_(embedding),
        table_(table),
        rate_(static_cast<float>(job.bases[embedding].sparse_gain * member.rates[0].weight.step)),
        floor_(static_cast<float>(job.bases[embedding].sparse_floor)),
        place_of_row_(table.rows) {
    const Embedding& shape = job.network.embeddings()[embedding];
    const std::size_t reads = std::min(job.batch_size, member.rows.size()) * shape.terms();
    rows_ = Buffer<std::uint32_t>(std::min(table.rows, reads) + 1);
    gradients_ = Buffer<float>(rows_.size() * table.row_stride);
  }

  /// Adds the gradient of the first `count` rows of a slab.
  void add(const EmbeddingPlan& plan, Slab& slab, std::size_t count) {
    add_columns<8>(plan, slab, count, 0);
  }

  /// Takes a step with the gradient so far, and clears it.
  void apply(const Update& update, Variables& variables) {
    const std::size_t width = table_.row_stride;
    const Vector step = splat(rate_) * update.factor();
    const Vector floor = splat(floor_ * floor_);
    float* values = variables.values.data() + table_.offset;
    float* squares = variables.squares.data() + table_.offset;
    for (std::size_t place = 0; place < used_; ++place) {
      const std::size_t row = rows_[place] * width;
      const std::size_t ahead = rows_[std::min(place + 6, used_ - 1)] * width;
      float* gradients = gradients_.data() + place * width;
      for (std::size_t at = 0; at < width; at += lanes) {
        prefetch(squares + ahead + at);
        prefetch(values + ahead + at);
        const Vector gradient = load(gradients + at);
        const Vector square = hn::MulAdd(gradient, gradient, load(squares + row + at));
        store(zero(), gradients + at);
        store(square, squares + row + at);
        store(hn::NegMulAdd(step, gradient * inverse_root(square + floor), load(values + row + at)),
              values + row + at);
      }
      place_of_row_[rows_[place]] = 0;
    }
    used_ = 0;
  }

 private:
  template <std::size_t vectors>
  void add_columns(const EmbeddingPlan& plan, Slab& slab, std::size_t count, std::size_t column) {
    const Embedding& shape = plan.embeddings[embedding_];
    const auto first_row = static_cast<std::uint32_t>(plan.first_row[embedding_]);
    // As locals, since a vector's store might change any member.
    const std::size_t width = table_.row_stride;
    const bool has_slots = shape.slots > 0;
    std::uint32_t* const place_of_row = place_of_row_.data();
    std::uint32_t* const rows = rows_.data();
    float* const gradients = gradients_.data();
    auto used = static_cast<std::uint32_t>(used_);
    for (; column + vectors * lanes <= width; column += vectors * lanes) {
      for (std::size_t row = 0; row < count; ++row) {
        Vector deltas[vectors];
        SPRAT_UNROLL
        for (std::size_t v = 0; v < vectors; ++v)
          deltas[v] = load(slab.at(slab.deltas[1], row, column + v * lanes));
        const Term* term = slab.terms.data() + row * plan.terms + plan.first_term[embedding_];
        for (const Term* end = term + shape.terms(); term < end; ++term) {
          if (has_slots && term->share == 0) break;
          // Without a branch, since a row is as likely new as not.
          const std::uint32_t own = term->row - first_row;
          const std::uint32_t known = place_of_row[own];
          const std::uint32_t is_new = known == 0 ? 1 : 0;
          rows[used] = own;
          used += is_new;
          const std::uint32_t place = known + is_new * used;
          place_of_row[own] = place;
          float* sums = gradients + (place - 1) * width + column;
          const Vector share = splat(term->share);
          SPRAT_UNROLL
          for (std::size_t v = 0; v < vectors; ++v)
            store(hn::MulAdd(share, deltas[v], load(sums + v * lanes)), sums + v * lanes);
        }
      }
    }
    used_ = used;
    if constexpr (vectors > 1) add_columns<vectors / 2>(plan, slab, count, column);
  }

  std::size_t embedding_;
  Matrix table_;
  float rate_;
  float floor_;
  std::size_t used_ = 0;
  Buffer<std::uint32_t> place_of_row_;  ///< In `rows_`, counted from 1, or 0 if it was not read.
  Buffer<std::uint32_t> rows_;          ///< That the batch has read, and one spare.
  Buffer<float> gradients_;             ///< Of each of those.
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
