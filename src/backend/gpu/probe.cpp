#include "backend/gpu/probe.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>

#include "base/language.h"
#include "base/stopwatch.h"
#include "system/files.h"

namespace sprat::gpu {
namespace {

/// Below this a step is a matter of latency, whatever the tile.
constexpr double least_probed_products = 1e7;
constexpr Sampling effort = {.sample_seconds = 0.004, .samples = 3, .patience = 1};

/// A modest card's figures.
TileSpeed guess(Tile tile, const Limits& limits) {
  const auto products = static_cast<double>(tile.rows() * tile.columns());
  return {tile, 5e-6, products / 4e10, products / 6e10, limits.units};
}

/// Seconds for one launch, over enough of them that the wait's own delay does not count.
double time_product(Session& session, Tile tile, const Product& product) {
  const Launch launch = product.launches(session, tile, SIZE_MAX).front();
  const auto repeat = [&](std::size_t times) {
    for (; times > 0; --times) session.queue().launch(launch);
    session.queue().fence()->wait();
  };
  const auto clock = [start = std::chrono::steady_clock::now()] {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  return sprat::measure(repeat, effort, clock).seconds;
}

/// Nothing if the device has too little memory just now.
std::optional<TileSpeed> measure(Session& session, Tile tile) {
  constexpr std::size_t depth = 512;
  // Enough groups on each multiprocessor to hide latency.
  constexpr std::size_t crowd = 8;
  const std::size_t units = session.limits().units;
  const std::size_t height = units * tile.rows();
  const std::size_t width = crowd * tile.columns();
  const std::size_t words =
      std::max(std::max(height, depth) * std::max(width, depth), crowd * depth * tile.rows());
  if (words > session.free_words() / 3) return std::nullopt;
  const std::array<Array, 3> arrays = {session.allocate(words, tr_later("the probe")),
                                       session.allocate(words, tr_later("the probe")),
                                       session.allocate(words, tr_later("the probe"))};
  for (const Array& array : arrays) session.fill(array, {0, words}, 0);
  const auto time = [&](std::size_t rows, std::size_t columns, std::size_t terms) {
    return time_product(session, tile, {arrays[0], arrays[1], arrays[2], rows, columns, terms});
  };
  const double launch = time(1, 1, 1);
  const auto per_term = [&](std::size_t rows, std::size_t columns, std::size_t terms) {
    const double seconds = time(rows, columns, terms);
    return std::max(seconds - launch, seconds / 2) / static_cast<double>(terms);
  };
  // A group alone gets as many terms as the crowd has in all, or the host would set the pace.
  return TileSpeed{tile, launch, per_term(tile.rows(), tile.columns(), crowd * depth),
                   per_term(height, width, depth) / crowd, units};
}

TileSpeed remembered(Session& session, Tile tile) {
  const Device& device = session.device();
  const std::string key =
      fmt::format("speed\n{}\n{}\n{}", device.name, device.driver, matmul_source(tile).text);
  TileSpeed speed;
  if (const auto bytes = system::read_cached(key); bytes && bytes->size() == sizeof speed) {
    std::memcpy(&speed, bytes->data(), sizeof speed);
    return speed;
  }
  const std::optional<TileSpeed> measured = measure(session, tile);
  if (!measured) return guess(tile, session.limits());
  speed = *measured;
  system::write_cached(key, {reinterpret_cast<const char*>(&speed), sizeof speed});
  return speed;
}

}  // namespace

std::vector<TileSpeed> tile_speeds(Session& session, double products) {
  const Limits& limits = session.limits();
  const std::optional<Tile>& forced = session.overrides().tile;
  if (forced || products < least_probed_products)
    return {guess(forced.value_or(modest_tile), limits)};
  if (!session.speeds().empty()) return session.speeds();
  std::vector<TileSpeed> speeds;
  for (const Tile tile : all_tiles) {
    if (tile.threads() <= limits.group_size) speeds.push_back(remembered(session, tile));
  }
  return session.speeds() = speeds;
}

std::vector<Launch> Product::launches(Session& session, Tile tile, std::size_t most_groups) const {
  const Kernel* kernel = session.kernel(matmul_source(tile));
  const std::size_t groups = divide_up(height, tile.rows()) * divide_up(width, tile.columns());
  std::vector<Launch> list;
  for (std::size_t first = 0; first < groups; first += list.back().groups) {
    list.push_back({kernel,
                    std::min(most_groups, groups - first),
                    {.table = a.get(), .weights = b.get(), .results = c.get()},
                    {word(height), word(width), word(depth), word(first)}});
  }
  return list;
}

}  // namespace sprat::gpu
