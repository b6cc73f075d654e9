// An embedding table with far more rows than a batch reads. The optimiser moves every row at every
// step, by momentum and decay, which would take the whole table through memory several times. Here
// a row takes the steps that it missed when it is next read, in the first cache. The arithmetic and
// its order are the same, so no bit depends on when that happens.

#include <algorithm>
#include <vector>

#include "backend/cpu/engine.h"
#include "backend/cpu/optimizer-inl.h"
#include "backend/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

class LazyTable {
 public:
  /// Where its parts lie among the variables. The table is `scale × coefficients`.
  struct Places {
    Matrix coefficients;
    std::size_t scale;
    std::size_t table;
  };

  static bool suits(const Job& job, std::size_t embedding) {
    const Embedding& table = job.network.embeddings()[embedding];
    return job.bases[embedding].values.empty() && !table.interpolated &&
           job.batch_size <= slab_rows && table.rows > 2 * job.batch_size;
  }

  LazyTable(const Places& places, const Rate& rate, std::size_t batch_size)
      : places_(places),
        rate_(rate),
        history_(most_missed),
        taken_(places.coefficients.rows),
        readers_(batch_size) {}

  /// Every row is up to date from here on.
  void restart() {
    steps_ = 0;
    std::ranges::fill(taken_, 0);
  }

  /// Brings a row of the table up to date. Threads may do different rows at once.
  void refresh(std::size_t row, const Update& update, Variables& variables) {
    const std::size_t width = places_.coefficients.row_stride;
    const std::size_t offset = places_.coefficients.offset + row * width;
    for (std::uint64_t& taken = taken_[row]; taken < steps_;) {
      const std::size_t first = taken % most_missed;
      const std::size_t count = std::min<std::uint64_t>(steps_ - taken, most_missed - first);
      update.coast(std::span(history_).subspan(first, count), rate_, variables, offset, width);
      taken += count;
    }
    float* values = variables.values.data();
    const Vector scale = splat(values[places_.scale]);
    for (std::size_t at = 0; at < width; at += lanes)
      store(load(values + offset + at) * scale, values + places_.table + row * width + at);
  }

  /// Asks for a row's variables ahead of `refresh`.
  void prefetch_row(std::size_t row, const Variables& variables) const {
    const std::size_t width = places_.coefficients.row_stride;
    for (const Buffer<float>* buffer : {&variables.values, &variables.means, &variables.squares}) {
      for (std::size_t at = 0; at < width; at += 16)
        prefetch(buffer->data() + places_.coefficients.offset + row * width + at);
    }
  }

  /// Updates the rows that a batch read, which were refreshed for it, and returns the gradient of
  /// the scale. `row_of` gives the table's row for each of the batch's.
  template <typename RowOf>
  Vector learn(std::size_t rows, const RowOf& row_of, const float* buffer, const Matrix& deltas,
               const Update& update, Variables& variables, float* gradient) {
    for (std::size_t row = 0; row < rows; ++row)
      readers_[row] = (std::uint64_t{row_of(row)} << 32) | row;
    std::sort(readers_.data(), readers_.data() + rows);
    const std::size_t width = places_.coefficients.row_stride;
    const Vector scale = splat(variables.values[places_.scale]);
    Vector scale_gradient = zero();
    for (std::size_t first = 0, end = 0; first < rows; first = end) {
      const std::size_t row = readers_[first] >> 32;
      while (end < rows && readers_[end] >> 32 == row) ++end;
      const std::size_t offset = places_.coefficients.offset + row * width;
      for (std::size_t at = 0; at < width; at += lanes) {
        Vector sum = zero();
        for (std::size_t reader = first; reader < end; ++reader)
          sum = sum + load(buffer + deltas.at(readers_[reader] & UINT32_MAX, at));
        scale_gradient =
            hn::MulAdd(sum, load(variables.values.data() + offset + at), scale_gradient);
        store(sum * scale, gradient + at);
      }
      update.apply(gradient, rate_, variables, offset, {1, width, width});
      taken_[row] = steps_ + 1;
    }
    history_[steps_++ % most_missed] = update.constants();
    // Each row has its turn before the history forgets a step that it needs.
    for (std::size_t row = steps_ % most_missed; row < taken_.size(); row += most_missed)
      refresh(row, update, variables);
    return scale_gradient;
  }

 private:
  static constexpr std::size_t most_missed = 512;

  Places places_;
  Rate rate_;
  std::uint64_t steps_ = 0;
  std::vector<Update::Constants> history_;  ///< A ring of the latest steps.
  std::vector<std::uint64_t> taken_;        ///< The steps that each row has taken.
  std::vector<std::uint64_t> readers_;      ///< A row of the table, above a row of the batch.
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
