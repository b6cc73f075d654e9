#include "doctor/rules/rule.h"

namespace sprat::doctor::carried_graph {

constexpr Text title{"Each backward pass goes through earlier steps again",
                     "每次反向传播都在重走之前的训练步"};
constexpr Text graph_is_carried{
    "This line takes a tensor that still has an earlier step's graph, so the graph keeps growing. "
    "One was seen to span at least {0:step}. The backward pass takes {1:%} of the loop.",
    "这一行用到的张量仍带着之前训练步的计算图，因此计算图不断增长，已观测到它至少跨越 {0:n} "
    "步。反向传播占训练循环的 {1:%}。"};
constexpr Text detach_state{
    "Detach what passes from one step to the next, as in state = state.detach(), and remove "
    "retain_graph=True.",
    "对从一步传到下一步的张量调用 detach，例如 state = state.detach()，并删掉 retain_graph=True。"};

std::optional<Finding> check(const Run& run) {
  const double steps = run.script.extra["graph_steps"];
  if (steps == 0) return {};
  const double share = run.lines.share_in({"backward"});
  auto finding = lost_time(run, {run.loop * share, true});
  if (!finding) return {};
  finding->evidence = {{graph_is_carried, {steps, share}}};
  finding->fix = {{detach_state}};
  finding->place = place_of_setting(run, "carried_graph");
  finding->explains = {cause::memory_leak, cause::model_too_small};
  return finding;
}

const Rule rule{.title = title, .check_run = check};

}  // namespace sprat::doctor::carried_graph
