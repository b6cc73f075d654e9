#include "report/json.h"

#include <nlohmann/json.hpp>
#include <type_traits>

#include "options/spelling.h"
#include "sprat/names.h"
#include "table/writer.h"

// Entries of an object: the named members of `from`, each under its own name. So renaming one of
// those members changes what users' scripts read.
#define SPRAT_ENTRY(member) {#member, json_of(from.member)},
#define SPRAT_ENTRIES(...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(SPRAT_ENTRY, __VA_ARGS__))
#define SPRAT_OBJECT(Type, ...)          \
  template <>                            \
  Json json_of(const Type& from) {       \
    return {SPRAT_ENTRIES(__VA_ARGS__)}; \
  }

namespace sprat::report {
namespace {

using Json = nlohmann::ordered_json;

template <typename Value>
Json json_of(const Value& from) {
  if constexpr (std::is_enum_v<Value>) {
    return name_of(from);
  } else if constexpr (std::is_same_v<Value, char>) {
    return std::string(1, from);
  } else if constexpr (requires { from.has_value(); }) {
    return from ? json_of(*from) : Json();
  } else if constexpr (requires { typename Value::mapped_type; }) {
    Json object = Json::object();
    for (const auto& [name, item] : from) object[name] = json_of(item);
    return object;
  } else if constexpr (std::is_constructible_v<Json, Value>) {
    return from;
  } else {
    Json list = Json::array();
    for (const auto& item : from) list.push_back(json_of(item));
    return list;
  }
}

SPRAT_OBJECT(Warning, code, message)
SPRAT_OBJECT(Estimate, mean, spread)
SPRAT_OBJECT(Validation, metric, model, linear, constant)
SPRAT_OBJECT(MetricScore, metric, value)
SPRAT_OBJECT(Device, id, name, gpu, memory, driver, capability, usable, reason)
SPRAT_OBJECT(DeviceCounters, launches, table_uploads, uploads, downloads, uploaded_bytes,
             downloaded_bytes, waits)
SPRAT_OBJECT(Inspection::Column, name, kind, used, reason, missing, distinct, mean, decimal,
             date_order, unit)
SPRAT_OBJECT(ModelSummary::Column, name, kind, used, reason)
SPRAT_OBJECT(ModelSummary::Bag, widths, activation, members, parameters, weight)
SPRAT_OBJECT(bench::Crossover, device, size, size_with_transfer)

template <>
Json json_of(const CrossValidation::Fold& from) {
  Json object = {SPRAT_ENTRIES(train_rows, scored_rows)};
  object.update(json_of(from.scores));
  return object;
}

template <>
Json json_of(const CrossValidation& from) {
  const auto name_or_null = [](const std::string& name) {
    return name.empty() ? Json() : Json(name);
  };
  return {{"group_column", name_or_null(from.group_column)},
          {"time_column", name_or_null(from.time_column)},
          SPRAT_ENTRIES(scores, folds, seconds)};
}

template <>
Json json_of(const Importance& from) {
  Json object = {SPRAT_ENTRIES(metric, rows, repeats)};
  Json& columns = object["columns"] = Json::array();
  for (const Importance::Column& column : from.columns) {
    const Estimate& main = column.scores.at(from.metric);
    columns.push_back({{"name", column.name},
                       {"mean", main.mean},
                       {"spread", main.spread},
                       {"scores", json_of(column.scores)}});
  }
  return object;
}

template <>
Json json_of(const Effect& from) {
  Json object = {SPRAT_ENTRIES(column, kind, strength)};
  Json& points = object["points"] = Json::array();
  const auto add = [&](const Effect::Point& point, const Json& value) {
    points.push_back(
        {{"value", value}, {"rows", point.rows}, {"contribution", point.contribution}});
  };
  for (const Effect::Point& point : from.points)
    add(point, from.kind == ColumnKind::category ? Json(point.level) : Json(point.value));
  if (from.missing.rows > 0) add(from.missing, nullptr);
  return object;
}

template <>
Json json_of(const bench::Timing& from) {
  Json object = {
      SPRAT_ENTRIES(device, size, seconds, gflops, seconds_with_transfer, spread, error)};
  if (!from.library.empty()) object["library"] = from.library;
  return object;
}

Json options_of(const Recipe& recipe) {
  Json object;
  for (const auto& [option, setting] : options::settings_of(recipe)) {
    Json& entry = object[std::string(option->name)];
    std::visit(
        [&]<typename T>(const T& value) {
          if constexpr (!std::is_same_v<T, std::monostate>) entry = value;
        },
        setting);
  }
  return object;
}

template <>
Json json_of(const Trial& from) {
  Json object = {{"trial", from.number},
                 SPRAT_ENTRIES(round, folds, length, loss, aim, weight, seconds)};
  object["options"] = options_of(from.recipe);
  return object;
}

/// Adds `warnings`, and gives the object as one line.
std::string finish(Json object, const std::vector<Warning>& warnings = {}) {
  object["warnings"] = json_of(warnings);
  // A path need not be valid UTF-8.
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string as_json(const TrainReport& from, const std::string& model_path, bool row_by_row) {
  Json object = {{"model", model_path},
                 SPRAT_ENTRIES(rows, task, steps, members, final_loss, train_seconds, device,
                               threads, counters, validation, aim, threshold, cv, interrupted)};
  if (from.cv && row_by_row) object["cv"]["fold_of_row"] = from.cv->fold_of_row;
  return finish(std::move(object), from.warnings);
}

std::string as_json(const TuneReport& from, const std::string& model_path) {
  Json object = {{"model", model_path}, SPRAT_ENTRIES(rows, task)};
  object["trials"] = from.trials.size();
  object["best"] = options_of(from.trials.front().recipe);
  object.update(
      {SPRAT_ENTRIES(metric, validation_loss, validation_error, validation_rows, constant_loss, aim,
                     threshold, members, seconds, device, threads, interrupted)});
  object["leaderboard"] = json_of(from.trials);
  return finish(std::move(object), from.warnings);
}

std::string as_json(const std::vector<Device>& devices) {
  return finish({{"devices", json_of(devices)}});
}

std::string as_json(const bench::BenchResult& from) {
  Json object = {SPRAT_ENTRIES(benchmark, threads, devices)};
  for (const char* list : {"results", "yardsticks"}) object[list] = Json::array();
  for (const bench::Timing& timing : from.timings)
    object[timing.library.empty() ? "results" : "yardsticks"].push_back(json_of(timing));
  object["crossovers"] = json_of(from.crossovers);
  return finish(std::move(object), from.warnings);
}

std::string as_json(const Assessment& from) {
  Json object = {{"rows", from.evaluation.rows}};
  object.update(json_of(from.evaluation.scores));
  // Flat, so that every entry is still a number.
  const Scores& baseline = from.evaluation.baseline;
  object["baseline"] = baseline.at(baseline.contains("rmse") ? "rmse" : "log_loss");
  for (const auto& [name, score] : baseline) object["baseline_" + name] = score;
  if (from.evaluation.threshold) object["threshold"] = *from.evaluation.threshold;
  if (const auto& interval = from.evaluation.interval)
    object.update({{"coverage", interval->coverage}, {"interval_width", interval->width}});
  if (from.importance) object["importance"] = json_of(*from.importance);
  if (!from.effects.empty()) object["effects"] = json_of(from.effects);
  return finish(std::move(object), from.evaluation.warnings);
}

std::string as_json(const Inspection& from) {
  return finish({SPRAT_ENTRIES(rows, has_header, delimiter, encoding, compression, skipped_lines,
                               columns, preview, format, files, sheet)},
                from.warnings);
}

std::string as_json(const ModelSummary& from) {
  Json object = {SPRAT_ENTRIES(task, target, labels, positive, rows, has_header, delimiter, widths,
                               activation, members, parameters, bags, metric, threshold,
                               interval_rows, columns)};
  if (from.labels.size() != 2) object["positive"] = nullptr;
  return finish(std::move(object));
}

std::string as_json(const Predictions& predictions, const std::optional<std::string>& output) {
  Json object = {{"rows", predictions.rows}, {"labels", predictions.labels}};
  if (output) {
    object["output"] = *output;
    return finish(std::move(object), predictions.warnings);
  }
  for (const CarriedColumn& column : predictions.carried) {
    Json& cells = object["with"][column.name] = Json::array();
    for (const auto& cell : column.cells)
      cells.push_back(Json::parse(table::as_json_value(cell, column.type)));
  }
  if (predictions.labels.empty()) {
    object["predictions"] = predictions.values;
  } else {
    Json labels = Json::array();
    Json probabilities = Json::array();
    const float* row = predictions.probabilities.data();
    for (const std::size_t label : predictions.classes) {
      labels.push_back(label == Predictions::no_class ? Json() : Json(predictions.labels[label]));
      probabilities.push_back(std::vector(row, row + predictions.labels.size()));
      row += predictions.labels.size();
    }
    object["predictions"] = std::move(labels);
    object["probabilities"] = std::move(probabilities);
  }
  if (!predictions.lower.empty()) {
    object["lower"] = predictions.lower;
    object["upper"] = predictions.upper;
  }
  const std::size_t explained = predictions.explained.size();
  if (explained > 0) object["base"] = predictions.base;
  for (std::size_t column = 0; column < explained; ++column) {
    Json& values = object["contributions"][predictions.explained[column]] = Json::array();
    for (std::size_t row = 0; row < predictions.rows; ++row)
      values.push_back(predictions.contributions[row * explained + column]);
  }
  return finish(std::move(object), predictions.warnings);
}

}  // namespace sprat::report
