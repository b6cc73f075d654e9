// Takes a batch through a plan, and divides that among threads.
#pragma once

#include <atomic>

#include "backend/cpu/general/kernels.h"
#include "backend/cpu/general/team.h"
#include "base/buffer.h"

namespace sprat::cpu::general {

class PanelExecutor final : public Executor {
 public:
  PanelExecutor(ThreadPool& pool, const Kernels& kernels, const graph::Graph& graph);

  bool forward(const GraphBatch& batch, VariableSpan variables, std::uint64_t seed) override;
  double loss() const override { return loss_; }
  void read(std::size_t output, float* values) const override;
  void backward(const Ends& ends, VariableSpan variables) override;

  // The same in parts, for a team that stays together for many steps. One thread calls those that
  // take no team, while the others wait.

  /// Roughly, the multiplications of a forward pass.
  double work(std::size_t rows) const;
  /// Only this allocates.
  void reserve(std::size_t rows, std::size_t threads, bool gradients);
  void begin(const GraphBatch& batch, VariableSpan variables, std::uint64_t seed);
  void run_forward(const Team& team);
  /// Sums the loss or, after a fault, puts the running statistics back.
  bool end_forward();
  void run_backward(const Team& team);

 private:
  std::size_t pitch(std::size_t rows) const;
  Worker worker(const Team& team);
  void run(std::span<const Step> steps, Range panels, const Team& team);
  void restore_statistics();

  ThreadPool& pool_;
  const Kernels& kernels_;
  const graph::Graph& graph_;
  Plan plan_;
  Buffer<float> values_;
  Buffer<float> gradients_;
  Buffer<float> scratch_;
  std::vector<Statistic> statistics_;
  std::vector<double> loss_factors_;
  Pass pass_;
  double loss_ = 0;
  std::atomic<bool> faulted_ = false;
};

}  // namespace sprat::cpu::general
