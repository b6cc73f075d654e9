#include "train/survey/residuals.h"

#include <algorithm>
#include <cmath>

#include "base/random.h"
#include "train/prepare/row_hashes.h"
#include "train/survey/sample.h"

namespace sprat::training {
namespace {

/// A bucket's mean is shrunk as if it had so many more rows, of residual 0.
constexpr float prior_rows = 4;

template <typename Point>
void add(Point& sum, float factor, const Point& point) {
  for (std::size_t axis = 0; axis < sum.size(); ++axis) sum[axis] += factor * point[axis];
}

template <typename Point>
double dot(const Point& a, const Point& b) {
  float sum = 0;
  for (std::size_t axis = 0; axis < a.size(); ++axis) sum += a[axis] * b[axis];
  return sum;
}

}  // namespace

Buckets buckets_of(const Embedding& table, const Dataset& data, std::size_t first) {
  Buckets buckets = {table.rows, table.terms()};
  buckets.terms.resize(data.rows() * table.terms());
  Buckets::Term* next = buckets.terms.data();
  for (std::size_t row = 0; row < data.rows(); ++row) {
    for (const float position : std::span(data.row(row) + first, table.inputs())) {
      table.read(position, [&](std::size_t bucket, float share) {
        *next++ = {static_cast<std::uint32_t>(bucket), share};
      });
    }
  }
  return buckets;
}

Residuals::Residuals(std::span<const float> targets, Task task,
                     std::span<const std::uint64_t> units)
    : residuals_(targets.size()), predictions_(targets.size()) {
  const std::vector<float> ranks =
      task == Task::regression ? ranks_of(targets) : std::vector<float>();
  Point mean{};
  for (std::size_t row = 0; row < targets.size(); ++row) {
    if (task == Task::regression) {
      residuals_[row][0] = ranks[row];
    } else {
      Random random(derive_seed(0, static_cast<std::uint64_t>(targets[row])));
      for (float& axis : residuals_[row]) axis = static_cast<float>(random.uniform());
    }
    add(mean, 1 / static_cast<float>(targets.size()), residuals_[row]);
  }
  for (Point& residual : residuals_) add(residual, -1, mean);
  at_first_ = sum_of_squares();

  HashedRows rows(units.size());
  for (RowIndex row = 0; row < rows.size(); ++row) rows[row] = {units[row], row};
  for_each_run(std::move(rows), [&](auto run) {
    for (const auto& entry : run) order_.push_back(entry.second);
    ends_.push_back(static_cast<std::uint32_t>(order_.size()));
  });
}

double Residuals::sum_of_squares() const {
  double sum = 0;
  for (const Point& residual : residuals_) sum += dot(residual, residual);
  return sum;
}

double Residuals::explained() const { return at_first_ > 0 ? 1 - sum_of_squares() / at_first_ : 0; }

Evidence Residuals::test(const Buckets& buckets) {
  std::vector<Point> sums(buckets.count);
  std::vector<float> counts(buckets.count, prior_rows);
  const auto terms_of = [&](std::size_t row) {
    return std::span(buckets.terms).subspan(row * buckets.terms_per_row, buckets.terms_per_row);
  };
  const auto count = [&](std::span<const std::uint32_t> rows, float sign) {
    for (const std::uint32_t row : rows) {
      for (const auto [bucket, share] : terms_of(row)) {
        add(sums[bucket], sign * share, residuals_[row]);
        counts[bucket] += sign * share;
      }
    }
  };
  count(order_, 1);

  double agreement = 0;
  double by_unit = 0;
  double scatter = 0;
  double predicted = 0;
  std::uint32_t first = 0;
  for (const std::uint32_t end : ends_) {
    const auto unit = std::span(order_).subspan(first, end - first);
    first = end;
    count(unit, -1);
    double own = 0;
    for (const std::uint32_t row : unit) {
      Point prediction{};
      for (const auto [bucket, share] : terms_of(row))
        add(prediction, share / counts[bucket], sums[bucket]);
      predictions_[row] = prediction;
      own += dot(prediction, residuals_[row]);
      predicted += dot(prediction, prediction);
    }
    count(unit, 1);
    agreement += own;
    // Each unit is one witness, however many rows it has.
    own /= static_cast<double>(unit.size());
    by_unit += own;
    scatter += own * own;
  }
  factor_ = agreement > 0 ? agreement / predicted : 0;
  if (agreement <= 0) return {};
  // Each pair of units is counted from both sides.
  return {factor_ * agreement / sum_of_squares(), by_unit / std::sqrt(2 * scatter)};
}

Evidence Residuals::explain(const Buckets& buckets) {
  const Evidence evidence = test(buckets);
  for (std::size_t row = 0; row < residuals_.size(); ++row)
    add(residuals_[row], static_cast<float>(-factor_), predictions_[row]);
  return evidence;
}

}  // namespace sprat::training
