#include "store/onnx/encoding.h"

#include <algorithm>
#include <functional>
#include <limits>
#include <map>

#include "store/onnx.h"
#include "store/onnx/tensor.h"
#include "table/values.h"

namespace sprat::store::onnx {
namespace {

using features::Input;
using Inputs = std::vector<const Input*>;

/// Runs the encodings' formulas on the graph's inputs, on all inputs of one kind at once.
class Tracer {
 public:
  Tracer(Graph& graph, const ModelData& model)
      : graph_(graph),
        encoding_(model.encoding),
        places_(encoding_.graph_inputs(model.target.column)),
        missing_({.missing = encoding_.missing}) {
    for (const Input& input : encoding_.inputs)
      first_rows_.push_back(first_rows_.back() + std::max<std::size_t>(input.positions(), 1));
    for (const features::NGrams& own : encoding_.texts)
      first_rows_.push_back(first_rows_.back() + own.rows());
    for (const features::Cross& cross : encoding_.crosses)
      first_rows_.push_back(first_rows_.back() + cross.rows());
    if (!places_.numbers.empty()) add_numbers();
    if (!places_.categories.empty()) {
      categories_ =
          graph.input({"categories",
                       text,
                       {places_.categories.size()},
                       "The columns that the metadata lists. An empty string is missing."});
    }
    if (encoding_.texts.empty()) return;
    ngrams_ = graph.input({"ngrams",
                           float32,
                           {encoding_.own_width() - encoding_.inputs.size()},
                           "The hashed n-grams of the texts, from Model.onnx_inputs in sprat's "
                           "Python package. ONNX has no operators that could find them."});
  }

  Value first_layer(const std::vector<float>& weights, std::size_t units) const {
    Value sum;
    const auto add = [&](const Value& term) {
      sum = sum.empty() ? term : graph_.apply("Add", {sum, term});
    };
    std::map<std::size_t, Inputs> of_category;
    for (const Input& input : encoding_.inputs) {
      if (encoding_.columns[input.column].kind == ColumnKind::category)
        of_category[input.column].push_back(&input);
    }
    for (const auto& [column, inputs] : of_category)
      add(category_product(column, inputs, weights, units));
    for_each_kind([&]<typename Kind>(const Kind&, const Inputs& inputs) {
      if constexpr (!features::reads_levels<Kind>) {
        std::vector<float> own;
        for (const Input* input : inputs)
          own.insert(own.end(), weights.data() + first_row(input) * units,
                     weights.data() + first_row(input + 1) * units);
        const Tensor<float> values = cast<float>(trace<Kind>(inputs));
        add(graph_.apply("MatMul",
                         {(features::is_dense<Kind> ? values : shares_of(values, inputs)).value(),
                          graph_.constant(own, {own.size() / units, units})}));
      }
    });
    const std::size_t first = first_rows_[encoding_.inputs.size()];
    Value tables;
    for_each_sparse_term([&](const Indices& rows, const Tensor<float>& shares) {
      if (tables.empty()) {
        tables = graph_.constant(
            std::vector(weights.data() + first * units, weights.data() + weights.size()),
            {first_rows_.back() - first, units});
      }
      const Value read =
          graph_.apply("Gather", {tables, (rows - static_cast<std::int64_t>(first)).value()});
      const Value product = graph_.apply(
          "MatMul",
          {graph_.apply("Unsqueeze", {shares.value(), graph_.constant(Integers{1})}), read});
      add(graph_.apply("Squeeze", {product, graph_.constant(Integers{1})}));
    });
    return sum;
  }

  /// Of the trends, or empty. It has one column.
  Value shift() const {
    Value sum;
    for (const features::Trend& trend : encoding_.trends) {
      const Integers place = {place_among(places_.numbers, trend.column)};
      const auto get = [&](auto field) { return constant(graph_, std::vector{trend.*field}); };
      const Reals own =
          where(Tensor<bool>(graph_, present_).columns(place),
                features::Trend::shift(get, Reals(graph_, numbers_).columns(place)), 0);
      sum = sum.empty() ? own.value() : graph_.apply("Add", {sum, own.value()});
    }
    return sum;
  }

