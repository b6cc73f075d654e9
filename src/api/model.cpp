#include "sprat/model.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "infer/evaluate.h"
#include "infer/predict.h"
#include "options/file_kind.h"
#include "store/model_file.h"
#include "store/onnx.h"

namespace sprat {

Model::Model(std::shared_ptr<const ModelData> data)
    : data_(std::move(data)), compiled_(std::make_shared<const infer::CompiledModel>(*data_)) {}

Model Model::load(const std::string& path) {
  return Model(std::make_shared<const ModelData>(store::load_model(path)));
}

Model Model::from_bytes(std::string_view bytes) {
  return Model(
      std::make_shared<const ModelData>(store::parse_model(bytes, tr("the model's bytes"))));
}

const std::vector<std::string>& Model::inputs() const { return compiled_->inputs(); }

const std::vector<std::string>& Model::labels() const { return data_->target.labels; }

void Model::save(const std::string& path) const {
  options::require_replaceable(path, options::FileKind::model);
  store::save_model(*data_, path);
}

void Model::export_onnx(const std::string& path) const {
  options::require_replaceable(path, options::FileKind::onnx);
  store::export_onnx(*data_, path);
}

ModelSummary Model::summary() const {
  const features::Encoding& encoding = data_->encoding;
  const features::Target& target = data_->target;
  ModelSummary summary = {
      .task = target.task,
      .target = encoding.columns[target.column].name,
      .labels = target.labels,
      .positive = target.labels.size() == 2 ? target.labels[target.positive] : "",
      .rows = data_->training_rows,
      .has_header = encoding.had_header,
      .delimiter = encoding.delimiter,
      .widths = data_->bags[0].network.chain().widths,
      .activation = data_->bags[0].network.chain().activation,
      .parameters = static_cast<std::size_t>(data_->bags[0].network.parameter_count())};
  summary.loss = data_->objective().traits().description;
  summary.metric = target.metric;
  summary.threshold = target.threshold;
  summary.interval_rows = data_->intervals.rows;
  for (const Bag& bag : data_->bags) {
    summary.bags.push_back({bag.network.chain().widths, bag.network.chain().activation,
                            bag.members.size(),
                            static_cast<std::size_t>(bag.network.parameter_count()), bag.weight});
    summary.members += bag.members.size();
  }
  for (const features::SourceColumn& column : encoding.columns)
    summary.columns.push_back({column.name, column.kind, column.used, column.reason});
  return summary;
}

Predictions Model::predict(const Paths& path, const PredictOptions& options,
                           Observer* observer) const {
  Context context(options, observer);
  return infer::predict(*compiled_, path, options, context);
}

Predictions Model::predict_in_blocks(const Paths& path,
                                     const std::function<void(const Predictions&)>& take,
                                     const PredictOptions& options, Observer* observer) const {
  Context context(options, observer);
  return infer::predict_in_blocks(*compiled_, path, options, context, take);
}

void Model::prepare() const {
  compiled_->predict_row(std::vector<Cell>(inputs().size()), [](std::span<const double>) {});
}

Predictions Model::predict_rows(const InputRows& rows, const PredictOptions& options,
                                Observer* observer) const {
  Context context(options, observer);
  return infer::predict(*compiled_, infer::frame_of(rows, *data_), options, context);
}

RowPrediction Model::predict_row(std::span<const Cell> cells,
                                 std::span<double> probabilities) const {
  if (cells.size() != inputs().size())
    fail(tr("the model takes {}, but the row has {}.", count_of(inputs().size(), "value"),
            grouped(cells.size())));
  if (!probabilities.empty() && probabilities.size() != labels().size())
    fail(tr("the model has {}, but there is room for {} probabilities.",
            count_of(labels().size(), "label"), grouped(probabilities.size())));
  RowPrediction prediction;
  const auto take = [&](std::span<const double> result) {
    prediction.label = data_->target.decide(result);
    prediction.value = result[prediction.label];
    std::copy_n(result.begin(), probabilities.size(), probabilities.begin());
  };
  const features::RowStatus status = compiled_->predict_row(cells, take);
  prediction.unusual = status == features::RowStatus::unusual;
  if (status != features::RowStatus::declined) return prediction;

  const PredictOptions options = {{.threads = 1, .device = "cpu"}};
  Context context(options, nullptr);
  take(infer::predict_values(*compiled_, infer::frame_of(cells, *data_), options, context).values);
  prediction.unusual = !context.warnings().empty();
  return prediction;
}

Evaluation Model::evaluate(const Paths& path, const Options& options, Observer* observer) const {
  Context context(options, observer);
  return infer::evaluate(*compiled_, path, options.read, context);
}

Assessment Model::assess(const Paths& path, const AssessOptions& options,
                         Observer* observer) const {
  Context context(options, observer);
  return infer::assess(*compiled_, path, options, context);
}

}  // namespace sprat
