// The tiled engine's way back: the gradients of a layer's inputs, and of its weights.

#include <algorithm>
#include <memory>
#include <optional>

#include "backend/cpu/subset_sums-inl.h"
#include "backend/cpu/tiled_forward-inl.h"
#include "base/function_ref.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

/// A rectangle of a layer's weights. Its sides start at multiples of `mask_bits`.
struct Rectangle {
  Range rows;
  Range columns;
};

/// One thread's part in a slab's backward pass.
class Backward {
 public:
  /// Takes the gradient of `rows` of the panel of weights at `column`, laid out as they are.
  using Use = FunctionRef<void(Range rows, std::size_t column, float* gradient)>;

  Backward(const WeightLayout& layout, Slab& slab) : layout_(layout), slab_(slab) {
    std::size_t inputs = 0;
    std::size_t outputs = 0;
    std::size_t depth = 0;
    for (std::size_t layer = 0; layer < layout.head; ++layer) {
      const Matrix& weight = layout.weights[layer];
      if (layout.methods[layer] == Method::plain && !layout.can_skip(layer, weight.rows)) continue;
      inputs = std::max(inputs, std::min(weight.rows, long_block_rows));
      outputs = std::max(outputs, std::min(weight.columns, long_block_rows));
      if (layout.methods[layer] == Method::bfloat16)
        depth = std::max({depth, weight.rows, weight.columns, slab.outputs.columns});
    }
    Arena arena;
    head_ = arena.row_major(1, layout.chain.widths[layout.head]);
    gradient_ = arena.panels(std::max(inputs, mask_bits), panel_width);
    turned_gradient_ = arena.panels(outputs, inputs);
    turned_deltas_ = arena.panels(outputs, slab.outputs.columns);
    buffer_ = Buffer<float>(arena.size());
    turned_masks_ = Buffer<Mask>(long_block_rows * divide_up(slab.outputs.columns, mask_bits));
    if (depth > 0) rounded_ = make_bfloat16_product(long_block_rows, depth);
  }

  Bfloat16Product* rounded() const { return rounded_.get(); }

  /// Before each slab. It copies the head's weights, which another thread may update before this
  /// one has finished with them.
  void start(const float* weights, float dropout_gain) {
    gain_ = dropout_gain;
    const Matrix& head = layout_.weights[layout_.head];
    for (std::size_t column = 0; column < head.columns; column += lanes)
      store(load(weights + head.at(0, column)) * splat(gain_), &buffer_[head_.offset + column]);
  }

  /// From the gradient of a layer's outputs to that of the sums before its inputs. `weight` is
  /// outputs × inputs.
  void propagate(std::size_t layer, Range rows, ConstPanels weight) {
    const Matrix& deltas = slab_.deltas[layer];
    const Panels result = slab_.from(deltas);
    const std::size_t depth = layout_.chain.widths[layer + 1];
    const Epilogue slopes = layout_.is_relu() ? Epilogue{Finish::gate, nullptr,
                                                         slab_.at(slab_.values[layer], 0, 0), gain_}
                                              : Epilogue{Finish::multiply};
    if (layer == layout_.head) {
      if (layout_.methods[layer - 1] == Method::subset_sums) return;  // They need only its factors.
      for (std::size_t column = 0; column < deltas.columns; column += panel_width) {
        float* part = result.at(rows.begin, column);
        multiply_transposed(slab_.from(slab_.outputs), rows,
                            {nullptr, 0, weight.at(0, column), panel_width, depth, part,
                             deltas.block(0, column), slopes.from(column, part - result.data)});
      }
      return;
    }
    const Pattern pattern = slab_.pattern(layer + 1);
    if (layout_.methods[layer] == Method::subset_sums) {
      return multiply_subsets({pattern, slab_.from(slab_.outputs), head_.in(buffer_.data()), weight,
                               result, rows, depth, deltas.columns, slopes});
    }
    LeftFactor(slab_.from(slab_.deltas[layer + 1], rows.begin),
               layout_.can_skip(layer, deltas.columns) ? pattern.from(rows.begin, 0) : Pattern(),
               rows.size(), depth, rounded_for(layer))
        .multiply(weight, deltas.columns, result.from(rows.begin, 0),
                  slopes.from(0, rows.begin * panel_width));
  }

  /// This and the next sum over the slab's first `count` rows. It writes whole vectors.
  void bias_gradient(std::size_t layer, std::size_t count, float* gradient) const {
    const Matrix& bias = layout_.biases[layer];
    if (layer == layout_.head) {
      std::fill_n(gradient, bias.row_stride, 0.0F);
      for (std::size_t output = 0; output < bias.columns; ++output) {
        Vector sum = zero();
        for (std::size_t row = 0; row < count; row += lanes)
          sum = sum + load(slab_.at(slab_.outputs, output, row));
        gradient[output] = sum_of_lanes(sum);
      }
      return;
    }
    for (std::size_t column = 0; column < bias.columns; column += panel_width) {
      const std::size_t width = bias.block(0, column).width;
      if (layout_.methods[layer] == Method::subset_sums) {
        sum_open_rows(slab_.at(slab_.values[layer + 1], 0, column), count, width,
                      slab_.from(slab_.outputs), &buffer_[head_.offset + column],
                      gradient + column);
      } else {
        sum_rows(slab_.at(slab_.deltas[layer + 1], 0, column), count, width, gradient + column);
      }
    }
  }

