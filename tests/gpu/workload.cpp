#include "gpu/workload.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "backend/gpu/kernels/records.h"

namespace sprat::test {
namespace {

/// The optimiser reads and writes a weight and its two moments.
constexpr double optimizer_words = 6;

/// Each kernel's function counts one member's work.
class Counter {
 public:
  Counter(const MockDevice::Launch& launch, std::span<const std::uint32_t> plan)
      : launch_(launch), plan_(plan) {}

  Workload count() {
    const std::map<std::string, void (Counter::*)()> kernels = {
        {"group", &Counter::group},     {"pass", &Counter::pass},
        {"update", &Counter::update},   {"reduce", &Counter::reduce},
        {"scatter", &Counter::scatter}, {"coefficients", &Counter::coefficients},
        {"expand", &Counter::expand}};
    (this->*kernels.at(launch_.source.name))();
    return {2 * products_ * job_.members, 4 * words_ * job_.members, terms_};
  }

 private:
  template <typename Record>
  Record record(std::size_t at, std::size_t index) const {
    Record own{};
    std::memcpy(&own, &plan_[at + index * sizeof own / 4], sizeof own);
    return own;
  }
  gpu::LayerRecord layer(std::size_t index) const {
    return record<gpu::LayerRecord>(job_.layers_at, index);
  }
  gpu::EmbeddingRecord embedding(std::size_t index) const {
    return record<gpu::EmbeddingRecord>(job_.embeddings_at, index);
  }

  double down(double rows) const { return std::ceil(rows / static_cast<double>(tile_.rows())); }
  double across(double columns) const {
    return std::ceil(columns / static_cast<double>(tile_.columns()));
  }

  /// Each tile reads its part of both factors, and each result takes `result_words`.
  void product(double height, double width, double depth, double result_words) {
    products_ += height * width * depth;
    words_ +=
        depth * (height * across(width) + width * down(height)) + result_words * height * width;
  }

  /// Its weights stay in local memory, so a step reads only the rows.
  void group() {
    const auto threads = static_cast<double>(launch_.source.threads);
    const auto sums = [&](double count, double depth) {
      products_ += count * depth;
      terms_ += std::ceil(count / threads) * depth;
    };
    for (std::size_t index = 0; index < job_.layers; ++index) {
      const gpu::LayerRecord own = layer(index);
      sums(job_.batch * own.outputs, own.inputs);
      sums((own.inputs + 1) * own.outputs, job_.batch);
      if (index > 0) sums(job_.batch * own.inputs, own.outputs);
    }
    words_ = job_.batch * (job_.inputs + 3);
  }

  void pass() {
    const double rows = job_.slab;
    const double parts = launch_.numbers[2];
    for (std::size_t stage = launch_.numbers[0]; stage < launch_.numbers[1]; ++stage) {
      if (stage == 0) {
        words_ += rows * (job_.inputs * (job_.embeddings > 0 ? 3 : 2) + 5);
      } else if (stage == job_.layers + 1) {
        words_ += rows * (2 * layer(job_.layers - 1).outputs + 3);
      } else if (stage == 1 && job_.embeddings > 0) {
        const double width = layer(0).outputs;
        products_ += rows * width * 2 * job_.inputs;
        words_ += 2 * rows * (job_.inputs * (width + across(width)) + width);
        terms_ += 2 * job_.inputs * across(width) / parts;
      } else {
        const bool forward = stage <= job_.layers;
        const gpu::LayerRecord own = layer(forward ? stage - 1 : 2 * job_.layers + 1 - stage);
        const double width = forward ? own.outputs : own.inputs;
        const double depth = forward ? own.inputs : own.outputs;
        product(rows, width, depth, 2);
        terms_ += depth * across(width) / parts;
      }
    }
  }

  void update() {
    const bool first = launch_.numbers[3] == 0;
    const bool applies = job_.slices == 1 && launch_.numbers[3] + job_.slab >= job_.batch;
    const double result_words =
        (applies ? optimizer_words : job_.slices) + (first ? 0 : job_.slices);
    for (std::size_t index = 0; index <= job_.layers; ++index)
      product(layer(index).inputs + 1, layer(index).outputs, job_.slab, result_words);
    terms_ = job_.slice;
  }

  /// Its additions have no product, so they count half.
  void reduce() {
    const double tables = layer(0).weights_at;
    products_ = (job_.slices - 1.0) * job_.scales_at / 2;
    words_ =
        1.0 * job_.slices * job_.scales_at + tables + optimizer_words * (job_.scales_at - tables);
    terms_ = job_.slices;
  }

  void scatter() {
    const double width = layer(0).outputs;
    for (std::size_t index = 0; index < job_.embeddings; ++index) {
      const gpu::EmbeddingRecord own = embedding(index);
      const double inputs = std::max(own.slots, 1U);
      products_ += inputs * job_.slab * width * (1 + own.interpolated);
      words_ += (inputs * job_.slab + job_.slices * own.rows) * width;
      terms_ = std::max(
          terms_, inputs * job_.slice / static_cast<double>(constant(launch_.source, "PARTS")));
    }
    // Every task reads all its embedding's lookups.
    for (std::size_t task = 0; task < launch_.numbers[1]; ++task) {
      const std::size_t item = record<gpu::TaskRecord>(launch_.numbers[0], task).item;
      words_ += 2.0 * job_.slab * std::max(embedding(item).slots, 1U);
    }
  }

  void coefficients() {
    for (std::size_t index = 0; index < job_.embeddings; ++index) {
      const gpu::EmbeddingRecord own = embedding(index);
      // With no basis it reads the gradient as it is, and writes the table too.
      const double depth = own.basis_at == 0 ? 0 : own.rows;
      product(own.terms, layer(0).outputs, depth, optimizer_words + (depth == 0 ? 2 : 0));
      terms_ = std::max(terms_, depth);
    }
  }

  void expand() {
    for (std::size_t index = 0; index < job_.embeddings; ++index) {
      const gpu::EmbeddingRecord own = embedding(index);
      if (own.basis_at == 0) continue;
      product(own.rows, layer(0).outputs, own.terms, 1);
      terms_ = std::max<double>(terms_, own.terms);
    }
  }

  const MockDevice::Launch& launch_;
  std::span<const std::uint32_t> plan_;
  gpu::JobRecord job_ = record<gpu::JobRecord>(0, 0);
  gpu::Tile tile_ = tile_of(launch_.source);
  double products_ = 0;
  double words_ = 0;
  double terms_ = 0;
};

}  // namespace

Workload workload_of(const MockDevice::Launch& launch, std::span<const std::uint32_t> plan) {
  return Counter(launch, plan).count();
}

}  // namespace sprat::test
