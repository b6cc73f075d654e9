#include "backend/cpu/general/plan.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

namespace sprat::cpu::general {
namespace {

using graph::Value;

struct Actions {
  Action forward;
  Action backward;
};

/// In the order of `graph::Operation`. A layer with no operand to pass a gradient to has `zero`.
constexpr std::array<Actions, std::variant_size_v<graph::Operation>> actions = {{
    {Action::input, Action::zero},
    {Action::broadcast, Action::zero},
    {Action::copy, Action::copy},
    {Action::product, Action::product},
    {Action::embedding, Action::zero},
    {Action::unary, Action::unary_gradient},
    {Action::binary, Action::left_gradient},
    {Action::dropout, Action::dropout},
    {Action::batch_norm, Action::batch_norm_gradient},
    {Action::layer_norm, Action::layer_norm_gradient},
    {Action::softmax, Action::softmax_gradient},
    {Action::sum, Action::sum_gradient},
    {Action::pick, Action::pick_gradient},
}};

/// Neighbouring columns of one value, and where a `Select` puts them.
struct Run {
  graph::Column source;
  Columns target;
};

std::vector<Run> runs_of(const graph::Select& select) {
  std::vector<Run> runs;
  for (std::size_t at = 0; at < select.columns.size(); ++at) {
    const graph::Column column = select.columns[at];
    if (runs.empty() || column.of != runs.back().source.of ||
        column.index != runs.back().source.index + runs.back().target.width) {
      runs.push_back({column, {at, 0}});
    }
    ++runs.back().target.width;
  }
  return runs;
}

std::size_t take(std::size_t& used, std::size_t count) { return std::exchange(used, used + count); }

class Planner {
 public:
  explicit Planner(const graph::Graph& graph)
      : graph_(graph), count_(static_cast<Value>(graph.layers().size())), notes_(count_) {}

  Plan plan() && {
    for (Value place = 0; place < count_; ++place) lay_out(place);
    for (Value place = 0; place < count_; ++place) add_forward(place);
    written_.resize(plan_.gradient_columns);
    reached_.resize(graph_.tensors().size());
    add_ends();
    for (Value place = count_; place-- > 0;) add_backward(place);
    for (graph::TensorId id = 0; id < reached_.size(); ++id) {
      if (!reached_[id]) add_tensor({}, Action::zero_tensor, id);
    }
    return std::move(plan_);
  }

 private:
  struct Note {
    Columns gradient;
    std::size_t kept = 0;
    bool view = false;       ///< It names columns of another value, and of its gradient.
    bool in_place = false;   ///< Its gradient is turned into its operand's where it lies.
    bool rectifies = false;  ///< It also does the ReLU that reads it.
    bool fused = false;      ///< It is that ReLU.
    bool passed = false;     ///< A ReLU whose reader has taken the gradient through it.
  };

  template <typename Kind>
  const Kind* as(Value value) const {
    return std::get_if<Kind>(&graph_.layers()[value].operation);
  }

  bool is_relu(Value value) const {
    const auto* unary = as<graph::Unary>(value);
    return unary != nullptr && unary->function == graph::Function::relu;
  }

  bool is_differentiable_input(Value value) const {
    const auto* input = as<graph::Input>(value);
    return input != nullptr && input->differentiable;
  }

  void lay_out(Value place) {
    const std::size_t width = graph_.width(place);
    Note& note = notes_[place];
    if (const auto* select = as<graph::Select>(place); select && runs_of(*select).size() == 1) {
      const graph::Column start = select->columns[0];
      note.view = true;
      note.gradient = {notes_[start.of].gradient.first + start.index, width};
      plan_.values.push_back({plan_.values[start.of].first + start.index, width});
      return;
    }
    Value in = 0;
    if (as<graph::Unary>(place) || as<graph::Dropout>(place)) {
      in = graph::operands(graph_.layers()[place])[0];
      note.in_place = graph_.readers(in) == 1 && !notes_[in].view;
      note.fused =
          note.in_place && is_relu(place) && (as<graph::Linear>(in) || as<graph::BatchNorm>(in));
      if (note.fused) notes_[in].rectifies = true;
    }
    plan_.values.push_back(note.fused ? plan_.values[in]
                                      : Columns{take(plan_.value_columns, width), width});
    if (graph_.needs_gradient(place) || is_differentiable_input(place)) {
      note.gradient =
          note.in_place ? notes_[in].gradient : Columns{take(plan_.gradient_columns, width), width};
    }
    if (as<graph::BatchNorm>(place)) note.kept = take(plan_.statistics, width);
    if (as<graph::LayerNorm>(place)) note.kept = take(plan_.value_columns, width + 1);
  }

  Step forward_step(Value place) const {
    const graph::Layer& layer = graph_.layers()[place];
    Step step = {.action = actions[layer.operation.index()].forward,
                 .place = place,
                 .operation = &layer.operation,
                 .to = plan_.values[place],
                 .out = plan_.values[place].first,
                 .kept = notes_[place].kept};
    if (const std::vector<Value> operands = graph::operands(layer); !operands.empty()) {
      step.from = plan_.values[operands.front()];
      step.in = step.from.first;
      step.other = plan_.values[operands.back()].first;
    }
    return step;
  }

