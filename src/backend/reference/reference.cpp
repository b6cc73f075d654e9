// The reference back end, with its trainer and predictor of dense chains.
#include "backend/backend.h"
#include "backend/reference/chain.h"
#include "backend/reference/optimizer.h"
#include "backend/sampling.h"
#include "base/language.h"

namespace sprat {
namespace reference {
namespace {

graph::Rule rule_of(const UpdateRule& rule, const Rate& rate, double factor) {
  const bool sgd = rule.optimizer == Optimizer::sgd;
  return {.method = sgd ? graph::Method::sgd : graph::Method::adam,
          .rate = rate.step * factor,
          .decay = rate.decay,
          .decoupled = rule.optimizer == Optimizer::adamw,
          .momentum = sgd ? rule.momentum : rule.beta1,
          .smoothing = rule.beta2,
          .epsilon = rule.epsilon};
}

/// Trainable numbers with their gradient and the optimiser's memory.
struct Variable {
  explicit Variable(const std::vector<float>& start)
      : value(start.begin(), start.end()),
        gradient(start.size()),
        mean(start.size()),
        square(start.size()) {}

  /// Applies the gradient and clears it.
  void update(const OptimizerStep& step) { update(step, {0, value.size()}); }
  void update(const OptimizerStep& step, Range part) {
    for (std::size_t i = part.begin; i < part.end; ++i) {
      Element element = {value[i], mean[i], square[i]};
      step.apply(element, std::exchange(gradient[i], 0));
      value[i] = element.value;
      mean[i] = element.mean;
      square[i] = element.square;
    }
  }

  /// The same by AdaGrad.
  void update_sparsely(double rate, double floor, Range part) {
    for (std::size_t i = part.begin; i < part.end; ++i) {
      square[i] += gradient[i] * gradient[i];
      value[i] -= rate * std::exchange(gradient[i], 0) / std::sqrt(square[i] + floor * floor);
    }
  }

  Numbers value;
  Numbers gradient;
  Numbers mean;
  Numbers square;
};

/// Each layer's weight and then its bias.
std::vector<Variable> variables_of(const Parameters& parameters) {
  std::vector<Variable> variables;
  for (const LayerParameters& layer : parameters)
    variables.insert(variables.end(), {Variable(layer.weight), Variable(layer.bias)});
  return variables;
}

std::vector<ChainLayer> layers_of(const Network& network, Variable* next) {
  std::vector<ChainLayer> layers;
  for (; layers.size() < network.shapes().size(); next += 2)
    layers.push_back({next[0].value, next[1].value, next[0].gradient, next[1].gradient});
  return layers;
}

class ReferenceLearner {
 public:
  ReferenceLearner(const Job& job, const Member& member, const Dataset& data)
      : job_(job),
        member_(member),
        data_(data),
        cursor_(job, member),
        variables_(variables_of(member.start)) {
    std::vector<float> scales = member.start_scales;
    scales.resize(job.bases.size(), 1);
    variables_.emplace_back(scales);
  }

