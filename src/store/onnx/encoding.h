// What features/encode.cpp does to a table's cells, as ONNX nodes.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "features/encoding.h"
#include "features/graph_inputs.h"
#include "store/onnx/graph.h"

namespace sprat::store::onnx {

/// Adds the graph's inputs, and turns them into the first layer's.
class Encodings {
 public:
  Encodings(Graph& graph, const features::Encoding& encoding, const features::GraphInputs& places);

  /// A float for each row and each of `inputs`, which are raw.
  Value raw_numbers(std::span<const features::Input* const> inputs);
  /// A float for each row and each position of each of `inputs`, which are curves.
  Value curve_shares(std::span<const features::Input* const> inputs);
  /// For each row, its cell's index among the first `known` levels of a category; `known` for any
  /// other level, and `missing` for no value.
  Value level_index(std::size_t column, std::size_t known, std::size_t missing);

 private:
  void add_numbers();
  Integers places_of(std::span<const features::Input* const> inputs) const;
  Value curve_values(std::span<const features::Input* const> inputs);
  Value curve_positions(std::span<const features::Input* const> inputs);

  Graph& graph_;
  const features::Encoding& encoding_;
  const features::GraphInputs& places_;
  std::vector<std::string> missing_;
  Value numbers_;  ///< As doubles, with 0 for a missing one.
  Value present_;
  Value categories_;
};

}  // namespace sprat::store::onnx
