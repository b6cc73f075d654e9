#include "backend/graph/random.h"

#include <algorithm>
#include <limits>
#include <map>
#include <numeric>

#include "backend/graph/builder.h"
#include "backend/graph/stable.h"

namespace sprat::test {
namespace {

using graph::Function;
using graph::Operator;
using graph::TensorId;
using graph::Value;

template <typename T>
T one_of(Random& random, std::initializer_list<T> choices) {
  return choices.begin()[random.below(choices.size())];
}

/// On, just under and just over the lengths of vectors and tiles.
std::size_t awkward(Random& random, std::size_t most) {
  for (;;) {
    const auto size =
        one_of<std::size_t>(random, {1,  2,  3,  4,  5,  7,  8,  9,  12,  15,  16,  17,  24,
                                     31, 32, 33, 47, 49, 63, 64, 65, 100, 127, 129, 256, 300});
    if (size <= most) return size;
  }
}

/// No call draws in two of its arguments, since compilers differ in the order of those.
class RandomGraph : GraphBuilder {
 public:
  RandomGraph(const GraphShape& shape, std::uint64_t seed) : GraphBuilder(seed), shape_(shape) {}

  GraphProblem draw() {
    const bool differentiable = shape_.for_executor && !one_in(4);
    values_ = {numbers(any_width(), differentiable)};
    if (shape_.every_kind) {
      std::vector<Value> branches(kinds);
      for (std::size_t kind = 0; kind < kinds; ++kind)
        branches[kind] = block(kind, linear(values_[0], 1 + any_width()));
      values_.push_back(concatenate(branches));
    } else {
      for (std::size_t i = 0; i < shape_.blocks; ++i) add_any_block();
    }
    add_ends();
    const std::size_t batch = shape_.batch_size;
    const std::size_t missing = batch > 2 && shape_.steps > 1 ? 1 + random.below(batch - 2) : 0;
    return finish(shape_.steps * batch - missing, batch);
  }

 private:
  static constexpr std::size_t functions = static_cast<std::size_t>(Function::detach) + 1;
  static constexpr std::size_t operators = static_cast<std::size_t>(Operator::cross_entropy) + 1;
  static constexpr std::size_t others = 13;  ///< The cases of `block`.
  static constexpr std::size_t kinds = others + operators + functions;

  bool one_in(std::size_t count) { return random.below(count) == 0; }
  std::size_t any_width() { return awkward(random, shape_.widest); }
  Value any_value() { return values_[random.below(values_.size())]; }
  std::uint32_t any_below(std::size_t bound) {
    return static_cast<std::uint32_t>(random.below(bound));
  }

  /// New, frozen, or shared with an earlier layer.
  TensorId parameter(std::size_t size, double low, double high) {
    if (const auto found = parameters_.find(size); found != parameters_.end() && one_in(4))
      return found->second;
    return parameters_[size] = tensor(size, low, high, !one_in(7));
  }

  std::optional<TensorId> maybe_parameter(std::size_t size, double low, double high) {
    if (one_in(4)) return std::nullopt;
    return parameter(size, low, high);
  }

  Value any_linear(Value in, std::size_t columns) {
    const double bound = std::sqrt(3 / static_cast<double>(width(in)));
    return add(graph::Linear{in, parameter(width(in) * columns, -bound, bound),
                             maybe_parameter(columns, -0.5, 0.5), one_in(4)},
               columns);
  }

  Value positive(Value in) { return unary(unary(in, Function::sigmoid), Function::affine, 2, 0.5); }
  Value probabilities(std::size_t columns) {
    return input(columns, [](Random& from) { return std::clamp(from.uniform(-1, 2), 0.0, 1.0); });
  }
  Value labels(std::size_t classes, float ignored) {
    return input(1, [=](Random& from) {
      return from.below(6) == 0 ? ignored : static_cast<double>(from.below(classes));
    });
  }