  /// Empty, or one column. A graph cannot fail, so one that is missing or negative gives NaN.
  Value exposure() const {
    if (!encoding_.exposure) return {};
    const Integers place = {place_among(places_.numbers, *encoding_.exposure)};
    const Reals given = where(Tensor<bool>(graph_, present_).columns(place),
                              Reals(graph_, numbers_).columns(place), -1);
    return where(given < 0, constant(graph_, std::vector<double>{NAN}), given).value();
  }

  void output_encoded() const {
    std::vector<Value> dense;
    Integers places;
    std::vector<Value> rows;
    std::vector<Value> shares;
    for_each_kind([&]<typename Kind>(const Kind&, const Inputs& inputs) {
      const auto output = trace<Kind>(inputs);
      const auto add_term = [&](const Indices& row, const Tensor<float>& share) {
        const auto first = [&](const Input& input) { return first_row(&input); };
        rows.push_back((row + stacked(inputs, first)).value());
        shares.push_back(share.value());
      };
      if constexpr (features::is_dense<Kind>) {
        dense.push_back(output.value());
        for (const Input* input : inputs) places.push_back(input - encoding_.inputs.data());
      } else if constexpr (features::is_interpolated<Kind>) {
        // The engine keeps a position as one float32.
        const Tensor<float> rest = cast<float>(output) - cast<float>(output.row);
        add_term(output.row, 1 - rest);
        add_term(output.row + 1, rest);
      } else {
        add_term(output, cast<float>(output * 0 + 1));
      }
    });
    for_each_sparse_term([&](const Indices& own_rows, const Tensor<float>& own_shares) {
      rows.push_back(own_rows.value());
      shares.push_back(own_shares.value());
    });
    if (const Value value = shift(); !value.empty()) graph_.name(value, "shift");
    if (const Value value = exposure(); !value.empty()) graph_.name(value, "exposure");
    if (!dense.empty())
      return graph_.name(cast<float>(interleave(dense, places, graph_)).value(), "inputs");
    graph_.name(graph_.apply("Concat", rows, {{"axis", 1}}), "rows");
    graph_.name(graph_.apply("Concat", shares, {{"axis", 1}}), "shares");
  }

 private:
  /// Calls `visit(rows of the first layer, shares)` for the texts, and then for each cross.
  void for_each_sparse_term(const auto& visit) const {
    const std::size_t* first_row = &first_rows_[encoding_.inputs.size()];
    Integers firsts;
    for (const features::NGrams& own : encoding_.texts)
      firsts.insert(firsts.end(), own.slots, static_cast<std::int64_t>(*first_row++));
    if (!firsts.empty()) {
      const Tensor<float> slots = {graph_, graph_.cast(ngrams_, float32)};
      const Indices rows = cast<std::int64_t>(slots);
      visit(rows + constant(graph_, firsts), slots - cast<float>(rows));
    }
    for (const features::Cross& cross : encoding_.crosses) {
      const auto get = [&](auto field) {
        if constexpr (std::is_same_v<decltype(field), double features::Cross::*>) {
          return Reals(cross.*field);
        } else {
          return Lists{cross.*field};
        }
      };
      const Indices row =
          features::Cross::encode(get, position_of(cross.first), position_of(cross.second),
                                  static_cast<std::int64_t>(cross.rows() - 1));
      visit(row + static_cast<std::int64_t>(*first_row++), cast<float>(row * 0 + 1));
    }
  }

  void add_numbers() {
    const Value given = graph_.input(
        {"numbers",
         places_.wide ? float64 : float32,
         {places_.numbers.size()},
         "The columns that the metadata lists. A date is seconds since 1970, and NaN is missing."});
    const Reals wide = {graph_, graph_.cast(given, float64)};
    std::vector<double> markers = missing_.numbers();
    // In a matrix of float32 a marker has been rounded. A module takes one whatever the model.
    for (const double marker : missing_.numbers()) {
      if ((!places_.wide || graph_.runtime == Runtime::torch) &&
          std::abs(marker) <= std::numeric_limits<float>::max() &&
          static_cast<float>(marker) != marker)
        markers.push_back(static_cast<float>(marker));
    }
    Tensor<bool> present = wide.then("Abs") < HUGE_VAL;
    for (const double marker : markers) {
      std::vector<double> of_column;
      of_column.reserve(places_.numbers.size());
      for (const std::size_t column : places_.numbers)
        of_column.push_back(encoding_.columns[column].kind == ColumnKind::date ? NAN : marker);
      present = {graph_,
                 graph_.apply("And", {present.value(),
                                      (wide == constant(graph_, of_column)).then("Not").value()})};
    }
    present_ = present.value();
    numbers_ = where(present, wide, 0).value();
  }

