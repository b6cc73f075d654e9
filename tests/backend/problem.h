// Random jobs with random data.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "backend/backend.h"
#include "base/random.h"

namespace sprat::test {

struct Shape {
  std::vector<std::size_t> widths;
  Activation activation = Activation::silu;
  ObjectivePtr objective = make_objective("binary");
  Optimizer optimizer = Optimizer::adamw;
  bool embeddings = false;
  std::size_t levels = 0;  ///< If not 0, the first embedding is a category with so many.
  std::size_t slots = 0;   ///< If not 0, so many inputs after the first share an embedding.
  double dropout = 0;
  std::size_t rows = 40;
  std::size_t batch_size = 16;
  std::size_t members = 1;
  std::uint64_t seed = 0;
};

inline std::size_t outputs_for(const Objective& objective, std::size_t classes = 3) {
  return objective.traits().output_per_class ? classes : 1;
}

class Problem {
 public:
  explicit Problem(const Shape& shape)
      : data(shape.rows, shape.objective->row_shape(shape.widths[0])), random_(shape.seed) {
    // A large epsilon keeps Adam from turning the rounding of a near-zero gradient into a full
    // step.
    job.rule = {shape.optimizer, random_.below(2) == 0 ? 0 : 0.9, 0.8, 0.95, 1e-2};
    job.batch_size = shape.batch_size;
    job.shuffle = random_.below(4) > 0;
    DenseChain chain = {shape.widths, {}, shape.activation};
    if (shape.embeddings) add_embeddings(shape, chain);
    job.network = Network(chain, shape.objective);
    fill_data();
    for (std::size_t member = 0; member < shape.members; ++member) add_member(shape, member);
  }

  Job job;
  Dataset data;

 private:
  std::vector<float> uniform(std::size_t count, double bound) {
    std::vector<float> values(count);
    for (float& value : values) value = static_cast<float>(random_.uniform(-bound, bound));
    return values;
  }

  void add_embeddings(const Shape& shape, DenseChain& chain) {
    for (std::size_t input = 0; input < data.inputs(); input += chain.embeddings.back().inputs()) {
      if ((input == 0 && shape.levels > 0) || (input == 1 && shape.slots > 0)) {
        const std::size_t rows = input == 0 ? shape.levels : 1 + random_.below(40);
        chain.embeddings.push_back({.rows = rows, .slots = input == 0 ? 0 : shape.slots});
        job.bases.push_back(
            {.terms = rows, .sparse_gain = random_.uniform(0.5, 3), .sparse_floor = 1e-2});
        continue;
      }
      const bool interpolated = random_.below(2) == 0;
      const std::size_t rows = (interpolated ? 2 : 1) + random_.below(input == 1 ? 20 : 4);
      chain.embeddings.push_back({rows, interpolated});
      const std::size_t terms = 1 + random_.below(input == 1 ? 20 : 4);
      job.bases.push_back(random_.below(2) == 0 ? Basis{rows}
                                                : Basis{terms, uniform(rows * terms, 1)});
    }
  }

  double random_target() {
    const Objective::Traits& objective = job.network.objective->traits();
    if (objective.task == Task::classification)
      return static_cast<double>(random_.below(std::max<std::size_t>(job.network.outputs(), 2)));
    // A target that goes through a link is an amount.
    return objective.inverse_link.empty() ? random_.normal() : std::abs(random_.normal());
  }

  float random_position(const Embedding& embedding) {
    auto position = static_cast<double>(random_.below(embedding.rows));
    if (embedding.slots > 0) position += random_.uniform(0.01, 0.99);
    if (embedding.interpolated && position > 0 && random_.below(3) > 0)
      position -= random_.uniform();
    return static_cast<float>(position);
  }

  void fill_data() {
    const Network& network = job.network;
    for (std::size_t row = 0; row < data.rows(); ++row) {
      float* next = data.row(row);
      for (const Embedding& embedding : network.embeddings()) {
        const std::size_t used = embedding.slots > 0 ? random_.below(embedding.slots + 1) : 1;
        for (std::size_t input = 0; input < used; ++input) next[input] = random_position(embedding);
        next += embedding.inputs();
      }
      while (next < data.row(row) + data.inputs()) *next++ = static_cast<float>(random_.normal());
      for (float& target : data.targets(row)) target = static_cast<float>(random_target());
      data.weight(row) = random_.below(8) == 0 ? 0 : static_cast<float>(random_.uniform(0.5, 1.5));
    }
  }

