// The engine for narrow networks, whose layers would leave most of a vector empty. The batch lies
// across the lanes instead, a chunk of rows at a time, and everything stays in the first cache.

#include <algorithm>
#include <memory>
#include <vector>

#include "backend/cpu/engine.h"
#include "backend/cpu/gather-inl.h"
#include "backend/cpu/loss-inl.h"
#include "backend/cpu/optimizer-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// `out[o] = bias[o] + Σ weight[i × down + o × across] × in[i]`, times `out[o]` itself if there is
/// no bias. Each `in[i]` and `out[o]` is a chunk.
template <std::size_t outputs>
HWY_INLINE void mix_chunks(const float* in, std::size_t inputs, const float* weight,
                           std::size_t down, std::size_t across, const float* bias, float* out) {
  Vector sums[outputs][chunk_vectors];
  SPRAT_UNROLL
  for (std::size_t o = 0; o < outputs; ++o) {
    SPRAT_UNROLL
    for (Vector& sum : sums[o]) sum = bias != nullptr ? splat(bias[o]) : zero();
  }
  for (std::size_t i = 0; i < inputs; ++i, in += chunk_rows, weight += down) {
    Vector factors[outputs];
    SPRAT_UNROLL
    for (std::size_t o = 0; o < outputs; ++o) factors[o] = splat(weight[o * across]);
    SPRAT_UNROLL
    for (std::size_t v = 0; v < chunk_vectors; ++v) {
      const Vector input = load(in + v * lanes);
      SPRAT_UNROLL
      for (std::size_t o = 0; o < outputs; ++o)
        sums[o][v] = hn::MulAdd(factors[o], input, sums[o][v]);
    }
  }
  SPRAT_UNROLL
  for (std::size_t o = 0; o < outputs; ++o) {
    SPRAT_UNROLL
    for (std::size_t v = 0; v < chunk_vectors; ++v) {
      float* to = out + o * chunk_rows + v * lanes;
      store(bias != nullptr ? sums[o][v] : sums[o][v] * load(to), to);
    }
  }
}

/// Takes as many outputs at once as half of the registers hold. A few would wait on their own sums.
template <std::size_t group = (has_32_registers ? 16 : 8) / chunk_vectors>
HWY_INLINE void mix_layer(const float* in, std::size_t inputs, const float* weight,
                          std::size_t down, std::size_t across, const float* bias, float* out,
                          std::size_t outputs, std::size_t first = 0) {
  for (; first + group <= outputs; first += group) {
    mix_chunks<group>(in, inputs, weight + first * across, down, across,
                      bias != nullptr ? bias + first : nullptr, out + first * chunk_rows);
  }
  if constexpr (group > 1) {
    if (first < outputs)
      mix_layer<group - 1>(in, inputs, weight, down, across, bias, out, outputs, first);
  }
}

/// Each weight's and bias's gradient over a chunk, as a vector whose lanes are yet to be summed.
template <bool accumulate, std::size_t outputs>
HWY_INLINE void correlate_chunks(const float* in, std::size_t inputs, const float* deltas,
                                 float* partials, std::size_t row_length) {
  Vector delta[outputs][chunk_vectors];
  SPRAT_UNROLL
  for (std::size_t o = 0; o < outputs; ++o) {
    SPRAT_UNROLL
    for (std::size_t v = 0; v < chunk_vectors; ++v)
      delta[o][v] = load(deltas + o * chunk_rows + v * lanes);
  }
  for (std::size_t i = 0; i < inputs; ++i, in += chunk_rows, partials += row_length * lanes) {
    Vector input[chunk_vectors];
    SPRAT_UNROLL
    for (std::size_t v = 0; v < chunk_vectors; ++v) input[v] = load(in + v * lanes);
    SPRAT_UNROLL
    for (std::size_t o = 0; o < outputs; ++o) {
      Vector sum = accumulate ? hn::MulAdd(input[0], delta[o][0], load(partials + o * lanes))
                              : input[0] * delta[o][0];
      SPRAT_UNROLL
      for (std::size_t v = 1; v < chunk_vectors; ++v) sum = hn::MulAdd(input[v], delta[o][v], sum);
      store(sum, partials + o * lanes);
    }
  }
  SPRAT_UNROLL
  for (std::size_t o = 0; o < outputs; ++o) {
    Vector sum = accumulate ? delta[o][0] + load(partials + o * lanes) : delta[o][0];
    SPRAT_UNROLL
    for (std::size_t v = 1; v < chunk_vectors; ++v) sum = sum + delta[o][v];
    store(sum, partials + o * lanes);
  }
}