  std::size_t first_row(const Input* input) const {
    return first_rows_[static_cast<std::size_t>(input - encoding_.inputs.data())];
  }

  static std::int64_t place_among(const std::vector<std::size_t>& columns, std::size_t column) {
    return std::ranges::lower_bound(columns, column) - columns.begin();
  }

  void for_each_kind(const auto& visit) const {
    features::for_each_form([&]<typename Kind>(const Kind& kind) {
      Inputs inputs;
      for (const Input& input : encoding_.inputs) {
        if (std::holds_alternative<Kind>(input.form)) inputs.push_back(&input);
      }
      if (!inputs.empty()) visit(kind, inputs);
    });
  }

  /// `of(input)` for each: numbers as a tensor, and anything else as a vector.
  template <typename Of, typename T = std::invoke_result_t<Of, const Input&>,
            typename Item = std::conditional_t<std::is_integral_v<T>, std::int64_t, T>>
  std::conditional_t<std::is_arithmetic_v<T>, Tensor<Item>, std::vector<Item>> stacked(
      const Inputs& inputs, const Of& of) const {
    std::vector<Item> items;
    for (const Input* input : inputs) items.push_back(static_cast<Item>(of(*input)));
    if constexpr (std::is_arithmetic_v<T>) {
      return constant(graph_, items);
    } else {
      return items;
    }
  }

  /// Looks up a column's strings. `shape` is that of the result for one row.
  Value look_up(std::size_t column, std::map<std::string_view, std::int64_t> listed,
                std::int64_t missing, std::int64_t other, const Shape& shape) const {
    listed[""] = missing;
    for (const std::string& spelling : missing_.spellings()) {
      if (spelling != encoding_.columns[column].format.kept_word) listed[spelling] = missing;
    }
    std::vector<std::string> keys;
    Integers values;
    for (const auto& [key, index] : listed) {
      keys.emplace_back(key);
      values.push_back(index);
    }
    const Value place = graph_.constant(Integers{place_among(places_.categories, column)}, shape);
    return graph_.apply(
        "LabelEncoder", {graph_.apply("Gather", {categories_, place}, {{"axis", 1}})},
        {{"keys_strings", keys}, {"values_int64s", values}, {"default_int64", other}});
  }

  /// One column, as PyTorch is given it.
  Indices level_of(std::size_t column) const {
    const std::vector<std::string>& levels = encoding_.columns[column].levels;
    std::map<std::string_view, std::int64_t> listed;
    for (std::int64_t index = 0; const std::string& level : levels) listed.emplace(level, index++);
    return {graph_, look_up(column, std::move(listed), -1, std::ssize(levels), {1})};
  }

  /// The inputs' cells, with a valid stand-in for each that is missing, and which are present.
  template <typename Kind>
  auto cells_of(const Inputs& inputs) const {
    const auto& columns = features::reads_levels<Kind> ? places_.categories : places_.numbers;
    Integers places;
    for (const Input* input : inputs) places.push_back(place_among(columns, input->column));
    if constexpr (features::reads_levels<Kind>) {
      const Indices given = graph_.runtime == Runtime::torch
                                ? Indices(graph_, graph_.cast(categories_, int64)).columns(places)
                                : level_of(inputs[0]->column);
      const Indices unseen = stacked(inputs, [&](const Input& input) {
        return encoding_.columns[input.column].levels.size();
      });
      return std::pair(where(given < 0, unseen, where(given < unseen, given, unseen)), -1 < given);
    } else {
      return std::pair(Reals(graph_, numbers_).columns(places),
                       Tensor<bool>(graph_, present_).columns(places));
    }
  }

  template <typename Kind>
  auto trace(const Inputs& inputs) const {
    const auto cells = cells_of<Kind>(inputs);
    const auto get = [&](auto field) {
      return stacked(inputs, [&](const Input& input) { return std::get<Kind>(input.form).*field; });
    };
    const auto fill = [&](const auto& values, const auto& part) {
      const auto missing = [&](const Input& input) {
        return std::invoke(part, input.missing<Kind>());
      };
      return where(cells.second, values, stacked(inputs, missing));
    };
    const auto output = Kind::encode(get, cells.first);
    if constexpr (features::is_interpolated<Kind>) {
      return features::Interpolation{fill(output.row, &Kind::Output::row),
                                     fill(output.fraction, &Kind::Output::fraction)};
    } else {
      return fill(output, std::identity());
    }
  }

