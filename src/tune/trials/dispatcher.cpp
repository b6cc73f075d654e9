#include "tune/trials/dispatcher.h"

#include <algorithm>

#include "train/recipe.h"

namespace sprat::tuning {
namespace {

/// More than this would only cost memory on a CPU.
constexpr std::size_t most_members_on_cpu = 20;
constexpr std::size_t most_members_on_gpu = 256;
/// Batches for each worker, so that none waits long for the last.
constexpr double batches_per_worker = 4;

bool can_share_a_job(const Request& first, const Request& second) {
  const Recipe& own = first.entry.recipe;
  Recipe other = second.entry.recipe;
  other.lr = own.lr;
  other.weight_decay = own.weight_decay;
  other.dropout = own.dropout;
  other.selection = own.selection;
  return first.steps == second.steps && own == other;
}

}  // namespace

double step_work(const training::Prepared& prepared, const Recipe& recipe) {
  const Network network = training::network_of(prepared, recipe);
  // The factors are fitted to the CPU's engine. A looked-up row is slower than a product.
  double row = 3 * network.products_per_row();
  for (const std::size_t width : recipe.hidden) row += 40 * static_cast<double>(width);
  double tables = 0;
  double unread = 0;  // A step leaves most rows of a large table alone.
  for (const Embedding& embedding : network.embeddings()) {
    const std::size_t terms = embedding.interpolated ? std::min(recipe.waves, embedding.rows) : 0;
    const std::size_t reads = recipe.batch_size * embedding.inputs();
    tables +=
        static_cast<double>(2 * embedding.rows * terms + (embedding.slots > 0 ? 4 : 16) * reads);
    unread += static_cast<double>(embedding.rows - std::min(embedding.rows, reads));
  }
  return static_cast<double>(recipe.batch_size) * row +
         (tables - 20 * unread) * static_cast<double>(recipe.hidden.front()) +
         20 * network.parameter_count();
}

std::vector<Dispatcher::Pack> Dispatcher::pack(std::span<const Request> requests) const {
  double longest = 0;
  for (const Request& request : requests) longest += request.seconds;
  if (capacity_.workers > 1) longest /= batches_per_worker * static_cast<double>(capacity_.workers);
  const std::size_t most_members = capacity_.gpu ? most_members_on_gpu : most_members_on_cpu;

  std::vector<Pack> packs;
  for (std::size_t index = 0; index < requests.size(); ++index) {
    const Request& request = requests[index];
    const std::size_t members = request.entry.splits.size();
    auto open = std::ranges::find_if(packs, [&](const Pack& pack) {
      return pack.members + members <= most_members &&
             pack.weights + request.weights <= most_weights_ &&
             (capacity_.workers == 1 || pack.seconds + request.seconds <= longest) &&
             can_share_a_job(requests[pack.requests.front()], request);
    });
    Pack& pack = open != packs.end() ? *open : packs.emplace_back();
    pack.requests.push_back(index);
    pack.members += members;
    pack.weights += request.weights;
    pack.seconds += request.seconds;
  }
  std::ranges::stable_sort(packs, std::greater(), &Pack::seconds);
  return packs;
}

double Dispatcher::duration(std::span<const Request> requests) const {
  std::vector<double> seconds;
  seconds.reserve(requests.size());
  for (const Request& request : requests) seconds.push_back(request.seconds);
  std::ranges::sort(seconds, std::greater());
  std::vector<double> busy(capacity_.workers);
  for (const double next : seconds) *std::ranges::min_element(busy) += next;
  return std::ranges::max(busy);
}

void Dispatcher::run(std::span<const Request> requests, std::optional<double> deadline,
                     FunctionRef<void(std::size_t, Response)> finished) {
  if (requests.empty()) return;
  const std::vector<Pack> packs = pack(requests);
  std::vector<TrialBatch> batches;
  for (const Pack& pack : packs) {
    TrialBatch& batch = batches.emplace_back();
    batch.steps = requests[pack.requests.front()].steps;
    for (const std::size_t index : pack.requests) batch.entries.push_back(requests[index].entry);
  }
  const auto unpack = [&](std::size_t batch, BatchResult result) {
    for (std::size_t entry = 0; entry < result.entries.size(); ++entry) {
      const auto members = static_cast<double>(batches[batch].entries[entry].splits.size());
      finished(packs[batch].requests[entry],
               {runs_of(std::move(result.entries[entry])),
                static_cast<double>(result.steps) / static_cast<double>(batches[batch].steps),
                result.seconds * members / static_cast<double>(packs[batch].members)});
    }
  };
  runner_.run(batches, deadline, unpack, waiting_);
}

}  // namespace sprat::tuning
