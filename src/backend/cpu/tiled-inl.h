// The engine for wide networks. A step has two phases, and a team meets after each: first its
// threads share the rows, forward and backward; then they share the weights, gradient and update.
// No sum is ever split between threads, so their number cannot change the result.

#include <algorithm>
#include <memory>
#include <vector>

#include "backend/cpu/loss-inl.h"
#include "backend/cpu/tiled_update-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

class TiledLearner final : public Learner {
 public:
  TiledLearner(const Job& job, const Member& member, const Dataset& data)
      : job_(job), member_(member), data_(data), cursor_(job, member), weights_(job, member) {}

  std::unique_ptr<Workspace> make_workspace(std::size_t team_size) const override {
    const std::size_t rows = round_up(std::min(job_.batch_size, slab_rows), row_unit);
    auto space = std::make_unique<Space>(weights_.layout(), rows);
    if (job_.batch_size > slab_rows) space->carried = Buffer<float>(weights_.size());
    for (std::size_t rank = 0; rank < team_size; ++rank)
      space->scratch.push_back(weights_.make_scratch(rows));
    return space;
  }

  std::size_t useful_threads() const override {
    // Below this many products for each thread, the meetings cost more than sharing saves.
    constexpr double least_share = 4e5;
    const std::size_t rows = std::min({job_.batch_size, slab_rows, member_.rows.size()});
    const double shares = job_.network.products_per_row() * static_cast<double>(rows) / least_share;
    return std::max<std::size_t>(1, std::min(static_cast<std::size_t>(shares), rows / row_unit));
  }

  void run(std::span<const float> schedule, double* losses, Workspace& workspace,
           const Team& team) override {
    auto& space = static_cast<Space&>(workspace);
    const std::span<const Piece> pieces = my_pieces(team);
    BatchCursor cursor = cursor_;
    UpdateClock clock = clock_;
    for (const float factor : schedule) {
      const Update update = clock.next(job_.rule, factor);
      double loss = 0;
      for (std::size_t first = 0; first < cursor.size(); first += slab_rows) {
        const std::size_t rows = std::min(slab_rows, cursor.size() - first);
        const Range units = share(divide_up(rows, row_unit), team.rank, team.size);
        const std::size_t end = std::min(units.end * row_unit, rows);
        learn_from(cursor, first, {std::min(units.begin * row_unit, end), end}, space);
        team.barrier.wait();

        const PieceContext context = {space.slab,
                                      rows,
                                      first == 0,
                                      first + rows == cursor.size(),
                                      space.carried.data(),
                                      update,
                                      space.scratch[team.rank]};
        for (const Piece& piece : pieces) weights_.learn(piece, context);
        if (team.rank == 0) loss += total_loss(space, rows);
        team.barrier.wait();
      }
      if (team.rank == 0) *losses++ = loss;
      cursor.advance();
    }
    if (team.rank > 0 || schedule.empty()) return;
    cursor_ = cursor;
    clock_ = clock;
  }

  Parameters parameters() const override {
    const std::vector<Placement> places = weights_.layout().placements();
    Parameters result(places.size() / 2);
    for (std::size_t at = 0; at < places.size(); ++at) {
      std::vector<float>& values = at % 2 == 0 ? result[at / 2].weight : result[at / 2].bias;
      values.resize(places[at].size());
      places[at].unpack(weights_.values(), values.data());
    }
    return result;
  }

  Engine engine() const override { return Engine::tiled; }
  MemberState state() const override { return weights_.state(); }

  void restore(std::uint64_t steps, const MemberState& state) override {
    weights_.restore(state);
    cursor_.seek(steps);
    clock_.seek(job_.rule, steps);
  }

 private:
  /// Threads share rows in whole cache lines of the head's outputs.
  static constexpr std::size_t row_unit = 16;

  struct Space final : Workspace {
    Space(const WeightLayout& layout, std::size_t rows) : slab(layout, rows), losses(rows) {}

    Slab slab;
    Buffer<float> losses;
    Buffer<float> carried;
    std::vector<PieceScratch> scratch;
  };

  /// A run of pieces with this thread's share of the cost. It is the same at every step, so the
  /// optimiser's memory of them stays in this core's cache.
  std::span<const Piece> my_pieces(const Team& team) const {
    const std::vector<Piece>& pieces = weights_.pieces();
    double total = 0;
    for (const Piece& piece : pieces) total += piece.cost;
    Range mine;
    double before = 0;
    for (const Piece& piece : pieces) {
      const auto owner = static_cast<std::size_t>((before + piece.cost / 2) / total *
                                                  static_cast<double>(team.size));
      mine.begin += owner < team.rank ? 1 : 0;
      mine.end += owner <= team.rank ? 1 : 0;
      before += piece.cost;
    }
    return {pieces.data() + mine.begin, mine.size()};
  }

