// The GPU back end's front header. The rest of this folder is private. docs/gpu.md describes it.
#pragma once

#include <array>
#include <functional>

#include "backend/backend.h"
#include "base/thread_pool.h"

namespace sprat::gpu {

class Queue;

struct Limits {
  std::size_t largest_buffer = 0;
  std::size_t local_bytes = 0;
  std::size_t group_size = 0;
  std::size_t units = 0;  ///< Multiprocessors, each of which runs whole groups.
};

/// A device, or a driver's reason for having none.
struct Adapter {
  Device device;
  Limits limits;
  std::function<std::unique_ptr<Queue>(const Device&)> open;  ///< If the device is usable.
  bool integrated = false;                                    ///< It shares the host's memory.
};

/// Each loads its driver, and has at least one entry.
std::vector<Adapter> cuda_adapters();
std::vector<Adapter> opencl_adapters();

/// The part of a product that one group makes. All but `row_span` are powers of two, and each
/// thread has at least four of the values that are staged for either factor.
struct Tile {
  std::size_t down = 0;  ///< The group is `down` × `across` threads.
  std::size_t across = 0;
  std::size_t row_span = 0;  ///< Each holds `row_span` × `column_span` sums.
  std::size_t column_span = 0;
  std::size_t depth = 0;   ///< The terms that are in local memory at a time.
  std::size_t vector = 1;  ///< The terms to a load from global memory, where they allow it: 1 or 4.

  constexpr Tile with_vectors() const { return {down, across, row_span, column_span, depth, 4}; }
  constexpr std::size_t rows() const { return down * row_span; }
  constexpr std::size_t columns() const { return across * column_span; }
  constexpr std::size_t threads() const { return down * across; }
  bool operator==(const Tile&) const = default;
};

/// Every usable device can run this one.
inline constexpr Tile modest_tile = {8, 16, 2, 2, 64};
/// On an H100, no other tile that was tried is much faster for any stage.
inline constexpr std::array all_tiles = {modest_tile, Tile{16, 16, 2, 4, 64},
                                         Tile{16, 16, 4, 4, 32}, Tile{16, 16, 8, 8, 16}};

enum class Path {
  group,  ///< A group for each member, where the network fits in local memory.
  tiled,
};

/// Takes the place of the back end's own choices, for tests.
struct Overrides {
  std::optional<Path> path;
  std::optional<Tile> tile;
  std::optional<bool> fused;            ///< All stages of a pass in one launch, or each in its own.
  std::optional<std::size_t> slab;      ///< On the general path, the terms to a slice of a sum.
  std::optional<std::size_t> slice;     ///< The rows of a slab that one group sums.
  std::optional<std::size_t> block;     ///< Streams the table, in blocks of this many steps.
  std::optional<std::size_t> transfer;  ///< The most words to a copy or a fill.
};

/// `adapter` must be usable, and `pool` must outlive the back end.
std::unique_ptr<Backend> make_backend(const Adapter& adapter, ThreadPool& pool,
                                      const Overrides& overrides = {});

}  // namespace sprat::gpu
