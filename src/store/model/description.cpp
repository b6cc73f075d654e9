#include "store/model_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "features/graph_inputs.h"
#include "sprat/names.h"

template <>
inline constexpr auto sprat::names_of<sprat::features::DatePart> = std::to_array<std::string_view>(
    {"whole", "day_of_year", "day_of_month", "weekday", "time_of_day"});

namespace sprat::store {

namespace {

using nlohmann::json;

json describe(const features::SourceColumn& column) {
  return {{"name", column.name},
          {"kind", name_of(column.kind)},
          {"used", column.used},
          {"reason", column.reason},
          {"decimal", std::string(1, column.format.decimal)},
          {"date_order", name_of(column.format.date_order)},
          {"uses_order", column.format.uses_order},
          {"percent", column.format.percent},
          {"wide", column.wide},
          {"missing", column.missing},
          {"levels", column.levels}};
}

json describe(const features::RawInput& input) { return {{"form", "raw"}, {"fill", input.fill}}; }
json describe(const features::IndicatorInput& input) {
  return {{"form", "indicator"}, {"level", input.level}};
}
json describe(const features::CategoryInput& input) {
  return {{"form", "category"}, {"common", input.common}};
}
json describe(const features::CurveInput& input) {
  return {{"form", "curve"},
          {"part", name_of(input.part)},
          {"centre", input.curve.centre},
          {"spread", input.curve.spread},
          {"knots", input.curve.knots}};
}

json describe(const features::Target& target) {
  json entry = {{"column", target.column}, {"task", name_of(target.task)},
                {"labels", target.labels}, {"positive", target.positive},
                {"centre", target.centre}, {"spread", target.spread},
                {"bounds", target.bounds}};
  if (!target.objective.empty()) entry["objective"] = target.objective;
  return entry;
}

json describe(const features::Encoding& encoding, const features::Target& target) {
  json columns = json::array();
  for (const features::SourceColumn& column : encoding.columns) columns.push_back(describe(column));
  json inputs = json::array();
  for (const features::Input& input : encoding.inputs) {
    inputs.push_back(std::visit([](const auto& form) { return describe(form); }, input.form));
    inputs.back()["column"] = input.column;
    inputs.back()["learns_missing"] = input.learns_missing;
  }
  return {{"had_header", encoding.had_header},
          {"delimiter", std::string(1, encoding.delimiter)},
          {"missing", encoding.missing ? json(*encoding.missing) : json()},
          {"columns", std::move(columns)},
          {"inputs", std::move(inputs)},
          {"target", describe(target)}};
}

json describe(const Bag& bag) {
  const std::vector<std::size_t>& widths = bag.network.chain().widths;
  return {{"hidden", std::vector(widths.begin() + 1, widths.end() - 1)},
          {"activation", name_of(bag.network.chain().activation)},
          {"members", bag.members.size()},
          {"sharpness", bag.sharpness}};
}

/// Reads a description, naming the first thing in it that is wrong.
class Parser {
 public:
  explicit Parser(const std::string& name) : name_(name) {}

  ModelData columns(const json& root) const {
    ModelData model;
    features::Encoding& encoding = model.encoding;
    encoding.had_header = root.at("had_header").get<bool>();
    encoding.delimiter = character(root, "delimiter");
    if (!root.at("missing").is_null())
      encoding.missing = root.at("missing").get<std::vector<std::string>>();
    for (const json& entry : root.at("columns")) encoding.columns.push_back(column(entry));
    for (const json& entry : root.at("inputs")) {
      encoding.inputs.push_back(input(entry, encoding));
      encoding.inputs.back().learns_missing = entry.at("learns_missing").get<bool>();
    }
    check_names(encoding);
    model.target = target(root.at("target"), encoding);
    const auto embeddings = static_cast<std::size_t>(std::ranges::count_if(
        encoding.inputs, [](const features::Input& each) { return each.positions() > 0; }));
    require(!encoding.inputs.empty() && (embeddings == 0 || embeddings == encoding.inputs.size()),
            "inputs");
    return model;
  }

