// Each kind of layer as instructions. A layer's way forward leaves its way back for later.
#include <array>
#include <functional>
#include <utility>

#include "backend/gpu/drivers/driver.h"
#include "backend/gpu/general/builder.h"
#include "model/layers.h"

namespace sprat::gpu::general {
namespace {

using graph::TensorId;
using graph::Value;

static_assert(static_cast<int>(graph::Function::truncate) == f_truncate);

class Lowering {
 public:
  Lowering(const graph::Graph& graph, std::span<const Slot> slots, Builder& builder)
      : graph_(graph), builder_(builder), gradients_(graph.layers().size()) {
    for (const Slot& slot : slots) tensors_.push_back({slot.value, 0, 1});
    for (const std::size_t width : graph.sources()) table_width_ += width;

    std::vector<Backward> backwards;
    for (const graph::Layer& layer : graph.layers()) {
      width_ = layer.width;
      Lowered lowered = std::visit([this](const auto& kind) { return add(kind); }, layer.operation);
      // Only a repeated row or a whole matrix can be a factor of a product.
      if (lowered.value.across == 0) lowered.value.across = 1;
      values_.push_back(lowered.value);
      backwards.push_back(std::move(lowered.backward));
    }
    builder.turn_back();
    for (const graph::LossTerm& term : graph.loss()) add_loss(term);
    for (std::size_t place = backwards.size(); place-- > 0;) {
      width_ = graph.layers()[place].width;
      if (gradients_[place].at != 0 && backwards[place]) backwards[place](gradients_[place]);
    }
  }

 private:
  /// Takes the gradient of a layer's result.
  using Backward = std::function<void(View)>;
  using Means = Instruction (*)(const Instruction&);

  struct Lowered {
    View value;
    Backward backward;
  };

  struct Moments {
    View mean;
    View variance;
  };

  /// As wide as the layer at hand.
  Instruction each(Formula kind, std::initializer_list<View> operands) const {
    return formula(kind, width_, operands);
  }
  View emit(const Instruction& code) { return builder_.emit(code); }
  View tensor(std::optional<TensorId> id, View otherwise = {}) const {
    return id ? tensors_[*id] : otherwise;
  }

  void pass(Value to, const Instruction& gradient) {
    if (graph_.needs_gradient(to)) builder_.accumulate(gradient, gradients_[to]);
  }

  /// Nothing will be added to the gradient of a value with one reader, so it need not be a copy.
  void pass_unchanged(Value to, View gradient) {
    if (graph_.readers(to) > 1) return pass(to, each(f_copy, {gradient}));
    if (graph_.needs_gradient(to)) gradients_[to] = gradient;
  }

  void train(std::optional<TensorId> id, const Instruction& gradient) {
    if (id && graph_.tensors()[*id].trainable) builder_.add_to_gradient(*id, gradient);
  }

  void add_loss(const graph::LossTerm& term) {
    const auto row_sums = [this](Value value) {
      const std::size_t width = graph_.width(value);
      return width > 1 ? emit(along_rows(formula(f_copy, width, {values_[value]})))
                       : values_[value];
    };
    View divisor = one;
    if (term.reduction == graph::Reduction::weighted_mean)
      divisor = first_column(emit(down_columns(formula(f_copy, 1, {row_sums(term.weights)}))));
    const auto reduced = [&](std::size_t width, View terms) {
      Instruction code = scaled(formula(f_divide, width, {terms, divisor}), term.scale);
      code.averaged = term.reduction == graph::Reduction::mean ? 1 : 0;
      return code;
    };
    builder_.add_to_loss(down_columns(reduced(1, row_sums(term.value))));
    pass(term.value, reduced(graph_.width(term.value), one));
  }

  Lowered add(const graph::Input& /*layer*/) {
    const std::size_t first = std::exchange(table_column_, table_column_ + width_);
    return {emit(counting(each(f_table, {}), first, table_width_))};
  }

  Lowered add(const graph::Broadcast& layer) {
    return {tensor(layer.tensor), [this, layer](View gradient) {
              train(layer.tensor, down_columns(each(f_copy, {gradient})));
            }};
  }

