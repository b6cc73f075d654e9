// The vocabulary in which a step is written down: matrices, formulas over them, and sums.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>

#include "backend/gpu/general/program.h"

namespace sprat::gpu::general {

inline constexpr View one = {one_at, 0, 0};

inline View matrix_at(std::uint32_t at, std::size_t width) {
  return {at, static_cast<std::uint32_t>(width), 1};
}
inline View transposed(View view) { return {view.at, view.across, view.down}; }
/// Its first row in every row, or its first column in every column.
inline View first_row(View view) { return {view.at, 0, view.across}; }
inline View first_column(View view) { return {view.at, view.down, 0}; }

/// A formula over `width` columns of the batch's rows.
Instruction formula(Formula kind, std::size_t width, std::initializer_list<View> operands);
/// `left` times the transpose of `right`, with `width` columns for each of the batch's rows.
Instruction product(View left, View right, std::size_t width, std::size_t terms);

// These set an instruction's fields.
Instruction scaled(Instruction code, double scale);
Instruction with(Instruction code, double a, double b = 0, double c = 0);
Instruction counting(Instruction code, std::size_t i, std::size_t j = 0);

// These turn a formula into its sums.
Instruction along_rows(Instruction code, Pattern pattern = row_sum_pattern);
Instruction down_columns(Instruction code);
Instruction row_means(const Instruction& terms);
Instruction column_means(const Instruction& terms);

class Builder {
 public:
  Builder(Capacity capacity, std::optional<std::size_t> span);

  /// Adds to the pass, and returns the result. A sum's is repeated along what was summed.
  View emit(Instruction code);
  /// The same for a result that is added to `sum`, unless that is nothing yet.
  void accumulate(Instruction code, View& sum);
  /// For each column, the sum of the first columns of its list.
  Instruction columns(std::span<const std::vector<View>> lists);

  /// What is emitted from now on is kept with the gradients.
  void turn_back() { arena_ = &program_.gradients; }

  /// Sums over the batch, which are made after the pass. Nothing but the update reads them.
  void add_to_gradient(graph::TensorId tensor, Instruction code);
  void add_to_loss(Instruction code);
  /// With the update, copies `from` over a tensor.
  void overwrite(graph::TensorId tensor, View from) { overwritten_[tensor] = from; }

  Program finish(const graph::Graph& graph, std::span<const Slot> slots) &&;

 private:
  /// `count` rows, whose sum is wanted.
  struct Parts {
    View view;
    std::uint32_t count = 0;
  };

  /// Cuts its sums into slices of `least` terms or more, until they give a card enough to do.
  void slice(Instruction& code, std::size_t least) const;
  /// Adds them to the last stage. If there is only one slice in all, it goes to `whole`.
  Parts place(std::span<Instruction> codes, std::size_t size, std::uint32_t whole);
  /// Adds the stages that make the square of the gradients' norm.
  View squared_norm(const graph::Graph& graph, std::span<const Parts> gradients);

  Program program_;
  Arena* arena_ = &program_.values;
  bool clips_norm_;
  std::optional<std::size_t> span_;
  std::map<graph::TensorId, std::vector<Instruction>> gradients_;
  std::vector<Instruction> losses_;
  std::map<graph::TensorId, View> overwritten_;
};

}  // namespace sprat::gpu::general