  ModelData model(const json& root, int version, std::vector<std::size_t>& member_counts) const {
    ModelData model = columns(root);
    model.training_rows = whole(root.at("training_rows"), "training_rows", 0, SIZE_MAX);
    const auto add_bag = [&](const json& entry, double weight) {
      model.bags.push_back({network(entry, model), {}, positive(entry, "sharpness"), weight});
      member_counts.push_back(whole(entry.at("members"), "members", 1, largest_size));
    };
    if (version == 1) {
      add_bag(root, 1);
      return model;
    }
    require(root.at("bags").is_array(), "bags");
    double total = 0;
    for (const json& entry : root.at("bags")) {
      const auto weight = entry.at("weight").get<double>();
      require(weight >= 0, "weight");
      add_bag(entry, weight);
      total += weight;
    }
    require(std::abs(total - 1) < 1e-6, "weight");
    return model;
  }

 private:
  /// Positions travel as floats, which count exactly up to here.
  static constexpr std::size_t largest_size = std::size_t{1} << 24;

  void require(bool holds, std::string_view key) const {
    if (!holds)
      fail(fmt::format("{}: the model's description has an impossible value for \"{}\".", name_,
                       key));
  }

  std::size_t whole(const json& value, std::string_view key, std::size_t low,
                    std::size_t high) const {
    require(value.is_number_unsigned() && value.get<std::size_t>() >= low &&
                value.get<std::size_t>() <= high,
            key);
    return value.get<std::size_t>();
  }

  std::size_t index(const json& object, const char* key, std::size_t count) const {
    require(count > 0, key);
    return whole(object.at(key), key, 0, count - 1);
  }

  double positive(const json& object, const char* key) const {
    require(object.at(key).get<double>() > 0, key);
    return object.at(key).get<double>();
  }

  char character(const json& object, const char* key) const {
    const auto text = object.at(key).get<std::string>();
    require(text.size() == 1, key);
    return text[0];
  }

  template <typename Enum>
  Enum choice(const json& object, const char* key) const {
    const auto value = from_name<Enum>(object.at(key).get<std::string>());
    require(value.has_value(), key);
    return value.value_or(Enum{});
  }

  Network network(const json& entry, const ModelData& model) const {
    std::vector<std::size_t> hidden;
    for (const json& width : entry.at("hidden"))
      hidden.push_back(whole(width, "hidden", 1, largest_size));
    Network network =
        network_for(model.encoding, model.target, hidden, choice<Activation>(entry, "activation"));
    require(network.embeddings().empty() || !hidden.empty(), "hidden");
    return network;
  }

  features::SourceColumn column(const json& entry) const {
    features::SourceColumn column = {
        entry.at("name").get<std::string>(),
        choice<ColumnKind>(entry, "kind"),
        entry.at("used").get<bool>(),
        entry.at("reason").get<std::string>(),
        {character(entry, "decimal"), choice<DateOrder>(entry, "date_order"),
         entry.at("uses_order").get<bool>(), entry.at("percent").get<bool>()},
        entry.at("wide").get<bool>(),
        whole(entry.at("missing"), "missing", 0, SIZE_MAX),
        entry.at("levels").get<std::vector<std::string>>()};
    require(column.format.decimal == '.' || column.format.decimal == ',', "decimal");
    require(!column.used || column.kind != ColumnKind::text, "kind");
    return column;
  }

  void check_names(const features::Encoding& encoding) const {
    std::set<std::string_view> names;
    for (const features::SourceColumn& column : encoding.columns)
      require(names.insert(column.name).second, "name");
  }

