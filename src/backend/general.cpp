#include "backend/general.h"

#include <algorithm>

#include "backend/backend.h"
#include "base/random.h"

namespace sprat {
namespace {

class HostTrainer final : public GraphTrainer {
 public:
  HostTrainer(Backend& backend, const graph::Graph& graph)
      : backend_(backend), executor_(backend.executor(graph)) {}

  void load(VariableSpan variables) override {
    variables_.assign(variables.begin(), variables.end());
  }

  void feed(std::span<const BatchSource> sources, std::size_t /*rows*/) override {
    table_.assign(sources.begin(), sources.end());
  }

  std::size_t run(const GraphSteps& steps, float* losses) override {
    std::size_t step = 0;
    for (std::size_t first = 0; first < steps.rows; first += steps.batch_size, ++step) {
      GraphBatch batch = {table_, std::min(steps.batch_size, steps.rows - first)};
      if (steps.order != nullptr) {
        batch.chosen = steps.order + first;
      } else {
        batch.sources = from_row(first);
      }
      if (!executor_->forward(batch, variables_, derive_seed(steps.seed, step))) break;
      losses[step] = static_cast<float>(executor_->loss());
      executor_->backward({}, variables_);
      backend_.update(variables_, steps.rules, steps.clipping);
    }
    return step;
  }

 private:
  std::span<const BatchSource> from_row(std::size_t row) {
    shifted_ = table_;
    for (BatchSource& source : shifted_) source.data += row * source.stride;
    return shifted_;
  }

  Backend& backend_;
  std::unique_ptr<Executor> executor_;
  std::vector<graph::Variable> variables_;
  std::vector<BatchSource> table_;
  std::vector<BatchSource> shifted_;
};

}  // namespace

std::unique_ptr<GraphTrainer> Backend::graph_trainer(const graph::Graph& graph) {
  return std::make_unique<HostTrainer>(*this, graph);
}

}  // namespace sprat
