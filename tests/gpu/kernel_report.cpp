// Prints, in Markdown, what a training step of each standard job asks of two cards, and what
// NVIDIA's compiler makes of its kernels. It needs no GPU: the planner runs on a mock device.
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <map>
#include <regex>
#include <tuple>
#include <utility>

#include "backend/gpu/drivers/nvrtc.h"
#include "gpu/mock_device.h"
#include "gpu/workload.h"
#include "system/environment.h"

namespace sprat::test {
namespace {

constexpr std::array cards = {gtx_1050_ti, h100};

struct Example {
  std::string title;
  Job job;
};

Job job_of(DenseChain chain, Optimizer optimizer, std::size_t batch, std::size_t members,
           std::vector<Basis> bases = {}) {
  Job job = {Network(std::move(chain)), std::move(bases), {optimizer}, batch};
  Member member = {.rows = std::vector<RowIndex>(batch),
                   .start = textbook_parameters(job.network, 0)};
  member.rates.resize(member.start.size());
  if (!job.bases.empty()) {
    std::size_t terms = 0;
    for (const Basis& basis : job.bases) terms += basis.terms;
    member.start[0].weight.resize(terms * job.network.chain().widths[1]);
  }
  job.members.assign(members, member);
  return job;
}

/// The default recipe on a large table of 10 numbers and 44 flags.
Job embeddings_job() {
  constexpr std::size_t knots = 67;
  constexpr std::size_t terms = 33;
  std::vector<Embedding> embeddings(10, {knots, true});
  std::vector<Basis> bases(10, {terms, std::vector<float>(knots * terms)});
  embeddings.resize(54, {2});
  bases.resize(54, {2});
  return job_of({{54, 128, 128, 1}, embeddings, Activation::silu}, Optimizer::adamw, 512, 8, bases);
}

/// Those of benchmarks/gpu.py.
std::vector<Example> examples() {
  const auto plain = [](std::vector<std::size_t> widths, std::size_t batch) {
    return job_of({std::move(widths)}, Optimizer::adam, batch, 1);
  };
  return {{"256 tiny", job_of({{8, 6, 4, 1}, {}, Activation::sigmoid}, Optimizer::sgd, 32, 256)},
          {"small", plain({32, 64, 64, 1}, 128)},
          {"medium", plain({64, 256, 256, 256, 1}, 256)},
          {"wide", plain({512, 1024, 1024, 1}, 512)},
          {"large batch", plain({32, 64, 64, 1}, 8192)},
          {"embeddings", embeddings_job()}};
}

std::string size_of(const gpu::Tile& tile) {
  return fmt::format("{}×{}{}", tile.rows(), tile.columns(), tile.vector > 1 ? "v" : "");
}

/// A kernel's launches in one step.
struct Use {
  std::vector<std::string> tiles;
  std::vector<std::size_t> groups;
  Workload workload;

