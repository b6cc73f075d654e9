// The general path, for sprat.torch. It sees tensors only as addresses, so it links to no torch.
// The caller vouches for each address, and keeps its memory alive.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <mutex>

#include "base/arithmetic.h"
#include "bindings.h"
#include "gil.h"
#include "runtime/devices.h"

namespace sprat::python {
namespace {

using Address = std::uintptr_t;
/// Each source's address and stride.
using Places = std::vector<std::pair<Address, std::size_t>>;
using Order = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::vector<BatchSource> as_sources(const Places& places, const graph::Graph& graph) {
  if (places.size() != graph.sources().size()) throw nb::value_error("the sources do not match");
  std::vector<BatchSource> sources;
  sources.reserve(places.size());
  for (const auto& [address, stride] : places)
    sources.push_back({at_address<const float>(address), stride});
  return sources;
}

std::vector<float*> as_arrays(const std::vector<Address>& addresses) {
  std::vector<float*> arrays(addresses.size());
  std::ranges::transform(addresses, arrays.begin(), at_address<float>);
  return arrays;
}

struct TensorList {
  /// As the fields of a `Variable`.
  using Entry =
      std::tuple<Address, std::size_t, Address, std::uint32_t, Address, Address, Address, Address>;

  explicit TensorList(const std::vector<Entry>& entries) {
    const auto at = at_address<float>;
    for (const auto& [value, size, gradient, group, steps, mean, square, extra] : entries) {
      variables.push_back(
          {at(value), size, at(gradient), group, at(steps), at(mean), at(square), at(extra)});
      elements += static_cast<double>(size);
    }
  }

  VariableSpan of(const graph::Graph& graph) const {
    if (!std::ranges::equal(variables, graph.tensors(), {}, &graph::Variable::size,
                            &graph::Tensor::size)) {
      throw nb::value_error("the variables do not match");
    }
    return variables;
  }

  /// A copy, since another thread may be at work with these.
  TensorList with_gradients(const std::vector<Address>& addresses) const {
    if (addresses.size() != variables.size()) throw nb::value_error("the gradients do not match");
    TensorList copy = *this;
    for (std::size_t i = 0; i < addresses.size(); ++i)
      copy.variables[i].gradient = at_address<float>(addresses[i]);
    return copy;
  }

  std::vector<graph::Variable> variables;
  double elements = 0;
};

/// A device, which does one thing at a time.
class OpenDevice {
 public:
  OpenDevice(const std::string& name, std::size_t threads)
      : pool_(threads),
        backend_(name == "reference" ? make_reference_backend() : open_backend(name, pool_)) {}

  Backend& backend() { return *backend_; }

  /// Keeps the GIL for work of so few `products` that winning it back might take longer.
  template <typename Work>
  auto run(double products, const Work& work) {
    constexpr double worth_releasing = 1e6;
    if (products < worth_releasing && on_host_) {
      if (const std::unique_lock lock(mutex_, std::try_to_lock); lock) return work();
    }
    return without_gil([&] {
      const std::scoped_lock lock(mutex_);
      return work();
    });
  }

 private:
  ThreadPool pool_;
  std::unique_ptr<Backend> backend_;
  bool on_host_ = !backend_->counters();
  std::mutex mutex_;
};

/// A graph on a device.
struct Placed {
  std::shared_ptr<OpenDevice> device;
  graph::Graph graph;

  double products(std::size_t rows) const {
    return graph.products_per_row() * static_cast<double>(rows);
  }
};

class StepRunner {
 public:
  StepRunner(std::shared_ptr<OpenDevice> device, const graph::Graph& graph, double clip_value,
             double clip_norm)
      : placed_{std::move(device), graph},
        clipping_{clip_value, clip_norm},
        trainer_(
            on_device(0, [&] { return placed_.device->backend().graph_trainer(placed_.graph); })) {}

  void load(const TensorList& tensors) {
    on_device(0, [&] { trainer_->load(tensors.of(placed_.graph)); });
  }
  void store() {
    on_device(0, [&] { trainer_->store(); });
  }

  void feed(const Places& places, std::size_t rows) {
    sources_ = as_sources(places, placed_.graph);
    rows_ = rows;
    on_device(0, [&] { trainer_->feed(sources_, rows); });
  }

  std::vector<float> run(const Order& order, std::size_t batch_size, const Rules& rules,
                         std::uint64_t seed) {
    const auto is_there = [&](std::int64_t row) { return std::cmp_less(row, rows_) && row >= 0; };
    if (!std::all_of(order.data(), order.data() + order.size(), is_there))
      throw nb::index_error("a row is outside the table");
    std::vector<float> losses(divide_up(order.size(), std::max<std::size_t>(batch_size, 1)));
    const GraphSteps steps = {order.size(), order.data(), batch_size,
                              rules.groups, clipping_,    seed};
    losses.resize(on_device(steps.rows, [&] { return trainer_->run(steps, losses.data()); }));
    return losses;
  }