  features::CurveInput curve(const json& entry, const features::SourceColumn& column) const {
    features::CurveInput input = {choice<features::DatePart>(entry, "part"),
                                  {entry.at("centre").get<double>(), positive(entry, "spread"),
                                   entry.at("knots").get<std::vector<double>>()}};
    require(input.part == features::DatePart::whole || column.kind == ColumnKind::date, "part");
    const std::vector<double>& knots = input.curve.knots;
    require(knots.size() >= 2 && knots.size() < largest_size &&
                knots.front() == -features::Curve::limit &&
                knots.back() == features::Curve::limit &&
                std::ranges::adjacent_find(knots, std::greater_equal()) == knots.end(),
            "knots");
    return input;
  }

  features::Input input(const json& entry, const features::Encoding& encoding) const {
    const std::size_t place = index(entry, "column", encoding.columns.size());
    const features::SourceColumn& column = encoding.columns[place];
    const auto form = entry.at("form").get<std::string>();
    require(column.used && (column.kind == ColumnKind::category) ==
                               (form == "indicator" || form == "category"),
            "form");
    if (form == "raw") return {place, features::RawInput{entry.at("fill").get<double>()}};
    if (form == "indicator")
      return {place, features::IndicatorInput{index(entry, "level", column.levels.size())}};
    if (form == "category")
      return {place, features::CategoryInput{index(
                         entry, "common", std::min(column.levels.size(), largest_size - 2) + 1)}};
    require(form == "curve", "form");
    return {place, curve(entry, column)};
  }

  features::Target target(const json& entry, const features::Encoding& encoding) const {
    features::Target target = {index(entry, "column", encoding.columns.size()),
                               choice<Task>(entry, "task"),
                               entry.at("labels").get<std::vector<std::string>>(),
                               index(entry, "positive", 2),
                               entry.at("centre").get<double>(),
                               positive(entry, "spread"),
                               entry.at("bounds").get<std::vector<double>>(),
                               entry.value("objective", "")};
    require(target.bounds.empty() ||
                (target.bounds.size() == 2 && target.bounds[0] <= target.bounds[1]),
            "bounds");
    require(!encoding.columns[target.column].used, "column");
    require(target.task == Task::regression ? target.labels.empty() : target.labels.size() >= 2,
            "labels");
    require(objective_for(target) != nullptr, "objective");
    return target;
  }

  const std::string& name_;
};

ModelData parse(const std::string& text, const std::string& name, const auto& read) {
  try {
    return read(json::parse(text));
  } catch (const json::exception& error) {
    fail(fmt::format("{}: the model's description is damaged: {}.", name, printable(error.what())));
  }
}

}  // namespace

int format_version_of(const ModelData& model) { return model.bags.size() == 1 ? 1 : 2; }

std::string describe_model(const ModelData& model) {
  json root = describe(model.encoding, model.target);
  root["training_rows"] = model.training_rows;
  if (format_version_of(model) == 1) {
    root.update(describe(model.bags.front()));
    return root.dump();
  }
  for (const Bag& bag : model.bags) {
    root["bags"].push_back(describe(bag));
    root["bags"].back()["weight"] = bag.weight;
  }
  return root.dump();
}

std::string describe_columns(const features::Encoding& encoding, const features::Target& target) {
  return describe(encoding, target).dump();
}

std::string json_list(const std::vector<std::string>& items) { return json(items).dump(); }

std::string describe_export(const ModelData& model, const std::string& path) {
  const features::GraphInputs inputs = features::graph_inputs(model.encoding, model.target);
  const json root = {{"onnx", path},
                     {"numbers", model.encoding.names_of(inputs.numbers)},
                     {"number_type", inputs.wide ? "float64" : "float32"},
                     {"categories", model.encoding.names_of(inputs.categories)},
                     {"labels", model.target.labels},
                     {"warnings", json::array()}};
  return root.dump(2, ' ', false, json::error_handler_t::replace);
}

ModelData parse_description(const std::string& text, int version, const std::string& name,
                            std::vector<std::size_t>& member_counts) {
  return parse(text, name,
               [&](const json& root) { return Parser(name).model(root, version, member_counts); });
}

ModelData parse_columns(const std::string& text, const std::string& name) {
  return parse(text, name, [&](const json& root) { return Parser(name).columns(root); });
}

}  // namespace sprat::store