  double step(double factor) {
    std::vector<ChainLayer> layers = layers_of(job_.network, variables_.data());
    for (std::size_t layer = 0; layer < layers.size(); ++layer)
      layers[layer].dropout = {member_.layer_seed(cursor_.step(), layer), member_.dropout};
    const Numbers tables = embedding_tables();
    Numbers table_gradient(tables.size());
    if (!tables.empty()) {
      layers[0].weight = tables;
      layers[0].weight_gradient = table_gradient;
    }

    std::vector<RowIndex> rows(cursor_.size());
    cursor_.fill({0, rows.size()}, rows.data());
    double loss = 0;
    for (std::size_t position = 0; position < rows.size(); ++position)
      loss += learn_from(rows[position], position, layers);
    Variable& coefficients = variables_.front();
    Variable& scales = variables_.back();
    for_each_product([&](std::size_t embedding, std::size_t entry, std::size_t term, double basis) {
      coefficients.gradient[term] += table_gradient[entry] * basis * scales.value[embedding];
      scales.gradient[embedding] += table_gradient[entry] * basis * coefficients.value[term];
    });

    cursor_.advance();
    const auto step_at = [&](const Rate& rate) {
      return OptimizerStep(rule_of(job_.rule, rate, factor), static_cast<double>(cursor_.step()));
    };
    for (std::size_t layer = 0; layer < layers.size(); ++layer) {
      if (layer > 0 || job_.bases.empty())
        variables_[2 * layer].update(step_at(member_.rates[layer].weight));
      variables_[2 * layer + 1].update(step_at(member_.rates[layer].bias));
    }
    const Rate& rate = member_.rates[0].weight;
    Range part;
    for (std::size_t embedding = 0; embedding < job_.bases.size(); ++embedding) {
      const Basis& basis = job_.bases[embedding];
      part = {part.end, part.end + basis.terms * job_.network.shapes()[0].outputs};
      if (basis.is_sparse()) {
        coefficients.update_sparsely(basis.sparse_gain * rate.step * factor, basis.sparse_floor,
                                     part);
      } else {
        coefficients.update(step_at(rate), part);
        scales.update(step_at(member_.scale_rate), {embedding, embedding + 1});
      }
    }
    return loss;
  }

  Parameters parameters() const {
    Parameters result = unflatten(state().values.data(), trained_shapes(job_));
    if (const Numbers tables = embedding_tables(); !tables.empty())
      result[0].weight.assign(tables.begin(), tables.end());
    return result;
  }

  MemberState state() const {
    MemberState state;
    for (const auto& [part, rounded] : parts) {
      for (const Variable& variable : variables_) {
        const Numbers& numbers = variable.*part;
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
        const bool identity = basis.values.empty();
        const Range terms = identity ? Range{row, row + 1} : Range{0, basis.terms};
        for (std::size_t term = terms.begin; term < terms.end; ++term) {
          const double value = identity ? 1 : basis.values[row * basis.terms + term];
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
  Numbers embedding_tables() const {
    Numbers tables(job_.bases.empty() ? 0 : job_.network.shapes()[0].weights());
    for_each_product([&](std::size_t embedding, std::size_t entry, std::size_t term, double basis) {
      tables[entry] += variables_.back().value[embedding] * basis * variables_[0].value[term];
    });
    return tables;
  }

  /// Adds one row's part of the gradients, and returns its part of the loss.
  double learn_from(RowIndex row, std::size_t position, std::span<const ChainLayer> layers) const {
    const Network& network = job_.network;
    const ChainPass pass(network, layers, data_.row(row), position);
    const double share = data_.weight(row) / static_cast<double>(cursor_.size());
    Numbers gradient = pass.outputs();
    network.objective->gradient(gradient, data_.targets(row));
    for (double& value : gradient) value *= share;
    pass.backward(std::move(gradient));
    return share * network.objective->loss(pass.outputs(), data_.targets(row));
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
      const std::vector<ChainLayer> layers = layers_of(network_, variables.data());
      for (const RowIndex row : rows[member]) {
        const Numbers own = ChainPass(network_, layers, data.row(row)).outputs();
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
  std::string detail() const override { return tr("scalar, double precision"); }

  double bytes_needed(const Network& network, std::size_t members) const override {
    return (4 * static_cast<double>(members) + 6) * network.parameter_count() * sizeof(double);
  }

  std::unique_ptr<Trainer> trainer(const Job& job, const Dataset& data) override {
    return std::make_unique<ReferenceTrainer>(job, data);
  }

  std::unique_ptr<Predictor> predictor(const Network& network,
                                       std::span<const Parameters> members) override {
    return std::make_unique<ReferencePredictor>(network, members);
  }
};

}  // namespace
}  // namespace reference

std::unique_ptr<Backend> make_reference_backend() {
  return std::make_unique<reference::ReferenceBackend>();
}

}  // namespace sprat
