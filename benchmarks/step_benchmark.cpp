// The engines on their own, for profiling, and the core's multiply-add peak. The figures in the
// docs come from speed.py, which times the `sprat` command beside its peers.
#include <benchmark/benchmark.h>

#include <numeric>

#include "backend/cpu/cpu.h"
#include "base/buffer.h"
#include "base/random.h"

namespace sprat {
namespace {

struct Shape {
  std::vector<std::size_t> widths;
  Activation activation;
  Optimizer optimizer;
  std::size_t batch_size;
  std::size_t rows;
};

Dataset random_rows(const Shape& shape) {
  Random random(1);
  Dataset data(shape.rows, shape.widths[0]);
  for (std::size_t row = 0; row < data.rows(); ++row) {
    float* inputs = data.row(row);
    for (std::size_t i = 0; i < data.inputs(); ++i) inputs[i] = static_cast<float>(random.normal());
    data.target(row) = inputs[0] * inputs[1] > 0 ? 1 : 0;
    data.weight(row) = 1;
  }
  return data;
}

Job make_job(const Shape& shape) {
  Job job = {.network = Network(DenseChain{shape.widths, {}, shape.activation}),
             .rule = {.optimizer = shape.optimizer},
             .batch_size = shape.batch_size};
  Member& member = job.members.emplace_back();
  member.rows.resize(shape.rows);
  std::iota(member.rows.begin(), member.rows.end(), 0);
  member.start = textbook_parameters(job.network, 1);
  member.rates.assign(job.network.shapes().size(), {{1e-3}, {1e-3}});
  return job;
}

struct Variant {
  cpu::Engine engine = cpu::Engine::automatic;
  Precision precision = Precision::float32;
  std::size_t instruction_set = 0;  ///< Among this processor's, best first.
};

/// The argument is the number of threads.
void step(benchmark::State& state, const Shape& shape, Variant variant = {}) {
  const std::vector<cpu::InstructionSet> sets = cpu::instruction_sets();
  const cpu::InstructionSet& set = sets[std::min(variant.instruction_set, sets.size() - 1)];
  state.SetLabel(std::string(set.name));
  ThreadPool pool(state.range(0));
  const auto backend = cpu::make_backend(pool, set, variant.engine);
  const Dataset data = random_rows(shape);
  Job job = make_job(shape);
  job.precision = variant.precision;
  const auto trainer = backend->trainer(job, data);
  const std::vector<float> schedule(shape.rows / shape.batch_size, 1);
  std::vector<double> losses(schedule.size());
  while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(schedule.size()))) {
    trainer->run(schedule, losses);
  }
  // Forward, gradient and backward; the first layer has no backward product.
  const double products =
      3 * job.network.products_per_row() - static_cast<double>(shape.widths[0] * shape.widths[1]);
  state.counters["flops"] = {2 * products * static_cast<double>(shape.batch_size),
                             benchmark::Counter::kIsIterationInvariantRate};
}

/// Both engines around the width where one overtakes the other. Arguments: 1, width, batch size.
void crossover(benchmark::State& state, cpu::Engine engine) {
  const auto width = static_cast<std::size_t>(state.range(1));
  const auto batch_size = static_cast<std::size_t>(state.range(2));
  step(state, {{width, width, width, 1}, Activation::relu, Optimizer::adam, batch_size, 1024},
       {engine});
}

void bf16_step(benchmark::State& state, const Shape& shape) {
  step(state, shape, {.precision = Precision::bf16});
}

/// On AVX2, if the processor has AVX-512.
void narrower_step(benchmark::State& state, const Shape& shape) {
  step(state, shape, {.instruction_set = 1});
}

/// A graph with its variables, built a layer at a time. Its sources are `Input`s in order.
class Model {
 public:
  explicit Model(std::size_t rows) : rows_(rows) {}

  graph::Value add(graph::Operation operation, std::size_t width) {
    layers_.push_back({std::move(operation), width});
    return static_cast<graph::Value>(layers_.size() - 1);
  }

  template <typename Kind>
  graph::Value same_width(const Kind& layer) {
    return add(layer, layers_.back().width);
  }

  /// Whole numbers below `levels` or, if that is 0, normal ones.
  graph::Value input(std::size_t width, std::size_t levels = 0) {
    float* data = array(rows_ * width);
    std::generate_n(data, rows_ * width, [&] {
      return levels > 0 ? static_cast<float>(random_.below(levels))
                        : static_cast<float>(random_.normal());
    });
    sources_.push_back({data, width});
    return add(graph::Input{static_cast<std::uint32_t>(sources_.size() - 1)}, width);
  }

