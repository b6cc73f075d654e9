#include "backend/cpu/pieces.h"

namespace sprat::cpu {
namespace {

/// Adds `next` to `piece` if they make a rectangle.
bool join(Piece& piece, const Piece& next) {
  if (piece.kind != Piece::Kind::weights || next.kind != piece.kind || next.index != piece.index)
    return false;
  const bool below = piece.columns == next.columns && piece.rows.end == next.rows.begin;
  const bool beside = piece.rows == next.rows && piece.columns.end == next.columns.begin;
  if (!below && !beside) return false;
  piece.rows.end = next.rows.end;
  piece.columns.end = next.columns.end;
  return true;
}

}  // namespace

std::vector<Piece> share_of(std::span<const Stage> stages, std::size_t rank, std::size_t threads) {
  std::vector<Piece> mine;
  for (const Stage& stage : stages) {
    // A stage of few pieces leaves some threads out, so the next one leaves out others.
    rank = (rank + 1) % threads;
    double total = 0;
    for (const Piece& piece : stage) total += piece.cost;
    double before = 0;
    for (const Piece& piece : stage) {
      const double middle = (before + piece.cost / 2) / total;
      before += piece.cost;
      if (static_cast<std::size_t>(middle * static_cast<double>(threads)) != rank) continue;
      mine.push_back(piece);
      while (mine.size() > 1 && join(mine[mine.size() - 2], mine.back())) mine.pop_back();
    }
  }
  return mine;
}

}  // namespace sprat::cpu
