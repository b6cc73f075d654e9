// A matrix product on its own: its launches, and the tile that suits its shape.
#pragma once

#include <vector>

#include "backend/gpu/session.h"

namespace sprat::gpu {

/// `results` = `table` × `weights`, of `height` × `depth` and `depth` × `width`.
struct Product {
  std::size_t height;
  std::size_t width;
  std::size_t depth;

  double products() const {
    return static_cast<double>(height * width) * static_cast<double>(depth);
  }
  std::size_t groups(Tile tile) const {
    return divide_up(height, tile.rows()) * divide_up(width, tile.columns());
  }
  std::vector<Launch> launches(Session& session, Tile tile, const Buffers& buffers,
                               std::size_t most_groups = SIZE_MAX) const;
};

struct TileSpeed {
  Tile tile;
  double products_per_second = 0;
};

/// Times `tiles` on `product`, or on as much of it as fills the device. The result is cached.
TileSpeed quickest_tile(Session& session, Product product, std::vector<Tile> tiles);

}  // namespace sprat::gpu
