// A product of two square matrices by itself, on the kernel that training uses.

#include "backend/cpu/engine.h"
#include "backend/cpu/product-inl.h"
#include "base/buffer.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// B is kept in panels. A is kept in strips of a tile's rows, each transposed, so that a tile
/// reads both factors straight through.
class TiledSquare final : public SquareProduct {
 public:
  explicit TiledSquare(std::size_t side) : side_(side), a_(round_up(side, tile_rows) * side) {
    Arena arena;
    b_ = arena.panels(side, side);
    c_ = arena.row_major(side, side);
    buffer_ = Buffer<float>(arena.size());
  }

  void load(const float* a, const float* b, std::size_t part, std::size_t parts) override {
    const Range rows = rows_of(part, parts);
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      float* to = a_.data() + row / tile_rows * tile_rows * side_ + row % tile_rows;
      for (std::size_t i = 0; i < side_; ++i) to[i * tile_rows] = a[row * side_ + i];
    }
    Matrix slice = b_;
    slice.offset = b_.at(rows.begin, 0);
    slice.rows = rows.size();
    Placement{slice}.pack(b + rows.begin * side_, buffer_.data());
  }

  void multiply(std::size_t part, std::size_t parts) override {
    // A block of A stays in the cache while each panel of B passes it.
    constexpr std::size_t block_rows = 16 * tile_rows;
    const Range rows = rows_of(part, parts);
    for (std::size_t first = rows.begin; first < rows.end; first += block_rows) {
      const std::size_t end = std::min(first + block_rows, rows.end);
      for (std::size_t column = 0; column < side_; column += panel_width) {
        for (std::size_t row = first; row < end; row += tile_rows) {
          HWY_NAMESPACE::multiply<true>({a_.data() + row * side_, tile_rows,
                                         buffer_.data() + b_.at(0, column), b_.row_stride, side_,
                                         buffer_.data() + c_.at(row, column),
                                         c_.block(std::min(tile_rows, end - row), column)});
        }
      }
    }
  }

  void fetch(float* c, std::size_t part, std::size_t parts) const override {
    const Range rows = rows_of(part, parts);
    for (std::size_t row = rows.begin; row < rows.end; ++row)
      std::copy_n(buffer_.data() + c_.at(row, 0), side_, c + row * side_);
  }

 private:
  Range rows_of(std::size_t part, std::size_t parts) const {
    return share(side_, part, parts, tile_rows);
  }

  std::size_t side_;
  Buffer<float> a_;
  Matrix b_;
  Matrix c_;
  Buffer<float> buffer_;
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
