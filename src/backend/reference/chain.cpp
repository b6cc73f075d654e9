// The general path, which runs any list of layers.
#include "backend/backend.h"
#include "backend/sampling.h"

namespace sprat {
namespace {

/// Trainable numbers with their gradient and the optimiser's memory.
struct Variable {
  explicit Variable(const std::vector<float>& start)
      : value(start.begin(), start.end()),
        gradient(start.size()),
        mean(start.size()),
        square(start.size()) {}

  /// Applies the gradient and clears it. `count` is the number of this step, from 1.
  void update(const UpdateRule& rule, const Rate& rate, double factor, double count) {
    const double step = rate.step * factor;
    for (std::size_t i = 0; i < value.size(); ++i) {
      if (rule.optimizer == Optimizer::adamw) {
        value[i] *= 1 - step * rate.decay;
      } else {
        gradient[i] += rate.decay * value[i];
      }
      if (rule.optimizer == Optimizer::sgd) {
        mean[i] = rule.momentum * mean[i] + gradient[i];
        value[i] -= step * mean[i];
      } else {
        mean[i] = rule.beta1 * mean[i] + (1 - rule.beta1) * gradient[i];
        square[i] = rule.beta2 * square[i] + (1 - rule.beta2) * gradient[i] * gradient[i];
        const double spread = std::sqrt(square[i] / (1 - std::pow(rule.beta2, count)));
        value[i] -= step * mean[i] / (1 - std::pow(rule.beta1, count)) / (spread + rule.epsilon);
      }
      gradient[i] = 0;
    }
  }

  Units value;
  Units gradient;
  Units mean;
  Units square;
};

/// Each layer's weight and then its bias.
std::vector<Variable> variables_of(const Parameters& parameters) {
  std::vector<Variable> variables;
  for (const LayerParameters& layer : parameters)
    variables.insert(variables.end(), {Variable(layer.weight), Variable(layer.bias)});
  return variables;
}

/// One for each layer.
std::vector<LayerContext> contexts_of(const Network& network, Variable* next) {
  std::vector<LayerContext> contexts(network.layers().size());
  for (std::size_t layer = 0; layer < contexts.size(); ++layer) {
    if (!has_parameters(network.layers()[layer])) continue;
    contexts[layer] = {next[0].value, next[1].value, next[0].gradient, next[1].gradient};
    next += 2;
  }
  return contexts;
}

/// Each layer's inputs, and then the network's outputs.
std::vector<Units> forward(const Network& network, std::span<const LayerContext> contexts,
                           const float* inputs) {
  std::vector<Units> units = {Units(inputs, inputs + network.inputs())};
  for (std::size_t layer = 0; layer < contexts.size(); ++layer) {
    const auto run = [&](const auto& kind) { return kind.forward(units[layer], contexts[layer]); };
    units.push_back(std::visit(run, network.layers()[layer]));
  }
  return units;
}

class ReferenceLearner {
 public:
  ReferenceLearner(const Job& job, const Member& member, const Dataset& data)
      : job_(job),
        member_(member),
        data_(data),
        cursor_(job, member),
        variables_(variables_of(member.start)) {
    variables_.emplace_back(std::vector<float>(job.bases.size(), 1));
  }

  double step(double factor) {
    const std::vector<Layer>& layers = job_.network.layers();
    std::vector<LayerContext> contexts = contexts_of(job_.network, variables_.data());
    std::array<std::size_t, std::variant_size_v<Layer>> seen{};
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      contexts[layer].seed = member_.layer_seed(cursor_.step(), seen[layers[layer].index()]++);
      contexts[layer].dropout = member_.dropout;
    }
    const Units tables = embedding_tables();
    Units table_gradient(tables.size());
    if (!tables.empty()) {
      contexts[0].weight = tables;
      contexts[0].weight_gradient = table_gradient;
    }

    std::vector<RowIndex> rows(cursor_.size());
    cursor_.fill({0, rows.size()}, rows.data());
    double loss = 0;
    for (const RowIndex row : rows) {
      loss += learn_from(row, contexts);
      for (LayerContext& context : contexts) ++context.row;
    }
    Variable& coefficients = variables_.front();
    Variable& scales = variables_.back();
    for_each_product([&](std::size_t embedding, std::size_t entry, std::size_t term, double basis) {
      coefficients.gradient[term] += table_gradient[entry] * basis * scales.value[embedding];
      scales.gradient[embedding] += table_gradient[entry] * basis * coefficients.value[term];
    });

    cursor_.advance();
    const auto count = static_cast<double>(cursor_.step());
    for (std::size_t layer = 0; layer < member_.start.size(); ++layer) {
      variables_[2 * layer].update(job_.rule, member_.rates[layer].weight, factor, count);
      variables_[2 * layer + 1].update(job_.rule, member_.rates[layer].bias, factor, count);
    }
    scales.update(job_.rule, member_.scale_rate, factor, count);
    return loss;
  }

  Parameters parameters() const {
    Parameters result = unflatten(state().values.data(), trained_shapes(job_));
    if (const Units tables = embedding_tables(); !tables.empty())
      result[0].weight.assign(tables.begin(), tables.end());
    return result;
  }

  MemberState state() const {
    MemberState state;
    for (const auto& [part, rounded] : parts) {
      for (const Variable& variable : variables_) {
        const Units& numbers = variable.*part;
        (state.*rounded).insert((state.*rounded).end(), numbers.begin(), numbers.end());
        state.unrounded.insert(state.unrounded.end(), numbers.begin(), numbers.end());
      }
    }
    return state;
  }

