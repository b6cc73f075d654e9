// Random choices within a property.
#pragma once

#include "reading.h"
#include "support/property.h"

namespace sprat::test {

/// In [low, high), whatever size RapidCheck has reached.
inline std::size_t pick(std::size_t low, std::size_t high) {
  return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(low, high));
}

inline const std::string& pick(const Strings& choices) { return choices[pick(0, choices.size())]; }

inline std::string joined(const Strings& pieces, std::size_t most) {
  std::string text;
  for (std::size_t count = pick(0, most + 1); count > 0; --count) text += pick(pieces);
  return text;
}

}  // namespace sprat::test
