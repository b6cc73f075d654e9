// _core.Device, Trainer and Executor: the general path, for sprat.torch.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "accessor.h"
#include "step_runner.h"

namespace sprat::python {
namespace {

std::vector<float*> as_arrays(const std::vector<Address>& addresses) {
  std::vector<float*> arrays(addresses.size());
  std::ranges::transform(addresses, arrays.begin(), at_address<float>);
  return arrays;
}

/// The optimiser's step for some parameters, from their `.grad`.
class Updater {
 public:
  Updater(std::shared_ptr<OpenDevice> device, TensorList tensors, nb::handle tensor_type,
          nb::object float32)
      : device_(std::move(device)),
        tensors_(std::move(tensors)),
        float32_(std::move(float32)),
        grad_(tensor_type, "grad"),
        dtype_(tensor_type, "dtype"),
        numel_(tensor_type, "numel"),
        is_contiguous_(tensor_type, "is_contiguous"),
        data_ptr_(tensor_type, "data_ptr") {}

  bool run(const nb::list& parameters, const Rules& rules) {
    std::size_t taken = 0;
    for (graph::Variable& variable : tensors_.variables) {
      variable.gradient = gradient_of(parameters[taken++], variable.size);
      if (variable.gradient == nullptr) return false;
    }
    device_->run(tensors_.elements,
                 [&] { device_->backend().update(tensors_.variables, rules.groups, {}); });
    return true;
  }

 private:
  /// Null unless it is `size` floats in a row.
  float* gradient_of(nb::handle parameter, std::size_t size) const {
    const nb::object gradient = grad_.of(parameter);
    if (!gradient.is_valid() || !dtype_.of(gradient).is(float32_) ||
        is_contiguous_.of(gradient).ptr() != Py_True ||
        nb::cast<std::size_t>(numel_.of(gradient)) != size) {
      return nullptr;
    }
    const nb::object address = data_ptr_.of(gradient);
    return address.is_valid() ? at_address<float>(nb::cast<Address>(address)) : nullptr;
  }

  std::shared_ptr<OpenDevice> device_;
  TensorList tensors_;
  nb::object float32_;
  Accessor grad_;
  Accessor dtype_;
  Accessor numel_;
  Accessor is_contiguous_;
  Accessor data_ptr_;
};

/// A loss counts as the last.
void require_each_output(const graph::Graph& graph, const std::vector<Address>& outputs) {
  if (outputs.size() != graph.outputs().size() + (graph.loss().empty() ? 0 : 1))
    throw nb::value_error("the outputs do not match");
}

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
    require_each_output(graph, outputs);
    ForwardPass pass(pool, rows);
    const bool sound = pool->placed.device->run(pass.products_, [&] {
      if (!pass.executor_->forward({sources, rows}, tensors.of(graph), seed)) return false;
      for (std::size_t output = 0; output < graph.outputs().size(); ++output)
        pass.executor_->read(output, at_address<float>(outputs[output]));
      if (!graph.loss().empty())
        *at_address<float>(outputs.back()) = static_cast<float>(pass.executor_->loss());
      return true;
    });
    return sound ? std::optional(std::move(pass)) : std::nullopt;
  }

  void backward(const TensorList& tensors, const std::vector<Address>& outputs,
                const std::vector<Address>& gradients, const std::vector<Address>& inputs) {
    const graph::Graph& graph = pool_->placed.graph;
    require_each_output(graph, outputs);
    const std::vector<float*> entering = as_arrays(outputs);
    const std::vector<float*> leaving = as_arrays(inputs);
    const Executor::Ends ends = {graph.loss().empty() ? 0 : *entering.back(),
                                 std::span(entering).first(graph.outputs().size()), leaving};
    const TensorList filled = tensors.with_gradients(by_tensor(gradients));
    pool_->placed.device->run(products_, [&] { executor_->backward(ends, filled.of(graph)); });
  }

 private:
  /// From one for each trainable tensor.
  std::vector<Address> by_tensor(const std::vector<Address>& gradients) const {
    std::vector<Address> addresses;
    std::size_t taken = 0;
    for (const graph::Tensor& tensor : pool_->placed.graph.tensors())
      addresses.push_back(tensor.trainable ? gradients.at(taken++) : 0);
    return addresses;
  }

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
      .def_prop_ro("name", [](OpenDevice& device) { return device.backend().device(); });
  nb::class_<Updater>(module, "Updater")
      .def(nb::init<std::shared_ptr<OpenDevice>, TensorList, nb::handle, nb::object>())
      .def("run", &Updater::run);
  nb::class_<StepRunner>(module, "Trainer")
      .def(nb::init<std::shared_ptr<OpenDevice>, const graph::Graph&, double, double>())
      .def("load", &StepRunner::load)
      .def("store", &StepRunner::store)
      .def("feed", [](StepRunner& runner, const Places& places,
                      std::size_t rows) { runner.feed(as_sources(places, runner.graph()), rows); })
      .def("run", &StepRunner::run)
      .def("step", [](StepRunner& runner, const Places& places, std::size_t rows,
                      const Rules& rules, std::uint64_t seed) {
        return runner.step(as_sources(places, runner.graph()), rows, rules, seed);
      });
  nb::class_<ForwardPass>(module, "Pass").def("backward", &ForwardPass::backward);
  nb::class_<PassPool>(module, "Executor")
      .def(nb::init<std::shared_ptr<OpenDevice>, const graph::Graph&>())
      .def("forward", &ForwardPass::make);
}

}  // namespace sprat::python
