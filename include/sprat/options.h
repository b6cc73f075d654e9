#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "sprat/read_options.h"

namespace sprat {

enum class Task { classification, regression };
enum class Activation { sigmoid, tanh, relu, silu, gelu, selu, identity };
enum class Optimizer { sgd, adam, adamw };
enum class Schedule { constant, cosine };

/// What every operation takes: how to read its table, and what it may use of the machine.
struct Options {
  ReadOptions read;
  std::optional<std::size_t> threads;  ///< An upper limit. Default: the cores the process may use.
  std::optional<std::size_t> memory;   ///< Bytes. A larger table is streamed.
  std::string device = "auto";
};

/// What each column is for, and how much each row counts.
struct ColumnOptions {
  std::optional<std::string> target;  ///< Default: the last column.
  std::optional<Task> task;
  std::vector<std::string> ignore;
  std::vector<std::string> keep;        ///< Columns to use even if they look like identifiers.
  std::optional<std::string> positive;  ///< Of two labels. Default: the one that sorts later.
  std::optional<std::string> weight_column;
  std::map<std::string, double> class_weights;  ///< By label. Others weigh 1.
  bool balance_classes = false;                 ///< Gives every class the same total weight.
  std::optional<std::string> group_column;
  std::optional<std::string> time_column;
};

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

  bool operator==(const Recipe&) const = default;
};

/// Where a run is saved as it goes, and what it goes on from.
struct CheckpointOptions {
  std::optional<std::string> checkpoint;
  std::optional<double> checkpoint_every;  ///< Seconds.
  std::optional<std::string> resume;
};

/// Each field, its own or inherited, is the flag of the same name.
struct TrainOptions : Options, ColumnOptions, Hyperparameters, CheckpointOptions {
  std::optional<double> time_limit;  ///< Seconds.
  std::optional<std::size_t> cv;     ///< The number of folds.
  /// If the observer asks for a stop once there is a model, return the best so far rather than an
  /// Error. The report then says `interrupted`.
  bool keep_best_on_stop = false;
};

}  // namespace sprat
