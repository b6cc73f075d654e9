#include "infer/metrics/permuted_runner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"
#include "infer/run/model_runner.h"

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
  std::size_t floats = model.objective().row_shape(model.encoding.width()).stride();
  for (const Bag& bag : model.bags) floats += bag.members.size() * first_width(bag);
  return floats * sizeof(float);
}

PermutedRunner::PermutedRunner(const ModelData& model, const MatchedTable& sample, Context& context)
    : model_(model),
      context_(context),
      encoder_(model.encoding, sample.table, sample.places),
      rows_(sample.table.rows),
      inputs_(sample.table.rows, model.objective().row_shape(model.encoding.width())) {
  std::iota(rows_.begin(), rows_.end(), 0);
  encoder_.encode(rows_, inputs_.row(0), inputs_.stride(), context.pool());
  Place next = {0, 0};
  const auto add_places = [&](std::optional<std::size_t> column, std::size_t inputs,
                              std::size_t rows) {
    next.column = column;
    places_.insert(places_.end(), inputs, next);
    ++next.embedding;
    next.first_weight_row += rows;
  };
  for (const features::Input& input : model.encoding.inputs)
    add_places(input.column, 1, std::max<std::size_t>(input.positions(), 1));
  for (const features::NGrams& text : model.encoding.texts)
    add_places(text.column, text.slots, text.rows());
  for (const features::Cross& cross : model.encoding.crosses) add_places({}, 1, cross.rows());
  for (const Bag& bag : model.bags) {
    context.poll();
    Sums& sums = sums_.emplace_back(bag.members.size());
    context.pool().for_each(sums.size(), [&](std::size_t member) {
      const std::vector<float>& bias = bag.members[member][0].bias;
      sums[member].resize(rows_.size() * bias.size());
      for (const std::uint32_t row : rows_) {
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
  const float* weights = &bag.members[member][0].weight[places_[input].first_weight_row * width];
  const std::vector<Embedding>& embeddings = bag.network.chain().embeddings;
  if (embeddings.empty()) return add_multiple(sums, sign * value, weights, width);
  embeddings[places_[input].embedding].read(value, [&](std::size_t row, float share) {
    if (share != 0) add_multiple(sums, sign * share, weights + row * width, width);
  });
}

void PermutedRunner::for_each_change(std::span<const std::size_t> moved, RowIndex row,
                                     RowIndex other, float* mixed, const auto& visit) const {
  const float* own = inputs_.row(row);
  const auto compare = [&](std::size_t input) {
    if (own[input] != mixed[input]) visit(input, own[input], mixed[input]);
  };
  for (const features::Cross& cross : model_.encoding.crosses) {
    for (const std::size_t input : {cross.first, cross.second}) mixed[input] = own[input];
  }
  for (const std::size_t input : moved) {
    mixed[input] = inputs_.row(other)[input];
    compare(input);
  }
  model_.encoding.encode_crosses(mixed);
  for (std::size_t input = model_.encoding.own_width(); input < inputs_.inputs(); ++input)
    compare(input);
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
    if (places_[input].column == column) moved.push_back(input);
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
        std::vector<float> mixed(inputs_.inputs());
        for (std::size_t row = 0; row < rows; ++row) {
          for_each_change(moved, rows_[first + row], order[first + row], mixed.data(),
                          [&](std::size_t input, float own, float other) {
                            add_terms(bag, member, input, own, -1, &sums[member][row * units]);
                            add_terms(bag, member, input, other, 1, &sums[member][row * units]);
                          });
        }
      });
      const std::vector<Outputs> all = finish(bag, std::move(sums), rows);
      context_.pool().for_each(divide_up(rows, rows_to_a_task), [&](std::size_t task) {
        const std::size_t end = std::min(rows, (task + 1) * rows_to_a_task);
        for (std::size_t row = task * rows_to_a_task; row < end; ++row) {
          for (const Outputs& member : all) {
            const auto own = std::span(member).subspan(row * outputs, outputs);
            if (!std::ranges::all_of(own, [](float output) { return std::isfinite(output); }))
              fail(tr("the network overflows when a column is shuffled."),
                   tr("Its numbers are far larger than those in training."));
            bag.network.objective->add_prediction(model_.target, own, bag.logit_scale,
                                                  bag.weight / static_cast<double>(members),
                                                  &results[(first + row) * width]);
          }
        }
      });
    }
  }
  if (width > 1) return results;
  std::vector<features::Encoder::Adjustment> adjustments(order.size());
  for (std::size_t index = 0; index < model_.encoding.columns.size(); ++index) {
    if (model_.encoding.columns[index].used)
      encoder_.adjust(index, index == column ? order : Rows(rows_), adjustments);
  }
  adjust(model_, adjustments, results);
  return results;
}

}  // namespace sprat::infer