  Value any_unary(Value in, Function function) {
    const auto any = [this](std::initializer_list<float> list) { return one_of(random, list); };
    const auto with = [&](graph::Unary layer) { return add(layer, width(in)); };
    constexpr float infinity = std::numeric_limits<float>::infinity();
    switch (function) {
      case Function::affine: return with({in, function, any({-1, 0.5, 1}), any({0, 0.3F})});
      case Function::leaky_relu: return with({in, function, any({0.01F, 0.3F, -0.5, 1.5})});
      case Function::elu:
        return with({in, function, any({1, 1.6F}), any({1, 1.1F}), any({1, 0.6F})});
      case Function::softplus: return with({in, function, any({1, 2.5}), any({20, 1.3F})});
      case Function::clamp:
        return with({in, function, any({-0.9F, 0, -infinity}), any({0.7F, infinity}), any({0, 1})});
      case Function::exp: return unary(unary(in, Function::tanh), function);
      case Function::log: return unary(positive(in), function);
      case Function::power:
        if (one_in(2)) return with({positive(in), function, any({0.5, -0.5, -1, -2, 1.7F})});
        return with({unary(in, Function::affine, 0.4F), function, any({1, 2, 3})});
      case Function::huber: return with({in, function, any({1, 0.4F})});
      case Function::detach:
        if (!shape_.stops) return in;
        [[fallthrough]];
      case Function::truncate: return binary(in, Operator::multiply, unary(in, function));
      default: return unary(in, function);
    }
  }

  /// Another value of the same width, or the same one.
  Value partner(Value in) {
    if (const Value other = any_value(); width(other) == width(in)) return other;
    switch (random.below(4)) {
      case 0: return add(graph::Broadcast{parameter(width(in), -1, 1)}, width(in));
      case 1: return any_select(any_value(), width(in));
      case 2: return any_linear(any_value(), width(in));
      default: return unary(any_linear(in, width(in)), Function::tanh);
    }
  }

  Value any_binary(Value in, Operator operation) {
    if (operation == Operator::cross_entropy) {
      const Value x = unary(unary(in, Function::tanh), Function::affine, 0.4F, 0.5);
      return binary(
          x, operation,
          shape_.stops ? unary(partner(in), Function::sigmoid) : probabilities(width(in)));
    }
    if (operation == Operator::divide) return binary(in, operation, positive(partner(in)));
    return one_in(2) ? binary(in, operation, partner(in)) : binary(partner(in), operation, in);
  }

  /// Runs of neighbouring or repeated columns.
  Value any_select(Value in, std::size_t columns) {
    graph::Select select;
    for (Value of = in; select.columns.size() < columns; of = any_value()) {
      std::uint32_t index = one_in(2) ? 0 : any_below(width(of));
      const std::uint32_t step = one_in(4) ? 0 : 1;
      for (; index < width(of) && select.columns.size() < columns; index += step)
        select.columns.push_back({of, index});
    }
    return add(select, columns);
  }

  Value any_embedding() {
    const auto rows = one_of<std::uint32_t>(random, {1, 3, 10, 500});
    const std::size_t columns = 1 + random.below(3);
    const std::size_t size = awkward(random, std::max<std::size_t>(shape_.widest / columns, 1));
    graph::Embedding layer = {indices(columns, rows), parameter(rows * size, -1, 1), rows};
    if (one_in(3) && shape_.stops) layer.padding = any_below(rows);
    return add(layer, columns * size);
  }

  /// A small epsilon would magnify the rounding in a column or a row that hardly varies.
  double any_epsilon() { return random.uniform(0.05, 0.3); }

  Value any_batch_norm(Value in, bool training) {
    const std::size_t size = width(in);
    graph::BatchNorm layer = {.in = in,
                              .weight = maybe_parameter(size, 0.5, 1.5),
                              .bias = maybe_parameter(size, -0.5, 0.5),
                              .training = training && shape_.batch_size > 1,
                              .momentum = random.uniform(0.1, 0.5),
                              .epsilon = any_epsilon()};
    if (!layer.training || !one_in(4))
      layer.running = {tensor(size, -1, 1, false), tensor(size, 0.5, 2, false)};
    const Value once = add(layer, size);
    if (!one_in(6)) return once;
    layer.in = unary(once, Function::tanh);  // A module that is called twice.
    return add(layer, size);
  }

  Value block(std::size_t kind, Value in) {
    const std::size_t size = width(in);
    switch (kind) {
      case 0: return any_linear(in, any_width());
      case 1: return add(graph::Dropout{in, one_of(random, {0.0, 0.2, 0.5})}, size);
      case 2: return any_batch_norm(in, true);
      case 3: return any_batch_norm(in, false);
      case 4:
        return add(graph::LayerNorm{in, maybe_parameter(size, 0.5, 1.5),
                                    maybe_parameter(size, -0.5, 0.5), any_epsilon()},
                   size);
      case 5: return concatenate({in, any_embedding()});
      case 6: return concatenate({any_embedding(), any_embedding(), in});
      case 7: return any_select(in, any_width());
      case 8: return add(graph::Softmax{in, false}, size);
      case 9: return add(graph::Softmax{in, true}, size);
      case 10: return unary(add(graph::Sum{in}, 1), Function::affine, 1 / static_cast<float>(size));
      case 11: return add(graph::Pick{in, labels(size, -100)}, 1);
      case 12:
        return binary(in, Operator::add, add(graph::Broadcast{parameter(size, -1, 1)}, size));
      default: break;
    }
    if (kind < others + operators) return any_binary(in, static_cast<Operator>(kind - others));
    return any_unary(in, static_cast<Function>(kind - others - operators));
  }

