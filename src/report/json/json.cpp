#include "report/json.h"

#include "report/json/object.h"
#include "sprat/names.h"

namespace sprat::report {
namespace {

Json estimates(const Estimates& scores) {
  Json object = Json::object();
  for (const auto& [name, score] : scores)
    object[name] = {{"mean", score.mean}, {"spread", score.spread}};
  return object;
}

Json cv_object(const CrossValidation& cv) {
  const auto name_or_null = [](const std::string& name) {
    return name.empty() ? Json() : Json(name);
  };
  Json folds = Json::array();
  for (const CrossValidation::Fold& fold : cv.folds) {
    Json entry = {{"train_rows", fold.train_rows}, {"scored_rows", fold.scored_rows}};
    for (const auto& [name, score] : fold.scores) entry[name] = score;
    folds.push_back(std::move(entry));
  }
  return {{"group_column", name_or_null(cv.group_column)},
          {"time_column", name_or_null(cv.time_column)},
          {"scores", estimates(cv.scores)},
          {"folds", std::move(folds)},
          {"seconds", cv.seconds}};
}

Json importance_object(const Importance& importance) {
  Json columns = Json::array();
  for (const Importance::Column& column : importance.columns) {
    const Estimate& main = column.scores.at(importance.metric);
    columns.push_back({{"name", column.name},
                       {"mean", main.mean},
                       {"spread", main.spread},
                       {"scores", estimates(column.scores)}});
  }
  return {{"metric", importance.metric},
          {"rows", importance.rows},
          {"repeats", importance.repeats},
          {"columns", std::move(columns)}};
}

template <typename Column>
Json column_basics(const Column& column) {
  return {{"name", column.name},
          {"kind", name_of(column.kind)},
          {"used", column.used},
          {"reason", column.reason}};
}

Json device_list(const std::vector<Device>& devices) {
  Json list = Json::array();
  for (const Device& device : devices) {
    list.push_back({{"id", device.id},
                    {"name", device.name},
                    {"gpu", device.gpu},
                    {"memory", device.memory},
                    {"driver", device.driver},
                    {"capability", device.capability},
                    {"usable", device.usable},
                    {"reason", device.reason}});
  }
  return list;
}

}  // namespace

std::string finish(Json& object, const std::vector<Warning>& warnings) {
  Json& list = object["warnings"] = Json::array();
  for (const Warning& warning : warnings)
    list.push_back({{"code", warning.code}, {"message", warning.message}});
  // A path need not be valid UTF-8.
  return object.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string as_json(const TrainReport& report, const std::string& model_path, bool row_by_row) {
  Json object = {{"model", model_path},
                 {"rows", report.rows},
                 {"task", name_of(report.task)},
                 {"steps", report.steps},
                 {"members", report.members},
                 {"final_loss", report.final_loss},
                 {"train_seconds", report.train_seconds},
                 {"device", report.device},
                 {"threads", report.threads},
                 {"counters", nullptr},
                 {"validation", nullptr},
                 {"cv", report.cv ? cv_object(*report.cv) : Json()},
                 {"interrupted", report.interrupted}};
  if (report.cv && row_by_row) object["cv"]["fold_of_row"] = report.cv->fold_of_row;
  if (const auto& counters = report.counters) {
    object["counters"] = {{"launches", counters->launches},
                          {"table_uploads", counters->table_uploads},
                          {"uploads", counters->uploads},
                          {"downloads", counters->downloads},
                          {"uploaded_bytes", counters->uploaded_bytes},
                          {"downloaded_bytes", counters->downloaded_bytes},
                          {"waits", counters->waits}};
  }
  if (const auto& scores = report.validation) {
    object["validation"] = {{"metric", scores->metric},
                            {"model", scores->model},
                            {"linear", scores->linear},
                            {"constant", scores->constant}};
  }
  return finish(object, report.warnings);
}

std::string as_json(const std::vector<Device>& devices) {
  Json object = {{"devices", device_list(devices)}};
  return finish(object, {});
}

std::string as_json(const bench::BenchResult& result) {
  Json object = {{"benchmark", name_of(result.benchmark)},
                 {"threads", result.threads},
                 {"devices", device_list(result.devices)},
                 {"results", Json::array()},
                 {"yardsticks", Json::array()},
                 {"crossovers", Json::array()}};
  for (const bench::Timing& timing : result.timings) {
    Json entry = {{"device", timing.device},
                  {"size", timing.size},
                  {"seconds", timing.seconds},
                  {"gflops", timing.gflops},
                  {"seconds_with_transfer", timing.seconds_with_transfer},
                  {"spread", timing.spread},
                  {"error", timing.error}};
    if (!timing.library.empty()) entry["library"] = timing.library;
    object[timing.library.empty() ? "results" : "yardsticks"].push_back(std::move(entry));
  }
  const auto size_or_null = [](const auto& size) { return size ? Json(*size) : Json(); };
  for (const bench::Crossover& crossover : result.crossovers) {
    object["crossovers"].push_back(
        {{"device", crossover.device},
         {"size", size_or_null(crossover.size)},
         {"size_with_transfer", size_or_null(crossover.size_with_transfer)}});
  }
  return finish(object, result.warnings);
}

std::string as_json(const Evaluation& evaluation, const std::optional<Importance>& importance) {
  Json object = {{"rows", evaluation.rows}};
  for (const auto& [name, score] : evaluation.scores) object[name] = score;
  if (importance) object["importance"] = importance_object(*importance);
  return finish(object, evaluation.warnings);
}

std::string as_json(const Inspection& inspection) {
  Json columns = Json::array();
  for (const Inspection::Column& column : inspection.columns) {
    Json entry = column_basics(column);
    entry["missing"] = column.missing;
    entry["distinct"] = column.distinct;
    entry["mean"] = column.mean ? Json(*column.mean) : Json();
    entry["decimal"] = column.decimal ? Json(std::string(1, *column.decimal)) : Json();
    entry["date_order"] = column.date_order ? Json(name_of(*column.date_order)) : Json();
    columns.push_back(std::move(entry));
  }
  Json object = {{"rows", inspection.rows},
                 {"has_header", inspection.has_header},
                 {"delimiter", std::string(1, inspection.delimiter)},
                 {"encoding", inspection.encoding},
                 {"compression", inspection.compression},
                 {"skipped_lines", inspection.skipped_lines}};
  object["columns"] = std::move(columns);
  object["preview"] = inspection.preview;
  return finish(object, inspection.warnings);
}

std::string as_json(const ModelSummary& summary) {
  Json object = {{"task", name_of(summary.task)},
                 {"target", summary.target},
                 {"labels", summary.labels},
                 {"positive", summary.labels.size() == 2 ? Json(summary.positive) : Json()},
                 {"rows", summary.rows},
                 {"has_header", summary.has_header},
                 {"delimiter", std::string(1, summary.delimiter)},
                 {"widths", summary.widths},
                 {"activation", name_of(summary.activation)},
                 {"members", summary.members},
                 {"parameters", summary.parameters}};
  for (const ModelSummary::Bag& bag : summary.bags) {
    object["bags"].push_back({{"widths", bag.widths},
                              {"activation", name_of(bag.activation)},
                              {"members", bag.members},
                              {"parameters", bag.parameters},
                              {"weight", bag.weight}});
  }
  for (const ModelSummary::Column& column : summary.columns)
    object["columns"].push_back(column_basics(column));
  return finish(object, {});
}

std::string as_json(const Predictions& predictions, const std::optional<std::string>& output) {
  Json object = {{"rows", predictions.rows}, {"labels", predictions.labels}};
  if (output) {
    object["output"] = *output;
  } else if (predictions.labels.empty()) {
    object["predictions"] = predictions.values;
  } else {
    Json labels = Json::array();
    Json probabilities = Json::array();
    const float* row = predictions.probabilities.data();
    for (const std::size_t label : predictions.classes) {
      labels.push_back(predictions.labels[label]);
      probabilities.push_back(std::vector(row, row + predictions.labels.size()));
      row += predictions.labels.size();
    }
    object["predictions"] = std::move(labels);
    object["probabilities"] = std::move(probabilities);
  }
  return finish(object, predictions.warnings);
}

}  // namespace sprat::report
