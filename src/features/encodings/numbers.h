// Numbers as inputs of a dense layer.
#pragma once

#include "features/encodings/formula.h"

namespace sprat::features {

/// A number as it is.
struct Passthrough {
  static constexpr const char* name = "raw";
  using Cell = double;
  using Output = double;

  double fill = 0;

  static void fields(auto& self, const auto& visit) { visit("fill", self.fill); }
  void check(const auto& /*column*/, const auto& /*require*/) const {}
  static auto encode(const auto& /*get*/, const auto& value) { return value; }
  Output missing() const { return fill; }
};

/// A number's distance from the mean, in standard deviations.
struct Standardized {
  static constexpr const char* name = "standardized";
  using Cell = double;
  using Output = double;

  double mean = 0;
  double deviation = 1;

  static void fields(auto& self, const auto& visit) {
    visit("mean", self.mean);
    visit("deviation", self.deviation);
  }
  void check(const auto& /*column*/, const auto& require) const {
    require(deviation > 0, "deviation");
  }
  static auto encode(const auto& get, const auto& value) {
    return (value - get(&Standardized::mean)) / get(&Standardized::deviation);
  }
  Output missing() const { return 0; }
};

}  // namespace sprat::features