  /// One column, as the engine keeps it.
  Reals position_of(std::size_t index) const {
    const Input& input = encoding_.inputs[index];
    const auto position = [&]<typename Kind>(const Kind&) {
      return cast<double>(cast<float>(trace<Kind>({&input})));
    };
    return std::visit(position, input.form);
  }

  /// A column for each row of each input's embedding. A row has all the weight at its own position,
  /// and none from one step away.
  Tensor<float> shares_of(const Tensor<float>& positions, const Inputs& inputs) const {
    Integers owners;
    std::vector<float> peaks;
    for (std::int64_t owner = 0; const Input* input : inputs) {
      for (std::size_t row = 0; row < input->positions(); ++row)
        peaks.push_back(static_cast<float>(row));
      owners.resize(peaks.size(), owner++);
    }
    return (1 - (positions.columns(owners) - constant(graph_, peaks)).then("Abs")).then("Relu");
  }

  /// A category has few values, so the product is worked out for each, and the graph picks one.
  Value category_product(std::size_t column, const Inputs& inputs,
                         const std::vector<float>& weights, std::size_t units) const {
    const std::vector<std::string>& levels = encoding_.columns[column].levels;
    const features::Level unseen = levels.size();
    using Terms = std::vector<std::pair<std::size_t, float>>;  // Rows of `weights`, and factors.
    std::vector<Terms> terms(unseen + 2);                      // The last is for a missing cell.
    for (const Input* input : inputs) {
      const auto add_terms = [&]<typename Kind>(const Kind& form) {
        if constexpr (features::reads_levels<Kind>) {
          for (features::Level level = 0; level < terms.size(); ++level) {
            const auto output = level > unseen ? input->missing<Kind>()
                                               : Kind::encode(features::parameters_of(form), level);
            if constexpr (!features::is_dense<Kind>) {
              terms[level].emplace_back(first_row(input) + output, 1.0F);
            } else if (output != 0) {
              terms[level].emplace_back(first_row(input), static_cast<float>(output));
            }
          }
        }
      };
      std::visit(add_terms, input->form);
    }

    std::vector<float> products;
    std::map<Terms, std::int64_t> known;
    const auto index_of = [&](const Terms& own) {
      const auto entry = known.emplace(own, std::ssize(known));
      products.resize(known.size() * units);
      for (const auto& [row, factor] : entry.second ? own : Terms()) {
        for (std::size_t unit = 0; unit < units; ++unit)
          products[products.size() - units + unit] += factor * weights[row * units + unit];
      }
      return entry.first->second;
    };
    const std::int64_t other = index_of(terms[unseen]);
    const std::int64_t missing = index_of(terms.back());
    std::map<std::string_view, std::int64_t> listed;
    for (features::Level level = 0; level < unseen; ++level) {
      if (terms[level] != terms[unseen]) listed.emplace(levels[level], index_of(terms[level]));
    }
    const Value indices = look_up(column, std::move(listed), missing, other, {});
    return graph_.apply("Gather", {graph_.constant(products, {known.size(), units}), indices});
  }

  Graph& graph_;
  const features::Encoding& encoding_;
  features::GraphInputs places_;
  table::MissingValues missing_;
  std::vector<std::size_t> first_rows_ = {0};  ///< Of each embedding or input, then the end.
  Value numbers_;                              ///< As doubles, with 0 for a missing one.
  Value present_;
  Value categories_;  ///< For ONNX strings, and for PyTorch levels or -1.
  Value ngrams_;
};

}  // namespace

Traced trace_encoding(Graph& graph, const ModelData& model, const std::vector<float>& weights,
                      std::size_t units) {
  const Tracer tracer(graph, model);
  return {tracer.first_layer(weights, units), tracer.shift(), tracer.exposure()};
}

}  // namespace sprat::store::onnx

sprat::store::onnx::Graph sprat::store::encoding_graph(const ModelData& model) {
  onnx::Graph graph = {onnx::Runtime::torch};
  onnx::Tracer(graph, model).output_encoded();
  return graph;
}