  void restore(std::uint64_t steps, const MemberState& state) {
    auto exact = state.unrounded.begin();
    for (const auto& [part, rounded] : parts) {
      auto next = (state.*rounded).begin();
      for (Variable& variable : variables_)
        for (double& number : variable.*part) number = state.unrounded.empty() ? *next++ : *exact++;
    }
    cursor_.seek(steps);
  }

 private:
  static constexpr std::array parts = {std::pair(&Variable::value, &MemberState::values),
                                       std::pair(&Variable::mean, &MemberState::means),
                                       std::pair(&Variable::square, &MemberState::squares)};

  /// Calls `visit(embedding, table entry, coefficient, basis value)` for each product in the
  /// tables.
  template <typename Visit>
  void for_each_product(const Visit& visit) const {
    std::size_t first_row = 0;
    std::size_t first_term = 0;
    for (std::size_t embedding = 0; embedding < job_.bases.size(); ++embedding) {
      const Basis& basis = job_.bases[embedding];
      const std::size_t rows = job_.network.embeddings()[embedding].rows;
      const std::size_t width = job_.network.shapes()[0].outputs;
      for (std::size_t row = 0; row < rows; ++row) {
        for (std::size_t term = 0; term < basis.terms; ++term) {
          const double identity = row == term ? 1 : 0;
          const double value =
              basis.values.empty() ? identity : basis.values[row * basis.terms + term];
          for (std::size_t o = 0; o < width; ++o) {
            visit(embedding, (first_row + row) * width + o, (first_term + term) * width + o, value);
          }
        }
      }
      first_row += rows;
      first_term += basis.terms;
    }
  }

  /// Empty if there are no embeddings.
  Units embedding_tables() const {
    Units tables(job_.bases.empty() ? 0 : job_.network.shapes()[0].weights());
    for_each_product([&](std::size_t embedding, std::size_t entry, std::size_t term, double basis) {
      tables[entry] += variables_.back().value[embedding] * basis * variables_[0].value[term];
    });
    return tables;
  }

  /// Adds one row's part of the gradients, and returns its part of the loss.
  double learn_from(RowIndex row, std::span<const LayerContext> contexts) const {
    const Network& network = job_.network;
    const std::vector<Units> units = forward(network, contexts, data_.row(row));
    const double share = data_.weight(row) / static_cast<double>(cursor_.size());
    Units gradient = units.back();
    network.objective->gradient(gradient, data_.targets(row));
    for (double& value : gradient) value *= share;
    for (std::size_t layer = contexts.size(); layer-- > 0;) {
      gradient = std::visit(
          [&](const auto& kind) { return kind.backward(units[layer], gradient, contexts[layer]); },
          network.layers()[layer]);
    }
    return share * network.objective->loss(units.back(), data_.targets(row));
  }

  const Job& job_;
  const Member& member_;
  const Dataset& data_;
  BatchCursor cursor_;
  std::vector<Variable> variables_;  ///< In the order of a `MemberState`: the scales are last.
};

class ReferenceTrainer final : public Trainer {
 public:
  ReferenceTrainer(const Job& job, const Dataset& data) {
    for (const Member& member : job.members) learners_.emplace_back(job, member, data);
  }

  void run(std::span<const float> schedule, std::span<double> losses) override {
    auto loss = losses.begin();
    for (ReferenceLearner& learner : learners_) {
      for (const float factor : schedule) *loss++ = learner.step(factor);
    }
  }

  Parameters parameters(std::size_t member) const override {
    return learners_[member].parameters();
  }
  std::size_t threads() const override { return 1; }

  MemberState state(std::size_t member) const override { return learners_[member].state(); }
  void restore(std::uint64_t steps, std::span<const MemberState> members) override {
    for (std::size_t member = 0; member < members.size(); ++member)
      learners_[member].restore(steps, members[member]);
  }
  TrainerSetup setup() const override { return {}; }

 private:
  std::vector<ReferenceLearner> learners_;
};

class ReferencePredictor final : public Predictor {
 public:
  ReferencePredictor(const Network& network, std::span<const Parameters> members)
      : network_(network), members_(members) {}

  std::vector<Outputs> predict(const Dataset& data, const std::vector<Rows>& rows) override {
    std::vector<Outputs> outputs(members_.size());
    for (std::size_t member = 0; member < members_.size(); ++member) {
      std::vector<Variable> variables = variables_of(members_[member]);
      const std::vector<LayerContext> contexts = contexts_of(network_, variables.data());
      for (const RowIndex row : rows[member]) {
        const Units own = forward(network_, contexts, data.row(row)).back();
        outputs[member].insert(outputs[member].end(), own.begin(), own.end());
      }
    }
    return outputs;
  }

 private:
  const Network& network_;
  std::span<const Parameters> members_;
};

class ReferenceBackend final : public Backend {
 public:
  std::string device() const override { return "reference"; }
  std::string detail() const override { return "scalar, double precision"; }
};

}  // namespace

double Backend::bytes_needed(const Network& network, std::size_t members) const {
  return (4 * static_cast<double>(members) + 6) * network.parameter_count() * sizeof(double);
}

std::unique_ptr<Trainer> Backend::trainer(const Job& job, const Dataset& data) {
  return std::make_unique<ReferenceTrainer>(job, data);
}

std::unique_ptr<Predictor> Backend::predictor(const Network& network,
                                              std::span<const Parameters> members) {
  return std::make_unique<ReferencePredictor>(network, members);
}

std::unique_ptr<Backend> make_reference_backend() { return std::make_unique<ReferenceBackend>(); }

}  // namespace sprat
