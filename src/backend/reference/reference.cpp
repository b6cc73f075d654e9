#include "backend/reference/reference.h"

#include <utility>

#include "backend/reference/formulas.h"
#include "backend/sampling.h"

namespace sprat::reference {
namespace {

/// A row's inputs as the first weight matrix sees them: embeddings are spelled out in full.
Vector expand(const Network& network, const float* inputs) {
  if (network.embeddings.empty()) return {inputs, inputs + network.inputs()};
  Vector expanded;
  for (std::size_t input = 0; input < network.inputs(); ++input) {
    const Embedding& embedding = network.embeddings[input];
    Vector shares(embedding.rows);
    const std::size_t row = embedding_row(embedding, inputs[input]);
    const double rest = embedding.interpolated ? inputs[input] - static_cast<double>(row) : 0;
    shares[row] = 1 - rest;
    if (embedding.interpolated) shares[row + 1] = rest;
    expanded.insert(expanded.end(), shares.begin(), shares.end());
  }
  return expanded;
}

template <typename Number>
Vector affine(const Vector& inputs, const std::vector<Number>& weight,
              const std::vector<Number>& bias) {
  Vector outputs(bias.begin(), bias.end());
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    for (std::size_t o = 0; o < outputs.size(); ++o) {
      outputs[o] += inputs[i] * weight[i * outputs.size() + o];
    }
  }
  return outputs;
}

Outputs predict_rows(const Network& network, const Parameters& parameters, const Dataset& data,
                     std::span<const RowIndex> rows) {
  Outputs outputs;
  for (const RowIndex row : rows) {
    Vector values = expand(network, data.row(row));
    for (std::size_t layer = 0; layer < network.layers(); ++layer) {
      values = affine(values, parameters[layer].weight, parameters[layer].bias);
      if (layer + 1 == network.layers()) break;
      for (double& value : values) value = activate(network.activation, value).value;
    }
    for (const double value : values) outputs.push_back(static_cast<float>(value));
  }
  return outputs;
}

class Learner {
 public:
  Learner(const Job& job, const Member& member, const Dataset& data)
      : job_(job),
        member_(member),
        data_(data),
        cursor_(job, member),
        scales_(std::vector<float>(job.bases.size(), 1)) {
    for (const Layer& layer : member.start) {
      weights_.emplace_back(layer.weight);
      biases_.emplace_back(layer.bias);
    }
  }

  double step(double factor) {
    std::vector<RowIndex> rows(cursor_.size());
    cursor_.fill({0, rows.size()}, rows.data());
    const Vector first = first_weight();
    Vector first_gradient(first.size());
    double loss = 0;
    for (std::size_t slot = 0; slot < rows.size(); ++slot) {
      loss += learn_from(rows[slot], slot, first, first_gradient);
    }
    pass_on(first_gradient);

    cursor_.advance();
    const auto count = static_cast<double>(cursor_.step());
    for (std::size_t layer = 0; layer < weights_.size(); ++layer) {
      weights_[layer].update(job_.rule, member_.rates[layer].weight, factor, count);
      biases_[layer].update(job_.rule, member_.rates[layer].bias, factor, count);
    }
    scales_.update(job_.rule, member_.scale_rate, factor, count);
    return loss;
  }

  Parameters parameters() const {
    Parameters result;
    for (std::size_t layer = 0; layer < weights_.size(); ++layer) {
      const Vector weight = layer == 0 ? first_weight() : weights_[layer].value;
      const Vector& bias = biases_[layer].value;
      result.push_back({{weight.begin(), weight.end()}, {bias.begin(), bias.end()}});
    }
    return result;
  }

  MemberState state() const {
    Vector all;
    for_each_number(*this, [&](double number) { all.push_back(number); });
    const std::size_t count = all.size() / 3;
    const auto rounded = [&](std::size_t part) {
      return std::vector<float>(all.data() + part * count, all.data() + (part + 1) * count);
    };
    return {rounded(0), rounded(1), rounded(2), all};
  }

  void restore(std::uint64_t steps, const MemberState& state) {
    Vector all = state.unrounded;
    if (all.empty()) {
      for (const std::vector<float>* part : {&state.values, &state.means, &state.squares})
        all.insert(all.end(), part->begin(), part->end());
    }
    auto next = all.begin();
    for_each_number(*this, [&](double& number) { number = *next++; });
    cursor_.seek(steps);
  }

 private:
  /// In the order of `MemberState::unrounded`.
  template <typename Self, typename Visit>
  static void for_each_number(Self& self, const Visit& visit) {
    for (const auto part : {&Variable::value, &Variable::mean, &Variable::square}) {
      for (std::size_t layer = 0; layer < self.weights_.size(); ++layer) {
        std::ranges::for_each(self.weights_[layer].*part, visit);
        std::ranges::for_each(self.biases_[layer].*part, visit);
      }
      std::ranges::for_each(self.scales_.*part, visit);
    }
  }

