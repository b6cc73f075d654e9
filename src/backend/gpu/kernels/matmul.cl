// results = table × weights, of `height` × `depth` and `depth` × `width`, for tuning and the
// benchmark. A launch makes the tiles from `first_tile` on.

KERNEL matmul(BUFFERS, uint height, uint width, uint depth, uint first_tile) {
  SHARED float tiles[TILE_FLOATS];
  const uint across = (width + TILE_COLUMNS - 1) / TILE_COLUMNS;
  const uint top = (first_tile + GROUP) / across * TILE_ROWS;
  const uint edge = (first_tile + GROUP) % across * TILE_COLUMNS;
  const struct Factor left = {table + top * depth, depth, height - top, true, 0};
  const struct Factor right = {weights + edge, width, width - edge, false, 0};
  Sums sums;
  FOR_EACH_SUM sums[i][j] = 0;
  multiply(sums, left, right, depth, tiles);
  FOR_EACH_SUM {
    if (row < left.count && column < right.count) {
      results[(top + row) * width + edge + column] = sums[i][j];
    }
  }
}
