// The kinds of layer. Their arithmetic is plain and in double precision: the general path runs it,
// and it defines what the fused kernels must compute. A kind is listed in `Layer`, and has:
//   shape(inputs)                    its sizes, behind a layer of `inputs` units
//   initial(shape, random)           its first weight and bias, if it has any
//   forward(in, context)             its outputs for one row of data
//   backward(in, gradient, context)  the gradient of `in`, from that of its outputs. It also adds
//                                    to the context's gradients.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <numeric>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "base/random.h"
#include "sprat/options.h"

namespace sprat {

struct LayerShape {
  std::size_t inputs = 0;
  std::size_t outputs = 0;
  std::size_t weight_rows = 0;  ///< The weight's rows, and the bias, have a number for each output.
  double products = 0;          ///< The multiplications that one row of data costs going forward.

  std::size_t weights() const { return weight_rows * outputs; }
};

struct LayerParameters {
  std::vector<float> weight;  ///< Row-major.
  std::vector<float> bias;

  bool operator==(const LayerParameters&) const = default;
};

using Units = std::vector<double>;

/// What a layer is given beside a row's units. To predict it needs only a weight and a bias.
struct LayerContext {
  std::span<const double> weight;
  std::span<const double> bias;
  std::span<double> weight_gradient;
  std::span<double> bias_gradient;
  std::uint64_t seed = 0;  ///< The same for all rows of a batch.
  double dropout = 0;      ///< The member's, since members of one network may differ in it.
  std::size_t row = 0;     ///< Within the batch.
};

/// As `nn.Linear` starts: everything uniform within 1/sqrt(inputs).
inline LayerParameters uniform_parameters(const LayerShape& shape, Random& random) {
  const double bound = 1 / std::sqrt(static_cast<double>(shape.inputs));
  const auto draw = [&](std::size_t count) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random.uniform(-bound, bound));
    return values;
  };
  return {draw(shape.weights()), draw(shape.outputs)};
}

/// `to += factor × from`, over the length of the shorter.
inline void add_scaled(std::span<double> to, double factor, std::span<const double> from) {
  for (std::size_t i = 0; i < std::min(to.size(), from.size()); ++i) to[i] += factor * from[i];
}

/// Its weight has a row for each input.
struct LinearLayer {
  std::size_t outputs = 0;

  LayerShape shape(std::size_t inputs) const {
    return {inputs, outputs, inputs, static_cast<double>(inputs) * static_cast<double>(outputs)};
  }

  static constexpr auto initial = uniform_parameters;

  Units forward(const Units& in, const LayerContext& context) const {
    Units out(context.bias.begin(), context.bias.end());
    for (std::size_t i = 0; i < in.size(); ++i)
      add_scaled(out, in[i], context.weight.subspan(i * outputs));
    return out;
  }

  Units backward(Units in, const Units& gradient, const LayerContext& context) const {
    add_scaled(context.bias_gradient, 1, gradient);
    for (std::size_t i = 0; i < in.size(); ++i) {
      add_scaled(context.weight_gradient.subspan(i * outputs), in[i], gradient);
      in[i] =
          std::inner_product(gradient.begin(), gradient.end(), &context.weight[i * outputs], 0.0);
    }
    return in;
  }

  bool operator==(const LinearLayer&) const = default;
};

/// A small table of learned vectors, in which an input is a position and not a number to multiply.
struct Embedding {
  std::size_t rows = 0;
  /// Position 2.25 then reads three quarters of row 2 and a quarter of row 3. Needs two rows.
  bool interpolated = false;

  /// With interpolation the rest of the position is the next row's share, and there is a next row.
  std::size_t row_at(float position) const {
    return std::min<std::size_t>(static_cast<std::uint32_t>(position),
                                 rows - (interpolated ? 2 : 1));
  }

  bool operator==(const Embedding&) const = default;
};

/// Sums what each input reads from its table. That equals a linear layer over a one-hot or
/// piecewise-linear encoding, at the cost of one or two rows however many a table has. Its weight
/// is the tables, stacked.
struct EmbeddingLayer {
  std::vector<Embedding> tables;  ///< One for each input.
  std::size_t outputs = 0;

  LayerShape shape(std::size_t inputs) const {
    LayerShape result = {inputs, outputs};
    for (const Embedding& table : tables) {
      result.weight_rows += table.rows;
      result.products += (table.interpolated ? 2 : 1) * static_cast<double>(outputs);
    }
    return result;
  }

  static constexpr auto initial = uniform_parameters;

