// A layer's product, by the kernel that suits its left factor.

#include "backend/cpu/bfloat16.h"
#include "backend/cpu/sparse-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// Some rows of a matrix, made ready to multiply others.
class LeftFactor {
 public:
  /// With `rounded`, which it then occupies, products are in bfloat16. That kernel skips zeros
  /// whenever there is a `pattern`, since its sums may depend on whether it does.
  LeftFactor(ConstPanels values, Pattern pattern, std::size_t rows, std::size_t depth,
             Bfloat16Product* rounded)
      : values_(values), pattern_(pattern), rows_(rows), depth_(depth), rounded_(rounded) {
    if (rounded != nullptr) {
      rounded->load_left({values.data, panel_width, values.stride}, rows, depth,
                         pattern.words != nullptr);
    } else if (sparse_width() > 0 && pattern.is_sparse(rows, depth)) {
      group_ = sparse_width();
    }
  }

  /// `c = this × b`, for `columns` and their padding.
  void multiply(ConstPanels b, std::size_t columns, Panels c, const Epilogue& epilogue) const {
    columns = round_up(columns, lanes);
    for (std::size_t column = 0, width = 0; column < columns; column += width) {
      const Panels part = c.from(0, column);
      const Epilogue own = epilogue.from(column, part.data - c.data);
      if (rounded_ != nullptr) {
        width = std::min(Bfloat16Product::group_columns, columns - column);
        rounded_->multiply({b.at(0, column), panel_width, b.stride}, width,
                           {part.data, panel_width, c.stride},
                           own.finish == Finish::multiply ? Combine::multiply : Combine::store);
        if (own.bias != nullptr || own.gate != nullptr) finish(part, width, own);
      } else if (group_ > 0 && column + group_ <= columns) {
        width = group_;
        multiply_sparse({values_, pattern_, b.from(0, column), part, rows_, depth_, own});
      } else {
        width = std::min(panel_width, columns - column);
        HWY_NAMESPACE::multiply<false>({values_.data,
                                        values_.stride,
                                        b.at(0, column),
                                        panel_width,
                                        depth_,
                                        part.data,
                                        {rows_, width, panel_width},
                                        own});
      }
    }
  }

 private:
  void finish(Panels c, std::size_t columns, const Epilogue epilogue) const {
    for (std::size_t column = 0; column < columns; column += panel_width) {
      Vector bias[tile_vectors];
      SPRAT_UNROLL
      for (std::size_t v = 0; v < tile_vectors; ++v) {
        const bool has_bias = epilogue.bias != nullptr && column + v * lanes < columns;
        bias[v] = has_bias ? load(epilogue.bias + column + v * lanes) : zero();
      }
      for (std::size_t row = 0; row < rows_; ++row) {
        Vector sums[1][tile_vectors];
        SPRAT_UNROLL
        for (std::size_t v = 0; v < tile_vectors; ++v)
          sums[0][v] = load(c.at(row, column) + v * lanes) + bias[v];
        finish_tile(epilogue, sums, c.data, c.at(row, column) - c.data, 0);
      }
    }
  }

  ConstPanels values_;
  Pattern pattern_;
  std::size_t rows_;
  std::size_t depth_;
  Bfloat16Product* rounded_;
  std::size_t group_ = 0;  ///< The columns of a sparse product, if this is sparse.
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
