// _core.Model.
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "base/language.h"
#include "bindings.h"
#include "infer/evaluate.h"
#include "infer/predict.h"
#include "report/json.h"
#include "store/model_file.h"
#include "store/onnx.h"
#include "watcher.h"

namespace sprat::python {
namespace {

Shared share(ModelData model) { return {std::make_shared<const ModelData>(std::move(model))}; }

/// Calls `work(data, options, context)` without the GIL.
template <typename Work>
auto operate(nb::handle source, const nb::dict& keywords, nb::handle watch, const Work& work) {
  const table::Data data = as_data(source);
  const TrainOptions options = as_options(keywords);
  Watcher watcher(watch);
  return without_gil([&] {
    Context context(options, &watcher);
    return work(data, options, context);
  });
}

nb::object predict(const Shared& model, nb::handle source, const nb::dict& keywords,
                   nb::handle watch) {
  std::vector<double> values =
      operate(source, keywords, watch,
              [&](const table::Data& data, const Options& options, Context& context) {
                return infer::predict_values(*model.data, data, options.read, context);
              });
  const std::size_t width = model.data->target.width();
  const std::size_t rows = values.size() / width;
  return as_array(std::move(values), {rows, width});
}

nb::tuple evaluate(const Shared& model, nb::handle source, const nb::dict& keywords,
                   nb::handle watch) {
  const Evaluation result =
      operate(source, keywords, watch,
              [&](const table::Data& data, const Options& options, Context& context) {
                return infer::evaluate(*model.data, data, options.read, context);
              });
  return nb::make_tuple(result.rows, result.scores);
}

/// The numbers as a matrix, and for each category its codes, their spellings as training had
/// them, and the level that each stands for, or the number of levels if none. Then the texts'
/// slots.
nb::tuple read_inputs(const Shared& model, nb::handle source, const nb::dict& keywords,
                      nb::handle watch) {
  const features::Encoding& encoding = model.data->encoding;
  const features::GraphInputs inputs = encoding.graph_inputs(model.data->target.column);
  const std::size_t width = inputs.numbers.size();
  const std::size_t slots = encoding.own_width() - encoding.inputs.size();
  std::vector<double> numbers;
  std::vector<float> ngrams;
  std::vector<std::vector<std::size_t>> levels;
  infer::MatchedTable matched = operate(
      source, keywords, watch,
      [&](const table::Data& data, const Options& options, Context& context) {
        infer::MatchedTable read = infer::read_for(*model.data, data, options.read, false, context,
                                                   infer::Storage::in_memory);
        const features::Encoder encoder(encoding, read.table, read.places);
        context.warn(encoder.surprises());
        for (const std::size_t column : inputs.categories) levels.push_back(encoder.levels(column));
        numbers.resize(read.table.rows * width);
        for (std::size_t at = 0; at < width; ++at) {
          if (!encoding.columns[inputs.numbers[at]].used) continue;
          const table::Column& column = read.table.columns[*read.places[inputs.numbers[at]]];
          for (std::size_t row = 0; row < read.table.rows; ++row)
            numbers[row * width + at] = column.number(row);
        }
        ngrams.resize(read.table.rows * slots);
        table::RowSet(slots > 0 ? read.table.rows : 0)
            .for_each_block(4096, [&](std::span<const std::uint32_t> rows) {
              encoder.encode_texts(rows, &ngrams[rows[0] * slots], slots);
            });
        return read;
      });
  const std::size_t rows = matched.table.rows;
  nb::list categories;
  for (std::size_t at = 0; at < levels.size(); ++at) {
    table::Column& column = matched.table.columns[*matched.places[inputs.categories[at]]];
    const std::vector<std::string>& known = encoding.columns[inputs.categories[at]].levels;
    for (std::size_t code = 0; code < column.levels.size(); ++code) {
      if (levels[at][code] < known.size()) column.levels[code] = known[levels[at][code]];
    }
    categories.append(
        nb::make_tuple(as_array(std::move(column.codes), {rows}), column.levels, levels[at]));
  }
  return nb::make_tuple(as_array(std::move(numbers), {rows, width}), categories,
                        as_array(std::move(ngrams), {rows, slots}));
}

nb::tuple encoding_graph(const Shared& model) {
  const auto graph = store::encoding_graph(*model.data);
  nb::list constants;
  for (const auto& [name, shape, values] : graph.constants)
    constants.append(nb::make_tuple(name, shape, values));
  nb::list nodes;
  for (const auto& [operation, inputs, output, attributes] : graph.nodes)
    nodes.append(nb::make_tuple(operation, inputs, output, attributes));
  return nb::make_tuple(constants, nodes);
}

}  // namespace

void bind_model(nb::module_& module) {
  nb::class_<Shared>(module, "Model")
      .def_static(
          "load",
          [](const nb::bytes& path) {
            return without_gil([file = as_path(path)] { return share(store::load_model(file)); });
          })
      .def_static(
          "from_bytes",
          [](const nb::bytes& bytes) {
            return share(store::parse_model({bytes.c_str(), bytes.size()}, tr("the pickle")));
          })
      .def("to_bytes",
           [](const Shared& model) {
             const std::string bytes = store::serialize_model(*model.data);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("save",
           [](const Shared& model, const nb::bytes& path) {
             without_gil([&, file = as_path(path)] { Model(model.data).save(file); });
           })
      .def("export_onnx",
           [](const Shared& model, const nb::bytes& path) {
             without_gil([&, file = as_path(path)] { Model(model.data).export_onnx(file); });
           })
      .def("summary",
           [](const Shared& model) { return report::as_json(Model(model.data).summary()); })
      .def("export_summary",
           [](const Shared& model) { return store::describe_export(*model.data, ""); })
      .def("encoding_graph", encoding_graph)
      .def("predict", predict)
      .def("evaluate", evaluate)
      .def("read_inputs", read_inputs);
}

}  // namespace sprat::python
