// The general path's trainer, as sprat.torch calls it. It sees tensors only as addresses, so it
// links to no torch. The caller vouches for each address, and keeps its memory alive.
#pragma once

#include <algorithm>
#include <mutex>

#include "base/arithmetic.h"
#include "bindings.h"
#include "gil.h"
#include "runtime/devices.h"

namespace sprat::python {

using Address = std::uintptr_t;
/// Each source's address and stride.
using Places = std::vector<std::pair<Address, std::size_t>>;
using Order = nb::ndarray<const std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

inline std::vector<BatchSource> as_sources(const Places& places, const graph::Graph& graph) {
  if (places.size() != graph.sources().size()) throw nb::value_error("the sources do not match");
  std::vector<BatchSource> sources;
  sources.reserve(places.size());
  for (const auto& [address, stride] : places)
    sources.push_back({at_address<const float>(address), stride});
  return sources;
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

  const graph::Graph& graph() const { return placed_.graph; }

  void feed(std::span<const BatchSource> sources, std::size_t rows) {
    on_device(0, [&] { feed_locked(sources, rows); });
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

  /// Feeds and runs under one lock, so that no other thread's batch comes between.
  std::optional<float> step(std::span<const BatchSource> sources, std::size_t rows,
                            const Rules& rules, std::uint64_t seed) {
    float loss = 0;
    const GraphSteps steps = {rows, nullptr, rows, rules.groups, clipping_, seed};
    const std::size_t taken = on_device(rows, [&] {
      feed_locked(sources, rows);
      return trainer_->run(steps, &loss);
    });
    return taken > 0 ? std::optional(loss) : std::nullopt;
  }

 private:
  void feed_locked(std::span<const BatchSource> sources, std::size_t rows) {
    sources_.assign(sources.begin(), sources.end());
    rows_ = rows;
    trainer_->feed(sources_, rows);
  }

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

}  // namespace sprat::python
