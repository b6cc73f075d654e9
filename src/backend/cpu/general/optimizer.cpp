#include "backend/cpu/general/optimizer.h"

#include <cmath>
#include <numeric>

#include "backend/cpu/flush_denormals.h"

namespace sprat::cpu::general {
namespace {

/// The elements that one thread takes at least. Each such piece has its own sum of squares.
constexpr std::size_t piece = 2048;

/// Calls `visit(variable, its own elements, how many pieces come before the variable's)`.
template <typename Visit>
void for_each_part(VariableSpan variables, const Team& team, const Visit& visit) {
  const Worker worker = {team.rank, team.size};
  std::size_t pieces = 0;
  for (const graph::Variable& variable : variables) {
    if (variable.gradient == nullptr) continue;
    if (const Range own = worker.part(variable.size, piece); !own.empty())
      visit(variable, own, pieces);
    pieces += divide_up(variable.size, piece);
  }
}

std::span<float> gradient_of(const graph::Variable& variable, Range elements) {
  return {variable.gradient + elements.begin, elements.size()};
}

UpdateFactors factors_of(const graph::Rule& rule, double count) {
  UpdateFactors factors = {&rule, count == 1, static_cast<float>(rule.rate)};
  if (rule.method == graph::Method::adam) {
    factors.rate = static_cast<float>(rule.rate / (1 - std::pow(rule.momentum, count)));
    factors.correction = static_cast<float>(1 / std::sqrt(1 - std::pow(rule.smoothing, count)));
  }
  return factors;
}

/// Clamps the gradients, and returns the factor that then brings their norm within its limit.
float clip(const Update& update, const Kernels& kernels, std::span<double> sums, const Team& team) {
  const graph::Clipping& clipping = update.clipping;
  if (clipping.value == 0 && clipping.norm == 0) return 1;
  for_each_part(update.variables, team, [&](const auto& variable, Range own, std::size_t before) {
    for (std::size_t first = own.begin; first < own.end; first += piece) {
      const auto gradient = gradient_of(variable, {first, std::min(first + piece, own.end)});
      if (clipping.value != 0) kernels.clamp(gradient, static_cast<float>(clipping.value));
      if (clipping.norm != 0) sums[before + first / piece] = kernels.sum_of_squares(gradient);
    }
  });
  if (clipping.norm == 0) return 1;
  meet(team);
  const double norm = std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0));
  return static_cast<float>(std::min(clipping.norm / (norm + 1e-6), 1.0));
}

}  // namespace

double Update::work() const {
  constexpr double per_element = 16;
  std::size_t elements = 0;
  for (const graph::Variable& variable : variables)
    elements += variable.gradient != nullptr ? variable.size : 0;
  return per_element * static_cast<double>(elements);
}

std::size_t Update::sums_needed() const {
  if (clipping.norm == 0) return 0;
  std::size_t pieces = 0;
  for (const graph::Variable& variable : variables)
    pieces += variable.gradient != nullptr ? divide_up(variable.size, piece) : 0;
  return pieces;
}

void Update::run(const Kernels& kernels, std::span<double> sums, const Team& team) const {
  const FlushDenormals flush;
  const float shrinkage = clip(*this, kernels, sums, team);
  // Neighbours nearly always share these, and they cost more than a small variable's update.
  UpdateFactors factors;
  float counted = 0;
  for_each_part(variables, team, [&](const auto& variable, Range own, std::size_t /*before*/) {
    const float count = variable.steps != nullptr ? *variable.steps + 1 : 1;
    if (factors.rule != &rules[variable.group] || count != counted)
      factors = factors_of(rules[variable.group], counted = count);
    if (shrinkage != 1) kernels.scale(gradient_of(variable, own), shrinkage);
    kernels.update(variable, factors, own);
  });
  meet(team);
  if (team.rank != 0) return;
  for (const graph::Variable& variable : variables) {
    if (variable.gradient != nullptr && variable.steps != nullptr) ++*variable.steps;
  }
}

void update(ThreadPool& pool, const Kernels& kernels, const Update& update) {
  std::vector<double> sums(update.sums_needed());
  as_team(pool, threads_for(pool, update.work()),
          [&](const Team& team) { update.run(kernels, sums, team); });
}

}  // namespace sprat::cpu::general
