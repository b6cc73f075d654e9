#include "report/html/axis.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <string_view>

namespace sprat::report {
namespace {

// Within these, no difference, ratio or rounding below overflows or vanishes.
constexpr double largest = 1e150;
constexpr double smallest = 1e-150;

/// Keeps a value that is a tick, but for rounding, from passing it.
constexpr double slack = 1e-6;

struct Multiple {
  double size = 1;
  std::string_view suffix;
  double from = size;  ///< The least value that is written in it.
};

Multiple multiple_for(double magnitude, Axis::Unit unit) {
  static constexpr auto numbers = std::to_array<Multiple>(
      {{1, ""}, {1e3, "k", 1e4}, {1e6, "M"}, {1e9, "G"}, {1e12, "T"}, {1, "", 1e15}});
  // Not translated: symbols.
  static constexpr auto times = std::to_array<Multiple>({{1e-9, " ns"},
                                                         {1e-6, " \xc2\xb5s"},
                                                         {1e-3, " ms"},
                                                         {1, " s"},
                                                         {60, " min", 300},
                                                         {3600, " h", 18000}});
  static constexpr auto sizes = std::to_array<Multiple>(
      {{1, " B"}, {0x1p10, " KiB"}, {0x1p20, " MiB"}, {0x1p30, " GiB"}, {0x1p40, " TiB"}});
  const auto pick = [&](std::span<const Multiple> multiples) {
    while (multiples.size() > 1 && magnitude < multiples.back().from * (1 - slack))
      multiples = multiples.first(multiples.size() - 1);
    return multiples.back();
  };
  switch (unit) {
    case Axis::Unit::number: return pick(numbers);
    case Axis::Unit::seconds: return pick(times);
    case Axis::Unit::bytes: return pick(sizes);
    case Axis::Unit::percent: break;
  }
  return {1, "%"};
}

/// The least of 1, 2 and 5 times a power of ten that is no less than `value`.
double round_step(double value) {
  const double power = std::pow(10.0, std::floor(std::log10(value)));
  for (const double factor : {1.0, 2.0, 5.0}) {
    if (value <= factor * power * (1 + slack)) return factor * power;
  }
  return 10 * power;
}

std::string with_digits(double value, int digits, const Multiple& multiple) {
  return value == 0 ? "0" : fmt::format("{:.{}g}{}", value, digits, multiple.suffix);
}

}  // namespace

std::string in_units(double value, Axis::Unit unit) {
  const Multiple multiple = multiple_for(std::abs(value), unit);
  const double scaled = value / multiple.size;
  return with_digits(scaled, std::abs(scaled) >= 999.5 ? 4 : 3, multiple);
}

AxisLayout::AxisLayout(const Axis& axis, std::span<const double> values, int ticks, bool round_ends)
    : unit_(axis.unit), scale_(axis.scale), low_(largest), high_(-largest) {
  for (const auto list : {values, std::span(axis.include)}) {
    for (const double value : list) {
      if (!shows(value)) continue;
      low_ = std::min(low_, value);
      high_ = std::max(high_, value);
    }
  }
  widen();
  // Less than a decade holds too few round powers, and is nearly linear anyway.
  const double least_ratio = scale_ == Axis::Scale::log2 ? 2 : 10;
  if (scale_ != Axis::Scale::linear && high_ / low_ >= least_ratio) {
    tick_at_powers(ticks, round_ends);
  } else {
    tick_evenly(ticks, round_ends);
  }
}

bool AxisLayout::shows(double value) const {
  return std::abs(value) <= largest && (scale_ == Axis::Scale::linear || value >= smallest);
}

double AxisLayout::place(double value) const {
  if (!shows(value)) return std::numeric_limits<double>::quiet_NaN();
  if (scale_ == Axis::Scale::linear) return (value - low_) / (high_ - low_);
  return std::log(value / low_) / std::log(high_ / low_);
}

/// Gives a length to a range that is empty or a single value.
void AxisLayout::widen() {
  if (low_ > high_) low_ = high_ = scale_ == Axis::Scale::linear ? 0 : 1;
  const double magnitude = std::max(std::abs(low_), std::abs(high_));
  if (magnitude < smallest) {
    low_ = 0;
    high_ = 1;
  } else if (scale_ == Axis::Scale::log2 && high_ / low_ < 2) {
    low_ /= 2;
    high_ *= 2;
  } else if (high_ - low_ < magnitude * 1e-6) {
    low_ -= magnitude / 10;
    high_ += magnitude / 10;
  }
}

void AxisLayout::tick_evenly(int ticks, bool round_ends) {
  const double magnitude = std::max(std::abs(low_), std::abs(high_));
  const Multiple multiple = multiple_for(magnitude, unit_);
  const double step = round_step((high_ - low_) / multiple.size / ticks);
  const double stride = step * multiple.size;
  if (round_ends) {
    const double floor = std::floor(low_ / stride + slack) * stride;
    if (shows(floor)) low_ = std::min(low_, floor);
    high_ = std::max(high_, std::ceil(high_ / stride - slack) * stride);
  }
  const auto first = static_cast<long long>(std::ceil(low_ / stride - slack));
  const auto last = static_cast<long long>(std::floor(high_ / stride + slack));
  for (long long index = first; index <= last; ++index) {
    const auto count = static_cast<double>(index);
    if (shows(count * stride))
      ticks_.push_back({count * stride, with_digits(count * step, 9, multiple)});
  }
}

void AxisLayout::tick_at_powers(int ticks, bool round_ends) {
  const double base = scale_ == Axis::Scale::log2 ? 2 : 10;
  const auto exponent = [&](double value) { return std::log(value) / std::log(base); };
  const double powers = exponent(high_ / low_);
  const int stride = std::max(1, static_cast<int>(std::ceil(powers / (1.5 * ticks))));
  const bool subdivided = base == 10 && 3 * powers <= 1.5 * ticks;

  std::vector<double> candidates;
  const int first = static_cast<int>(std::floor(exponent(low_) / stride)) * stride;
  for (int power = first; power < exponent(high_) + stride; power += stride) {
    for (const double factor : {1.0, 2.0, 5.0}) {
      const double tick = factor * std::pow(base, power);
      if ((factor == 1 || subdivided) && shows(tick)) candidates.push_back(tick);
    }
  }
  if (round_ends) {
    const auto above_low = std::ranges::upper_bound(candidates, low_ * (1 + slack));
    const auto at_high = std::ranges::lower_bound(candidates, high_ * (1 - slack));
    if (above_low != candidates.begin()) low_ = std::min(low_, *(above_low - 1));
    if (at_high != candidates.end()) high_ = std::max(high_, *at_high);
  }
  for (const double tick : candidates) {
    if (tick < low_ * (1 - slack) || tick > high_ * (1 + slack)) continue;
    // Sizes and round times are known by their digits: 16384 and 1000 s, not 16.4k and 16.7 min.
    const bool whole = unit_ == Axis::Unit::seconds ? tick >= 1 : base == 2 && tick < 1e6;
    ticks_.push_back({tick, whole && unit_ != Axis::Unit::bytes
                                ? with_digits(tick, 9, multiple_for(1, unit_))
                                : in_units(tick, unit_)});
  }
}

}  // namespace sprat::report
