#include "backend/cpu/pieces.h"

#include <gmock/gmock.h>

#include <array>

namespace sprat::cpu {
namespace {

Stage grid(std::size_t layer, std::size_t down, std::size_t across) {
  Stage stage;
  for (std::size_t at = 0; at < down * across; ++at) {
    stage.push_back(
        {Piece::Kind::weights, layer, 1, {at % down, at % down + 1}, {at / down, at / down + 1}});
  }
  return stage;
}

TEST(Pieces, EachWeightHasOneOwnerAndEachThreadItsShareOfALayer) {
  const std::vector<Stage> stages = {grid(0, 4, 6), grid(1, 4, 6)};
  for (std::size_t threads = 1; threads < 30; ++threads) {
    std::vector<int> owners(48);
    for (std::size_t rank = 0; rank < threads; ++rank) {
      std::size_t areas[2] = {};
      for (const Piece& piece : share_of(stages, rank, threads)) {
        areas[piece.index] += piece.rows.size() * piece.columns.size();
        for (std::size_t row = piece.rows.begin; row < piece.rows.end; ++row) {
          for (std::size_t column = piece.columns.begin; column < piece.columns.end; ++column)
            ++owners[piece.index * 24 + row * 6 + column];
        }
      }
      EXPECT_THAT(areas, testing::Each(testing::Le(divide_up(24, threads)))) << threads;
    }
    EXPECT_THAT(owners, testing::Each(1)) << threads;
  }
}

TEST(Pieces, NeighboursAreJoined) {
  const std::vector<Piece> half = share_of(std::array{grid(0, 4, 6)}, 0, 2);
  ASSERT_EQ(half.size(), 1);
  EXPECT_EQ(half[0].rows.size(), 4);
  EXPECT_EQ(half[0].columns.size(), 3);
}

}  // namespace
}  // namespace sprat::cpu
