// A recording's profile as annotated source and as flame graphs.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "report/doctor/translator.h"
#include "report/html/profile.h"

namespace sprat::report {

/// Green, blue and orange; and grey for no one phase.
inline std::size_t colour_of(std::optional<doctor::Phase> phase) {
  using enum doctor::Phase;
  return !phase ? 7 : phase == learning ? 2 : phase == loading ? 0 : 1;
}

/// Violet, where no phase is known.
constexpr std::size_t colour_without_phases = 4;

inline Tone tone_of(Severity severity) {
  return severity == Severity::critical  ? Tone::critical
         : severity == Severity::warning ? Tone::warning
                                         : Tone::info;
}

/// One for each of the user's files that took time, the hottest first.
std::vector<Listing> listings_of(const DoctorReport& report);

/// One of the loop, and one of the rest of the run if that is a tenth of it or more.
std::vector<FlameGraph> flame_graphs_of(const DoctorReport& report);

}  // namespace sprat::report
