// The operations of features/encodings/formula.h, recorded in a graph instead of computed.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <type_traits>
#include <utility>

#include "features/encoding.h"
#include "store/onnx/graph.h"

namespace sprat::store::onnx {

/// A matrix with a column for each of several inputs, or a constant that is broadcast to one.
template <typename T>
class Tensor {
 public:
  Tensor(Graph& graph, Value value) : graph_(&graph), value_(std::move(value)) {}
  /// A literal in a formula. It joins the graph of the tensor that it meets.
  Tensor(T literal) : literal_(literal) {}

  Graph& graph() const { return *graph_; }
  const Value& value() const { return value_; }
  Value in(Graph& owner) const {
    if (graph_ != nullptr) return value_;
    return owner.constant(std::vector{literal_}, {});
  }
  Tensor columns(const Integers& places) const {
    return {*graph_, graph_->apply("Gather", {value_, graph_->constant(places)}, {{"axis", 1}})};
  }

  friend Tensor operator+(const Tensor& a, const Tensor& b) { return binary("Add", a, b); }
  friend Tensor operator-(const Tensor& a, const Tensor& b) { return binary("Sub", a, b); }
  friend Tensor operator*(const Tensor& a, const Tensor& b) { return binary("Mul", a, b); }
  friend Tensor operator/(const Tensor& a, const Tensor& b) { return binary("Div", a, b); }
  friend Tensor operator%(const Tensor& a, const Tensor& b) { return binary("Mod", a, b); }
  friend auto operator<(const Tensor& a, const Tensor& b) { return binary<bool>("Less", a, b); }
  friend auto operator==(const Tensor& a, const Tensor& b) { return binary<bool>("Equal", a, b); }
  friend Tensor sqrt(const Tensor& x) { return x.then("Sqrt"); }
  friend Tensor clip(const Tensor& x, const Tensor& low, const Tensor& high) {
    return x.then("Clip", low, high);
  }

  template <typename Result = T>
  Tensor<Result> then(const char* operation, const auto&... others) const {
    return {*graph_, graph_->apply(operation, {value_, others.in(*graph_)...})};
  }

 private:
  template <typename Result = T>
  static Tensor<Result> binary(const char* operation, const Tensor& a, const Tensor& b) {
    Graph& owner = a.graph_ != nullptr ? *a.graph_ : *b.graph_;
    return {owner, owner.apply(operation, {a.in(owner), b.in(owner)})};
  }

  Graph* graph_ = nullptr;
  Value value_;
  T literal_{};
};

using Reals = Tensor<double>;
using Indices = Tensor<std::int64_t>;

template <typename T>
Tensor<T> constant(Graph& graph, const std::vector<T>& values) {
  return {graph, graph.constant(values)};
}

template <typename To, typename From>
Tensor<To> cast(const Tensor<From>& x) {
  const Type type = std::is_integral_v<To> ? int64 : sizeof(To) == 4 ? float32 : float64;
  return {x.graph(), x.graph().cast(x.value(), type)};
}

template <typename T>
Tensor<T> where(const Tensor<bool>& condition, const Tensor<T>& if_true,
                const std::type_identity_t<Tensor<T>>& if_false) {
  return condition.then<T>("Where", if_true, if_false);
}

/// Puts `blocks` side by side, and then moves each column `i` to `places[i]`.
inline Reals interleave(const std::vector<Value>& blocks, const Integers& places, Graph& graph) {
  if (blocks.size() == 1) return {graph, blocks[0]};
  Integers sources(places.size());
  for (std::int64_t at = 0; const std::int64_t place : places)
    sources[static_cast<std::size_t>(place)] = at++;
  return Reals(graph, graph.apply("Concat", blocks, {{"axis", 1}})).columns(sources);
}

/// Each column has its own part.
inline Reals date_part(const Reals& dates, const std::vector<features::DatePart>& parts) {
  std::map<features::DatePart, Integers> groups;
  for (std::int64_t at = 0; const features::DatePart part : parts) groups[part].push_back(at++);
  std::vector<Value> blocks;
  Integers places;
  for (const auto& [part, columns] : groups) {
    const Reals own = groups.size() == 1 ? dates : dates.columns(columns);
    blocks.push_back(features::date_part(own, part).value());
    places.insert(places.end(), columns.begin(), columns.end());
  }
  return interleave(blocks, places, dates.graph());
}

/// A list for each column.
using Lists = std::vector<std::vector<double>>;

inline Reals gather(const Lists& lists, const Indices& indices) {
  std::vector<double> all;
  Integers firsts;
  for (const std::vector<double>& list : lists) {
    firsts.push_back(std::ssize(all));
    all.insert(all.end(), list.begin(), list.end());
  }
  return constant(indices.graph(), all).then("Gather", indices + constant(indices.graph(), firsts));
}

inline Indices bucketize(const Reals& x, const Lists& edges) {
  // The lists are padded to one power of two, so that a binary search takes the same steps in each.
  std::size_t stride = 0;
  for (const std::vector<double>& list : edges)
    stride = std::max(stride, std::bit_ceil(list.size()));
  // PyTorch counts the inner edges that are passed. The search never looks at a list's first.
  const bool counts = x.graph().runtime == Runtime::torch;
  std::vector<double> padded;
  Integers firsts;
  for (const std::vector<double>& list : edges) {
    firsts.push_back(std::ssize(padded));
    padded.insert(padded.end(), list.begin() + (counts ? 1 : 0), list.end() - 1);
    padded.resize(firsts.size() * stride, HUGE_VAL);
  }
  const Reals table = constant(x.graph(), padded);
  if (counts) return table.then<std::int64_t>("SearchSorted", x);
  const Indices first = constant(x.graph(), firsts);
  Indices left = first;
  for (auto step = static_cast<std::int64_t>(stride / 2); step > 0; step /= 2) {
    const Indices next = left + step;
    left = where(x < table.then("Gather", next), left, next);
  }
  return left - first;
}

}  // namespace sprat::store::onnx