  void weight_gradient(std::size_t layer, Rectangle part, std::size_t count, Use use) {
    for (std::size_t first = part.columns.begin; first < part.columns.end;
         first += long_block_rows) {
      const Rectangle block = {part.rows,
                               {first, std::min(first + long_block_rows, part.columns.end)}};
      const bool turned =
          layout_.methods[layer] != Method::plain ||
          (layout_.can_skip(layer, part.rows.size()) &&
           slab_.pattern(layer + 1).from(0, first).is_sparse(count, block.columns.size()));
      turned ? turned_gradient(layer, block, count, use) : dense_gradient(layer, block, count, use);
    }
  }

 private:
  Bfloat16Product* rounded_for(std::size_t layer) const {
    return layout_.methods[layer] == Method::bfloat16 ? rounded() : nullptr;
  }

  void dense_gradient(std::size_t layer, Rectangle part, std::size_t count, Use use) {
    const Matrix& weight = layout_.weights[layer];
    float* gradient = &buffer_[gradient_.offset];
    for (std::size_t first = part.rows.begin; first < part.rows.end; first += mask_bits) {
      const Range rows = {first, std::min(first + mask_bits, part.rows.end)};
      for (std::size_t column = part.columns.begin; column < part.columns.end;
           column += panel_width) {
        const Block block = weight.block(rows.size(), column);
        if (layer == layout_.head) {
          multiply<false>({slab_.at(slab_.outputs, first, 0), slab_.outputs.panel_stride,
                           slab_.at(slab_.values[layer], 0, column), panel_width, count, gradient,
                           block});
          // Padding units have activations too. Their weights must stay 0, or they would learn.
          for (std::size_t spare = weight.columns - column; spare < block.width; ++spare) {
            for (std::size_t row = 0; row < block.rows; ++row)
              gradient[row * panel_width + spare] = 0;
          }
        } else {
          multiply_transposed(slab_.from(slab_.values[layer]), rows,
                              {nullptr, 0, slab_.at(slab_.deltas[layer + 1], 0, column),
                               panel_width, count, gradient, block});
        }
        use(rows, column, gradient);
      }
    }
  }

  /// As the transpose of `transpose(deltas) × inputs`, which puts the deltas on the left.
  void turned_gradient(std::size_t layer, Rectangle part, std::size_t count, Use use) {
    const std::size_t outputs = round_up(part.columns.size(), lanes);
    Pattern pattern;
    const bool by_subsets = layout_.methods[layer] == Method::subset_sums;
    if (by_subsets || layout_.can_skip(layer, layout_.weights[layer].rows)) {
      pattern = {turned_masks_.data(), long_block_rows};
      transpose(slab_.pattern(layer + 1).from(0, part.columns.begin), count, outputs, pattern);
    }
    std::optional<LeftFactor> deltas;
    if (!by_subsets) {
      const Panels turned = turned_deltas_.in(buffer_.data());
      transpose(slab_.from(slab_.deltas[layer + 1], 0, part.columns.begin), count, outputs, turned);
      deltas.emplace(turned, pattern, outputs, count, rounded_for(layer));
    }

    const Panels turned = turned_gradient_.in(buffer_.data());
    const Panels gradient = gradient_.in(buffer_.data());
    const std::size_t step = rounded_for(layer) != nullptr ? long_block_rows : long_block_rows / 2;
    for (std::size_t first = part.rows.begin; first < part.rows.end; first += step) {
      const Range rows = {first, std::min(first + step, part.rows.end)};
      const ConstPanels inputs = slab_.from(slab_.values[layer], 0, first);
      if (by_subsets) {
        multiply_subsets({pattern,
                          head_.in(buffer_.data()).from(0, part.columns.begin),
                          slab_.from(slab_.outputs),
                          inputs,
                          turned,
                          {0, outputs},
                          count,
                          rows.size()});
      } else {
        deltas->multiply(inputs, rows.size(), turned, {});
      }
      for (std::size_t done = 0; done < outputs; done += panel_width) {
        transpose(turned.from(done, 0), std::min(panel_width, outputs - done), rows.size(),
                  gradient);
        use(rows, part.columns.begin + done, gradient.data);
      }
    }
  }

  const WeightLayout& layout_;
  Slab& slab_;
  float gain_ = 1;
  Matrix head_;  ///< Its first output's weights, times the gain.
  Matrix gradient_;
  Matrix turned_gradient_;
  Matrix turned_deltas_;
  Buffer<float> buffer_;
  Buffer<Mask> turned_masks_;
  std::unique_ptr<Bfloat16Product> rounded_;
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
