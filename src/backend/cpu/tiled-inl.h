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
    const std::vector<Stage> stages = weights_.stages();
    space->all_pieces = share_of(stages, 0, 1);
    for (std::size_t rank = 0; rank < team_size; ++rank) {
      space->threads.push_back({Backward(weights_.layout(), space->slab),
                                weights_.make_scratch(rows), share_of(stages, rank, team_size)});
    }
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
    Thread& own = space.threads[team.rank];
    const std::vector<Piece>& pieces = team.size > 1 ? own.pieces : space.all_pieces;
    Lookahead lookahead(data_, cursor_, team);
    const std::uint64_t steps = cursor_.step() + schedule.size();
    UpdateClock clock = clock_;
    for (const float factor : schedule) {
      const Update update = clock.next(job_.rule, factor);
      double loss = 0;
      for (bool last = false; !last;) {
        const Share& mine = lookahead.next();
        learn_from(mine, space, own.backward, lookahead);
        team.barrier.wait();

        last = mine.slab.end == mine.batch_size;
        const PieceContext context = {
            space.slab, mine.slab.size(), mine.slab.begin == 0, last,      space.carried.data(),
            update,     own.scratch,      own.backward,         lookahead, team.size > 1};
        for (const Piece& piece : pieces) weights_.learn(piece, context);
        if (team.rank == 0) loss += total_loss(space, mine.slab.size());
        team.barrier.wait();
      }
      if (team.rank == 0) *losses++ = loss;
    }
    if (team.rank > 0 || schedule.empty()) return;
    cursor_.seek(steps);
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
  bool rounds() const override {
    return std::ranges::count(weights_.layout().methods, Method::bfloat16) > 0;
  }
  MemberState state() const override { return weights_.state(); }

  void restore(std::uint64_t steps, const MemberState& state) override {
    weights_.restore(state);
    cursor_.seek(steps);
    clock_.seek(job_.rule, steps);
  }

 private:
  struct Thread {
    Backward backward;
    PieceScratch scratch;
    std::vector<Piece> pieces;
  };

  struct Space final : Workspace {
    Space(const WeightLayout& layout, std::size_t rows) : slab(layout, rows), losses(rows) {}

    Slab slab;
    Buffer<float> losses;
    Buffer<float> carried;
    std::vector<Thread> threads;
    std::vector<Piece> all_pieces;  ///< For a member that has no team.
  };

  /// The more that the kernels prepare, or the larger the weights, the more rows go together.
  static std::size_t block_for(const WeightLayout& layout) {
    constexpr std::size_t cached_weights = 1 << 18;
    std::size_t weights = 0;
    for (std::size_t layer = 0; layer < layout.head; ++layer) {
      if (layout.methods[layer] != Method::plain) return long_block_rows;
      if (!layout.is_embedding(layer))
        weights += layout.weights[layer].rows * layout.weights[layer].columns;
    }
    return weights > cached_weights ? long_block_rows : block_rows;
  }

  static double total_loss(const Space& space, std::size_t rows) {
    Vector sum = zero();
    for (std::size_t row = 0; row < rows; row += lanes) sum = sum + load(space.losses.data() + row);
    return sum_of_lanes(sum);
  }

  /// Forward and backward.
  void learn_from(const Share& mine, Space& space, Backward& backward, Lookahead& lookahead) const {
    const WeightLayout& layout = weights_.layout();
    const DropoutContext dropout = {member_, mine.step, mine.slab.begin};
    backward.start(weights_.values(), static_cast<float>(DropoutMask(0, member_.dropout).gain));
    for (std::size_t row = mine.rows.begin; row < mine.rows.end; row += block_) {
      const Range block = {row, std::min(row + block_, mine.rows.end)};
      gather_block(layout, data_, &mine.indices[row], block, space.slab);
      for (std::size_t layer = 0; layer < layout.head; ++layer) {
        lookahead.prefetch();
        forward_hidden(layout, weights_.values(), layer, block, space.slab,
                       member_.dropout > 0 ? &dropout : nullptr, backward.rounded());
      }
      lookahead.prefetch();
      forward_head(layout, weights_.values(), block, space.slab);
      apply_loss(&mine.indices[row], block, 1 / static_cast<float>(mine.batch_size), space);
      for (std::size_t layer = layout.head; layer > 0; --layer) {
        lookahead.prefetch();
        backward.propagate(layer, block, weights_.transposed(layer));
      }
    }
  }

  /// Replaces the outputs of `rows` by their gradient.
  void apply_loss(const RowIndex* indices, Range rows, float per_row, Space& space) const {
    Slab& slab = space.slab;
    std::array<float, RowShape::most_target_columns * long_block_rows> targets;
    std::array<float, long_block_rows> shares;
    const std::size_t padded = round_up(rows.size(), lanes);
    for (std::size_t i = 0; i < padded; ++i)
      shares[i] = i < rows.size() ? data_.weight(indices[i]) * per_row : 0;
    for (std::size_t column = 0; column < data_.target_columns(); ++column) {
      for (std::size_t i = 0; i < padded; ++i)
        targets[column * padded + i] = i < rows.size() ? data_.targets(indices[i])[column] : 0;
    }
    for (std::size_t i = 0; i < rows.size(); i += lanes) {
      store(loss_({slab.at(slab.outputs, 0, rows.begin + i), slab.outputs.rows, panel_width,
                   targets.data() + i, padded},
                  load(shares.data() + i)),
            space.losses.data() + rows.begin + i);
    }
  }

  const Job& job_;
  const Member& member_;
  const Dataset& data_;
  VectorLoss loss_{*job_.network.objective};
  BatchCursor cursor_;
  UpdateClock clock_;
  TiledWeights weights_;
  std::size_t block_ = block_for(weights_.layout());
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
