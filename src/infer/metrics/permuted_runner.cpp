#include "infer/metrics/permuted_runner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"

namespace sprat::infer {
namespace {

/// The sums and outputs of a block of rows take about this many floats.
constexpr double block_floats = 1 << 20;
/// Rows whose predictions one thread adds up at a time.
constexpr std::size_t rows_to_a_task = 256;

std::size_t first_width(const Bag& bag) { return bag.network.chain().widths[1]; }

void add_multiple(float* sums, float factor, const float* terms, std::size_t count) {
  for (std::size_t unit = 0; unit < count; ++unit) sums[unit] += factor * terms[unit];
}

}  // namespace

std::size_t PermutedRunner::row_bytes(const ModelData& model) {
  std::size_t floats = model.objective().row_shape(model.encoding.inputs.size()).stride();
  for (const Bag& bag : model.bags) floats += bag.members.size() * first_width(bag);
  return floats * sizeof(float);
}

PermutedRunner::PermutedRunner(const ModelData& model, const MatchedTable& sample, Context& context)
    : model_(model),
      context_(context),
      inputs_(sample.table.rows, model.objective().row_shape(model.encoding.inputs.size())) {
  std::vector<std::uint32_t> rows(inputs_.rows());
  std::iota(rows.begin(), rows.end(), 0);
  features::Encoder(model.encoding, sample.table, sample.places)
      .encode(rows, inputs_.row(0), inputs_.stride(), context.pool());
  std::size_t weight_rows = 0;
  for (const features::Input& input : model.encoding.inputs) {
    first_weight_row_.push_back(weight_rows);
    weight_rows += std::max<std::size_t>(input.positions(), 1);
  }
  for (const Bag& bag : model.bags) {
    context.poll();
    Sums& sums = sums_.emplace_back(bag.members.size());
    context.pool().for_each(sums.size(), [&](std::size_t member) {
      const std::vector<float>& bias = bag.members[member][0].bias;
      sums[member].resize(rows.size() * bias.size());
      for (const std::uint32_t row : rows) {
        float* own = &sums[member][row * bias.size()];
        std::ranges::copy(bias, own);
        for (std::size_t input = 0; input < inputs_.inputs(); ++input)
          add_terms(bag, member, input, inputs_.row(row)[input], 1, own);
      }
    });
  }
}

void PermutedRunner::add_terms(const Bag& bag, std::size_t member, std::size_t input, float value,
                               float sign, float* sums) const {
  const std::size_t width = first_width(bag);
  const float* weights = &bag.members[member][0].weight[first_weight_row_[input] * width];
  const std::vector<Embedding>& embeddings = bag.network.chain().embeddings;
  if (embeddings.empty()) return add_multiple(sums, sign * value, weights, width);
  const std::size_t row = embeddings[input].row_at(value);
  const float rest = embeddings[input].interpolated ? value - static_cast<float>(row) : 0;
  add_multiple(sums, sign * (1 - rest), weights + row * width, width);
  if (rest != 0) add_multiple(sums, sign * rest, weights + (row + 1) * width, width);
}

/// To a back end the sums are the table of a single embedding, and a row's input is its number.
std::vector<Outputs> PermutedRunner::finish(const Bag& bag, Sums sums, std::size_t rows) {
  DenseChain chain = bag.network.chain();
  if (chain.widths.size() == 2) return sums;
  chain.widths[0] = 1;
  chain.embeddings = {{rows, false}};
  const Network network(chain, bag.network.objective);
  std::vector<Parameters> members(sums.size());
  for (std::size_t member = 0; member < members.size(); ++member) {
    const Parameters& own = bag.members[member];
    members[member].push_back({std::move(sums[member]), std::vector<float>(first_width(bag))});
    members[member].insert(members[member].end(), own.begin() + 1, own.end());
  }
  Dataset numbers(rows, network.objective->row_shape(1));
  std::vector<RowIndex> all(rows);
  for (RowIndex row = 0; row < rows; ++row)
    numbers.row(all[row] = row)[0] = static_cast<float>(row);
  return context_.backend()
      .predictor(network, members)
      ->predict(numbers, std::vector<Rows>(members.size(), all));
}

std::vector<double> PermutedRunner::run(std::size_t column, std::span<const RowIndex> order) {
  std::vector<std::size_t> moved;
  for (std::size_t input = 0; input < inputs_.inputs(); ++input) {
    if (model_.encoding.inputs[input].column == column) moved.push_back(input);
  }
  const std::size_t width = model_.target.width();
  std::vector<double> results(order.size() * width);
  for (std::size_t index = 0; index < model_.bags.size(); ++index) {
    const Bag& bag = model_.bags[index];
    const std::size_t members = bag.members.size();
    const std::size_t units = first_width(bag);
    const std::size_t outputs = bag.network.outputs();
    const auto bytes = context_.budget().cap(block_floats * sizeof(float), 1.0 / 16);
    const std::size_t block = std::max<std::size_t>(
        static_cast<std::size_t>(bytes) / sizeof(float) / (members * (units + outputs)), 48);
    for (std::size_t first = 0; first < order.size(); first += block) {
      context_.poll();
      const std::size_t rows = std::min(block, order.size() - first);
      Sums sums(members);
      context_.pool().for_each(members, [&](std::size_t member) {
        const float* intact = &sums_[index][member][first * units];
        sums[member].assign(intact, intact + rows * units);
        for (std::size_t row = 0; row < rows; ++row) {
          for (const std::size_t input : moved) {
            const float own = inputs_.row(first + row)[input];
            const float other = inputs_.row(order[first + row])[input];
            if (own == other) continue;
            add_terms(bag, member, input, own, -1, &sums[member][row * units]);
            add_terms(bag, member, input, other, 1, &sums[member][row * units]);
          }
        }
      });
      const std::vector<Outputs> all = finish(bag, std::move(sums), rows);
      context_.pool().for_each(divide_up(rows, rows_to_a_task), [&](std::size_t task) {
        const std::size_t end = std::min(rows, (task + 1) * rows_to_a_task);
        for (std::size_t row = task * rows_to_a_task; row < end; ++row) {
          for (const Outputs& member : all) {
            const auto own = std::span(member).subspan(row * outputs, outputs);
            if (!std::ranges::all_of(own, [](float output) { return std::isfinite(output); }))
              fail("the network overflows when a column is shuffled.",
                   "Its numbers are far larger than those in training.");
            bag.network.objective->add_prediction(model_.target, own, bag.logit_scale,
                                                  bag.weight / static_cast<double>(members),
                                                  &results[(first + row) * width]);
          }
        }
      });
    }
  }
  if (const std::vector<double>& bounds = model_.target.bounds; !bounds.empty()) {
    for (double& value : results) value = std::clamp(value, bounds[0], bounds[1]);
  }
  return results;
}

}  // namespace sprat::infer