  Lowered add(const graph::Select& layer) {
    const auto column_of = [](View view, std::size_t column) {
      return View{view.at + word(column), view.down, 0};
    };
    std::vector<std::vector<View>> sources;
    sources.reserve(width_);
    for (const graph::Column column : layer.columns)
      sources.push_back({column_of(values_[column.of], column.index)});
    return {emit(builder_.columns(sources)), [this, column_of, &layer](View gradient) {
              std::map<Value, std::vector<std::vector<View>>> readers;
              for (std::size_t place = 0; place < width_; ++place) {
                const graph::Column column = layer.columns[place];
                if (!graph_.needs_gradient(column.of)) continue;
                readers[column.of].resize(graph_.width(column.of));
                readers[column.of][column.index].push_back(column_of(gradient, place));
              }
              for (const auto& [value, lists] : readers) pass(value, builder_.columns(lists));
            }};
  }

  Lowered add(const graph::Linear& layer) {
    const View in = values_[layer.in];
    const std::size_t inputs = graph_.width(layer.in);
    const std::uint32_t at = tensor(layer.weight).at;
    const View weight =
        layer.transposed ? transposed(matrix_at(at, width_)) : matrix_at(at, inputs);
    Instruction forward = product(in, weight, width_, inputs);
    forward.base = tensor(layer.bias);
    return {emit(forward), [=, this](View gradient) {
              pass(layer.in, product(gradient, transposed(weight), inputs, width_));
              Instruction code = layer.transposed
                                     ? product(transposed(in), transposed(gradient), width_, 0)
                                     : product(transposed(gradient), transposed(in), inputs, 0);
              code.height = word(layer.transposed ? inputs : width_);
              code.terms_per_row = 1;
              train(layer.weight, code);
              train(layer.bias, down_columns(each(f_copy, {gradient})));
            }};
  }

  Lowered add(const graph::Embedding& layer) {
    const View indices = values_[layer.indices];
    const std::size_t lookups = graph_.width(layer.indices);
    const std::size_t width = width_ / lookups;
    const View table = matrix_at(tensor(layer.table).at, width);
    return {emit(counting(each(f_embedding, {indices, table}), layer.rows, width)),
            [=, this](View gradient) {
              Instruction code = counting(formula(f_copy, width, {indices, gradient}),
                                          layer.padding.value_or(layer.rows));
              code.pattern = scatter_pattern;
              code.height = layer.rows;
              code.terms_per_row = word(lookups);
              train(layer.table, code);
            }};
  }

  Lowered add(const graph::Unary& layer) {
    const View in = values_[layer.in];
    if (layer.function == graph::Function::detach) return {in};
    const auto function = static_cast<Formula>(layer.function);
    const View out = emit(with(each(function, {in}), layer.a, layer.b, layer.c));
    return {out, [=, this](View gradient) {
              const bool by_result =
                  function == f_sigmoid || function == f_tanh || function == f_exp;
              const Instruction code =
                  each(f_slope, {by_result ? View{} : in, by_result ? out : View{}, gradient});
              pass(layer.in, counting(with(code, layer.a, layer.b, layer.c), function));
            }};
  }

  Lowered add(const graph::Binary& layer) {
    const View x = values_[layer.left];
    const View y = values_[layer.right];
    constexpr std::array formulas = {f_add, f_subtract, f_multiply, f_divide, f_cross_entropy};
    const View out = emit(each(formulas.at(static_cast<std::size_t>(layer.operation)), {x, y}));
    return {out, [=, this](View gradient) {
              switch (layer.operation) {
                case graph::Operator::add:
                  pass_unchanged(layer.left, gradient);
                  return pass_unchanged(layer.right, gradient);
                case graph::Operator::subtract:
                  pass_unchanged(layer.left, gradient);
                  return pass(layer.right, scaled(each(f_copy, {gradient}), -1));
                case graph::Operator::multiply:
                  pass(layer.left, each(f_multiply, {gradient, y}));
                  return pass(layer.right, each(f_multiply, {gradient, x}));
                case graph::Operator::divide:
                  pass(layer.left, each(f_divide, {gradient, y}));
                  return pass(layer.right, each(f_divisor_slope, {out, y, gradient}));
                case graph::Operator::cross_entropy:
                  return pass(layer.left, each(f_cross_entropy_slope, {x, y, gradient}));
              }
            }};
  }

  Lowered add(const graph::Dropout& layer) {
    const DropoutMask mask(0, layer.rate);
    const auto dropped = [this, mask, place = values_.size()](View in) {
      return counting(with(each(f_dropout, {in}), mask.gain), place, mask.threshold);
    };
    return {emit(dropped(values_[layer.in])),
            [=, this](View gradient) { pass(layer.in, dropped(gradient)); }};
  }

