// The engines on their own, for profiling, and the core's multiply-add peak. The figures in the
// docs come from speed.py, which times the `sprat` command beside its peers.
#include <benchmark/benchmark.h>

#include <numeric>

#include "backend/cpu/cpu.h"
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

/// The argument is the number of threads.
void step(benchmark::State& state, const Shape& shape,
          cpu::Engine engine = cpu::Engine::automatic) {
  ThreadPool pool(state.range(0));
  const auto backend = cpu::make_backend(pool, cpu::instruction_sets().front(), engine);
  const Dataset data = random_rows(shape);
  const Job job = make_job(shape);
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
       engine);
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

void widths_and_batches(benchmark::internal::Benchmark* benchmark) {
  benchmark->ArgsProduct({{1}, {4, 8, 12, 16, 24, 32}, {4, 32, 256}})
      ->Unit(benchmark::kMicrosecond);
}

const Shape tiny = {{8, 6, 4, 1}, Activation::sigmoid, Optimizer::sgd, 32, 768};
const Shape small = {{32, 64, 64, 1}, Activation::relu, Optimizer::adam, 128, 16384};
const Shape medium = {{64, 256, 256, 256, 1}, Activation::relu, Optimizer::adam, 256, 16384};
const Shape wide = {{512, 1024, 1024, 1}, Activation::relu, Optimizer::adam, 512, 8192};

BENCHMARK(peak)->UseRealTime();
BENCHMARK_CAPTURE(step, tiny, tiny)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(step, small, small)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(step, medium, medium)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(step, wide, wide)->Apply(one_and_two_threads);
BENCHMARK_CAPTURE(crossover, narrow, cpu::Engine::narrow)->Apply(widths_and_batches);
BENCHMARK_CAPTURE(crossover, tiled, cpu::Engine::tiled)->Apply(widths_and_batches);
BENCHMARK_CAPTURE(crossover, chosen, cpu::Engine::automatic)->Apply(widths_and_batches);

}  // namespace
}  // namespace sprat
