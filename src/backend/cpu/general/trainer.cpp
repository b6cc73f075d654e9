#include "backend/cpu/general/trainer.h"

#include "backend/cpu/general/executor.h"
#include "backend/cpu/general/optimizer.h"
#include "base/random.h"

namespace sprat::cpu::general {
namespace {

class TeamTrainer final : public GraphTrainer {
 public:
  TeamTrainer(ThreadPool& pool, const Kernels& kernels, const graph::Graph& graph)
      : pool_(pool), kernels_(kernels), executor_(pool, kernels, graph) {}

  void load(VariableSpan variables) override {
    variables_.assign(variables.begin(), variables.end());
  }

  void feed(std::span<const BatchSource> sources, std::size_t /*rows*/) override {
    table_.assign(sources.begin(), sources.end());
  }

  std::size_t run(const GraphSteps& steps, float* losses) override {
    if (steps.rows == 0) return 0;
    const Update update = {variables_, steps.rules, steps.clipping};
    const std::size_t most_rows = std::min(steps.batch_size, steps.rows);
    const std::size_t threads = threads_for(pool_, executor_.work(most_rows, 3) + update.work());
    executor_.reserve_steps(most_rows, threads);
    sums_.resize(update.sums_needed());
    std::size_t taken = 0;
    as_team(pool_, threads, [&](const Team& team) {
      for (std::size_t first = 0; first < steps.rows; first += most_rows) {
        if (team.rank == 0) {
          const GraphBatch batch = {table_, std::min(most_rows, steps.rows - first), steps.order};
          executor_.begin(batch, {first, steps.rows}, variables_, derive_seed(steps.seed, taken));
        }
        meet(team);
        if (!executor_.forward_and_backward(team)) return;
        if (team.rank == 0) losses[taken++] = static_cast<float>(executor_.loss());
        update.run(kernels_, sums_, team);
      }
    });
    return taken;
  }

 private:
  ThreadPool& pool_;
  const Kernels& kernels_;
  PanelExecutor executor_;
  std::vector<graph::Variable> variables_;
  std::vector<BatchSource> table_;
  std::vector<double> sums_;
};

}  // namespace

std::unique_ptr<GraphTrainer> make_trainer(ThreadPool& pool, const Kernels& kernels,
                                           const graph::Graph& graph) {
  return std::make_unique<TeamTrainer>(pool, kernels, graph);
}

}  // namespace sprat::cpu::general
