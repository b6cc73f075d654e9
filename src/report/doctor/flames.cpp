#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "doctor/run.h"
#include "report/doctor/profile_pictures.h"
#include "report/doctor/stacks.h"
#include "report/doctor/summary.h"

namespace sprat::report {
namespace {

constexpr double narrowest_box = 0.002;
constexpr double passed_on = 0.95;  ///< Of its time, by a frame that adds nothing.
constexpr double one_phase = 0.75;  ///< Of its time, for a frame to have that phase's colour.
constexpr std::array all_phases = {doctor::Phase::learning, doctor::Phase::loading,
                                   doctor::Phase::other};

/// Node 0 is the whole, and node `i + 1` is the profile's call `i`, as `Call::caller` counts.
class FlameTree {
 public:
  FlameTree(const DoctorReport& report, Period period)
      : report_(report),
        profile_(report.recording.profile),
        tr_(report.language),
        has_phases_(period == &doctor::Call::seconds && !report.diagnosis.loop.empty()),
        nodes_(profile_.calls.size() + 1) {
    for (std::size_t i = profile_.calls.size(); i-- > 0;) {
      const doctor::Call& call = profile_.calls[i];
      Node& node = nodes_[i + 1];
      Node& caller = nodes_[static_cast<std::size_t>(call.caller)];
      node.frame = &profile_.frames[static_cast<std::size_t>(call.frame)];
      node.seconds += call.*period;
      if (has_phases_)
        node.phases.at(static_cast<std::size_t>(report.diagnosis.phases.at(i))) += call.*period;
      caller.seconds += node.seconds;
      for (std::size_t k = 0; k < node.phases.size(); ++k) caller.phases[k] += node.phases[k];
      caller.callees.push_back(&node);
    }
    for (const doctor::SourceLine& line : profile_.lines) code_[{line.file, line.line}] = line.code;
  }

  double seconds() const { return nodes_[0].seconds; }

  FlameGraph draw() const {
    FlameGraph graph;
    draw_callees(nodes_[0], 0, 0, graph.boxes);
    if (!has_phases_) return graph;
    for (const doctor::Phase phase : all_phases)
      graph.legend.push_back({name_of(phase, report_.diagnosis, tr_), colour_of(phase)});
    graph.legend.push_back({tr_({"mixed", "混合"}), colour_of({})});
    return graph;
  }

 private:
  struct Node {
    const doctor::Frame* frame = nullptr;
    double seconds = 0;  ///< With its callees'.
    std::array<double, all_phases.size()> phases{};
    std::vector<const Node*> callees;

    bool is_own() const { return frame != nullptr && frame->is_own(); }
    bool is_wrapper() const {
      return !is_own() && !callees.empty() &&
             doctor::mentions(frame->function, {"wrap", "decorat", "_call_impl"});
    }
    bool only_passes_on() const {
      const auto takes_all = [&](const Node* each) { return each->seconds >= passed_on * seconds; };
      return !is_own() && std::ranges::any_of(callees, takes_all);
    }
  };

  /// The library's function that the user's line calls is kept, since the user knows it by name.
  void gather_callees(const Node& node, bool below_own, std::vector<const Node*>& shown) const {
    for (const Node* callee : node.callees) {
      if (callee->seconds < narrowest_box * seconds()) continue;
      if (callee->is_wrapper() || (!below_own && callee->only_passes_on())) {
        gather_callees(*callee, below_own, shown);
      } else {
        shown.push_back(callee);
      }
    }
  }

  void draw_callees(const Node& node, std::size_t depth, double start,
                    std::vector<FlameGraph::Box>& boxes) const {
    std::vector<const Node*> shown;
    gather_callees(node, node.is_own(), shown);
    std::ranges::stable_sort(shown, std::greater(), &Node::seconds);
    for (const Node* callee : shown) {
      boxes.push_back(box_of(*callee, depth, start));
      draw_callees(*callee, depth + 1, start, boxes);
      start += callee->seconds / seconds();
    }
  }

  std::optional<doctor::Phase> phase_of(const Node& node) const {
    for (std::size_t k = 0; k < all_phases.size(); ++k) {
      if (node.phases[k] >= one_phase * node.seconds) return all_phases[k];
    }
    return {};
  }

  FlameGraph::Box box_of(const Node& node, std::size_t depth, double start) const {
    const doctor::Frame& frame = *node.frame;
    const double share = node.seconds / seconds();
    const auto phase = phase_of(node);
    std::vector<std::string> labels = {frame.name(), frame.function,
                                       frame.function.substr(frame.function.rfind('.') + 1)};
    std::string tip = printable(frame.name());
    if (frame.is_own()) {
      const auto found = code_.find({frame.file, frame.line});
      const bool known = found != code_.end() && !found->second.empty();
      tip = tr_({"{0}, in {1}", "{0}，位于 {1}"},
                {place_of({frame.file, frame.line}), frame.function});
      if (known) tip += "\n" + printable(found->second);
      labels = {fmt::format("{:.0f}: {}", frame.line, known ? found->second : frame.function)};
    }
    tip += tr_({"\n{0}, {1:s}", "\n{0}，{1:s}"}, {fine_percent(share), node.seconds});
    if (phase) tip += tr_({", {0}", "，{0}"}, {name_of(*phase, report_.diagnosis, tr_)});
    const std::size_t colour = has_phases_ ? colour_of(phase) : colour_without_phases;
    return {depth, start, share, labels, tip, colour, frame.is_own()};
  }

  const DoctorReport& report_;
  const doctor::Profile& profile_;
  Translator tr_;
  bool has_phases_;
  std::vector<Node> nodes_;
  std::map<std::pair<std::string_view, double>, std::string_view> code_;
};

}  // namespace

std::vector<FlameGraph> flame_graphs_of(const DoctorReport& report) {
  const Translator tr(report.language);
  std::vector<FlameGraph> graphs;
  for (const Period period : periods) {
    const FlameTree tree(report, period);
    const double least = period == &doctor::Call::outside ? 0.1 * report.recording.seconds : 0;
    if (tree.seconds() <= std::max(least, 1e-6)) continue;
    FlameGraph graph = tree.draw();
    if (graph.boxes.empty()) continue;
    graph.title = tr({"Flame graph: {0}, {1:s}", "火焰图：{0}，{1:s}"},
                     {tr(name_of(period, report.recording)), tree.seconds()});
    if (graphs.empty()) {
      graph.help = tr(
          {"A box is as wide as its time, and has what it calls below it. Your own lines are bold. "
           "Library functions that only pass a call on are left out. Point at a box for more.",
           "方框的宽度表示耗时，下方是它调用的函数。粗体是你自己的代码行；只转发调用的库函数已略去"
           "。"
           "把指针移到方框上可查看详情。"});
    }
    graphs.push_back(std::move(graph));
  }
  return graphs;
}

}  // namespace sprat::report
