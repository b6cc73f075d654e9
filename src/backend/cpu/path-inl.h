// Integrated gradients. The points of one path are the rows of a tile.

#include <vector>

#include "backend/cpu/engine.h"
#include "backend/cpu/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace sprat::cpu::HWY_NAMESPACE {

class TiledPath final : public PathIntegrator {
 public:
  TiledPath(const Network& network, const Parameters& parameters)
      : activation_(network.chain().activation) {
    Arena weights;
    for (const LayerShape& shape : network.shapes()) {
      const bool first = layers_.empty();  // Its sums are given.
      const std::size_t inputs = first ? 0 : shape.inputs;
      layers_.push_back({weights.panels(inputs, shape.outputs),
                         weights.panels(shape.outputs, inputs), weights.row_major(1, shape.outputs),
                         space_.panels(points, shape.outputs),
                         space_.panels(points, shape.outputs)});
    }
    weights_ = Buffer<float>(weights.size());
    for (std::size_t index = 1; index < layers_.size(); ++index) {
      const Layer& layer = layers_[index];
      Placement{layer.weight}.pack(parameters[index].weight.data(), weights_.data());
      Placement{layer.transposed, true}.pack(parameters[index].weight.data(), weights_.data());
      Placement{layer.bias}.pack(parameters[index].bias.data(), weights_.data());
    }
  }

  std::unique_ptr<Workspace> make_workspace() const override {
    return std::unique_ptr<Workspace>(new Space(space_.size(), layers_.back().values.columns));
  }

  void integrate(const float* from, const float* to, Link link, float* gradient,
                 Workspace& workspace) const override {
    auto& space = static_cast<Space&>(workspace);
    float* buffer = space.buffer.data();
    const Layer& first = layers_.front();
    for (std::size_t point = 0; point < points; ++point) {
      const float share = static_cast<float>(point) / segments;
      for (std::size_t unit = 0; unit < first.values.columns; ++unit)
        buffer[first.values.at(point, unit)] = from[unit] + share * (to[unit] - from[unit]);
    }
    for (std::size_t index = 1; index < layers_.size(); ++index) {
      const Layer& layer = layers_[index];
      activate_path(layers_[index - 1], buffer);
      product(layers_[index - 1].values, layer.weight, &layer.bias, layer.values, points, buffer);
    }
    apply(link, space);
    for (std::size_t index = layers_.size() - 1; index > 0; --index) {
      product(layers_[index].slopes, layers_[index].transposed, nullptr, layers_[index - 1].slopes,
              segments, buffer);
    }
    for (std::size_t unit = 0; unit < first.values.columns; ++unit) {
      float sum = 0;
      for (std::size_t segment = 0; segment < segments; ++segment)
        sum += buffer[first.slopes.at(segment, unit)];
      gradient[unit] = sum / segments;
    }
  }

 private:
  static constexpr std::size_t points = segments + 1;

  struct Layer {
    Matrix weight;
    Matrix transposed;
    Matrix bias;
    Matrix values;  ///< At each point.
    Matrix slopes;  ///< On each segment, until the backward pass makes gradients of them.
  };

  struct Space final : Workspace {
    Space(std::size_t floats, std::size_t outputs) : buffer(floats), ends((points + 1) * outputs) {}
    Buffer<float> buffer;
    Buffer<float> ends;
  };

  /// Without a bias, the result multiplies what `out` holds.
  void product(const Matrix& in, const Matrix& weight, const Matrix* bias, const Matrix& out,
               std::size_t rows, float* buffer) const {
    for (std::size_t column = 0; column < out.columns; column += panel_width) {
      multiply<false>({buffer + in.offset, in.panel_stride, weights_.data() + weight.at(0, column),
                       panel_width, in.columns, buffer + out.at(0, column), out.block(rows, column),
                       bias != nullptr ? Epilogue{.bias = weights_.data() + bias->offset + column}
                                       : Epilogue{Finish::multiply}});
    }
  }

  void activate_path(const Layer& layer, float* buffer) const {
    for (std::size_t column = 0; column < layer.values.columns; column += panel_width) {
      const Block block = layer.values.block(points, column);
      float* values = buffer + layer.values.at(0, column);
      float* slopes = buffer + layer.slopes.at(0, column);
      float sums[points * panel_width];
      std::copy_n(values, points * panel_width, sums);
      activate_block(activation_, values, slopes, block);
      for (std::size_t segment = 0; segment < segments; ++segment) {
        for (std::size_t unit = 0; unit < block.width; unit += lanes) {
          const std::size_t start = segment * panel_width + unit;
          const std::size_t end = start + panel_width;
          const Vector run = load(sums + end) - load(sums + start);
          const Vector secant = (load(values + end) - load(values + start)) / run;
          // A short secant would be all rounding.
          const Vector tangent = splat(0.5F) * (load(slopes + start) + load(slopes + end));
          store(hn::IfThenElse(hn::Abs(run) > splat(1e-3F), secant, tangent), slopes + start);
        }
      }
    }
  }

  void apply(Link link, Space& space) const {
    const Layer& head = layers_.back();
    const std::size_t count = head.values.columns;
    const auto row = [&](std::size_t at) { return std::span(&space.ends[at * count], count); };
    for (std::size_t point = 0; point < points; ++point) {
      for (std::size_t k = 0; k < count; ++k)
        row(point)[k] = space.buffer[head.values.at(point, k)];
    }
    for (std::size_t segment = 0; segment < segments; ++segment) {
      link(row(segment), row(segment + 1), row(points));
      for (std::size_t k = 0; k < count; ++k)
        space.buffer[head.slopes.at(segment, k)] = row(points)[k];
    }
  }

  Activation activation_;
  Arena space_;
  std::vector<Layer> layers_;
  Buffer<float> weights_;
};

}  // namespace sprat::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
