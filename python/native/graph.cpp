// _core.Graph and _core.Rules, from the plain values that sprat.torch describes them by.
#include "graph/graph.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "graph/optimizer.h"

namespace sprat::python {
namespace {

/// The items of a tuple, each converted to the type of the field that it initialises.
class Fields {
 public:
  explicit Fields(nb::handle values) : values_(nb::cast<nb::tuple>(values)) {}

  template <typename Field>
  Field next() {
    return nb::cast<Field>(values_[taken_++]);
  }

  template <typename... Field>
  void fill(Field&... fields) {
    ((fields = next<Field>()), ...);
  }

  /// A `Kind` whose `members` are the next items.
  template <typename Kind, typename... Field>
  Kind make(Field Kind::*... members) {
    Kind made;
    fill(made.*members...);
    return made;
  }

 private:
  nb::tuple values_;
  std::size_t taken_ = 0;
};

graph::Operation as_operation(std::string_view kind, Fields& fields) {
  using namespace graph;
  if (kind == "input") return fields.make(&Input::source, &Input::differentiable);
  if (kind == "broadcast") return fields.make(&Broadcast::tensor);
  if (kind == "linear")
    return fields.make(&Linear::in, &Linear::weight, &Linear::bias, &Linear::transposed);
  if (kind == "embedding") {
    return fields.make(&graph::Embedding::indices, &graph::Embedding::table,
                       &graph::Embedding::rows, &graph::Embedding::padding);
  }
  if (kind == "unary")
    return fields.make(&Unary::in, &Unary::function, &Unary::a, &Unary::b, &Unary::c);
  if (kind == "binary") return fields.make(&Binary::left, &Binary::right, &Binary::operation);
  if (kind == "dropout") return fields.make(&Dropout::in, &Dropout::rate);
  if (kind == "layer_norm")
    return fields.make(&LayerNorm::in, &LayerNorm::weight, &LayerNorm::bias, &LayerNorm::epsilon);
  if (kind == "softmax") return fields.make(&Softmax::in, &Softmax::logarithm);
  if (kind == "sum") return fields.make(&Sum::in);
  if (kind == "pick") return fields.make(&Pick::in, &Pick::index, &Pick::ignored);
  using Pair = std::pair<std::uint32_t, std::uint32_t>;
  if (kind == "batch_norm") {
    BatchNorm norm = fields.make(&BatchNorm::in, &BatchNorm::weight, &BatchNorm::bias,
                                 &BatchNorm::training, &BatchNorm::momentum, &BatchNorm::epsilon);
    if (const auto running = fields.next<std::optional<Pair>>())
      norm.running = {running->first, running->second};
    return norm;
  }
  if (kind != "select") throw nb::value_error("there is no such kind of layer");
  Select select;
  for (const Pair& column : fields.next<std::vector<Pair>>())
    select.columns.push_back({column.first, column.second});
  return select;
}

template <typename Read>
auto each_of(const nb::iterable& tuples, const Read& read) {
  std::vector<std::invoke_result_t<Read, Fields&>> list;
  for (const nb::handle values : tuples) {
    Fields fields(values);
    list.push_back(read(fields));
  }
  return list;
}

graph::Layer as_layer(Fields& fields) {
  const auto kind = fields.next<std::string_view>();
  const auto width = fields.next<std::size_t>();
  return {as_operation(kind, fields), width};
}

graph::Tensor as_tensor(Fields& fields) {
  return fields.make(&graph::Tensor::size, &graph::Tensor::trainable);
}

graph::LossTerm as_term(Fields& fields) {
  using Term = graph::LossTerm;
  return fields.make(&Term::value, &Term::scale, &Term::reduction, &Term::weights);
}

graph::Rule as_rule(Fields& fields) {
  using graph::Rule;
  return fields.make(&Rule::method, &Rule::rate, &Rule::decay, &Rule::decoupled, &Rule::maximize,
                     &Rule::momentum, &Rule::smoothing, &Rule::epsilon, &Rule::dampening,
                     &Rule::nesterov, &Rule::amsgrad, &Rule::centered);
}

void bind_names(nb::module_& module) {
  using namespace graph;
  nb::enum_<Function>(module, "Function")
      .value("affine", Function::affine)
      .value("relu", Function::relu)
      .value("leaky_relu", Function::leaky_relu)
      .value("elu", Function::elu)
      .value("sigmoid", Function::sigmoid)
      .value("tanh", Function::tanh)
      .value("gelu", Function::gelu)
      .value("gelu_tanh", Function::gelu_tanh)
      .value("silu", Function::silu)
      .value("softplus", Function::softplus)
      .value("clamp", Function::clamp)
      .value("exp", Function::exp)
      .value("log", Function::log)
      .value("abs", Function::abs)
      .value("power", Function::power)
      .value("huber", Function::huber)
      .value("truncate", Function::truncate)
      .value("detach", Function::detach);
  nb::enum_<Operator>(module, "Operator")
      .value("add", Operator::add)
      .value("subtract", Operator::subtract)
      .value("multiply", Operator::multiply)
      .value("divide", Operator::divide)
      .value("cross_entropy", Operator::cross_entropy);
  nb::enum_<Reduction>(module, "Reduction")
      .value("sum", Reduction::sum)
      .value("mean", Reduction::mean)
      .value("weighted_mean", Reduction::weighted_mean);
  nb::enum_<Precision>(module, "Precision")
      .value("float32", Precision::float32)
      .value("bf16", Precision::bf16);
  nb::enum_<Method>(module, "Method")
      .value("sgd", Method::sgd)
      .value("adam", Method::adam)
      .value("rmsprop", Method::rmsprop);
}

}  // namespace

void bind_graph(nb::module_& module) {
  bind_names(module);
  nb::class_<graph::Graph>(module, "Graph")
      .def("__init__",
           [](graph::Graph* self, const nb::iterable& layers, const nb::iterable& tensors,
              std::vector<graph::Value> outputs, const nb::iterable& loss, Precision precision) {
             new (self) graph::Graph(each_of(layers, as_layer), each_of(tensors, as_tensor),
                                     std::move(outputs), each_of(loss, as_term), precision);
           })
      .def_prop_ro("products_per_row", &graph::Graph::products_per_row)
      .def("needs_gradient", &graph::Graph::needs_gradient);
  nb::class_<Rules>(module, "Rules").def("__init__", [](Rules* self, const nb::iterable& rules) {
    new (self) Rules{each_of(rules, as_rule)};
  });
}

}  // namespace sprat::python
