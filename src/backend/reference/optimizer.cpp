#include "backend/reference/optimizer.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "backend/backend.h"

namespace sprat {
namespace reference {

OptimizerStep::OptimizerStep(const graph::Rule& rule, double count)
    : rule_(rule),
      first_(count == 1),
      mean_share_(1 - std::pow(rule.momentum, count)),
      square_share_(1 - std::pow(rule.smoothing, count)) {}

void OptimizerStep::apply(Element& element, double gradient) const {
  if (rule_.maximize) gradient = -gradient;
  if (rule_.decoupled) {
    element.value *= 1 - rule_.rate * rule_.decay;
  } else if (rule_.decay != 0) {
    gradient += rule_.decay * element.value;
  }
  switch (rule_.method) {
    case graph::Method::sgd: return sgd(element, gradient);
    case graph::Method::adam: return adam(element, gradient);
    case graph::Method::rmsprop: return rmsprop(element, gradient);
  }
}

void OptimizerStep::sgd(Element& element, double gradient) const {
  element.mean = first_ || rule_.momentum == 0
                     ? gradient
                     : rule_.momentum * element.mean + (1 - rule_.dampening) * gradient;
  element.value -=
      rule_.rate * (rule_.nesterov ? gradient + rule_.momentum * element.mean : element.mean);
}

void OptimizerStep::adam(Element& element, double gradient) const {
  element.mean = rule_.momentum * element.mean + (1 - rule_.momentum) * gradient;
  element.square = rule_.smoothing * element.square + (1 - rule_.smoothing) * gradient * gradient;
  element.extra = std::max(element.square, element.extra);
  const double spread = std::sqrt((rule_.amsgrad ? element.extra : element.square) / square_share_);
  element.value -= rule_.rate * element.mean / mean_share_ / (spread + rule_.epsilon);
}

void OptimizerStep::rmsprop(Element& element, double gradient) const {
  element.square = rule_.smoothing * element.square + (1 - rule_.smoothing) * gradient * gradient;
  element.extra = rule_.smoothing * element.extra + (1 - rule_.smoothing) * gradient;
  const double centre = rule_.centered ? element.extra : 0;
  const double spread = std::sqrt(element.square - centre * centre);
  element.mean = rule_.momentum * element.mean + gradient / (spread + rule_.epsilon);
  element.value -= rule_.rate * element.mean;
}

namespace {

void for_each_gradient(VariableSpan variables, const auto& visit) {
  for (const graph::Variable& variable : variables) {
    if (variable.gradient != nullptr)
      std::for_each_n(variable.gradient, variable.size, std::ref(visit));
  }
}

void clip(VariableSpan variables, const graph::Clipping& clipping) {
  if (const auto limit = static_cast<float>(clipping.value); limit > 0)
    for_each_gradient(variables, [&](float& g) { g = std::clamp(g, -limit, limit); });
  if (clipping.norm == 0) return;
  double squares = 0;
  for_each_gradient(variables, [&](double g) { squares += g * g; });
  const double factor = std::min(clipping.norm / (std::sqrt(squares) + 1e-6), 1.0);
  for_each_gradient(variables, [&](float& g) { g = static_cast<float>(g * factor); });
}

/// Without the arrays that its rule has no use for, which must stay as they are.
graph::Variable in_use(graph::Variable variable, const graph::Rule& rule) {
  using enum graph::Method;
  if (rule.method != adam && rule.momentum == 0) variable.mean = nullptr;
  if (rule.method == sgd) variable.square = nullptr;
  if (!(rule.method == adam && rule.amsgrad) && !(rule.method == rmsprop && rule.centered))
    variable.extra = nullptr;
  return variable;
}

void take_step(const graph::Variable& variable, const graph::Rule& rule) {
  const OptimizerStep step(rule, variable.steps != nullptr ? ++*variable.steps : 1);
  for (std::size_t i = 0; i < variable.size; ++i) {
    const auto get = [i](const float* array) { return array != nullptr ? array[i] : 0; };
    const auto set = [i](float* array, double number) {
      if (array != nullptr) array[i] = static_cast<float>(number);
    };
    Element element = {get(variable.value), get(variable.mean), get(variable.square),
                       get(variable.extra)};
    step.apply(element, variable.gradient[i]);
    set(variable.value, element.value);
    set(variable.mean, element.mean);
    set(variable.square, element.square);
    set(variable.extra, element.extra);
  }
}

}  // namespace
}  // namespace reference

void Backend::update(VariableSpan variables, std::span<const graph::Rule> rules,
                     const graph::Clipping& clipping) {
  reference::clip(variables, clipping);
  for (const graph::Variable& variable : variables) {
    if (variable.gradient == nullptr) continue;
    const graph::Rule& rule = rules[variable.group];
    reference::take_step(reference::in_use(variable, rule), rule);
  }
}

}  // namespace sprat
