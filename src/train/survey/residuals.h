// Tests a would-be input by its out-of-fold target statistics, which is far cheaper than training.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "model/dataset.h"
#include "model/layers.h"
#include "sprat/options.h"

namespace sprat::training {

/// An input as the buckets that each row falls into: a level, two knots, or many n-grams.
struct Buckets {
  struct Term {
    std::uint32_t bucket = 0;
    float share = 0;
  };

  std::size_t count = 0;
  std::size_t terms_per_row = 1;
  std::vector<Term> terms;  ///< Row-major.
};

/// Of the rows that `table` reads, given the inputs of `data` from `first` on.
Buckets buckets_of(const Embedding& table, const Dataset& data, std::size_t first);

struct Evidence {
  double share = 0;  ///< Of the residuals' variance that the input explains.
  double z = 0;      ///< About standard normal for an input that explains nothing.
};

/// What the inputs so far leave unexplained of some rows' targets.
class Residuals {
 public:
  /// Rows with the same entry of `units`, such as those of one group, have no say about each other.
  Residuals(std::span<const float> targets, Task task, std::span<const std::uint64_t> units);

  /// Predicts each unit by the shrunken means that the other units have in its buckets.
  Evidence test(const Buckets& buckets);
  /// The same, and then takes that prediction off.
  Evidence explain(const Buckets& buckets);

  /// The share of the targets' variance that has been taken off.
  double explained() const;

 private:
  /// A quantity takes the first entry. A class is a point of its own.
  using Point = std::array<float, 4>;

  double sum_of_squares() const;

  double at_first_ = 0;
  std::vector<Point> residuals_;
  std::vector<Point> predictions_;
  double factor_ = 0;                 ///< By which the predictions fit best.
  std::vector<std::uint32_t> order_;  ///< The rows, unit by unit.
  std::vector<std::uint32_t> ends_;   ///< Of each unit among those.
};

}  // namespace sprat::training