  graph::TensorId tensor(std::size_t size, double low, double high, bool trainable = true) {
    graph::Variable variable = {array(size), size};
    std::generate_n(variable.value, size,
                    [&] { return static_cast<float>(random_.uniform(low, high)); });
    if (trainable)
      variable = {variable.value, size, array(size), 0, array(1), array(size), array(size)};
    variables_.push_back(variable);
    tensors_.push_back({size, trainable});
    return static_cast<graph::TensorId>(tensors_.size() - 1);
  }

  graph::Value linear(graph::Value in, std::size_t width) {
    const std::size_t inputs = layers_[in].width;
    const double bound = 1 / std::sqrt(static_cast<double>(inputs));
    return add(
        graph::Linear{in, tensor(inputs * width, -bound, bound), tensor(width, -bound, bound)},
        width);
  }

  /// Binary cross-entropy with logits, as softplus(z) - y z.
  void logit_loss(graph::Value z) {
    const graph::Value soft = add(graph::Unary{z, graph::Function::softplus, 1, 20}, 1);
    const graph::Value gain = add(graph::Binary{input(1, 2), z, graph::Operator::multiply}, 1);
    add(graph::Binary{soft, gain, graph::Operator::subtract}, 1);
  }

  /// The last layer is the loss. The arguments are the threads, and the steps in a call.
  void train(benchmark::State& state, graph::Method method, std::size_t batch_size,
             Precision precision = Precision::float32) {
    ThreadPool pool(state.range(0));
    const auto backend = cpu::make_backend(pool);
    const graph::Graph graph(layers_, tensors_, {},
                             {{static_cast<graph::Value>(layers_.size() - 1)}}, precision);
    const auto trainer = backend->graph_trainer(graph);
    trainer->load(variables_);
    trainer->feed(sources_, rows_);
    std::vector<std::int64_t> order(rows_);
    std::iota(order.begin(), order.end(), 0);
    random_.shuffle(std::span(order));
    const graph::Rule rule = {.method = method,
                              .rate = 1e-3,
                              .momentum = method == graph::Method::adam ? 0.9 : 0,
                              .smoothing = 0.999,
                              .epsilon = 1e-8};
    std::vector<float> losses(std::min<std::size_t>(state.range(1), rows_ / batch_size));
    GraphSteps steps = {losses.size() * batch_size, order.data(), batch_size, {&rule, 1}};
    std::size_t first = 0;
    while (state.KeepRunningBatch(static_cast<benchmark::IterationCount>(losses.size()))) {
      steps.order = &order[first];
      ++steps.seed;
      if (trainer->run(steps, losses.data()) != losses.size())
        return state.SkipWithError("a fault");
      first = first + 2 * steps.rows <= rows_ ? first + steps.rows : 0;
    }
  }

 private:
  float* array(std::size_t size) { return arrays_.emplace_back(size).data(); }

  std::size_t rows_;
  Random random_{1};
  std::vector<graph::Layer> layers_;
  std::vector<graph::Tensor> tensors_;
  std::vector<graph::Variable> variables_;
  std::vector<BatchSource> sources_;
  std::vector<Buffer<float>> arrays_;
};

/// The same chain on the general path.
void graph_step(benchmark::State& state, const Shape& shape,
                Precision precision = Precision::float32) {
  const bool sigmoids = shape.activation == Activation::sigmoid;
  const auto function = sigmoids ? graph::Function::sigmoid : graph::Function::relu;
  Model model(shape.rows);
  graph::Value x = model.input(shape.widths[0]);
  for (const std::size_t width : std::span(shape.widths).subspan(1)) {
    x = model.linear(x, width);
    if (sigmoids || width > 1) x = model.same_width(graph::Unary{x, function});
  }
  if (sigmoids) {
    model.add(graph::Binary{x, model.input(1, 2), graph::Operator::cross_entropy}, 1);
  } else {
    model.logit_loss(x);
  }
  model.train(state, shape.optimizer == Optimizer::sgd ? graph::Method::sgd : graph::Method::adam,
              shape.batch_size, precision);
}

