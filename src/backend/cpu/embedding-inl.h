// The first layer of a network with embeddings: a sparse product, and its gradient.

#include <vector>

#include "backend/cpu/product-inl.h"
#include "base/buffer.h"
#include "model/layers.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// One row of the stacked tables that a row of data reads.
struct Term {
  std::uint32_t row;
  float share;
};

template <std::size_t vectors>
HWY_INLINE void add_entry(const float* entry, Vector share, Vector (&sums)[vectors]) {
  SPRAT_UNROLL
  for (std::size_t v = 0; v < vectors; ++v)
    sums[v] = hn::MulAdd(share, load(entry + v * lanes), sums[v]);
}

/// Where each embedding's rows start in the stacked tables, and its terms among a data row's terms.
/// Those of embeddings with slots come last, and each one's end at a share of 0.
struct EmbeddingPlan {
  explicit EmbeddingPlan(const std::vector<Embedding>& all) : embeddings(all) {
    for (const Embedding& embedding : all)
      fixed_terms += embedding.slots > 0 ? 0 : embedding.terms();
    terms = fixed_terms + 1;  // `split` writes a pair even for a last input that has one term.
    std::size_t fixed = 0;
    std::size_t input = 0;
    for (const Embedding& embedding : all) {
      first_row.push_back(std::exchange(rows, rows + embedding.rows));
      std::size_t& next = embedding.slots > 0 ? terms : fixed;
      first_term.push_back(std::exchange(next, next + embedding.terms()));
      if (embedding.slots > 0) slot_runs.push_back({first_term.back(), next});
      (embedding.slots > 0 ? shared_ : single_)
          .push_back(
              {static_cast<std::uint32_t>(std::exchange(input, input + embedding.inputs())),
               static_cast<std::uint32_t>(first_term.back()),
               static_cast<std::uint32_t>(first_row.back()),
               static_cast<std::int32_t>(embedding.row_at(static_cast<float>(embedding.rows))),
               embedding.interpolated ? 1.0F : 0.0F});
    }
    if (all.empty()) terms = 0;
  }

  /// As `Embedding::read`, but without a branch.
  HWY_INLINE void split(const float* HWY_RESTRICT positions, Term* HWY_RESTRICT all) const {
    for (const Source source : single_) {
      const float position = positions[source.input];
      const std::int32_t row = std::min(static_cast<std::int32_t>(position), source.last_row);
      const float rest = (position - static_cast<float>(row)) * source.interpolated;
      all[source.term] = {source.first_row + row, 1 - rest};
      all[source.term + 1] = {source.first_row + row + 1, rest};
    }
    for (std::size_t run = 0; run < shared_.size(); ++run) {
      const Source source = shared_[run];
      const float* slots = positions + source.input;
      Term* out = all + source.term;
      for (std::size_t slot = 0, end = slot_runs[run].size(); slot < end; ++slot) {
        const std::int32_t row = std::min(static_cast<std::int32_t>(slots[slot]), source.last_row);
        out[slot] = {source.first_row + row, slots[slot] - static_cast<float>(row)};
      }
    }
  }

  /// Adds the same terms of some rows to their `sums`, in the same order, without storing them.
  /// `tables` is at the first of the columns.
  template <std::size_t rows_at_once, std::size_t vectors>
  HWY_INLINE void add_terms(const float* const* positions, const float* tables, std::size_t stride,
                            Vector (&sums)[rows_at_once][vectors]) const {
    for (const Source source : single_) {
      const float* table = tables + source.first_row * stride;
      SPRAT_UNROLL
      for (std::size_t r = 0; r < rows_at_once; ++r) {
        const float position = positions[r][source.input];
        const std::int32_t row = std::min(static_cast<std::int32_t>(position), source.last_row);
        if (source.interpolated == 0) {
          add_entry(table + row * stride, splat(1), sums[r]);
          continue;
        }
        const Vector rest = splat(position - static_cast<float>(row));
        add_entry(table + row * stride, splat(1) - rest, sums[r]);
        add_entry(table + row * stride + stride, rest, sums[r]);
      }
    }
    for (std::size_t run = 0; run < shared_.size(); ++run) {
      const Source source = shared_[run];
      SPRAT_UNROLL
      for (std::size_t r = 0; r < rows_at_once; ++r) {
        for (const float slot : std::span(positions[r] + source.input, slot_runs[run].size())) {
          const std::int32_t row = std::min(static_cast<std::int32_t>(slot), source.last_row);
          if (slot == static_cast<float>(row)) break;
          add_entry(tables + (source.first_row + row) * stride,
                    splat(slot - static_cast<float>(row)), sums[r]);
        }
      }
    }
  }