  std::string cells() const {
    if (groups.empty()) return " | | | ";
    const auto [least, most] = std::ranges::minmax(groups);
    return fmt::format("{} | {} × {} | {:.0f} | {:.1f}", fmt::join(tiles, " "), groups.size(),
                       least == most ? std::to_string(most) : fmt::format("{}–{}", least, most),
                       workload.terms, workload.operations / workload.bytes);
  }
};

/// Keeps the order in which its keys came.
template <typename Value>
Value& entry(std::vector<std::pair<std::string, Value>>& entries, const std::string& key) {
  const auto found = std::ranges::find(entries, key, &std::pair<std::string, Value>::first);
  return (found != entries.end() ? *found : entries.emplace_back(key, Value())).second;
}

/// Takes one step on `device`, and keeps only its launches.
void take_step(MockDevice& device, const Job& job) {
  ThreadPool pool(1);
  const Dataset data(1, job.network.inputs());
  const auto backend = gpu::make_backend(device.adapter(), pool);
  const auto trainer = backend->trainer(job, data);
  device.launches.clear();
  std::vector<double> losses(job.members.size());
  trainer->run(std::vector{1.0F}, losses);
}

/// Every kernel that was compiled, by its text.
using Sources = std::map<std::string, gpu::Source>;

Sources print_launches() {
  fmt::print("| Job | Kernel |");
  for (const Card& card : cards)
    fmt::print(" {}: tiles | Launches × groups | Terms | Per byte |", card.name);
  fmt::print("\n|---|---|---|--:|--:|--:|---|--:|--:|--:|\n");
  Sources sources;
  std::size_t most_timings = 0;
  std::size_t most_kernels = 0;
  for (Example& example : examples()) {
    std::vector<std::pair<std::string, std::array<Use, cards.size()>>> uses;
    for (std::size_t card = 0; card < cards.size(); ++card) {
      MockDevice device(cards[card]);
      take_step(device, example.job);
      for (const gpu::Source& source : device.compiled) sources[source.text] = source;
      most_timings = std::max(most_timings, device.timings);
      most_kernels = std::max(most_kernels, device.compiled.size());
      for (const MockDevice::Launch& launch : device.launches) {
        Use& use = entry(uses, launch.source.name)[card];
        const gpu::Tile tile = tile_of(launch.source);
        if (tile.rows() > 0 && std::ranges::count(use.tiles, size_of(tile)) == 0)
          use.tiles.push_back(size_of(tile));
        use.groups.push_back(launch.groups);
        use.workload += workload_of(launch, device.plan);
      }
    }
    for (const auto& [kernel, use] : uses) {
      fmt::print("| {} | `{}` | {} | {} |\n", std::exchange(example.title, ""), kernel,
                 use[0].cells(), use[1].cells());
    }
  }
  fmt::print("\nNone of these jobs times more than {} ways, or compiles more than {} kernels.\n",
             most_timings, most_kernels);
  return sources;
}

/// The most of any form of a kernel, such as for each activation.
struct Resources {
  std::size_t threads = 0;
  std::array<std::size_t, cards.size()> registers{};
  std::size_t spilled = 0;
  std::size_t local = 0;
};

void print_resources(const Sources& sources) {
  std::map<std::tuple<std::string, std::size_t, std::string>, Resources> table;
  for (std::size_t card = 0; card < cards.size(); ++card) {
    // A driver for CUDA 12 rules out NVRTC 13, which has dropped compute 6.1.
    const gpu::cuda::Compiler compiler =
        gpu::cuda::choose_compiler(gpu::cuda::installed_nvrtcs(), cards[card].capability, 12090);
    if (compiler.nvrtc == nullptr) throw std::runtime_error(compiler.obstacle);
    for (const auto& [text, source] : sources) {
      const std::string log =
          gpu::cuda::compile(compiler, "cuda", source, {"--ptxas-options=-v"}).log;
      const auto raise = [&](std::size_t& most, const std::string& unit) {
        std::smatch match;
        if (std::regex_search(log, match, std::regex("(\\d+) " + unit)))
          most = std::max<std::size_t>(most, std::stoul(match[1]));
      };
      const gpu::Tile tile = tile_of(source);
      Resources& own = table[{source.name, tile.rows(), tile.rows() > 0 ? size_of(tile) : ""}];
      own.threads = source.threads;
      raise(own.registers[card], "registers");
      raise(own.spilled, "bytes spill stores");
      raise(own.local, "bytes smem");
    }
  }
  fmt::print(
      "\n| Kernel | Tile | Threads | Registers, 6.1 | 9.0 | Spilled bytes | Local bytes |\n");
  fmt::print("|---|---|--:|--:|--:|--:|--:|\n");
  for (const auto& [key, own] : table) {
    fmt::print("| `{}` | {} | {} | {} | {} | {} |\n", std::get<0>(key), std::get<2>(key),
               own.threads, fmt::join(own.registers, " | "), own.spilled, own.local);
  }
}

}  // namespace
}  // namespace sprat::test

int main() try {
  // The mock's timings are not to be kept.
  sprat::system::set_variable("SPRAT_CACHE_DIR", "");
  sprat::test::print_resources(sprat::test::print_launches());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
