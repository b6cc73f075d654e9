// A fit is weighed in bits: n bits mean that about one in 2^n ordinary values would fit as well.
#include "table/totals/sums.h"

#include <algorithm>
#include <utility>

namespace sprat::table {
namespace {

constexpr std::size_t most_groups = 1024;
constexpr std::size_t near_groups = 16;
constexpr double divisor_unit = 1e-4;

/// How one number of a row stands to those of the members.
struct NumberFit {
  enum Kind : std::uint8_t { absent, other, mean, sum };

  Kind kind = absent;
  double bits = 0;
  double height = 0;  ///< The sum, over its largest term.
  double floor = 0;   ///< Its least term, over its largest.

  bool operator<(const NumberFit& fit) const {
    return kind != fit.kind ? kind < fit.kind : bits < fit.bits;
  }

  /// Whether two sums seem to be of proportional columns, such as a quantity and its cost.
  bool echoes(const NumberFit& fit) const {
    return height > 0 && std::abs(height - fit.height) < 0.004 * height &&
           std::abs(floor - fit.floor) < 0.004;
  }
};

/// Euclid's way takes a single division where one number divides the other, as it mostly does.
std::uint64_t common_divisor(std::uint64_t divisor, std::uint64_t number) {
  while (divisor != 0) number = std::exchange(divisor, number % divisor);
  return number;
}

/// 12,300 may have been rounded to hundreds.
double coarsest_unit(double value, double unit) {
  while (unit >= 1 && 500 * unit <= std::abs(value) && std::fmod(value, 10 * unit) == 0) unit *= 10;
  return unit;
}

NumberFit fit_number(const TrackSum& own, const TrackSum& members, Mark mark) {
  if (own.count == 0 || members.count == 0) return {};
  const double value = own.sum;
  const double count = members.count;
  const double noise = 1e-7 * members.largest() * count;  // As if they had been float32.

  // The total and each of its terms may have been rounded.
  const double size = std::abs(members.sum);
  const double miss = std::abs(value - members.sum);
  const double own_unit = is_word(mark) ? coarsest_unit(value, own.unit) : own.unit;
  const double slack =
      (own_unit + members.unit * std::min(count, 2.5 * std::sqrt(count))) / 2 + noise;
  const bool exact = miss <= noise;
  if (exact && members.nonzero < 2) return {NumberFit::sum};
  if (exact || (miss <= slack && members.nonzero >= 2 && size >= 32 * slack)) {
    // Among multiples of 250, a sum has far fewer values to hit than its digits suggest.
    const double step = std::max(members.unit, divisor_unit * static_cast<double>(members.divisor));
    const double window = std::max(step, exact ? noise : 2 * slack);
    const double height = size / members.largest();
    return {NumberFit::sum,
            std::log2(std::max(size / window, 1.0)) + 2 * std::log2(std::max(height, 1.0)), height,
            members.least / members.largest()};
  }

  const double off = std::abs(value - members.sum / count) - noise / count;
  const double rounded = std::max(own.unit, value == std::floor(value) ? 1.0 : 0.0);
  for (const double window : {own.unit, rounded + members.unit / std::sqrt(count)}) {
    if (off > window / 2) continue;
    const double range = members.greatest - members.least;
    // One row in so many would be the only one with a fraction.
    const double rarity = members.unit >= 1 && value != std::floor(value) ? count : 1;
    return {NumberFit::mean,
            std::log2(rarity * std::max(range / std::max(window, noise / count), 1.0))};
  }
  return {NumberFit::other};
}

/// Of all the numbers of a row. A key that is the same throughout the group counts as a mean.
struct RowFit {
  std::size_t sums = 0;
  std::size_t telling_sums = 0;
  std::size_t others = 0;
  double sum_bits = 0;
  double mean_bits = 0;
  double height = 0;

