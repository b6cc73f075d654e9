// Products of bfloat16 on Intel's AMX, whose eight registers are tiles of 16 rows by 64 bytes.
#pragma once

#include <cstddef>
#include <cstdint>

namespace sprat::cpu::amx {

/// Rows and depth are multiples of this.
inline constexpr std::size_t block = 32;
/// The columns of the result, and the depth of a run of the left factor.
inline constexpr std::size_t width = 64;

struct Operands {
  const std::uint16_t* left;   ///< [run][row][width]
  const std::uint16_t* right;  ///< [depth / 2][width][2]
  float* sums;                 ///< [row][width]
  std::size_t rows;
  std::size_t depth;
};

using Kernel = void (*)(const Operands&);

/// Null unless the processor has AMX and the system lets this process use it.
Kernel kernel();

/// `Tiles` has the instructions, so that a test can stand in for them. Tiles 0 to 3 are a square of
/// sums, 4 and 5 its rows of the left factor, and 6 and 7 its columns of the right.
template <typename Tiles>
void multiply(const Operands& operands) {
  constexpr std::size_t side = block / 2;
  constexpr std::size_t left_bytes = width * sizeof(std::uint16_t);
  constexpr std::size_t row_bytes = width * sizeof(float);
  Tiles tiles;
  for (std::size_t row = 0; row < operands.rows; row += block) {
    for (std::size_t column = 0; column < width; column += block) {
      tiles.template zero<0>();
      tiles.template zero<1>();
      tiles.template zero<2>();
      tiles.template zero<3>();
      for (std::size_t k = 0; k < operands.depth; k += block) {
        const auto* left = operands.left + (k / width * operands.rows + row) * width + k % width;
        const auto* right = operands.right + k * width + 2 * column;
        tiles.template load<4>(left, left_bytes);
        tiles.template load<6>(right, row_bytes);
        tiles.template add_product<0, 4, 6>();
        tiles.template load<7>(right + 2 * side, row_bytes);
        tiles.template add_product<1, 4, 7>();
        tiles.template load<5>(left + side * width, left_bytes);
        tiles.template add_product<2, 5, 6>();
        tiles.template add_product<3, 5, 7>();
      }
      float* sums = operands.sums + row * width + column;
      tiles.template store<0>(sums, row_bytes);
      tiles.template store<1>(sums + side, row_bytes);
      tiles.template store<2>(sums + side * width, row_bytes);
      tiles.template store<3>(sums + side * width + side, row_bytes);
    }
  }
}

}  // namespace sprat::cpu::amx
