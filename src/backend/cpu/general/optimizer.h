// Clips and updates variables, and divides that among threads.
#pragma once

#include <vector>

#include "backend/cpu/general/kernels.h"
#include "backend/cpu/general/team.h"

namespace sprat::cpu::general {

/// One call's arguments.
struct Update {
  VariableSpan variables;
  std::span<const graph::Rule> rules;
  graph::Clipping clipping;

  /// The multiplications of a product that would take as long.
  double work() const;
  /// The length of `run`'s `sums`.
  std::size_t sums_needed() const;

  /// The team must meet before it reads any of the variables.
  void run(const Kernels& kernels, std::span<double> sums, const Team& team) const;
};

void update(ThreadPool& pool, const Kernels& kernels, const Update& update);

}  // namespace sprat::cpu::general
