// A graph's variables on the device, and the rules of their updates.
#pragma once

#include "backend/gpu/general/program.h"
#include "backend/gpu/session.h"

namespace sprat::gpu::general {

class Variables {
 public:
  Variables(Session& session, const graph::Graph& graph) : session_(session), graph_(graph) {}

  /// True if `slots` or the buffers have changed.
  bool load(VariableSpan variables);
  void store();

  std::span<const Slot> slots() const { return slots_; }
  void bind(Buffers& buffers) const;

  std::size_t rules_per_step() const { return cohorts_.size(); }
  /// The `RuleRecord`s of the next `steps`.
  void append_rules(std::vector<std::uint32_t>& words, std::span<const graph::Rule> rules,
                    std::size_t steps) const;
  void count_steps(std::size_t steps);

 private:
  /// Variables that have one rule and have had as many updates.
  struct Cohort {
    std::uint32_t group = 0;
    double steps = 0;

    bool operator==(const Cohort&) const = default;
  };

  Session& session_;
  const graph::Graph& graph_;
  std::vector<graph::Variable> host_;
  std::vector<Slot> slots_;
  std::vector<Cohort> cohorts_;
  /// Constants, then the values that change from `changing_at_` on, then the gradients.
  Array values_;
  std::size_t changing_at_ = 0;
  Array state_;
  bool ahead_of_host_ = false;
};

}  // namespace sprat::gpu::general
