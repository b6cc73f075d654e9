#include "sprat/model.h"

#include "infer/evaluate.h"
#include "infer/predict.h"
#include "options/file_kind.h"
#include "store/model_file.h"
#include "store/onnx.h"

namespace sprat {

Model::Model(std::shared_ptr<const ModelData> data) : data_(std::move(data)) {}

Model Model::load(const std::string& path) {
  return Model(std::make_shared<const ModelData>(store::load_model(path)));
}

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

Predictions Model::predict(const std::string& path, const Options& options,
                           Observer* observer) const {
  Context context(options, observer);
  return infer::predict(*data_, path, options.read, context);
}

Predictions Model::predict_in_blocks(const std::string& path,
                                     const std::function<void(const Predictions&)>& take,
                                     const Options& options, Observer* observer) const {
  Context context(options, observer);
  return infer::predict_in_blocks(*data_, path, options.read, context, take);
}

Evaluation Model::evaluate(const std::string& path, const Options& options,
                           Observer* observer) const {
  Context context(options, observer);
  return infer::evaluate(*data_, path, options.read, context);
}

Assessment Model::assess(const std::string& path, const AssessOptions& options,
                         Observer* observer) const {
  Context context(options, observer);
  return infer::assess(*data_, path, options, context);
}

}  // namespace sprat