  /// It favours the runs of layers that real models have, since those are what back ends fuse.
  void add_any_block() {
    const Value in = one_in(5) ? any_value() : values_.back();
    const auto& last = layers()[in].operation;
    if (std::holds_alternative<graph::Linear>(last) && one_in(3)) {
      values_.push_back(unary(in, Function::relu));
    } else {
      values_.push_back(block(one_in(3) ? 0 : random.below(one_in(3) ? 6 : kinds), in));
    }
  }

  /// With a scale that keeps the loss near 1.
  void add_term(Value value, graph::Reduction reduction, Value weights = 0) {
    const std::size_t rows = reduction == graph::Reduction::sum ? shape_.batch_size : 1;
    const double scale = random.uniform(0.5, 1.5) / static_cast<double>(rows * width(value));
    loss.push_back({value, scale, reduction, weights});
  }

  void add_loss(Value out) {
    const std::size_t size = width(out);
    const auto reduction = one_in(3) ? graph::Reduction::sum : graph::Reduction::mean;
    switch (random.below(4)) {
      case 0: {
        const Value error = binary(out, Operator::subtract, numbers(size));
        const auto function = one_of(random, {Function::power, Function::abs, Function::huber});
        return add_term(unary(error, function, 2), reduction);
      }
      case 1: {
        // Nearer to 1, the last bit of a sigmoid would show in the loss.
        const Value x = unary(unary(out, Function::clamp, -4, 4), Function::sigmoid);
        return add_term(binary(x, Operator::cross_entropy, probabilities(size)), reduction);
      }
      case 2: {
        const Value hit = binary(out, Operator::multiply, probabilities(size));
        return add_term(binary(unary(out, Function::softplus, 1, 20), Operator::subtract, hit),
                        reduction);
      }
      default: break;
    }
    const float ignored = one_in(3) && size > 1 ? 1 : -100;
    const Value label = labels(size, ignored);
    const Value picked = add(graph::Pick{add(graph::Softmax{out, true}, size), label, ignored}, 1);
    if (one_in(2)) return add_term(unary(picked, Function::affine, -1), reduction);
    const Value all = add(graph::Broadcast{tensor(size, 0.5, 2, false)}, size);
    const Value weight = add(graph::Pick{all, label, ignored}, 1);
    add_term(binary(unary(picked, Function::affine, -1), Operator::multiply, weight),
             graph::Reduction::weighted_mean, weight);
  }

  void add_ends() {
    Value out = values_.back();
    if (one_in(3)) out = concatenate({out, any_value()});
    if (shape_.every_kind || !one_in(5)) out = linear(out, awkward(random, one_in(4) ? 33 : 4));
    for (std::size_t count = shape_.for_executor ? 1 + random.below(3) : random.below(2); count > 0;
         --count) {
      outputs.push_back(outputs.empty() ? out : any_value());
    }
    if (shape_.for_executor && one_in(3)) return;
    add_loss(out);
    if (one_in(3)) add_term(any_value(), graph::Reduction::mean);
    if (one_in(8)) tensor(3, -1, 1);  // No layer uses it.
  }

  const GraphShape& shape_;
  std::vector<Value> values_;                   ///< The blocks' results.
  std::map<std::size_t, TensorId> parameters_;  ///< The latest of each size.
};

}  // namespace

GraphShape random_graph_shape(std::uint64_t seed) {
  Random random(seed);
  GraphShape shape = {.blocks = 1 + random.below(10), .seed = seed};
  switch (random.below(8)) {
    case 0: shape.batch_size = one_of<std::size_t>(random, {255, 513, 1024, 1100}); break;
    case 1: shape.widest = 300; [[fallthrough]];
    case 2: shape.batch_size = awkward(random, 17); break;
    default:
      shape.widest = one_of<std::size_t>(random, {9, 33, 65});
      shape.batch_size = awkward(random, 129);
  }
  return shape;
}

GraphProblem random_problem(const GraphShape& shape) {
  const auto draw = [&](std::uint64_t seed) { return RandomGraph(shape, seed).draw(); };
  return first_stable(shape.seed, draw, shape.margin);
}

}  // namespace sprat::test
