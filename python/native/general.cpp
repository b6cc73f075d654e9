// _core.Device, Trainer and Executor: the general path, for sprat.torch.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "guard.h"
#include "step_runner.h"

namespace sprat::python {
namespace {

std::vector<float*> as_arrays(const std::vector<Address>& addresses) {
  std::vector<float*> arrays(addresses.size());
  std::ranges::transform(addresses, arrays.begin(), at_address<float>);
  return arrays;
}

/// 0 unless the parameter's `.grad` is `size` floats in a row.
Address gradient_of(nb::handle parameter, nb::handle float32, std::size_t size) {
  // They are never freed, since the interpreter may be gone by then.
  static const nb::handle grad = PyUnicode_InternFromString("grad");
  static const nb::handle dtype = PyUnicode_InternFromString("dtype");
  static const nb::handle numel = PyUnicode_InternFromString("numel");
  static const nb::handle is_contiguous = PyUnicode_InternFromString("is_contiguous");
  static const nb::handle data_ptr = PyUnicode_InternFromString("data_ptr");
  const nb::object gradient = parameter.attr(grad);
  if (gradient.is_none() || !gradient.attr(dtype).is(float32) ||
      !call_method(gradient, is_contiguous).is(nb::handle(Py_True)) ||
      nb::cast<std::size_t>(gradient.attr(numel)()) != size) {
    return 0;
  }
  const nb::object address = call_method(gradient, data_ptr);
  return address.is_valid() ? nb::cast<Address>(address) : 0;
}

bool update(OpenDevice& device, TensorList tensors, const nb::list& parameters, nb::handle float32,
            const Rules& rules) {
  std::size_t taken = 0;
  for (graph::Variable& variable : tensors.variables) {
    variable.gradient = at_address<float>(gradient_of(parameters[taken++], float32, variable.size));
    if (variable.gradient == nullptr) return false;
  }
  device.run(tensors.elements,
             [&] { device.backend().update(tensors.variables, rules.groups, {}); });
  return true;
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
    const TensorList filled = tensors.with_gradients(by_tensor(gradients));
    pool_->placed.device->run(products_, [&] {
      executor_->backward({.outputs = entering}, filled.of(pool_->placed.graph));
    });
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
      .def_prop_ro("name", [](OpenDevice& device) { return device.backend().device(); })
      .def("update", update);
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
