// Products of float32 matrices whose elements are first rounded to bfloat16. Sums are float32.
#pragma once

#include <cstddef>
#include <memory>

#include "backend/cpu/amx.h"

namespace sprat::cpu {

/// A matrix whose columns come in runs of 64.
template <typename Number>
struct Runs {
  static constexpr std::size_t length = 64;

  Number* data;
  std::size_t row_stride;
  std::size_t run_stride = length;

  Number* at(std::size_t row, std::size_t column) const {
    return data + row * row_stride + column / length * run_stride + column % length;
  }
};

/// What a product does with the number that is in its place.
enum class Combine { store, add, multiply };

/// One thread's buffers for the rounded factors. An element of the result depends only on its own
/// row and column of them.
class Bfloat16Product {
 public:
  /// Columns are best multiplied this many at a time.
  static constexpr std::size_t group_columns = 256;

  virtual ~Bfloat16Product() = default;

  /// `sparse` says that about half of `a` is zero. The products that follow must then store, to
  /// whole runs.
  virtual void load_left(Runs<const float> a, std::size_t rows, std::size_t depth, bool sparse) = 0;
  /// `c` meets the left factor times `b`.
  virtual void multiply(Runs<const float> b, std::size_t columns, Runs<float> c,
                        Combine combine) = 0;
};

/// Whether this processor has AVX512-BF16, as all that have AMX do.
bool has_bfloat16();

/// Whether a layer and its batch are large enough to repay the rounding.
constexpr bool is_worth_rounding(std::size_t inputs, std::size_t outputs, std::size_t rows) {
  return inputs >= 64 && outputs >= 64 && inputs * outputs >= std::size_t{128} * 128 && rows >= 32;
}

/// For left factors of up to `rows` by `depth`, if `has_bfloat16()`. Only tests give `tiles`.
std::unique_ptr<Bfloat16Product> make_bfloat16_product(std::size_t rows, std::size_t depth,
                                                       amx::Kernel tiles = amx::kernel());

}  // namespace sprat::cpu