  std::optional<float> step(const Places& places, std::size_t rows, const Rules& rules,
                            std::uint64_t seed) {
    feed(places, rows);
    float loss = 0;
    const GraphSteps steps = {rows, nullptr, rows, rules.groups, clipping_, seed};
    if (on_device(rows, [&] { return trainer_->run(steps, &loss); }) == 0) return std::nullopt;
    return loss;
  }

 private:
  template <typename Work>
  std::invoke_result_t<Work> on_device(std::size_t rows, const Work& work) {
    return placed_.device->run(placed_.products(rows), work);
  }

  Placed placed_;
  graph::Clipping clipping_;
  std::unique_ptr<GraphTrainer> trainer_;
  std::vector<BatchSource> sources_;
  std::size_t rows_ = 0;
};

/// Executors that wait for a batch. Several are at work if a loop keeps more than one forward pass.
struct PassPool {
  PassPool(std::shared_ptr<OpenDevice> device, const graph::Graph& graph)
      : placed{std::move(device), graph} {}
  PassPool(const PassPool&) = delete;
  PassPool& operator=(const PassPool&) = delete;

  Placed placed;
  std::vector<std::unique_ptr<Executor>> idle;
};

/// A forward pass that has been made, and may go backward.
class ForwardPass {
 public:
  ForwardPass(std::shared_ptr<PassPool> pool, std::size_t rows)
      : pool_(std::move(pool)), products_(pool_->placed.products(rows)) {
    if (pool_->idle.empty()) {
      executor_ = pool_->placed.device->backend().executor(pool_->placed.graph);
    } else {
      executor_ = std::move(pool_->idle.back());
      pool_->idle.pop_back();
    }
  }
  ForwardPass(ForwardPass&&) = default;
  ~ForwardPass() {
    constexpr std::size_t most_idle = 4;
    if (executor_ && pool_->idle.size() < most_idle) pool_->idle.push_back(std::move(executor_));
  }

  static std::optional<ForwardPass> make(const std::shared_ptr<PassPool>& pool,
                                         const TensorList& tensors, const Places& places,
                                         std::size_t rows, std::uint64_t seed,
                                         const std::vector<Address>& outputs) {
    const graph::Graph& graph = pool->placed.graph;
    const std::vector<BatchSource> sources = as_sources(places, graph);
    if (outputs.size() != graph.outputs().size()) throw nb::value_error("the outputs do not match");
    ForwardPass pass(pool, rows);
    const bool sound = pool->placed.device->run(pass.products_, [&] {
      if (!pass.executor_->forward({sources, rows}, tensors.of(graph), seed)) return false;
      for (std::size_t output = 0; output < outputs.size(); ++output)
        pass.executor_->read(output, at_address<float>(outputs[output]));
      return true;
    });
    return sound ? std::optional(std::move(pass)) : std::nullopt;
  }

  void backward(const TensorList& tensors, const std::vector<Address>& outputs,
                const std::vector<Address>& gradients) {
    const std::vector<float*> entering = as_arrays(outputs);
    const TensorList filled = tensors.with_gradients(gradients);
    pool_->placed.device->run(products_, [&] {
      executor_->backward({.outputs = entering}, filled.of(pool_->placed.graph));
    });
  }

 private:
  std::shared_ptr<PassPool> pool_;
  double products_;
  std::unique_ptr<Executor> executor_;
};

}  // namespace

void bind_general(nb::module_& module) {
  nb::class_<TensorList>(module, "Variables")
      .def(nb::init<const std::vector<TensorList::Entry>&>());
  nb::class_<OpenDevice>(module, "Device")
      .def(nb::init<const std::string&, std::size_t>())
      .def_prop_ro("name", [](OpenDevice& device) { return device.backend().device(); })
      .def("update", [](OpenDevice& device, const TensorList& tensors,
                        const std::vector<Address>& gradients, const Rules& rules) {
        const TensorList filled = tensors.with_gradients(gradients);
        device.run(filled.elements,
                   [&] { device.backend().update(filled.variables, rules.groups, {}); });
      });
  nb::class_<StepRunner>(module, "Trainer")
      .def(nb::init<std::shared_ptr<OpenDevice>, const graph::Graph&, double, double>())
      .def("load", &StepRunner::load)
      .def("store", &StepRunner::store)
      .def("feed", &StepRunner::feed)
      .def("run", &StepRunner::run)
      .def("step", &StepRunner::step);
  nb::class_<ForwardPass>(module, "Pass").def("backward", &ForwardPass::backward);
  nb::class_<PassPool>(module, "Executor")
      .def(nb::init<std::shared_ptr<OpenDevice>, const graph::Graph&>())
      .def("forward", &ForwardPass::make);
}

}  // namespace sprat::python
