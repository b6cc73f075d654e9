// Divides members and rows among threads.
#include "backend/cpu/cpu.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <utility>

#include "backend/cpu/amx.h"
#include "backend/cpu/engine.h"
#include "backend/cpu/flush_denormals.h"
#include "backend/cpu/general/executor.h"
#include "backend/cpu/general/optimizer.h"
#include "backend/cpu/general/trainer.h"
#include "base/arithmetic.h"
#include "system/machine.h"

namespace sprat::cpu {
namespace {

/// Products below which waking another thread costs more than it saves.
constexpr double least_shared_work = 2e6;

/// Calls `work(index)` for each index, on one thread if there are few `products` in all.
void for_each_if_worthwhile(ThreadPool& pool, std::size_t count, double products,
                            FunctionRef<void(std::size_t)> work) {
  const auto flushed = [&](std::size_t index) {
    const FlushDenormals flush;
    work(index);
  };
  if (products >= least_shared_work) return pool.for_each(count, flushed);
  for (std::size_t index = 0; index < count; ++index) flushed(index);
}

class CpuPredictor final : public Predictor {
 public:
  CpuPredictor(ThreadPool& pool, const Network& network, Evaluators members)
      : pool_(pool), network_(network), evaluators_(std::move(members)) {}
  std::vector<Outputs> predict(const Dataset& data, const std::vector<Rows>& rows) override {
    constexpr std::size_t task_rows = 960;
    std::vector<Outputs> outputs;
    std::vector<std::pair<std::size_t, std::size_t>> tasks;
    double products = 0;
    for (std::size_t member = 0; member < rows.size(); ++member) {
      const std::size_t count = rows[member].size();
      outputs.emplace_back(count * network_.outputs());
      products += network_.products_per_row() * static_cast<double>(count);
      for (std::size_t first = 0; first < count; first += task_rows)
        tasks.emplace_back(member, first);
    }
    for_each_if_worthwhile(pool_, tasks.size(), products, [&](std::size_t task) {
      const auto [member, first] = tasks[task];
      const std::size_t count = std::min(task_rows, rows[member].size() - first);
      evaluators_[member]->predict(data, rows[member].subspan(first, count),
                                   outputs[member].data() + first * network_.outputs(),
                                   *evaluators_[member]->make_workspace());
    });
    return outputs;
  }

 private:
  ThreadPool& pool_;
  const Network& network_;
  Evaluators evaluators_;
};

/// Threads go to members first, because members need not meet at all. Those that are left over
/// once every thread has had an equal number are then shared by teams.
class CpuTrainer final : public Trainer {
 public:
  CpuTrainer(ThreadPool& pool, const InstructionSet& set, Engine engine, const Job& job,
             const Dataset& data)
      : pool_(pool), set_name_(set.name) {
    for (const Member& member : job.members)
      learners_.push_back(set.make_learner(job, member, data, engine));
    const std::size_t members = learners_.size();
    const std::size_t left_over = members % pool.size();
    if (left_over > 0)
      team_size_ = std::min(pool.size() / left_over, learners_[0]->useful_threads());
    teams_ = team_size_ > 1 ? left_over : 0;
    solo_threads_ = std::min(pool.size(), members - teams_);
    // Each thread allocates its own, which keeps them on pages of their own.
    workspaces_.resize(std::max(solo_threads_, teams_));
    pool.run(workspaces_.size(), [&](std::size_t worker) {
      workspaces_[worker] = learners_[0]->make_workspace(team_size_);
    });
    for (std::size_t team = 0; team < teams_; ++team) barriers_.emplace_back(team_size_);
  }

  void run(std::span<const float> schedule, std::span<double> losses) override {
    const std::size_t solo_members = learners_.size() - teams_;
    const auto train = [&](std::size_t member, std::size_t workspace, const Team& team) {
      const FlushDenormals flush;
      learners_[member]->run(schedule, losses.data() + member * schedule.size(),
                             *workspaces_[workspace], team);
    };
    // Tiny members that are neighbours share pages, and one core's prefetcher would keep taking the
    // other's weights. So each thread works through a run of its own before it helps with the next.
    std::vector<std::atomic<std::size_t>> taken(solo_threads_);
    pool_.run(solo_threads_, [&](std::size_t worker) {
      Barrier alone(1);
      for (std::size_t turn = 0; turn < solo_threads_; ++turn) {
        const std::size_t part = (worker + turn) % solo_threads_;
        const Range run = share(solo_members, part, solo_threads_);
        for (std::size_t at = taken[part]++; at < run.size(); at = taken[part]++)
          train(run.begin + at, worker, {0, 1, alone});
      }
    });
    pool_.run(teams_ * team_size_, [&](std::size_t worker) {
      const std::size_t team = worker / team_size_;
      train(solo_members + team, team, {worker % team_size_, team_size_, barriers_[team]});
    });
  }

