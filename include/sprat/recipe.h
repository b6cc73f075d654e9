#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace sprat {

enum class Activation { sigmoid, tanh, relu, silu, gelu, selu, identity };
enum class Optimizer { sgd, adam, adamw };
enum class Schedule { constant, cosine };
enum class Effort { quick, normal, thorough };
/// Of the factors in training's large products. Weights and sums are always float32.
enum class Precision { float32, bf16 };

/// The networks and how they learn. An unset field is chosen from the table, or with `plain` takes
/// the textbook's value.
struct Hyperparameters {
  /// One network on all rows, exactly as the options say and as PyTorch would train it.
  bool plain = false;
  std::optional<std::vector<std::size_t>> hidden;
  std::optional<Activation> activation;
  std::optional<Optimizer> optimizer;
  std::optional<double> lr;
  std::optional<double> momentum;
  std::optional<double> weight_decay;
  std::optional<double> dropout;
  std::optional<Schedule> schedule;
  std::optional<std::size_t> batch_size;
  std::optional<std::size_t> epochs;
  std::optional<std::size_t> members;
  std::optional<std::string> init;  ///< A safetensors state dict of an `nn.Sequential`.
  bool shuffle = true;
  std::uint64_t seed = 0;

  /// How the default recipe embeds its inputs.
  std::optional<std::size_t> knots;
  std::optional<std::size_t> waves;
  std::optional<double> smoothness;
  std::optional<double> selection;
  std::optional<double> sparse_lr;

  std::optional<Effort> effort;  ///< Trades time for error, through the fields that are unset.
  std::optional<Precision> precision;
};

/// The default recipe with nothing left to choose. Each field is the flag of the same name.
struct Recipe {
  std::vector<std::size_t> hidden;
  Activation activation = Activation::silu;
  Optimizer optimizer = Optimizer::adamw;
  Schedule schedule = Schedule::cosine;
  double lr = 0;
  double momentum = 0;  ///< For SGD only.
  double weight_decay = 0;
  double dropout = 0;
  std::size_t batch_size = 0;
  std::size_t epochs = 0;
  std::size_t knots = 0;
  std::size_t waves = 0;
  double smoothness = 0;
  double selection = 0;
  bool shuffle = true;
  double sparse_lr = 1;
  Precision precision = Precision::float32;

  bool operator==(const Recipe&) const = default;
};

}  // namespace sprat
