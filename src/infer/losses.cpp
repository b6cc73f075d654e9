#include "infer/losses.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace sprat::infer {
namespace {

double softplus(double x) { return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x))); }

double row_loss(Loss loss, std::span<const float> outputs, double target, double sharpness) {
  const double first = sharpness * outputs[0];
  if (loss == Loss::squared) return (first - target) * (first - target);
  if (loss == Loss::binary) return softplus(target > 0 ? -first : first);
  const double largest = sharpness * std::ranges::max(outputs);
  double sum = 0;
  for (const float output : outputs) sum += std::exp(sharpness * output - largest);
  return largest + std::log(sum) - sharpness * outputs[static_cast<std::size_t>(target)];
}

}  // namespace

LossSum total_loss(const Network& network, std::span<const float> outputs, const Dataset& data,
                   std::span<const RowIndex> rows, double sharpness) {
  const std::size_t width = network.outputs();
  LossSum sum;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double weight = data.weight(rows[i]);
    sum.add({weight * row_loss(network.loss, outputs.subspan(i * width, width),
                               data.target(rows[i]), sharpness),
             weight});
  }
  return sum;
}

double constant_loss(const Network& network, const Dataset& data, std::span<const RowIndex> rows) {
  double total = 0;
  for (const RowIndex row : rows) total += data.weight(row);
  if (total == 0) return 0;
  double loss = 0;
  if (network.loss == Loss::squared) {
    double mean = 0;
    for (const RowIndex row : rows) mean += data.weight(row) / total * data.target(row);
    for (const RowIndex row : rows)
      loss += data.weight(row) / total * std::pow(data.target(row) - mean, 2);
    return loss;
  }
  std::vector<double> shares(std::max<std::size_t>(network.outputs(), 2));
  for (const RowIndex row : rows)
    shares[static_cast<std::size_t>(data.target(row))] += data.weight(row) / total;
  for (const double share : shares) loss -= share > 0 ? share * std::log(share) : 0;
  return std::max(loss, 0.0);
}

}  // namespace sprat::infer