template <bool accumulate, std::size_t group = (has_32_registers ? 16 : 8) / chunk_vectors>
HWY_INLINE void correlate_layer(const float* in, std::size_t inputs, const float* deltas,
                                std::size_t outputs, float* partials, std::size_t first = 0) {
  for (; first + group <= outputs; first += group) {
    correlate_chunks<accumulate, group>(in, inputs, deltas + first * chunk_rows,
                                        partials + first * lanes, outputs);
  }
  if constexpr (group > 1) {
    if (first < outputs)
      correlate_layer<accumulate, group - 1>(in, inputs, deltas, outputs, partials, first);
  }
}

class NarrowLearner final : public Learner {
 public:
  NarrowLearner(const Job& job, const Member& member, const Dataset& data)
      : job_(job), member_(member), data_(data), cursor_(job, member) {
    std::size_t count = 0;
    std::size_t input = 0;
    for (const LayerShape& shape : job.network.shapes()) {
      layers_.push_back(
          {shape.inputs, shape.outputs, count, input * chunk_rows, chunks_ * chunk_rows});
      count += shape.weights() + shape.outputs;
      input = std::exchange(chunks_, chunks_ + shape.outputs);
    }

    variables_ = Variables(round_up(count, lanes));
    rates_ = Buffer<float>(variables_.values.size());
    decays_ = Buffer<float>(variables_.values.size());
    for (std::size_t layer = 0; layer < layers_.size(); ++layer) {
      place(member.start[layer].weight, member.rates[layer].weight, layers_[layer].weight);
      place(member.start[layer].bias, member.rates[layer].bias, layers_[layer].bias());
    }
  }

  std::unique_ptr<Workspace> make_workspace(std::size_t /*team_size*/) const override {
    auto space = std::make_unique<Space>();
    space->rows = Buffer<float>(round_up(data_.stride(), strip_width) * chunk_rows);
    space->coming = Buffer<float>(space->rows.size());
    space->values = Buffer<float>(chunks_ * chunk_rows);
    space->deltas = Buffer<float>(chunks_ * chunk_rows);
    space->partials = Buffer<float>(variables_.values.size() * lanes);
    space->gradient = Buffer<float>(variables_.values.size());
    return space;
  }

  std::size_t useful_threads() const override { return 1; }

  void run(std::span<const float> schedule, double* losses, Workspace& workspace,
           const Team& /*team*/) override {
    auto& space = static_cast<Space&>(workspace);
    RowQueue queue(cursor_,
                   schedule.size() * std::min(job_.batch_size, member_.rows.size()) + chunk_rows);
    gather_chunk(data_, queue.take(), space.coming.data());
    for (const float factor : schedule) {
      const std::size_t size = cursor_.size();
      const Update update = clock_.next(job_.rule, factor);
      double loss = 0;
      // Sums run over a slab at most, so that a huge batch loses no precision.
      for (std::size_t first = 0; first < size; first += slab_rows) {
        const std::size_t end = std::min(first + slab_rows, size);
        Vector slab_loss =
            learn_from<false>({first, std::min(first + chunk_rows, end)}, queue, space);
        for (std::size_t at = first + chunk_rows; at < end; at += chunk_rows) {
          slab_loss =
              slab_loss + learn_from<true>({at, std::min(at + chunk_rows, end)}, queue, space);
        }
        loss += sum_of_lanes(slab_loss);
        learn_from_partials(space, first > 0, end == size, update);
      }
      *losses++ = loss;
      cursor_.advance();
    }
  }

  Parameters parameters() const override {
    return unflatten(variables_.values.data(), job_.network.shapes());
  }

  Engine engine() const override { return Engine::narrow; }

  MemberState state() const override {
    const auto unpadded = [count = variable_count(job_)](const Buffer<float>& buffer) {
      return std::vector<float>(buffer.data(), buffer.data() + count);
    };
    return {unpadded(variables_.values), unpadded(variables_.means), unpadded(variables_.squares)};
  }

  void restore(std::uint64_t steps, const MemberState& state) override {
    std::copy(state.values.begin(), state.values.end(), variables_.values.data());
    std::copy(state.means.begin(), state.means.end(), variables_.means.data());
    std::copy(state.squares.begin(), state.squares.end(), variables_.squares.data());
    cursor_.seek(steps);
    clock_.seek(job_.rule, steps);
  }

 private:
  /// A layer's sizes, its offset among the variables, and those of its chunks.
  struct Layer {
    std::size_t inputs;
    std::size_t outputs;
    std::size_t weight;
    std::size_t in;
    std::size_t out;

    std::size_t bias() const { return weight + inputs * outputs; }
  };