  /// Calls `visit(embedding, table entry, coefficient, basis value)` for each product in the
  /// tables.
  template <typename Visit>
  void for_each_product(const Visit& visit) const {
    const std::size_t width = job_.network.widths[1];
    std::size_t first_row = 0;
    std::size_t first_term = 0;
    for (std::size_t embedding = 0; embedding < job_.bases.size(); ++embedding) {
      const Basis& basis = job_.bases[embedding];
      const std::size_t rows = job_.network.embeddings[embedding].rows;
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

  Vector first_weight() const {
    if (job_.bases.empty()) return weights_[0].value;
    Vector tables(job_.network.weight_rows(0) * job_.network.widths[1]);
    for_each_product([&](std::size_t embedding, std::size_t entry, std::size_t term, double basis) {
      tables[entry] += scales_.value[embedding] * basis * weights_[0].value[term];
    });
    return tables;
  }

  /// From the gradient of `first_weight()` to those of the variables behind it.
  void pass_on(const Vector& gradient) {
    if (job_.bases.empty()) weights_[0].gradient = gradient;
    for_each_product([&](std::size_t embedding, std::size_t entry, std::size_t term, double basis) {
      weights_[0].gradient[term] += gradient[entry] * basis * scales_.value[embedding];
      scales_.gradient[embedding] += gradient[entry] * basis * weights_[0].value[term];
    });
  }

  /// Adds one row's part of the gradients, and returns its part of the loss.
  double learn_from(RowIndex row, std::size_t slot, const Vector& first, Vector& first_gradient) {
    const Network& network = job_.network;
    std::vector<Vector> inputs = {expand(network, data_.row(row))};
    std::vector<Vector> slopes = {{}};
    Vector delta = affine(inputs[0], first, biases_[0].value);
    for (std::size_t layer = 1; layer < network.layers(); ++layer) {
      const DropoutMask mask(member_, cursor_.step(), layer - 1);
      inputs.emplace_back();
      slopes.emplace_back();
      for (std::size_t unit = 0; unit < delta.size(); ++unit) {
        const Activated activated = activate(network.activation, delta[unit]);
        const double gain = mask.drops(slot * delta.size() + unit) ? 0 : mask.gain;
        inputs[layer].push_back(activated.value * gain);
        slopes[layer].push_back(activated.slope * gain);
      }
      delta = affine(inputs[layer], weights_[layer].value, biases_[layer].value);
    }

    const double share = data_.weight(row) / static_cast<double>(cursor_.size());
    const double loss = share * network.objective->loss(delta, data_.targets(row));
    network.objective->gradient(delta, data_.targets(row));
    for (double& value : delta) value *= share;

    for (std::size_t layer = network.layers(); layer-- > 0;) {
      Vector& gradient = layer == 0 ? first_gradient : weights_[layer].gradient;
      Vector previous(inputs[layer].size());
      for (std::size_t o = 0; o < delta.size(); ++o) {
        biases_[layer].gradient[o] += delta[o];
        for (std::size_t i = 0; i < previous.size(); ++i) {
          const std::size_t at = i * delta.size() + o;
          gradient[at] += inputs[layer][i] * delta[o];
          if (layer > 0) previous[i] += slopes[layer][i] * weights_[layer].value[at] * delta[o];
        }
      }
      delta = std::move(previous);
    }
    return loss;
  }

  const Job& job_;
  const Member& member_;
  const Dataset& data_;
  BatchCursor cursor_;
  std::vector<Variable> weights_;
  std::vector<Variable> biases_;
  Variable scales_;
};

class ReferenceTrainer final : public Trainer {
 public:
  ReferenceTrainer(const Job& job, const Dataset& data) {
    for (const Member& member : job.members) learners_.emplace_back(job, member, data);
  }

  void run(std::span<const float> schedule, std::span<double> losses) override {
    auto loss = losses.begin();
    for (Learner& learner : learners_) {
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
  std::vector<Learner> learners_;
};

class ReferencePredictor final : public Predictor {
 public:
  ReferencePredictor(const Network& network, std::span<const Parameters> members)
      : network_(network), members_(members) {}

  std::vector<Outputs> predict(const Dataset& data, const std::vector<Rows>& rows) override {
    std::vector<Outputs> outputs;
    outputs.reserve(members_.size());
    for (std::size_t member = 0; member < members_.size(); ++member) {
      outputs.push_back(predict_rows(network_, members_[member], data, rows[member]));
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

  double bytes_needed(const Network& network, std::size_t members) const override {
    return (4 * static_cast<double>(members) + 2) * network.parameter_count() * sizeof(double);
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
}  // namespace sprat::reference

namespace sprat {

std::unique_ptr<Backend> make_reference_backend() {
  return std::make_unique<reference::ReferenceBackend>();
}

}  // namespace sprat