  explicit RowFit(std::span<const NumberFit> fits) {
    for (const NumberFit& fit : fits) {
      sums += fit.kind == NumberFit::sum;
      others += fit.kind == NumberFit::other;
      height = std::max(height, fit.height);
      // Proportional columns all fit if one does, so only the least telling of them counts.
      const auto precedes = [&](const NumberFit& other) {
        return fit.echoes(other) && std::pair(other.bits, &other) < std::pair(fit.bits, &fit);
      };
      if (fit.kind == NumberFit::sum && std::ranges::any_of(fits, precedes)) continue;
      telling_sums += fit.kind == NumberFit::sum && fit.bits >= 5;
      (fit.kind == NumberFit::sum ? sum_bits : mean_bits) += fit.bits;
    }
  }
};

/// The row has been tried on `tries` runs of rows, each a chance to fit.
Verdict judge(const RowFit& fit, std::size_t members, Mark mark, double tries) {
  const bool all = fit.others == 0;
  const bool most = fit.others <= fit.sums;
  const double sum_bits = fit.sum_bits - std::log2(tries);
  const double bits = sum_bits + fit.mean_bits;
  // In 1, 2, 3 and in 1, 1, 2, 4, 8 a term is the sum of those before it, but does not tower.
  if (members >= 4 && fit.height >= 2.5 && sum_bits >= (most || mark != unmarked ? 20 : 28))
    return Verdict::certain;
  if (mark == unmarked && all && fit.telling_sums >= 2 && bits >= 12) return Verdict::possible;
  if (mark == blank_label && ((most && sum_bits >= 9) || (all && bits >= 14)))
    return Verdict::likely;
  if (is_word(mark) && (sum_bits >= (most ? 7 : 12) ||
                        (all && (sum_bits >= 2.5 || bits >= (speaks_of_mean(mark) ? 7 : 9)))))
    return Verdict::likely;
  if (!all || tries > 1) return Verdict::none;
  if (mark == unmarked) return members == 1 && fit.sums >= 2 ? Verdict::copy : Verdict::none;
  return fit.sums > 0 || (is_word(mark) && bits >= 3) ? Verdict::possible : Verdict::none;
}

/// Whether the row could be the sum of these members and more.
bool exceeds(const RowSums& row, const RowSums& members) {
  for (std::size_t track = 0; track < members.tracks.size(); ++track) {
    const TrackSum& terms = members.tracks[track];
    if (std::abs(row.tracks[track].sum) > std::max(terms.largest(), std::abs(terms.sum)))
      return true;
  }
  return false;
}

}  // namespace

TrackSum TrackSum::of(double value, double unit) {
  const double steps = std::round(std::abs(value) / divisor_unit);
  const std::uint64_t divisor = steps < 1e18 ? static_cast<std::uint64_t>(steps) : 1;
  return {value, value, value, unit, divisor, 1, value != 0};
}

void RowSums::add(const RowSums& other) {
  rows += other.rows;
  tracks.resize(std::max(tracks.size(), other.tracks.size()));
  for (std::size_t track = 0; track < other.tracks.size(); ++track) {
    TrackSum& own = tracks[track];
    const TrackSum& more = other.tracks[track];
    own = {own.sum + more.sum,
           std::min(own.least, more.least),
           std::max(own.greatest, more.greatest),
           std::min(own.unit, more.unit),
           common_divisor(own.divisor, more.divisor),
           own.count + more.count,
           own.nonzero + more.nonzero};
  }
}

void TotalsMatcher::end_group() {
  if (groups_.back().rows == 0) return;
  groups_.emplace_back();
  if (groups_.size() <= most_groups) return;
  groups_[1].add(groups_[0]);
  groups_.pop_front();
}

Verdict TotalsMatcher::judge_against(const RowSums& members, const RowSums& row, Mark mark,
                                     double tries) const {
  std::vector<NumberFit> fits;
  fits.reserve(members.tracks.size());
  for (std::size_t track = 0; track < members.tracks.size();) {
    NumberFit best;
    const std::size_t column = tracks_[track].column;
    for (; track < tracks_.size() && tracks_[track].column == column; ++track)
      best = std::max(best, fit_number(row.tracks[track], members.tracks[track], mark));
    fits.push_back(best);
  }
  return judge(RowFit(fits), members.rows, mark, tries);
}

Verdict TotalsMatcher::offer(const RowSums& row, Mark mark, Verdict least) {
  Verdict best = Verdict::none;
  std::size_t best_first = 0;
  double tries = 0;
  const auto consider = [&](const RowSums& members, std::size_t first) {
    const Verdict verdict = judge_against(members, row, mark, ++tries);
    if (verdict <= best) return;
    best = verdict;
    best_first = first;
  };
  members_.rows = 0;
  members_.tracks.clear();
  for (std::size_t first = groups_.size(); first-- > 0 && best < Verdict::likely;) {
    if (groups_[first].rows == 0) continue;
    members_.add(groups_[first]);
    consider(members_, first);
    // A mean exceeds nothing, and nor need a sum of gains and losses.
    const bool near = is_word(mark) && groups_.size() - first < near_groups;
    if (!near && !exceeds(row, members_)) break;
  }
  if (mark != unmarked && best < Verdict::likely) consider(all_, 0);

  if (best >= least) {
    for (; groups_.size() > best_first + 1; groups_.pop_back())
      groups_[best_first].add(groups_.back());
    end_group();
    return best;
  }
  // A total that has gone out of date must not spoil the sums of the next group.
  if (mark != unmarked) end_group();
  add(row);
  if (mark != unmarked) end_group();
  return Verdict::none;
}

}  // namespace sprat::table