  struct Space final : Workspace {
    Buffer<float> rows;    ///< A chunk for each column of the dataset.
    Buffer<float> coming;  ///< The same, of the next rows.
    Buffer<float> values;
    Buffer<float> deltas;  ///< Slopes on the way forward.
    Buffer<float> partials;
    Buffer<float> gradient;
  };

  void place(const std::vector<float>& start, const Rate& rate, std::size_t offset) {
    std::copy(start.begin(), start.end(), variables_.values.data() + offset);
    std::fill_n(rates_.data() + offset, start.size(), static_cast<float>(rate.step));
    std::fill_n(decays_.data() + offset, start.size(), static_cast<float>(rate.decay));
  }

  /// Forward and backward over `part` of the batch. Returns its share of the loss, across lanes.
  template <bool accumulate>
  HWY_INLINE Vector learn_from(Range part, RowQueue& queue, Space& space) {
    float* values = space.values.data();
    float* deltas = space.deltas.data();
    const float* weights = variables_.values.data();

    std::swap(space.rows, space.coming);
    const float* inputs = space.rows.data();

    const std::size_t last = layers_.size() - 1;
    for (std::size_t index = 0; index <= last; ++index) {
      const Layer& layer = layers_[index];
      float* out = (index == last ? deltas : values) + layer.out;
      mix_layer(index == 0 ? inputs : values + layer.in, layer.inputs, weights + layer.weight,
                layer.outputs, 1, weights + layer.bias(), out, layer.outputs);
      if (index == last) break;
      const Block block = {layer.outputs, chunk_rows, chunk_rows};
      activate_block(activation_, out, deltas + layer.out, block);
      if (member_.dropout > 0) {
        drop_block({member_.layer_seed(cursor_.step(), index), member_.dropout},
                   {part.begin * layer.outputs, 1, layer.outputs}, out, deltas + layer.out, block);
      }
    }

    const float* targets = inputs + data_.inputs() * chunk_rows;
    const float* row_weights = targets + data_.target_columns() * chunk_rows;
    const Vector per_row = splat(1 / static_cast<float>(cursor_.size()));
    Vector loss = zero();
    for (std::size_t at = 0; at < chunk_rows; at += lanes) {
      const auto real =
          hn::Iota(Floats(), static_cast<float>(at)) < splat(static_cast<float>(part.size()));
      const Vector share = hn::IfThenElseZero(real, load(row_weights + at) * per_row);
      loss = loss + loss_({deltas + layers_[last].out + at, layers_[last].outputs, chunk_rows,
                           targets + at, chunk_rows},
                          share);
    }
    // The loss is one long chain, which leaves the processor free for this.
    gather_chunk(data_, queue.take(), space.coming.data());

    for (std::size_t index = last + 1; index-- > 0;) {
      const Layer& layer = layers_[index];
      if (index > 0) {
        mix_layer(deltas + layer.out, layer.outputs, weights + layer.weight, 1, layer.outputs,
                  nullptr, deltas + layer.in, layer.inputs);
      }
      correlate_layer<accumulate>(index == 0 ? inputs : values + layer.in, layer.inputs,
                                  deltas + layer.out, layer.outputs,
                                  space.partials.data() + layer.weight * lanes);
    }
    return loss;
  }

  /// Sums them across their lanes, and applies the gradient if that `completes` the batch.
  HWY_INLINE void learn_from_partials(Space& space, bool accumulate, bool completes,
                                      const Update& rule) {
    const float* partials = space.partials.data();
    float* carried = space.gradient.data();
    float* values = variables_.values.data();
    float* means = variables_.means.data();
    float* squares = variables_.squares.data();
    const float* rates = rates_.data();
    const float* decays = decays_.data();
    for (std::size_t at = 0, size = rates_.size(); at < size; at += lanes) {
      Vector group[lanes];
      SPRAT_UNROLL
      for (std::size_t i = 0; i < lanes; ++i, partials += lanes) group[i] = load(partials);
      Vector gradient = sum_each(group);
      if (accumulate) gradient = gradient + load(carried + at);
      if (completes) {
        rule.apply(gradient, load(rates + at), load(decays + at), values + at, means + at,
                   squares + at);
      } else {
        store(gradient, carried + at);
      }
    }
  }

  const Job& job_;
  const Member& member_;
  const Dataset& data_;
  VectorLoss loss_{*job_.network.objective};
  Activation activation_ = job_.network.chain().activation;
  BatchCursor cursor_;
  UpdateClock clock_;
  std::vector<Layer> layers_;
  std::size_t chunks_ = 0;
  Variables variables_;
  Buffer<float> rates_;
  Buffer<float> decays_;
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