  void add_forward(Value place) {
    if (notes_[place].view || notes_[place].fused) return;
    Step step = forward_step(place);
    step.relu = notes_[place].rectifies;
    if (const auto* select = as<graph::Select>(place)) {
      for (const Run& run : runs_of(*select)) {
        step.from = {plan_.values[run.source.of].first + run.source.index, run.target.width};
        step.to = {step.out + run.target.first, run.target.width};
        plan_.forward.push_back(step);
      }
      return;
    }
    if (as<graph::BatchNorm>(place)) plan_.forward.emplace_back(step).action = Action::statistics;
    plan_.forward.push_back(step);
  }

  /// Zeroes those of a gradient's columns that no step has written.
  void complete(Columns columns) {
    const std::size_t end = columns.first + columns.width;
    for (std::size_t at = columns.first; at < end; ++at) {
      const std::size_t first = at;
      for (; at < end && !written_[at]; ++at) written_[at] = true;
      if (at > first)
        plan_.backward.push_back(
            {.action = Action::zero, .backward = true, .to = {first, at - first}});
    }
  }

  /// Adds a step that contributes to the gradient `to`.
  void contribute(Step step, Columns to) {
    const auto first = written_.begin() + static_cast<std::ptrdiff_t>(to.first);
    const auto end = first + static_cast<std::ptrdiff_t>(to.width);
    step.backward = true;
    step.to = to;
    step.accumulate = std::find(first, end, true) != end;
    if (step.accumulate) complete(to);
    std::fill(first, end, true);
    plan_.backward.push_back(step);
  }

  void add_ends() {
    const auto add = [this](Action action, std::uint32_t which, Value value) {
      if (graph_.needs_gradient(value))
        contribute({.action = action, .place = which}, notes_[value].gradient);
    };
    for (std::uint32_t at = 0; at < graph_.outputs().size(); ++at)
      add(Action::from_output, at, graph_.outputs()[at]);
    for (std::uint32_t at = 0; at < graph_.loss().size(); ++at)
      add(Action::from_loss, at, graph_.loss()[at].value);
  }

  void add_backward(Value place) {
    const Note& note = notes_[place];
    if (note.view || note.passed) return;
    if (!graph_.needs_gradient(place) && !is_differentiable_input(place)) return;
    complete(note.gradient);
    Step step = forward_step(place);
    add_tensors(step, note.gradient);
    step.action = actions[step.operation->index()].backward;
    step.backward = true;
    step.from = note.gradient;

    if (as<graph::Input>(place)) {
      plan_.backward.emplace_back(step).action = Action::to_input;
    } else if (note.in_place) {
      plan_.backward.emplace_back(step).to = note.gradient;
    } else if (const auto* select = as<graph::Select>(place)) {
      for (const Run& run : runs_of(*select)) {
        if (!graph_.needs_gradient(run.source.of)) continue;
        step.from = {note.gradient.first + run.target.first, run.target.width};
        contribute(step,
                   {notes_[run.source.of].gradient.first + run.source.index, run.target.width});
      }
    } else {
      for (const Value operand : graph::differentiable_operands(graph_.layers()[place])) {
        if (graph_.needs_gradient(operand)) add_operand(step, operand);
        step.action = Action::right_gradient;
      }
    }
  }

  void add_operand(Step step, Value operand) {
    if (const auto* norm = as<graph::BatchNorm>(step.place); norm && norm->training) {
      plan_.backward.emplace_back(step).action = Action::gradient_statistics;
      plan_.whole_batch_steps = plan_.backward.size();
    }
    step.relu = step.action == Action::product && is_relu(operand) && notes_[operand].in_place &&
                graph_.readers(operand) == 1;
    notes_[operand].passed = step.relu;
    contribute(step, notes_[operand].gradient);
  }

  /// These steps read the layer's `gradient`. Their `to` is its operand's value.
  void add_tensors(Step step, Columns gradient) {
    step.to = std::exchange(step.from, gradient);
    const auto add_both = [&](const auto* layer, Action action) {
      if (layer == nullptr) return;
      add_tensor(step, action, layer->weight);
      add_tensor(step, Action::bias_gradient, layer->bias);
    };
    add_both(as<graph::Linear>(step.place), Action::weight_gradient);
    add_both(as<graph::BatchNorm>(step.place), Action::scale_gradient);
    add_both(as<graph::LayerNorm>(step.place), Action::scale_gradient);
    if (const auto* layer = as<graph::Broadcast>(step.place))
      add_tensor(step, Action::bias_gradient, layer->tensor);
    if (const auto* layer = as<graph::Embedding>(step.place))
      add_tensor(step, Action::table_gradient, layer->table);
  }

  void add_tensor(Step step, Action action, std::optional<graph::TensorId> tensor) {
    if (!tensor || !graph_.tensors()[*tensor].trainable) return;
    step.action = action;
    step.tensor = *tensor;
    step.accumulate = reached_[*tensor];
    reached_[*tensor] = true;
    plan_.tensors.push_back(step);
  }

  const graph::Graph& graph_;
  Value count_;
  std::vector<Note> notes_;
  std::vector<bool> written_;  ///< For each column of gradients.
  std::vector<bool> reached_;  ///< For each tensor.
  Plan plan_;
};

}  // namespace

Plan make_plan(const graph::Graph& graph) { return Planner(graph).plan(); }

}  // namespace sprat::cpu::general
