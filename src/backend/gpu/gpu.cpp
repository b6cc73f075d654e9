#include "backend/gpu/gpu.h"

#include <charconv>

#include "backend/gpu/engines.h"
#include "base/language.h"

namespace sprat::gpu {
namespace {

/// 0 if there is none.
std::size_t number_in(const TrainerSetup& setup, const std::string& key) {
  const std::string text = entry_of(setup, key);
  std::size_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

class GpuBackend final : public Backend {
 public:
  GpuBackend(const Adapter& adapter, ThreadPool& pool, const Overrides& overrides)
      : session_(adapter, pool, overrides) {}

  std::string device() const override { return session_.device().id; }
  std::string detail() const override { return session_.device().name; }

  /// The host holds one packed copy, with coefficients beside the tables.
  double bytes_needed(const Network& network, std::size_t members) const override {
    return 2 * sizeof(float) * network.parameter_count() * static_cast<double>(members);
  }

  void keep(const Dataset* data) override { session_.keep(data); }

  void follow(const TrainerSetup& setup) override {
    // Another card would round differently anyway, and may not suit the same choices.
    if (entry_of(setup, "gpu") != session_.device().name) return;
    const std::size_t slab = number_in(setup, "slab");
    const std::size_t slice = number_in(setup, "slice");
    if (slab == 0) return;
    session_.follow(entry_of(setup, "path") == "group" ? Path::group : Path::tiled,
                    {slab, slice > 0 ? slice : slab});
  }

  std::unique_ptr<Trainer> trainer(const Job& job, const Dataset& data) override {
    return make_trainer(session_, job, data);
  }

  std::unique_ptr<Predictor> predictor(const Network& network,
                                       std::span<const Parameters> members) override {
    const std::size_t size = Layout(network, members.size(), 1, session_).predicting_size();
    auto weights = std::make_shared<const Array>(
        session_.allocate(members.size() * size, tr_later("the networks")));
    write_parameters(session_, *weights, network, members);
    return make_predictor(session_, network, members.size(), std::move(weights));
  }

  std::unique_ptr<GraphTrainer> graph_trainer(const graph::Graph& graph) override {
    return make_graph_trainer(session_, graph);
  }

  std::vector<std::unique_ptr<Multiplier>> multipliers(std::size_t side) override {
    return make_multipliers(session_, side);
  }

  std::optional<DeviceCounters> counters() const override { return session_.counters(); }

 private:
  Session session_;
};

}  // namespace

std::unique_ptr<Backend> make_backend(const Adapter& adapter, ThreadPool& pool,
                                      const Overrides& overrides) {
  return std::make_unique<GpuBackend>(adapter, pool, overrides);
}

}  // namespace sprat::gpu
