// What an encoding is, and what its formula may use.
//
// An encoding is a struct of fitted parameters, listed in `Form`. It has:
//
//   name, fields(self, visit)   its keys in a model file
//   check(column, require)      what a loaded one must satisfy
//   Cell                        what it reads: a `double`, or a `Level`
//   Output                      a `double` for a dense layer, or for an embedding a `Row` or an
//                               `Interpolation`, and then `rows()` is the embedding's size
//   encode(get, cell)           its formula, where `get(&Struct::field)` is a parameter
//   missing()                   its output for a missing cell
//
// The formula is compiled twice: on one cell, for training and prediction, and on the tensors of
// store/onnx/tensor.h, which record it for ONNX and PyTorch. So it does not branch on a cell or a
// parameter, and uses only arithmetic, `<`, `==` and the functions below.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

namespace sprat::features {

/// An index into a column's levels. Their count stands for any that training did not see.
using Level = std::size_t;
using Row = std::size_t;

/// Rows travel as floats, which count exactly up to here.
inline constexpr std::size_t most_embedding_rows = std::size_t{1} << 24;

/// `1 - fraction` of an embedding's row, and `fraction` of the next.
template <typename Index = Row, typename Real = double>
struct Interpolation {
  Index row;
  Real fraction;
};
template <typename Index, typename Real>
Interpolation(Index, Real) -> Interpolation<Index, Real>;

/// The `get` of a formula on one cell.
template <typename Form>
auto parameters_of(const Form& form) {
  return [&form](auto field) -> const auto& { return form.*field; };
}

using std::sqrt;

template <typename To, typename From>
requires std::is_arithmetic_v<From> To cast(From value) { return static_cast<To>(value); }

/// A position: 2.25 is a quarter of the way from row 2 to row 3.
template <typename To, typename Index, typename Real>
auto cast(const Interpolation<Index, Real>& between) {
  return cast<To>(cast<double>(between.row) + between.fraction);
}

template <typename T>
T where(bool condition, T if_true, std::type_identity_t<T> if_false) {
  return condition ? if_true : if_false;
}

inline double clip(double value, double low, double high) { return std::clamp(value, low, high); }

inline double gather(const std::vector<double>& values, std::size_t index) { return values[index]; }

/// Which of the intervals between rising `edges` holds `value`. The outer two have no end.
inline std::size_t bucketize(double value, const std::vector<double>& edges) {
  // A search without branches: on shuffled data they would be wrong half the time.
  std::size_t left = 0;
  for (std::size_t count = edges.size() - 1; count > 1; count -= count / 2)
    left += edges[left + count / 2] <= value ? count / 2 : 0;
  return left;
}

}  // namespace sprat::features