  const std::vector<Embedding>& embeddings;
  std::vector<std::size_t> first_row;
  std::vector<std::size_t> first_term;
  std::vector<Range> slot_runs;
  std::size_t rows = 0;
  std::size_t fixed_terms = 0;
  std::size_t terms = 0;

 private:
  struct Source {
    std::uint32_t input;
    std::uint32_t term;
    std::uint32_t first_row;
    std::int32_t last_row;
    float interpolated;  ///< 1 or 0.
  };
  std::vector<Source> single_;
  std::vector<Source> shared_;
};

struct TermSum {
  const Term* terms;              ///< Row-major, from the slab's first row.
  const float* const* positions;  ///< Of each of the slab's rows, if it keeps no terms.
  const EmbeddingPlan& plan;
  const float* tables;
  std::size_t table_stride;
  const float* bias;
};

template <std::size_t vectors>
HWY_INLINE void add_term(const TermSum& sum, const Term& term, std::size_t column,
                         Vector (&sums)[vectors]) {
  add_entry(sum.tables + term.row * sum.table_stride + column, splat(term.share), sums);
}

/// Writes `bias + Σ share × table row` to `rows` of `out`, from `column` to the end.
template <std::size_t vectors = 8>
void sum_terms(const TermSum& sum, Range rows, float* buffer, const Matrix& out,
               std::size_t column = 0) {
  for (; column + vectors * lanes <= out.padded_columns(); column += vectors * lanes) {
    std::size_t places[vectors];
    for (std::size_t v = 0; v < vectors; ++v) places[v] = out.at(0, column + v * lanes);
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      Vector sums[vectors];
      SPRAT_UNROLL
      for (std::size_t v = 0; v < vectors; ++v) sums[v] = load(sum.bias + column + v * lanes);
      const Term* terms = sum.terms + row * sum.plan.terms;
      for (std::size_t at = 0; at < sum.plan.fixed_terms; ++at)
        add_term(sum, terms[at], column, sums);
      for (const Range run : sum.plan.slot_runs) {
        for (std::size_t at = run.begin; at < run.end && terms[at].share != 0; ++at)
          add_term(sum, terms[at], column, sums);
      }
      SPRAT_UNROLL
      for (std::size_t v = 0; v < vectors; ++v)
        store(sums[v], buffer + places[v] + row * panel_width);
    }
  }
  if constexpr (vectors > 1) sum_terms<vectors / 2>(sum, rows, buffer, out, column);
}

template <std::size_t rows_at_once, std::size_t vectors>
HWY_INLINE void sum_some_positions(const TermSum& sum, std::size_t row, std::size_t column,
                                   float* buffer, const Matrix& out) {
  Vector sums[rows_at_once][vectors];
  SPRAT_UNROLL
  for (std::size_t at = 0; at < rows_at_once * vectors; ++at)
    sums[at / vectors][at % vectors] = load(sum.bias + column + at % vectors * lanes);
  sum.plan.add_terms(sum.positions + row, sum.tables + column, sum.table_stride, sums);
  SPRAT_UNROLL
  for (std::size_t at = 0; at < rows_at_once * vectors; ++at)
    store(sums[at / vectors][at % vectors],
          buffer + out.at(row + at / vectors, column + at % vectors * lanes));
}

