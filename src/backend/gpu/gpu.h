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

/// A group of `side` × `side` threads, each of which holds `span` × `span` sums. `span` ≤ `side`.
struct Tile {
  std::size_t side = 0;
  std::size_t span = 0;

  constexpr std::size_t size() const { return side * span; }
  constexpr std::size_t threads() const { return side * side; }
  bool operator==(const Tile&) const = default;
};

/// Every usable device can run this one.
inline constexpr Tile modest_tile = {8, 4};
inline constexpr std::array all_tiles = {modest_tile, Tile{16, 2}, Tile{16, 4}, Tile{16, 8}};

enum class Path {
  group,  ///< A group for each member, where the network fits in local memory.
  tiled,
};

/// Takes the place of the back end's own choices, for tests.
struct Overrides {
  std::optional<Path> path;
  std::optional<Tile> tile;
  std::optional<bool> fused;  ///< All stages of a pass in one launch, or each in its own.
  std::optional<std::size_t> slab;
  std::optional<std::size_t> block;  ///< Streams the table, in blocks of this many steps.
};

/// `adapter` must be usable, and `pool` must outlive the back end.
std::unique_ptr<Backend> make_backend(const Adapter& adapter, ThreadPool& pool,
                                      const Overrides& overrides = {});

}  // namespace sprat::gpu
