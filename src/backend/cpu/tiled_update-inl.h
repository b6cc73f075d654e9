// The tiled engine's weights, cut into pieces that are each updated on their own: a piece's
// gradient is formed, applied and forgotten while it is in the first cache.

#include <algorithm>
#include <optional>
#include <vector>

#include "backend/cpu/lookahead-inl.h"
#include "backend/cpu/pieces.h"
#include "backend/cpu/sparse_table-inl.h"
#include "backend/cpu/tiled_backward-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// One thread's buffers for a piece.
struct PieceScratch {
  Buffer<float> gradient;
  Buffer<float> table_gradient;
  RowGroups groups;
};

/// A slab whose backward pass is done, and its place in the batch.
struct PieceContext {
  Slab& slab;
  std::size_t rows;
  bool first;
  bool last;
  float* carried;  ///< The earlier slabs' gradients, at the variables' offsets.
  const Update& update;
  PieceScratch& scratch;
  Backward& backward;
  Lookahead& lookahead;
  bool shared;  ///< By a team.
};

class TiledWeights {
 public:
  TiledWeights(const Job& job, const Member& member)
      : job_(job), member_(member), layout_(job.network, &job) {
    Arena arena = layout_.arena;
    Arena constants;
    for (std::size_t embedding = 0; embedding < job.bases.size(); ++embedding) {
      const Basis& basis = job.bases[embedding];
      if (basis.is_sparse()) {
        Matrix own = layout_.weights[0];
        own.offset = table_offset(embedding);
        own.rows = basis.terms;
        tables_.push_back({own, arena.row_major(1, 1)});
        tables_.back().sparse.emplace(job, member, embedding, own);
        continue;
      }
      const std::size_t rows = basis.values.empty() ? 0 : layout_.chain.embeddings[embedding].rows;
      tables_.push_back({arena.row_major(basis.terms, layout_.chain.widths[1]),
                         arena.row_major(1, 1), constants.row_major(rows, basis.terms),
                         constants.row_major(basis.terms, rows)});
    }
    for (std::size_t layer = 0; layer < layout_.head; ++layer) {
      const Matrix& weight = layout_.weights[layer];
      transposes_.push_back(layer == 0 ? Matrix() : constants.panels(weight.columns, weight.rows));
    }
    variables_ = Variables(arena.size());
    derived_ = working_buffer(constants.size());
    load_start();
  }

  const WeightLayout& layout() const { return layout_; }
  const float* values() const { return variables_.values.data(); }
  std::size_t size() const { return variables_.values.size(); }

  /// A layer's weights as outputs × inputs, for the backward pass. Not the first layer's.
  ConstPanels transposed(std::size_t layer) const {
    return layer == layout_.head ? layout_.weights[layer].in(values())
                                 : transposes_[layer].in(derived_.data());
  }

  /// A network with embeddings is one stage, since a table may cost more than all the rest.
  std::vector<Stage> stages() const {
    std::vector<Stage> stages(tables_.empty() ? layout_.head + 1 : 1);
    for (std::size_t layer = 0; layer <= layout_.head; ++layer) {
      Stage& stage = stages[tables_.empty() ? layer : 0];
      const auto outputs = static_cast<double>(layout_.chain.widths[layer + 1]);
      stage.push_back({Piece::Kind::biases, layer, 2 * outputs});
      if (!layout_.is_embedding(layer)) {
        cut_weights(layer, stage);
        continue;
      }
      for (std::size_t embedding = 0; embedding < tables_.size(); ++embedding) {
        const auto inputs = static_cast<double>(layout_.chain.embeddings[embedding].inputs());
        stage.push_back({Piece::Kind::embedding, embedding, 5 * inputs * outputs});
      }
    }
    return stages;
  }

  PieceScratch make_scratch(std::size_t slab) const {
    std::size_t rows = 0;
    for (std::size_t embedding = 0; embedding < tables_.size(); ++embedding) {
      if (tables_[embedding].sparse) continue;
      rows =
          std::max({rows, layout_.chain.embeddings[embedding].rows, job_.bases[embedding].terms});
    }
    const std::size_t table = rows * layout_.biases[0].row_stride;
    std::size_t largest = table;
    for (const Matrix& bias : layout_.biases) largest = std::max(largest, bias.row_stride);
    return {Buffer<float>(largest), Buffer<float>(table), RowGroups(slab, rows)};
  }

  MemberState state() const {
    return {unpacked(variables_.values), unpacked(variables_.means), unpacked(variables_.squares)};
  }

  void restore(const MemberState& state) {
    set_values(state.values);
    pack_into(variables_.means, state.means);
    pack_into(variables_.squares, state.squares);
  }