  /// Calls `visit(offset in the weight, share)` for each row of the tables that `positions` read.
  void for_each_read(const Units& positions, const auto& visit) const {
    std::size_t first_row = 0;
    for (std::size_t i = 0; i < tables.size(); first_row += tables[i++].rows) {
      const std::size_t row = tables[i].row_at(static_cast<float>(positions[i]));
      const double rest = tables[i].interpolated ? positions[i] - static_cast<double>(row) : 0;
      visit((first_row + row) * outputs, 1 - rest);
      if (tables[i].interpolated) visit((first_row + row + 1) * outputs, rest);
    }
  }

  Units forward(const Units& in, const LayerContext& context) const {
    Units out(context.bias.begin(), context.bias.end());
    for_each_read(in, [&](std::size_t at, double share) {
      add_scaled(out, share, context.weight.subspan(at));
    });
    return out;
  }

  Units backward(const Units& in, const Units& gradient, const LayerContext& context) const {
    add_scaled(context.bias_gradient, 1, gradient);
    for_each_read(in, [&](std::size_t at, double share) {
      add_scaled(context.weight_gradient.subspan(at), share, gradient);
    });
    return {};
  }

  bool operator==(const EmbeddingLayer&) const = default;
};

struct ActivationLayer {
  Activation function = Activation::relu;

  struct Point {
    double value;
    double slope;
  };

  Point at(double z) const {
    const auto sigmoid = [](double x) { return 1 / (1 + std::exp(-x)); };
    switch (function) {
      case Activation::sigmoid: return {sigmoid(z), sigmoid(z) * sigmoid(-z)};
      case Activation::tanh: return {std::tanh(z), 1 - std::tanh(z) * std::tanh(z)};
      case Activation::relu: return z <= 0 ? Point{0, 0} : Point{z, 1};
      case Activation::silu: return {z * sigmoid(z), sigmoid(z) * (1 + z * sigmoid(-z))};
      case Activation::gelu: {
        const double below = std::erfc(-z / std::numbers::sqrt2) / 2;
        return {z * below, below + z * std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi)};
      }
      case Activation::selu: {
        constexpr double scale = 1.0507009873554805;
        constexpr double alpha = 1.6732632423543772;
        if (z > 0) return {scale * z, scale};
        return {scale * alpha * std::expm1(z), scale * alpha * std::exp(z)};
      }
      case Activation::identity: break;
    }
    return {z, 1};
  }

  LayerShape shape(std::size_t inputs) const { return {inputs, inputs}; }

  Units forward(Units in, const LayerContext& /*context*/) const {
    for (double& value : in) value = at(value).value;
    return in;
  }

  Units backward(const Units& in, Units gradient, const LayerContext& /*context*/) const {
    for (std::size_t i = 0; i < in.size(); ++i) gradient[i] *= at(in[i]).slope;
    return gradient;
  }

  bool operator==(const ActivationLayer&) const = default;
};

/// The units that one layer drops in one step. A unit's index is `row in batch × width + unit`.
struct DropoutMask {
  DropoutMask(std::uint64_t seed, double rate)
      : key(static_cast<std::uint32_t>(seed)),
        threshold(static_cast<std::uint32_t>(rate * 0x1p24)),
        gain(1 / (1 - rate)) {}

  bool drops(std::size_t index) const {
    return hash32(static_cast<std::uint32_t>(index) + key) >> 8 < threshold;
  }

  std::uint32_t key;
  std::uint32_t threshold;
  double gain;  ///< For the units that stay.
};

struct DropoutLayer {
  LayerShape shape(std::size_t inputs) const { return {inputs, inputs}; }

  Units forward(Units in, const LayerContext& context) const {
    const DropoutMask mask(context.seed, context.dropout);
    for (std::size_t i = 0; i < in.size(); ++i)
      in[i] *= mask.drops(context.row * in.size() + i) ? 0 : mask.gain;
    return in;
  }

  Units backward(const Units& /*in*/, Units gradient, const LayerContext& context) const {
    return forward(std::move(gradient), context);
  }

  bool operator==(const DropoutLayer&) const = default;
};

using Layer = std::variant<LinearLayer, EmbeddingLayer, ActivationLayer, DropoutLayer>;

template <typename Kind>
concept Trainable = requires(const Kind& kind, Random& random) {
  kind.initial({}, random);
};

inline bool has_parameters(const Layer& layer) {
  return std::visit([]<typename Kind>(const Kind&) { return Trainable<Kind>; }, layer);
}

}  // namespace sprat