  Parameters parameters(std::size_t member) const override {
    return learners_[member]->parameters();
  }
  std::size_t threads() const override { return std::max(solo_threads_, teams_ * team_size_); }

  MemberState state(std::size_t member) const override { return learners_[member]->state(); }

  void restore(std::uint64_t steps, std::span<const MemberState> members) override {
    const FlushDenormals flush;  // Tables are built again, and must round as they did in a step.
    for (std::size_t member = 0; member < members.size(); ++member)
      learners_[member]->restore(steps, members[member]);
  }

  TrainerSetup setup() const override {
    TrainerSetup setup = {
        {"instruction_set", std::string(set_name_)},
        {"engine", learners_[0]->engine() == Engine::narrow ? "narrow" : "tiled"}};
    if (learners_[0]->rounds()) setup["precision"] = amx::kernel() != nullptr ? "bf16-amx" : "bf16";
    return setup;
  }

 private:
  ThreadPool& pool_;
  std::string_view set_name_;
  std::vector<std::unique_ptr<Learner>> learners_;
  std::size_t solo_threads_ = 0;
  std::size_t teams_ = 0;
  std::size_t team_size_ = 1;
  std::vector<std::unique_ptr<Workspace>> workspaces_;
  std::deque<Barrier> barriers_;
};

class CpuMultiplier final : public Multiplier {
 public:
  CpuMultiplier(ThreadPool& pool, const InstructionSet& set, std::size_t side)
      : pool_(pool), side_(side), product_(set.make_square(side)) {}

  std::string name() const override { return "sprat"; }

  void load(std::span<const float> a, std::span<const float> b) override {
    in_parts(copy_cost, [&](std::size_t part, std::size_t parts) {
      product_->load(a.data(), b.data(), part, parts);
    });
  }

  void multiply(std::size_t times) override {
    for (; times > 0; --times)
      in_parts(side_,
               [&](std::size_t part, std::size_t parts) { product_->multiply(part, parts); });
  }

  void fetch(std::span<float> c) override {
    in_parts(copy_cost,
             [&](std::size_t part, std::size_t parts) { product_->fetch(c.data(), part, parts); });
  }

 private:
  /// The products that take as long as moving one element.
  static constexpr std::size_t copy_cost = 16;

  /// Large matrices get more parts than threads, so that a slow core does not hold up the rest.
  void in_parts(std::size_t cost_per_element, FunctionRef<void(std::size_t, std::size_t)> work) {
    const auto products = static_cast<double>(side_ * side_ * cost_per_element);
    const std::size_t threads = std::clamp<std::size_t>(
        static_cast<std::size_t>(products / least_shared_work), 1, pool_.size());
    const std::size_t parts = threads * divide_up(side_, 96 * threads);
    for_each_if_worthwhile(pool_, parts, threads > 1 ? products : 0,
                           [&](std::size_t part) { work(part, parts); });
  }

  ThreadPool& pool_;
  std::size_t side_;
  std::unique_ptr<SquareProduct> product_;
};

class CpuBackend final : public Backend {
 public:
  CpuBackend(ThreadPool& pool, const InstructionSet& set, Engine engine)
      : pool_(pool), set_(set), engine_(engine) {}

  std::string device() const override { return "cpu"; }
  std::string detail() const override { return std::string(set_.name); }
  bool has_bfloat16() const override { return set_.has_bfloat16; }

