#include "train/survey/sample.h"

#include <algorithm>

#include "base/random.h"
#include "features/encode.h"

namespace sprat::training {

Sample::Sample(const Subject& subject, std::size_t most) {
  const features::Labelled& labelled = subject.fitted.labelled;
  const features::Target& target = subject.fitted.target;
  RowIndex place = 0;
  labelled.for_each([&](std::uint32_t row, double value) {
    if (scramble(place) % labelled.rows.size() < most) {
      rows.push_back(row);
      places.push_back(place);
      targets.push_back(static_cast<float>((value - target.centre) / target.spread));
    }
    ++place;
  });
}

Dataset encode_rows(const features::Encoding& encoding, const Subject& subject,
                    std::span<const std::uint32_t> rows) {
  Dataset data(rows.size(), encoding.width());
  features::Encoder(encoding, subject.table).encode(rows, data.row(0), data.stride(), subject.pool);
  return data;
}

std::vector<float> ranks_of(std::span<const float> values) {
  std::vector<std::pair<float, std::size_t>> order(values.size());
  for (std::size_t at = 0; at < order.size(); ++at) order[at] = {values[at], at};
  std::ranges::sort(order);
  std::vector<float> ranks(values.size());
  for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
    while (end < order.size() && order[end].first == order[first].first) ++end;
    for (std::size_t at = first; at < end; ++at)
      ranks[order[at].second] =
          static_cast<float>(first + end) / static_cast<float>(2 * order.size());
  }
  return ranks;
}

}  // namespace sprat::training
