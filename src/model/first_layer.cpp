#include "model/first_layer.h"

#include <algorithm>

#include "base/arithmetic.h"
#include "base/random.h"

namespace sprat {

FirstLayer::FirstLayer(const features::Encoding& encoding) {
  Part next;
  const auto add = [&](Embedding table, std::size_t column, std::size_t partner, bool is_cross) {
    parts_.push_back({next.first_float, next.first_row, table, column, partner, is_cross});
    next.first_float += table.inputs();
    next.first_row += parts_.back().rows();
  };
  for (const features::Input& input : encoding.inputs)
    add({input.positions(), input.interpolated()}, input.column, input.column, false);
  for (const features::NGrams& text : encoding.texts)
    add({.rows = text.rows(), .slots = text.slots}, text.column, text.column, false);
  for (const features::Cross& cross : encoding.crosses) {
    // An input with no bins has no say in the cell.
    const std::size_t first = cross.first_bins > 0 ? cross.first : cross.second;
    const std::size_t second = cross.second_bins > 0 ? cross.second : cross.first;
    add({cross.rows()}, encoding.inputs[first].column, encoding.inputs[second].column, true);
  }
}

std::vector<float> FirstLayer::mean_input(const Dataset& data) const {
  const std::size_t count = std::min<std::size_t>(data.rows(), 4096);
  std::vector<double> sums(parts_.back().first_row + parts_.back().rows());
  for (std::size_t at = 0; at < count; ++at) {
    // One from each stretch, at random, so that no period of the table shows through.
    const Range stretch = share(data.rows(), at, count);
    const std::size_t row = stretch.begin + scramble(at) % stretch.size();
    for (const Part& part : parts_)
      part.read(data.row(row), [&](std::size_t read, float amount) { sums[read] += amount; });
  }
  std::vector<float> means(sums.size());
  std::ranges::transform(sums, means.begin(), [&](double sum) {
    return static_cast<float>(sum / static_cast<double>(count));
  });
  return means;
}

}  // namespace sprat