  void learn(const Piece& piece, const PieceContext& context) {
    context.lookahead.prefetch();
    switch (piece.kind) {
      case Piece::Kind::weights: return learn_weights(piece, context);
      case Piece::Kind::biases: return learn_biases(piece.index, context);
      case Piece::Kind::embedding: return learn_embedding(piece.index, context);
    }
  }

 private:
  /// What stands behind an embedding's table. The two bases are constants, and lie in `derived_`.
  struct Table {
    Matrix coefficients;
    Matrix scale;
    Matrix basis;
    Matrix transposed_basis;
    std::optional<SparseTable> sparse;  ///< Its coefficients are then the table itself.
  };

  std::size_t table_offset(std::size_t embedding) const {
    return layout_.weights[0].at(layout_.embeddings.first_row[embedding], 0);
  }

  /// In the order of a `MemberState`, where coefficients stand for the embeddings' tables.
  std::vector<Placement> state_placements() const {
    const std::vector<Placement> layers = layout_.placements();
    std::vector<Placement> list;
    list.reserve(2 * tables_.size() + layers.size());
    for (const Table& table : tables_) list.push_back({table.coefficients});
    list.insert(list.end(), layers.begin() + (tables_.empty() ? 0 : 1), layers.end());
    for (const Table& table : tables_) list.push_back({table.scale});
    return list;
  }

  std::vector<float> unpacked(const Buffer<float>& buffer) const {
    std::vector<float> flat(variable_count(job_));
    float* next = flat.data();
    for (const Placement& place : state_placements())
      place.unpack(buffer.data(), std::exchange(next, next + place.size()));
    return flat;
  }

  void pack_into(Buffer<float>& buffer, const std::vector<float>& flat) const {
    const float* next = flat.data();
    for (const Placement& place : state_placements())
      place.pack(std::exchange(next, next + place.size()), buffer.data());
  }

  /// Also makes all that is derived from them.
  void set_values(const std::vector<float>& flat) {
    pack_into(variables_.values, flat);
    for (std::size_t layer = 1; layer < layout_.head; ++layer) {
      const Matrix& weight = layout_.weights[layer];
      transpose(weight.in(values()), weight.rows, weight.columns,
                transposes_[layer].in(derived_.data()));
    }
    for (std::size_t embedding = 0; embedding < tables_.size(); ++embedding) build_table(embedding);
  }

  void load_start() {
    for (std::size_t embedding = 0; embedding < tables_.size(); ++embedding) {
      const Table& table = tables_[embedding];
      const Basis& basis = job_.bases[embedding];
      Placement{table.basis}.pack(basis.values.data(), derived_.data());
      Placement{table.transposed_basis, true}.pack(basis.values.data(), derived_.data());
    }
    set_values(starting_values(job_, member_));
  }

  /// In the order that lets neighbours share what their kernel prepares: a table of some inputs'
  /// subset sums, or else some outputs' deltas.
  void cut_weights(std::size_t layer, Stage& stage) const {
    const Matrix& weight = layout_.weights[layer];
    const bool by_rows = layout_.methods[layer] == Method::subset_sums;
    const bool skips = !by_rows && layout_.can_skip(layer, weight.rows);
    const std::size_t height = skips ? sparse_width() : mask_bits;
    const std::size_t down = divide_up(weight.rows, height);
    const std::size_t across = divide_up(weight.columns, mask_bits);
    for (std::size_t at = 0; at < down * across; ++at) {
      const std::size_t row = (by_rows ? at / across : at % down) * height;
      const std::size_t column = (by_rows ? at % across : at / down) * mask_bits;
      const Range rows = {row, std::min(row + height, weight.rows)};
      const Range columns = {column, std::min(column + mask_bits, weight.columns)};
      const std::size_t area = std::max(rows.size(), tile_rows) * round_up(columns.size(), lanes);
      stage.push_back({Piece::Kind::weights, layer, static_cast<double>(area), rows, columns});
    }
  }

  /// Adds the earlier slabs' gradients to this one's. True if that completes the batch.
  static bool complete(float* gradient, std::size_t offset, const Block& block,
                       const PieceContext& context) {
    if (context.first && context.last) return true;
    float* carried = context.carried + offset;
    for (std::size_t row = 0; row < block.rows; ++row) {
      for (std::size_t at = row * block.stride; at < row * block.stride + block.width;
           at += lanes) {
        const Vector sum =
            context.first ? load(gradient + at) : load(gradient + at) + load(carried + at);
        store(sum, (context.last ? gradient : carried) + at);
      }
    }
    return context.last;
  }