  /// The mean is taken about one of its own terms, which makes that of equal ones exact.
  Moments moments_of(View in, View first, Means means) {
    Instruction code = means(each(f_subtract, {in, first}));
    code.base = first;
    const View mean = emit(code);
    return {mean, emit(means(each(f_squared_difference, {in, mean})))};
  }

  /// `means` is null unless the moments are those of the input itself.
  Lowered normalise(const auto& layer, Moments moments, Means means) {
    const View unit = emit(with(
        each(f_standardise, {values_[layer.in], moments.mean, moments.variance}), layer.epsilon));
    const View weight = tensor(layer.weight, one);
    const View out = layer.weight || layer.bias
                         ? emit(each(f_multiply_add, {unit, weight, tensor(layer.bias)}))
                         : unit;
    return {
        out, [=, this](View gradient) {
          train(layer.weight, down_columns(each(f_multiply, {gradient, unit})));
          train(layer.bias, down_columns(each(f_copy, {gradient})));
          if (!graph_.needs_gradient(layer.in)) return;
          Instruction code = each(f_standardise_slope, {gradient, weight, {}, moments.variance});
          if (means != nullptr) {
            code.operands[2] = unit;
            code.operands[4] = emit(means(each(f_multiply, {gradient, weight})));
            code.operands[5] = emit(means(each(f_multiply_three, {gradient, weight, unit})));
          }
          pass(layer.in, with(code, layer.epsilon));
        }};
  }

  Lowered add(const graph::BatchNorm& layer) {
    if (!layer.training)
      return normalise(layer, {tensor(layer.running->mean), tensor(layer.running->variance)}, {});
    const View in = values_[layer.in];
    const Moments moments = moments_of(in, first_row(in), column_means);
    // Later layers read the moved statistics, but they are kept only if the step has no fault.
    const auto move = [&](TensorId id, Formula kind, View target) {
      Instruction code =
          with(each(kind, {tensors_[id], target}), 1 - layer.momentum, layer.momentum);
      code.height = 1;
      tensors_[id] = emit(code);
      builder_.overwrite(id, tensors_[id]);
    };
    if (layer.running) {
      move(layer.running->mean, f_running_mean, moments.mean);
      move(layer.running->variance, f_running_variance, moments.variance);
    }
    return normalise(layer, moments, column_means);
  }

  Lowered add(const graph::LayerNorm& layer) {
    const View in = values_[layer.in];
    return normalise(layer, moments_of(in, first_column(in), row_means), row_means);
  }

  Lowered add(const graph::Softmax& layer) {
    const View in = values_[layer.in];
    const View largest = emit(along_rows(each(f_copy, {in}), row_max_pattern));
    const View total = emit(along_rows(each(f_softmax_term, {in, largest})));
    const View out = emit(each(layer.logarithm ? f_log_softmax : f_softmax, {in, largest, total}));
    return {out, [=, this](View gradient) {
              const View sum =
                  emit(along_rows(each(f_multiply, {gradient, layer.logarithm ? one : out})));
              pass(layer.in, each(layer.logarithm ? f_log_softmax_slope : f_softmax_slope,
                                  {out, gradient, sum}));
            }};
  }

  Lowered add(const graph::Sum& layer) {
    const std::size_t width = graph_.width(layer.in);
    return {emit(along_rows(formula(f_copy, width, {values_[layer.in]}))),
            [=, this](View gradient) {
              pass(layer.in, formula(f_copy, width, {first_column(gradient)}));
            }};
  }

  Lowered add(const graph::Pick& layer) {
    const auto picked = [this, layer](View in) {
      const std::size_t width = graph_.width(layer.in);
      const Instruction code = formula(f_pick, width, {in, first_column(values_[layer.index])});
      return counting(with(code, layer.ignored), width);
    };
    return {emit(along_rows(picked(values_[layer.in]))),
            [=, this](View gradient) { pass(layer.in, picked(first_column(gradient))); }};
  }

  const graph::Graph& graph_;
  Builder& builder_;
  std::vector<View> tensors_;
  std::vector<View> values_;
  std::vector<View> gradients_;
  std::size_t width_ = 0;
  std::size_t table_width_ = 0;
  std::size_t table_column_ = 0;
};

}  // namespace

Program lower(const graph::Graph& graph, std::span<const Slot> slots, Capacity capacity,
              std::optional<std::size_t> span) {
  Builder builder(capacity, span);
  const Lowering lowering(graph, slots, builder);
  return std::move(builder).finish(graph, slots);
}

}  // namespace sprat::gpu::general