  void add_member(const Shape& shape, std::size_t index) {
    Member& member = job.members.emplace_back();
    member.seed = random_.next();
    for (RowIndex row = 0; row < shape.rows; ++row) {
      (row > 0 && row % 7 == index % 7 ? member.held_out : member.rows).push_back(row);
    }
    member.start = textbook_parameters(job.network, random_.next());
    if (shape.embeddings) {
      std::size_t terms = 0;
      for (const Basis& basis : job.bases) terms += basis.terms;
      member.start[0].weight = uniform(terms * shape.widths[1], 0.3);
    }
    const auto rate = [&] { return Rate{random_.uniform(0.005, 0.02), random_.uniform(0, 0.5)}; };
    for (std::size_t layer = 0; layer < job.network.shapes().size(); ++layer)
      member.rates.push_back({rate(), rate()});
    member.scale_rate = rate();
    if (shape.embeddings && shape.levels == 0) member.start_scales = uniform(1, 2);
    member.dropout = shape.dropout;
  }

  Random random_;
};

/// Everything that a run gives.
struct Outcome {
  std::vector<double> losses;
  std::vector<float> parameters;
  std::vector<float> held_out;

  bool operator==(const Outcome&) const = default;
};

inline void append(std::vector<float>& to, const std::vector<float>& from) {
  to.insert(to.end(), from.begin(), from.end());
}

/// Takes `steps`, at most `stride` to a call.
inline Outcome train(Backend& backend, const Problem& problem, std::size_t steps,
                     std::size_t stride = 1000) {
  const auto trainer = backend.trainer(problem.job, problem.data);
  const std::size_t members = problem.job.members.size();
  Outcome outcome = {std::vector<double>(members * steps)};
  for (std::size_t done = 0; done < steps; done += stride) {
    std::vector<float> schedule(std::min(stride, steps - done));
    for (std::size_t i = 0; i < schedule.size(); ++i)
      schedule[i] = 4.0F / static_cast<float>(4 + done + i);
    std::vector<double> losses(members * schedule.size());
    trainer->run(schedule, losses);
    for (std::size_t member = 0; member < members; ++member) {
      std::copy_n(&losses[member * schedule.size()], schedule.size(),
                  &outcome.losses[member * steps + done]);
    }
  }
  std::vector<Parameters> trained;
  std::vector<Rows> held_out;
  for (std::size_t member = 0; member < members; ++member) {
    held_out.emplace_back(problem.job.members[member].held_out);
    for (const LayerParameters& layer : trained.emplace_back(trainer->parameters(member))) {
      append(outcome.parameters, layer.weight);
      append(outcome.parameters, layer.bias);
    }
  }
  for (const Outputs& outputs :
       backend.predictor(problem.job.network, trained)->predict(problem.data, held_out)) {
    append(outcome.held_out, outputs);
  }
  return outcome;
}

/// Blends after each of three steps, and takes the first member's snapshot only after the second.
inline Outcome validate(Backend& backend, const Problem& problem) {
  const std::size_t members = problem.job.members.size();
  const auto trainer = backend.trainer(problem.job, problem.data);
  const auto averages = trainer->averages(backend, problem.job, problem.data);
  Outcome outcome = {std::vector<double>(members)};
  for (std::size_t step = 0; step < 3; ++step) {
    trainer->run(std::vector{3.0F}, outcome.losses);
    averages->blend(0.3F);
    for (const Outputs& outputs : averages->predict_held_out()) append(outcome.held_out, outputs);
    for (std::size_t member = step == 1 ? 0 : 1; member < members; ++member)
      averages->take_snapshot(member);
  }
  for (std::size_t member = 0; member < members; ++member) {
    for (const LayerParameters& layer : averages->snapshot(member)) {
      append(outcome.parameters, layer.weight);
      append(outcome.parameters, layer.bias);
    }
  }
  return outcome;
}

}  // namespace sprat::test