/// As `sum_terms`, bit for bit. One row's few sums would wait on each other, so several go
/// together.
template <std::size_t vectors = 8>
void sum_positions(const TermSum& sum, Range rows, float* buffer, const Matrix& out,
                   std::size_t column = 0) {
  constexpr std::size_t together =
      std::clamp<std::size_t>((has_32_registers ? 16 : 8) / vectors, 1, 4);
  for (; column + vectors * lanes <= out.padded_columns(); column += vectors * lanes) {
    std::size_t row = rows.begin;
    for (; row + together <= rows.end; row += together)
      sum_some_positions<together, vectors>(sum, row, column, buffer, out);
    for (; row < rows.end; ++row) sum_some_positions<1, vectors>(sum, row, column, buffer, out);
  }
  if constexpr (vectors > 1) sum_positions<vectors / 2>(sum, rows, buffer, out, column);
}

/// A slab's rows, sorted by the table row that they read. The gradient of a table row is then
/// summed in registers, which is several times as fast as adding each data row into memory.
class RowGroups {
 public:
  RowGroups(std::size_t slab, std::size_t table_rows) : ends_(table_rows + 1), readers_(slab) {}

  void sort(const EmbeddingPlan& plan, std::size_t embedding, const Term* terms,
            std::size_t count) {
    interpolated_ = plan.embeddings[embedding].interpolated;
    table_rows_ = plan.embeddings[embedding].rows;
    const std::size_t first = plan.first_row[embedding];
    terms += plan.first_term[embedding];
    std::fill_n(ends_.data(), table_rows_ + 1, 0);
    for (std::size_t row = 0; row < count; ++row) ++ends_[terms[row * plan.terms].row - first + 1];
    for (std::size_t group = 1; group < table_rows_; ++group) ends_[group] += ends_[group - 1];
    for (std::size_t row = 0; row < count; ++row) {
      const Term* term = terms + row * plan.terms;
      readers_[ends_[term->row - first]++] = {static_cast<std::uint32_t>(row * panel_width),
                                              interpolated_ ? term[1].share : 0};
    }
  }

  /// Writes the table's gradient, row-major, given that of the layer's outputs.
  void gradient(const float* buffer, const Matrix& deltas, float* out) const {
    if (interpolated_) {
      sum_groups<true, has_32_registers ? 8 : 4>(buffer, deltas, out, 0);
    } else {
      sum_groups<false, 8>(buffer, deltas, out, 0);
    }
  }

 private:
  struct Reader {
    std::uint32_t offset;  ///< Of its row within a panel.
    float next_share;
  };

  template <bool interpolated, std::size_t vectors>
  void sum_groups(const float* buffer, const Matrix& deltas, float* out, std::size_t column) const {
    const std::size_t stride = deltas.padded_columns();
    for (; column + vectors * lanes <= stride; column += vectors * lanes) {
      const float* sources[vectors];
      Vector next[vectors];  // The part of a group's sum that belongs to the row after its own.
      SPRAT_UNROLL
      for (std::size_t v = 0; v < vectors; ++v) {
        sources[v] = buffer + deltas.at(0, column + v * lanes);
        next[v] = zero();
      }
      const Reader* reader = readers_.data();
      for (std::size_t group = 0; group < table_rows_; ++group) {
        Vector sums[vectors];
        SPRAT_UNROLL
        for (std::size_t v = 0; v < vectors; ++v) {
          sums[v] = next[v];
          next[v] = zero();
        }
        for (const Reader* end = readers_.data() + ends_[group]; reader < end; ++reader) {
          const Vector share = splat(reader->next_share);
          SPRAT_UNROLL
          for (std::size_t v = 0; v < vectors; ++v) {
            const Vector delta = load(sources[v] + reader->offset);
            sums[v] = sums[v] + delta;
            if constexpr (interpolated) next[v] = hn::MulAdd(share, delta, next[v]);
          }
        }
        SPRAT_UNROLL
        for (std::size_t v = 0; v < vectors; ++v)
          store(sums[v] - next[v], out + group * stride + column + v * lanes);
      }
    }
    if constexpr (vectors > 1) sum_groups<interpolated, vectors / 2>(buffer, deltas, out, column);
  }

  Buffer<std::uint32_t> ends_;
  Buffer<Reader> readers_;
  std::size_t table_rows_ = 0;
  bool interpolated_ = false;
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
