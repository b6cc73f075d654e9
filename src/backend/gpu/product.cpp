#include "backend/gpu/product.h"

#include <fmt/core.h>

#include <algorithm>

#include "backend/gpu/tuner.h"

namespace sprat::gpu {
namespace {

/// A part of `product` that takes each multiprocessor about a millisecond at most.
Product part_to_time(Product product, const Limits& limits) {
  product.depth = std::min<std::size_t>(product.depth, 1024);
  while (product.products() > 1e8 * static_cast<double>(limits.units)) {
    std::size_t& longer = product.height > product.width ? product.height : product.width;
    longer /= 2;
  }
  return product;
}

}  // namespace

std::vector<Launch> Product::launches(Session& session, Tile tile, const Buffers& buffers,
                                      std::size_t most_groups) const {
  const Kernel* kernel = session.kernel(matmul_source(tile));
  std::vector<Launch> list;
  for (std::size_t first = 0; first < groups(tile); first += list.back().groups) {
    list.push_back({kernel,
                    std::min(most_groups, groups(tile) - first),
                    buffers,
                    {word(height), word(width), word(depth), word(first)}});
  }
  return list;
}

TileSpeed quickest_tile(Session& session, Product product, std::vector<Tile> tiles) {
  const Product part = part_to_time(product, session.limits());
  const auto expected = [&](Tile tile) {
    return estimate(session.limits(), tile, static_cast<double>(part.depth), part.groups(tile));
  };
  std::ranges::stable_sort(tiles, {}, expected);
  Tuning best = {{{tiles.front()}}, expected(tiles.front())};
  // Each would have to be compiled.
  std::erase_if(tiles, [&](Tile tile) { return expected(tile) > 2 * best.seconds; });

  const auto tune = [&]() -> std::optional<Tuning> {
    ScratchArrays scratch(session);
    const Buffers buffers = {.table = scratch.zeros(part.height * part.depth),
                             .weights = scratch.zeros(part.depth * part.width),
                             .results = scratch.zeros(part.height * part.width)};
    if (!scratch.complete()) return std::nullopt;
    const auto launches = [&](const Runs& runs) {
      return part.launches(session, runs.front().tile, buffers);
    };
    Tuner tuner(session, best, launches);
    for (const Tile tile : std::span(tiles).subspan(1)) tuner.consider({{tile}});
    return tuner.best();
  };
  if (tiles.size() > 1) {
    std::string work = fmt::format("{} {} {}\n", part.height, part.width, part.depth);
    for (const Tile tile : tiles) work += matmul_source(tile).text;
    best = remembered(session, work, tune).value_or(best);
  }
  return {best.runs.front().tile, part.products() / best.seconds};
}

}  // namespace sprat::gpu
