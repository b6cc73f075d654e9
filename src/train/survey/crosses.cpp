#include "train/survey/crosses.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/random.h"

namespace sprat::training {
namespace {

using features::Cross;

constexpr std::size_t most_crosses = 4;
constexpr std::size_t most_binned_inputs = 24;
constexpr std::size_t most_paired_inputs = 10;

double cell_at(const Cross& cross, const float* row) {
  return Cross::cell_of(features::parameters_of(cross), double{row[cross.first]},
                        double{row[cross.second]});
}

/// Cells are hashed into more buckets than there are rows, so few meet by chance.
Buckets cells_of(const Cross& cross, const Dataset& rows) {
  Buckets buckets = {std::bit_ceil(2 * rows.rows())};
  buckets.terms.resize(rows.rows());
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    const auto cell = static_cast<std::int64_t>(cell_at(cross, rows.row(row)));
    buckets.terms[row] = {static_cast<std::uint32_t>(scramble(static_cast<std::uint64_t>(cell)) &
                                                     (buckets.count - 1)),
                          1};
  }
  return buckets;
}

/// The commonest of those that two rows have.
void list_cells(Cross& cross, const Dataset& rows, std::size_t most_cells) {
  std::vector<double> all(rows.rows());
  for (std::size_t row = 0; row < all.size(); ++row) all[row] = cell_at(cross, rows.row(row));
  std::ranges::sort(all);
  std::vector<std::pair<std::ptrdiff_t, double>> counted;
  for (auto first = all.begin(), end = first; first != all.end(); first = end) {
    end = std::upper_bound(first, all.end(), *first);
    if (end - first > 1) counted.emplace_back(first - end, *first);
  }
  std::ranges::sort(counted);
  counted.resize(std::min<std::size_t>(counted.size(), most_cells));
  for (const auto& entry : counted) cross.cells.push_back(entry.second);
  std::ranges::sort(cross.cells);
  cross.cells.push_back(Cross::other);
}

/// The bins in a step of an input's position, for about `wanted` in all. A level stays a level.
double bins_for(const features::Input& input, double wanted) {
  if (!input.interpolated()) return 1;
  return std::exp2(std::round(std::log2(wanted / static_cast<double>(input.positions()))));
}

std::vector<Cross> candidates(const features::Encoding& encoding,
                              std::span<const std::size_t> among, std::size_t rows) {
  std::vector<Cross> all;
  const auto count = static_cast<double>(rows);
  for (const std::size_t index :
       among.first(std::min<std::size_t>(among.size(), most_binned_inputs))) {
    const features::Input& input = encoding.inputs[index];
    if (!input.interpolated() || input.positions() < 10) continue;
    for (const double rows_per_bin : {32, 4})
      all.push_back({index, index, std::max(2.0, bins_for(input, count / rows_per_bin)), 0});
  }
  among = among.first(std::min<std::size_t>(among.size(), most_paired_inputs));
  for (std::size_t later = 1; later < among.size(); ++later) {
    for (const std::size_t earlier : among.first(later)) {
      const features::Input& first = encoding.inputs[earlier];
      const features::Input& second = encoding.inputs[among[later]];
      for (const double rows_per_cell : {4, 1}) {
        const double side = std::sqrt(count / rows_per_cell);
        const auto bins = [&](const features::Input& input) {
          const double wanted = bins_for(input, side);
          return input.positions() < 20 ? std::min(wanted, 1.0) : wanted;
        };
        const Cross cross = {earlier, among[later], bins(first), bins(second)};
        // The network finds a small table of interactions by itself.
        const double cells = cross.first_bins * static_cast<double>(first.positions()) *
                             cross.second_bins * static_cast<double>(second.positions());
        const bool repeated = !all.empty() && all.back().first == cross.first &&
                              all.back().second == cross.second &&
                              all.back().first_bins == cross.first_bins &&
                              all.back().second_bins == cross.second_bins;
        if (cells >= 100 && !repeated) all.push_back(cross);
      }
    }
  }
  return all;
}

/// The same with few bins for each number: what a network learns without help.
Cross coarse(Cross cross, const features::Encoding& encoding) {
  const double wanted = cross.second_bins == 0 ? 16 : 10;
  const auto coarsen = [&](double& bins, const features::Input& input) {
    const bool many_levels = !input.interpolated() && input.positions() > 12;
    bins = many_levels ? 0 : std::min(bins, bins_for(input, wanted));
  };
  coarsen(cross.first_bins, encoding.inputs[cross.first]);
  coarsen(cross.second_bins, encoding.inputs[cross.second]);
  return cross;
}

}  // namespace

std::vector<Cross> choose_crosses(const features::Encoding& encoding,
                                  std::span<const std::size_t> among, const Dataset& rows,
                                  std::size_t most_cells, Residuals& residuals) {
  // A pair has more ways to mislead than fine bins have, so it must earn more.
  const auto is_telling = [](const Cross& cross, const Evidence& evidence) {
    return evidence.z > 4 && evidence.share > (cross.second_bins == 0 ? 0.005 : 0.02);
  };
  std::vector<std::pair<double, Cross>> promising;
  for (Cross& cross : candidates(encoding, among, rows.rows())) {
    const Evidence evidence = residuals.test(cells_of(cross, rows));
    if (is_telling(cross, evidence)) promising.emplace_back(evidence.share, std::move(cross));
  }
  std::ranges::stable_sort(promising, std::greater(),
                           [](const auto& entry) { return entry.first; });
  promising.resize(std::min<std::size_t>(promising.size(), 32));

  std::vector<Cross> chosen;
  for (auto& [share, cross] : promising) {
    if (chosen.size() == most_crosses) break;
    residuals.explain(cells_of(coarse(cross, encoding), rows));
    const Buckets buckets = cells_of(cross, rows);
    if (!is_telling(cross, residuals.test(buckets))) continue;
    residuals.explain(buckets);
    list_cells(cross, rows, most_cells);
    chosen.push_back(std::move(cross));
  }
  return chosen;
}

}  // namespace sprat::training