/// 16 numbers and 8 embeddings of 16, then three layers of 256 with BatchNorm and dropout.
void embedding_step(benchmark::State& state, std::uint32_t levels) {
  constexpr std::uint32_t each = 16;
  constexpr std::size_t width = 256;
  Model model(16384);
  std::vector<graph::Value> parts = {model.input(each)};
  const graph::Value categories = model.input(8, levels);
  for (std::uint32_t column = 0; column < 8; ++column) {
    const graph::Value indices = model.add(graph::Select{{{categories, column}}}, 1);
    const graph::TensorId table = model.tensor(std::size_t{levels} * each, -1, 1);
    parts.push_back(model.add(graph::Embedding{indices, table, levels}, each));
  }
  graph::Select joined;
  for (const graph::Value part : parts) {
    for (std::uint32_t column = 0; column < each; ++column)
      joined.columns.push_back({part, column});
  }
  graph::Value x = model.add(joined, joined.columns.size());
  for (int layer = 0; layer < 3; ++layer) {
    x = model.linear(x, width);
    const graph::Statistics running = {model.tensor(width, 0, 0, false),
                                       model.tensor(width, 1, 1, false)};
    x = model.same_width(
        graph::BatchNorm{x, model.tensor(width, 1, 1), model.tensor(width, 0, 0), running});
    x = model.same_width(graph::Unary{x, graph::Function::relu});
    x = model.same_width(graph::Dropout{x, 0.1});
  }
  model.logit_loss(model.linear(x, 1));
  model.train(state, graph::Method::adam, 256);
}

void peak(benchmark::State& state) {
  const cpu::InstructionSet set = cpu::instruction_sets().front();
  double operations = 0;
  while (state.KeepRunning()) operations += set.saturate(100000);
  state.counters["flops"] = {operations, benchmark::Counter::kIsRate};
  state.SetLabel(std::string(set.name));
}

void one_and_two_threads(benchmark::internal::Benchmark* benchmark) {
  benchmark->Arg(1)->Arg(2)->UseRealTime()->Unit(benchmark::kMicrosecond);
}

void threads_and_steps(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgNames({"threads", "steps"})->ArgsProduct({{1, 2}, {1, 16}});
  benchmark->UseRealTime()->Unit(benchmark::kMicrosecond);
}

void widths_and_batches(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgsProduct({{1}, {4, 8, 12, 16, 24, 32}, {4, 32, 256}})
      ->Unit(benchmark::kMicrosecond);
}

const Shape tiny = {{8, 6, 4, 1}, Activation::sigmoid, Optimizer::sgd, 32, 768};
const Shape small = {{32, 64, 64, 1}, Activation::relu, Optimizer::adam, 128, 16384};
const Shape medium = {{64, 256, 256, 256, 1}, Activation::relu, Optimizer::adam, 256, 16384};
const Shape wide = {{512, 1024, 1024, 1}, Activation::relu, Optimizer::adam, 512, 8192};

Shape with_batch(Shape shape, std::size_t batch_size) {
  shape.batch_size = batch_size;
  shape.rows = std::max(shape.rows, batch_size);
  return shape;
}

BENCHMARK(peak)->UseRealTime();
BENCHMARK_CAPTURE(step, tiny, tiny)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(step, small, small)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(step, medium, medium)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(step, wide, wide)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(bf16_step, medium, medium)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(bf16_step, wide, wide)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(narrower_step, tiny, tiny)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(narrower_step, small, small)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(narrower_step, medium, medium)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(narrower_step, wide, wide)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(graph_step, tiny, tiny)->Apply(threads_and_steps);
BENCHMARK_CAPTURE(graph_step, small, small)->Apply(threads_and_steps);
BENCHMARK_CAPTURE(graph_step, medium, medium)->Apply(threads_and_steps);
BENCHMARK_CAPTURE(graph_step, wide, wide)->Apply(threads_and_steps);
BENCHMARK_CAPTURE(graph_step, wide_bf16, wide, Precision::bf16)->Apply(threads_and_steps);
BENCHMARK_CAPTURE(graph_step, wide_1_row, with_batch(wide, 1))->Apply(threads_and_steps);
BENCHMARK_CAPTURE(graph_step, wide_8_rows, with_batch(wide, 8))->Apply(threads_and_steps);
BENCHMARK_CAPTURE(graph_step, wide_32_rows, with_batch(wide, 32))->Apply(threads_and_steps);
BENCHMARK_CAPTURE(graph_step, tiny_full_batch, with_batch(tiny, 100000))->Apply(threads_and_steps);
BENCHMARK_CAPTURE(graph_step, small_full_batch, with_batch(small, 100000))
    ->Apply(threads_and_steps);
BENCHMARK_CAPTURE(embedding_step, 100_levels, 100)->Apply(threads_and_steps);
BENCHMARK_CAPTURE(embedding_step, 100000_levels, 100000)->Apply(threads_and_steps);
BENCHMARK_CAPTURE(crossover, narrow, cpu::Engine::narrow)->Apply(widths_and_batches);
BENCHMARK_CAPTURE(crossover, tiled, cpu::Engine::tiled)->Apply(widths_and_batches);
BENCHMARK_CAPTURE(crossover, chosen, cpu::Engine::automatic)->Apply(widths_and_batches);

}  // namespace
}  // namespace sprat
