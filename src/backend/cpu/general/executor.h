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

  // Whole steps, for a team that stays together. They keep no output to read.

  /// For `threads_for`, of `passes` that each cost as much as the forward one.
  double work(std::size_t rows, double passes) const;
  void reserve_steps(std::size_t rows, std::size_t threads);
  /// One thread calls it. The batch is the first of `places` in the order of rows.
  void begin(const GraphBatch& batch, Range places, VariableSpan variables, std::uint64_t seed);
  /// All call it, and all get false after a fault.
  bool forward_and_backward(const Team& team);

 private:
  std::size_t pitch(std::size_t rows) const;
  void reserve(std::size_t rows, std::size_t threads, bool gradients);
  Worker worker(const Team& team);
  void run(std::span<const Step> steps, Range rows, const Team& team);
  bool end_forward(Range rows);
  void restore_statistics();
  void run_backward(Range all, const Team& team);

  ThreadPool& pool_;
  const Kernels& kernels_;
  const graph::Graph& graph_;
  Plan plan_;
  bool independent_;
  Buffer<float> values_;
  Buffer<float> gradients_;
  Buffer<float> scratch_;
  std::vector<std::unique_ptr<Bfloat16Product>> rounded_;  ///< For each thread, or none.
  std::vector<Statistic> statistics_;
  std::vector<double> loss_factors_;
  Pass pass_;
  double loss_ = 0;
  std::atomic<bool> faulted_ = false;
};

}  // namespace sprat::cpu::general
