// Each kernel's program: its constants, the parts of kernels/ that it uses, and itself.
#pragma once

#include <array>
#include <cstddef>

#include "backend/gpu/drivers/driver.h"
#include "backend/job.h"

namespace sprat::gpu {

/// The part of an embedding's table that one group of `scatter` sums. A number's rows fit in one.
inline constexpr std::size_t piece_rows = 72;
/// Its columns are 2 to this power. A short table has local memory for twice as many.
std::size_t piece_column_bits(std::size_t table_rows);
/// For the products with a basis: a number's coefficients fit in its rows. A scale's gradient is
/// summed tile by tile, so this tile may not depend on a measurement.
inline constexpr Tile basis_tile = {8, 16, 5, 4, 32};

struct GroupShape {
  std::size_t threads = 0;
  std::size_t chunk = 0;  ///< Rows at a time. At most `threads`.
};

/// The local memory that `group_source` declares.
double group_local_bytes(const Network& network, std::size_t chunk);

Source group_source(const Network& network, Optimizer optimizer, GroupShape shape);

// These read the network's shape from the plan, so one compilation serves every table.
Source pass_source(Tile tile, const Network& network);
Source update_source(Tile tile, Optimizer optimizer);
Source scatter_source();
Source reduce_source(Optimizer optimizer);
Source coefficients_source(Optimizer optimizer);
Source expand_source(Optimizer optimizer);
Source mean_source();
Source average_source();
Source fill_source();
Source matmul_source(Tile tile);
/// Serves every graph. Only the `modest_tile`'s may be given sums of a formula.
Source general_source(Tile tile);

}  // namespace sprat::gpu