  static double total_loss(const Space& space, std::size_t rows) {
    Vector sum = zero();
    for (std::size_t row = 0; row < rows; row += lanes) sum = sum + load(space.losses.data() + row);
    return sum_of_lanes(sum);
  }

  /// Forward and backward over `rows` of the slab that starts at row `first` of the batch.
  void learn_from(const BatchCursor& cursor, std::size_t first, Range rows, Space& space) const {
    std::array<RowIndex, slab_rows> indices;
    cursor.fill({first + rows.begin, first + rows.end}, indices.data() + rows.begin);
    prefetch_rows(data_, indices.data() + rows.begin, std::min(block_rows, rows.size()));
    for (std::size_t row = rows.begin; row < rows.end; row += block_rows) {
      const Range block = {row, std::min(row + block_rows, rows.end)};
      gather_block(weights_.layout(), data_, indices.data() + row, block, space.slab);
      prefetch_rows(data_, indices.data() + block.end, std::min(block_rows, rows.end - block.end));
      learn_from_block(cursor, first, block, indices.data() + row, space);
    }
  }

  void learn_from_block(const BatchCursor& cursor, std::size_t first, Range rows,
                        const RowIndex* indices, Space& space) const {
    const WeightLayout& layout = weights_.layout();
    Slab& slab = space.slab;
    std::array<float, RowShape::most_target_columns * block_rows> targets{};
    std::array<float, block_rows> shares{};
    const float per_row = 1 / static_cast<float>(cursor.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      targets[i] = data_.target(indices[i]);
      shares[i] = data_.weight(indices[i]) * per_row;
    }
    for (std::size_t column = 1; column < data_.target_columns(); ++column) {
      for (std::size_t i = 0; i < rows.size(); ++i)
        targets[column * block_rows + i] = data_.targets(indices[i])[column];
    }

    const DropoutContext dropout = {member_, cursor.step(), first};
    forward_block(layout, weights_.values(), rows, slab, member_.dropout > 0 ? &dropout : nullptr);
    for (std::size_t i = 0; i < rows.size(); i += lanes) {
      store(loss_({slab.at(slab.outputs, 0, rows.begin + i), slab.outputs.rows, panel_width,
                   targets.data() + i, block_rows},
                  load(shares.data() + i)),
            space.losses.data() + rows.begin + i);
    }
    for (std::size_t layer = layout.head; layer > 0; --layer) backward(layer, rows, slab);
  }

  /// From the gradient of a layer's outputs to that of the sums before its inputs.
  void backward(std::size_t layer, Range rows, Slab& slab) const {
    const WeightLayout& layout = weights_.layout();
    const Matrix& deltas = slab.deltas[layer];
    std::size_t column = 0;
    if (layer < layout.head) {
      const Matrix& next = slab.deltas[layer + 1];
      for (const std::size_t sparse =
               slab.sparse_columns(layer + 1, rows, {0, next.columns}, deltas.columns);
           column < sparse; column += group_width) {
        multiply_sparse<false>(
            {slab.at(next, rows.begin, 0), next.panel_stride, slab.pattern(layer + 1, rows.begin),
             weights_.transposed_panel(layer, column), weights_.transposed_panel_stride(layer),
             next.columns, slab.at(deltas, rows.begin, column), deltas.panel_stride, rows.size(),
             Finish::multiply});
      }
    }
    for (; column < deltas.columns; column += panel_width) {
      Product product = {nullptr,
                         0,
                         nullptr,
                         panel_width,
                         layout.chain.widths[layer + 1],
                         slab.at(deltas, rows.begin, column),
                         deltas.block(rows.size(), column),
                         Finish::multiply};
      if (layer == layout.head) {
        product.b = weights_.values() + layout.weights[layer].at(0, column);
        multiply_transposed(slab.buffer.data(), slab.outputs, rows, product);
      } else {
        product.a = slab.at(slab.deltas[layer + 1], rows.begin, 0);
        product.a_stride = slab.deltas[layer + 1].panel_stride;
        product.b = weights_.transposed_panel(layer, column);
        multiply<false>(product);
      }
    }
  }

  const Job& job_;
  const Member& member_;
  const Dataset& data_;
  VectorLoss loss_{*job_.network.objective};
  BatchCursor cursor_;
  UpdateClock clock_;
  TiledWeights weights_;
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
