#include "backend/gpu/stepper.h"

#include <algorithm>
#include <bit>

#include "backend/gpu/tiled.h"

namespace sprat::gpu {
namespace {

/// Windows resets a GPU that is busy for 2 s, and a desktop stutters long before that.
constexpr double burst_seconds = 0.025;
/// A driver spins once it holds about a thousand launches, and four bursts may be queued.
constexpr std::size_t burst_launches = 240;

std::size_t steps_in_burst(double seconds) {
  return static_cast<std::size_t>(std::max(burst_seconds / seconds, 1.0));
}

/// A burst is one launch.
class GroupStepper final : public Stepper {
 public:
  GroupStepper(Session& session, const Layout& layout, Optimizer optimizer, GroupShape shape)
      : session_(session),
        kernel_(session.kernel(group_source(layout.network(), optimizer, shape))),
        members_(layout.job().members) {
    const std::size_t batch = layout.job().batch;
    const double alone = 4e-6 * static_cast<double>(divide_up(batch, shape.chunk)) +
                         1.5e-9 * static_cast<double>(batch) * layout.network().parameter_count();
    seconds_ = alone * static_cast<double>(divide_up(members_, 2 * session.limits().units));
  }

  Path path() const override { return Path::group; }
  double seconds() const override { return seconds_; }
  std::size_t burst(double seconds) const override { return steps_in_burst(seconds); }

  void queue(const Buffers& buffers, Range turns) override {
    const Launch launch = {kernel_, members_, buffers, {word(turns.begin), word(turns.end)}};
    session_.launch({&launch, 1});
  }

 private:
  Session& session_;
  const Kernel* kernel_;
  std::size_t members_;
  double seconds_ = 0;
};

/// Every step is the same launches, so a run of them is one graph where there are graphs.
class TiledStepper final : public Stepper {
 public:
  TiledStepper(Session& session, Layout& layout, Optimizer optimizer)
      : session_(session),
        tiled_(tiled_step(session, layout, optimizer)),
        graph_steps_(most_steps(seconds())) {}

  Path path() const override { return Path::tiled; }
  double seconds() const override { return 4 * tiled_.step.seconds; }
  std::size_t burst(double seconds) const override {
    const std::size_t steps = most_steps(seconds);
    return steps < graph_steps_ ? steps : steps / graph_steps_ * graph_steps_;
  }

  void start(const Buffers& buffers) override { session_.launch(tiled_.start.on(buffers)); }

  void queue(const Buffers& buffers, Range turns) override {
    const std::vector<Launch> step = tiled_.step.on(buffers);
    std::size_t left = turns.size();
    for (; left >= graph_steps_ && step.size() <= burst_launches; left -= graph_steps_) {
      Graph* graph = graph_for(step);
      if (graph == nullptr) break;
      session_.replay(*graph, graph_steps_ * step.size());
    }
    for (; left > 0; --left) {
      // A step of very many slabs is itself several bursts.
      for (std::size_t first = 0; first < step.size(); first += burst_launches) {
        if (first > 0) session_.end_burst(3);
        session_.launch(
            std::span(step).subspan(first, std::min(burst_launches, step.size() - first)));
      }
    }
  }

 private:
  std::size_t most_steps(double seconds) const {
    return std::clamp<std::size_t>(burst_launches / tiled_.step.launches.size(), 1,
                                   steps_in_burst(seconds));
  }

  Graph* graph_for(const std::vector<Launch>& step) {
    const auto [entry, fresh] = graphs_.try_emplace(step[0].buffers.table);
    if (fresh) {
      std::vector<Launch> launches;
      for (std::size_t i = 0; i < graph_steps_; ++i)
        launches.insert(launches.end(), step.begin(), step.end());
      entry->second = session_.queue().record(launches);
    }
    return entry->second.get();
  }

  Session& session_;
  TiledStep tiled_;
  std::size_t graph_steps_;
  /// By table, since a streamed one has two blocks. The other buffers never change.
  std::map<const Memory*, std::unique_ptr<Graph>> graphs_;
};

/// One multiprocessor does a member's whole step, which pays only if the step is tiny or if there
/// are members for all of them. The paths round differently, so no measurement has a say.
Path natural_path(const Layout& layout, const Limits& limits) {
  const double products = layout.network().parameter_count() * layout.job().batch;
  const double most = layout.job().members >= limits.units ? 1e6 : 5e4;
  return products <= most ? Path::group : Path::tiled;
}

}  // namespace

std::optional<GroupShape> group_shape(const Network& network, std::size_t batch,
                                      const Limits& limits) {
  if (!network.embeddings().empty() || network.shapes().size() > 8) return std::nullopt;
  const std::size_t most_threads = std::bit_floor(std::min<std::size_t>(limits.group_size, 256));
  const std::size_t widest = std::ranges::max(network.shapes(), {}, &LayerShape::outputs).outputs;
  const std::size_t whole = std::min(std::bit_ceil(batch), most_threads);
  for (std::size_t chunk = whole; chunk >= std::min<std::size_t>(whole, 8); chunk /= 2) {
    if (group_local_bytes(network, chunk) > static_cast<double>(limits.local_bytes)) continue;
    return GroupShape{std::clamp<std::size_t>(std::bit_ceil(chunk * widest), 64, most_threads),
                      chunk};
  }
  return std::nullopt;
}

std::unique_ptr<Stepper> make_stepper(Session& session, Layout& layout, Optimizer optimizer) {
  if (session.overrides().path.value_or(natural_path(layout, session.limits())) == Path::group) {
    if (const auto shape = group_shape(layout.network(), layout.job().batch, session.limits()))
      return std::make_unique<GroupStepper>(session, layout, optimizer, *shape);
  }
  return std::make_unique<TiledStepper>(session, layout, optimizer);
}

}  // namespace sprat::gpu