  double bytes_needed(const Network& network, std::size_t members) const override {
    const auto padded = [](std::size_t count, std::size_t unit) {
      return static_cast<double>(round_up(count, unit));
    };
    constexpr std::size_t vector = 16;  // The widest, as is the panel.
    constexpr std::size_t panel = 64;
    double weights = 0;
    double widest = 0;
    double row = 6 * static_cast<double>(network.inputs()) + panel;
    for (const LayerShape& shape : network.shapes()) {
      const std::size_t inputs = shape.weight_rows;
      const std::size_t outputs = shape.outputs;
      const bool tables = &shape == network.shapes().data() && !network.embeddings().empty();
      weights += tables ? padded(inputs + 1, vector) * padded(outputs, vector)
                        : std::max(padded(inputs + 1, vector) * padded(outputs, panel),
                                   padded(outputs, vector) * padded(inputs + 1, panel));
      widest = std::max({widest, padded(outputs, panel), tables ? 0 : padded(inputs, panel)});
      row += 2 * padded(outputs, panel);
    }
    // Values, two moments and a transpose; with embeddings, as much again for their coefficients.
    const double copies = network.embeddings().empty() ? 4 : 8;
    // A small workspace belongs to the program, as its thread's stack does.
    constexpr double uncounted = 1 << 20;
    const double workspace = sizeof(float) * (weights + slab_rows * row);
    // A thread turns a block of one layer's deltas and of its gradient, and may round a factor.
    const double block = std::min<double>(widest, long_block_rows);
    const double scratch =
        sizeof(float) * block * (slab_rows + block + std::max<double>(widest, slab_rows));
    return sizeof(float) * static_cast<double>(members) * copies * weights +
           static_cast<double>(std::min(members, pool_.size())) *
               std::max(0.0, workspace - uncounted) +
           static_cast<double>(pool_.size()) * std::max(0.0, scratch - uncounted);
  }

  void follow(const TrainerSetup& setup) override {
    for (const InstructionSet& set : instruction_sets()) {
      if (set.name != entry_of(setup, "instruction_set")) continue;
      set_ = set;
      engine_ = entry_of(setup, "engine") == "narrow" ? Engine::narrow : Engine::tiled;
    }
  }

  std::unique_ptr<Trainer> trainer(const Job& job, const Dataset& data) override {
    const Engine engine = job.network.embeddings().empty() ? engine_ : Engine::tiled;
    return std::make_unique<CpuTrainer>(pool_, set_, engine, job, data);
  }

  std::unique_ptr<Predictor> predictor(const Network& network,
                                       std::span<const Parameters> members) override {
    Evaluators evaluators(members.size());
    const double work = 10 * network.parameter_count() * static_cast<double>(members.size());
    for_each_if_worthwhile(pool_, members.size(), work, [&](std::size_t member) {
      evaluators[member] = set_.make_evaluator(network, members[member]);
    });
    return make_predictor(pool_, network, std::move(evaluators));
  }

  std::unique_ptr<Executor> executor(const graph::Graph& graph) override {
    return std::make_unique<general::PanelExecutor>(pool_, set_.general_kernels(), graph);
  }

  std::unique_ptr<GraphTrainer> graph_trainer(const graph::Graph& graph) override {
    return general::make_trainer(pool_, set_.general_kernels(), graph);
  }

  void update(VariableSpan variables, std::span<const graph::Rule> rules,
              const graph::Clipping& clipping) override {
    general::update(pool_, set_.general_kernels(), {variables, rules, clipping});
  }

  std::vector<std::unique_ptr<Multiplier>> multipliers(std::size_t side) override {
    std::vector<std::unique_ptr<Multiplier>> list;
    list.push_back(std::make_unique<CpuMultiplier>(pool_, set_, side));
    return list;
  }

 private:
  ThreadPool& pool_;
  InstructionSet set_;
  Engine engine_;
};

}  // namespace

Buffer<float> working_buffer(std::size_t size) {
  auto buffer = Buffer<float>::uninitialized(size);
  system::advise_huge_pages(buffer.data(), size * sizeof(float));
  std::ranges::fill(buffer, 0.0F);
  return buffer;
}

std::unique_ptr<Predictor> make_predictor(ThreadPool& pool, const Network& network,
                                          Evaluators members) {
  return std::make_unique<CpuPredictor>(pool, network, std::move(members));
}

std::unique_ptr<Backend> make_backend(ThreadPool& pool, const InstructionSet& set, Engine engine) {
  return std::make_unique<CpuBackend>(pool, set, engine);
}

}  // namespace sprat::cpu