  void learn_weights(const Piece& piece, const PieceContext& context) {
    context.backward.weight_gradient(piece.index, {piece.rows, piece.columns}, context.rows,
                                     [&](Range rows, std::size_t column, float* gradient) {
                                       update_panel(piece.index, rows, column, context, gradient);
                                     });
  }

  void update_panel(std::size_t layer, Range rows, std::size_t column, const PieceContext& context,
                    float* gradient) {
    const Matrix& weight = layout_.weights[layer];
    const Block block = weight.block(rows.size(), column);
    const std::size_t offset = weight.at(rows.begin, column);
    context.lookahead.prefetch();
    if (!complete(gradient, offset, block, context)) return;
    context.update.apply(gradient, member_.rates[layer].weight, variables_, offset, block);
    if (layer > 0 && layer < layout_.head) {
      transpose(weight.in(values()).from(rows.begin, column), block.rows, block.width,
                transposes_[layer].in(derived_.data()).from(column, rows.begin), context.shared);
    }
  }

  void learn_biases(std::size_t layer, const PieceContext& context) {
    const Matrix& bias = layout_.biases[layer];
    float* gradient = context.scratch.gradient.data();
    context.backward.bias_gradient(layer, context.rows, gradient);
    const Block block = {1, bias.row_stride, bias.row_stride};
    if (!complete(gradient, bias.offset, block, context)) return;
    context.update.apply(gradient, member_.rates[layer].bias, variables_, bias.offset, block);
  }

  void learn_embedding(std::size_t embedding, const PieceContext& context) {
    Table& table = tables_[embedding];
    if (table.sparse) {
      table.sparse->add(layout_.embeddings, context.slab, context.rows);
      if (context.last) table.sparse->apply(context.update, variables_);
      return;
    }
    PieceScratch& scratch = context.scratch;
    const Matrix& coefficients = table.coefficients;
    const Block block = {coefficients.rows, coefficients.row_stride, coefficients.row_stride};
    float* gradient = scratch.gradient.data();
    const bool identity = table.basis.rows == 0;
    scratch.groups.sort(layout_.embeddings, embedding, context.slab.terms.data(), context.rows);
    scratch.groups.gradient(context.slab.buffer.data(), context.slab.deltas[1],
                            identity ? gradient : scratch.table_gradient.data());
    if (!identity) change_basis(table.basis, scratch.table_gradient.data(), gradient);
    if (!complete(gradient, coefficients.offset, block, context)) return;

    const float* current = values() + coefficients.offset;
    const Vector scale = splat(values()[table.scale.offset]);
    Vector scale_gradient = zero();
    for (std::size_t at = 0; at < block.rows * block.stride; at += lanes) {
      scale_gradient = hn::MulAdd(load(gradient + at), load(current + at), scale_gradient);
      store(load(gradient + at) * scale, gradient + at);
    }
    context.update.apply(gradient, member_.rates[0].weight, variables_, coefficients.offset, block);
    learn_scale(table, scale_gradient, context);
    build_table(embedding);
  }

  void learn_scale(const Table& table, Vector parts, const PieceContext& context) {
    float* gradient = context.scratch.gradient.data();
    store(zero(), gradient);
    gradient[0] = sum_of_lanes(parts);
    context.update.apply(gradient, member_.scale_rate, variables_, table.scale.offset,
                         {1, lanes, lanes});
  }

  /// `out = transpose(basis) × in`, where `in` and `out` are row-major and as wide as the tables.
  void change_basis(const Matrix& basis, const float* in, float* out) const {
    const Matrix& tables = layout_.weights[0];
    for (std::size_t column = 0; column < tables.columns; column += panel_width) {
      multiply<true>({derived_.data() + basis.offset, basis.row_stride, in + column,
                      tables.row_stride, basis.rows, out + column,
                      tables.block(basis.columns, column)});
    }
  }

  void build_table(std::size_t embedding) {
    const Table& table = tables_[embedding];
    if (table.sparse) return;
    const Matrix& tables = layout_.weights[0];
    float* out = variables_.values.data() + table_offset(embedding);
    const float* unscaled = values() + table.coefficients.offset;
    if (table.basis.rows > 0) {
      change_basis(table.transposed_basis, unscaled, out);
      unscaled = out;
    }
    const Vector scale = splat(values()[table.scale.offset]);
    const std::size_t size = layout_.chain.embeddings[embedding].rows * tables.row_stride;
    for (std::size_t at = 0; at < size; at += lanes) store(load(unscaled + at) * scale, out + at);
  }

  const Job& job_;
  const Member& member_;
  WeightLayout layout_;
  std::vector<Table> tables_;
  std::vector<Matrix> transposes_;
  Variables variables_;
  Buffer<float> derived_;
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
