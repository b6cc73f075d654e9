// _core.Model.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "base/language.h"
#include "bindings.h"
#include "infer/predict.h"
#include "options/paths.h"
#include "report/json.h"
#include "store/model_file.h"
#include "store/onnx.h"
#include "watcher.h"

namespace sprat::python {
namespace {

/// Calls `work(data, options, context)` without the GIL.
template <typename Work>
auto operate(nb::handle source, const nb::dict& keywords, nb::handle watch, const Work& work) {
  const table::Data data = as_data(source);
  const PredictOptions options = as_options(keywords).predict_options();
  Watcher watcher(watch);
  return without_gil([&] {
    Context context(options, &watcher);
    return work(data, options, context);
  });
}

/// The values as a matrix; lower, upper and base; the contributions as a matrix; and the name, type
/// and cells of each carried column. With the keyword `output`, it writes them too.
nb::tuple predict(const Model& model, nb::handle source, const nb::dict& keywords,
                  nb::handle watch) {
  const LanguageScope language(language_in(keywords));
  std::optional<options::Arguments> given;
  if (keywords.contains("output")) {
    given.emplace(as_options(keywords)).data = paths_in(source);
    without_gil([&] {
      check_paths(*given, {},
                  {{tr("the predictions"), given->output, options::FileKind::predictions}});
    });
  }
  Predictions whole;
  infer::Results results = operate(
      source, keywords, watch,
      [&](const table::Data& data, const PredictOptions& options, Context& context) {
        infer::CarriedRows carried(options.with);
        infer::Results all =
            infer::predict_values(model.compiled(), data, options, context, &carried);
        if (!given && options.with.empty()) return all;
        whole = infer::as_predictions(all, model.data().target.with_threshold(options.threshold));
        if (options.explain) whole.explained = model.inputs();
        carried.add_to(whole);
        if (!given) return all;
        PredictionWriter writer(*given->output, {given->raw_labels, options.interval.has_value()},
                                &context.observer());
        writer.write(whole);
        writer.commit();
        return all;
      });
  const std::vector<std::string> names = column_names(whole);
  nb::list carried;
  for (const CarriedColumn& column : whole.carried)
    carried.append(nb::make_tuple(names[carried.size()], column.type, column.cells));
  const auto matrix = [](std::vector<double>& values, std::size_t width) {
    const std::size_t rows = values.size() / width;
    return as_array(std::move(values), {rows, width});
  };
  return nb::make_tuple(matrix(results.values, model.data().target.width()),
                        matrix(results.lower, 1), matrix(results.upper, 1), matrix(results.base, 1),
                        matrix(results.contributions, model.inputs().size()), carried);
}

/// The numbers as a matrix, and for each category its codes, their spellings as training had
/// them, and the level that each stands for, or the number of levels if none. Then the texts'
/// slots.
nb::tuple read_inputs(const Model& model, nb::handle source, const nb::dict& keywords,
                      nb::handle watch) {
  const features::Encoding& encoding = model.data().encoding;
  const features::GraphInputs inputs = encoding.graph_inputs(model.data().target.column);
  const std::size_t width = inputs.numbers.size();
  const std::size_t slots = encoding.own_width() - encoding.inputs.size();
  std::vector<double> numbers;
  std::vector<float> ngrams;
  std::vector<std::vector<std::size_t>> levels;
  infer::MatchedTable matched = operate(
      source, keywords, watch,
      [&](const table::Data& data, const Options& options, Context& context) {
        infer::MatchedTable read = infer::read_for(model.data(), data, options.read, false, context,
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

nb::tuple encoding_graph(const Model& model) {
  const auto graph = store::encoding_graph(model.data());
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
  nb::class_<Model>(module, "Model")
      .def_static("load",
                  [](const nb::bytes& path) {
                    return without_gil([file = as_path(path)] { return Model::load(file); });
                  })
      .def_static("from_bytes",
                  [](const nb::bytes& bytes) {
                    return Model(std::make_shared<const ModelData>(
                        store::parse_model({bytes.c_str(), bytes.size()}, tr("the pickle"))));
                  })
      .def("to_bytes",
           [](const Model& model) {
             const std::string bytes = store::serialize_model(model.data());
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("save",
           [](const Model& model, const nb::bytes& path) {
             without_gil([&, file = as_path(path)] { model.save(file); });
           })
      .def("export_onnx",
           [](const Model& model, const nb::bytes& path) {
             without_gil([&, file = as_path(path)] { model.export_onnx(file); });
           })
      .def("summary", [](const Model& model) { return report::as_json(model.summary()); })
      .def("export_summary",
           [](const Model& model) { return store::describe_export(model.data(), ""); })
      .def("encoding_graph", encoding_graph)
      .def("predict", predict)
      .def("read_inputs", read_inputs);
}

}  // namespace sprat::python
