#include "doctor/rules/rule.h"

namespace sprat::doctor::dense_embedding {

constexpr Text title{"Every step updates all of a large embedding", "每一步都在更新整个大嵌入表"};
constexpr Text few_rows_used{
    "A step looks up {0:n} of its {1:row}, yet makes a gradient for all of them and updates them "
    "all. It holds {2:%} of the weights.",
    "每一步只查找其 {1:n} 行中的 {0:n} 行，却要为所有行生成梯度并全部更新。它占全部权重的 {2:%}。"};
constexpr Text use_sparse{
    "Give it sparse=True, and its weights to torch.optim.SparseAdam, Adagrad or SGD.",
    "给它设置 sparse=True，并用 torch.optim.SparseAdam、Adagrad 或 SGD 来更新它的权重。"};

std::optional<Finding> check(const Run& run) {
  const Extra& extra = run.script.extra;
  const Model& model = run.script.model;
  const double share = ratio(extra["embedding_weights"], model.weights);
  const bool is_sparse = extra["embedding_rows"] > 50 * extra["embedding_lookups"];
  // A pass over memory takes as long as some tens of a product's operations.
  const bool dominates = share > 0.8 && model.weights >= 1e6 && model.operations > 0 &&
                         model.operations < 100 * model.weights;
  if (!is_sparse || !dominates) return {};
  const double seconds = run.lines.seconds * run.lines.share_in({"torch.optim", "backward"});
  auto finding = lost_time(run, {seconds, true});
  if (!finding) return {};
  finding->evidence = {
      {few_rows_used, {extra["embedding_lookups"], extra["embedding_rows"], share}}};
  finding->fix = {{use_sparse}};
  finding->place = place_of_setting(run, "embedding");
  return finding;
}

const Rule rule{.title = title, .check_run = check};

}  // namespace sprat::doctor::dense_embedding
