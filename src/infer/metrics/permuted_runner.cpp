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

void add_terms(const Parameters& member, const FirstLayer::Part& part, const float* encoded,
               float sign, float* sums) {
  const std::size_t units = member[0].bias.size();
  part.read(encoded, [&](std::size_t row, float share) {
    add_multiple(sums, sign * share, &member[0].weight[row * units], units);
  });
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
      inputs_(sample.table.rows, model.objective().row_shape(model.encoding.width())),
      first_layer_(model.encoding) {
  std::iota(rows_.begin(), rows_.end(), 0);
  encoder_.encode(rows_, inputs_.row(0), inputs_.stride(), context.pool());
  for (const Bag& bag : model.bags) {
    context.poll();
    Sums& sums = sums_.emplace_back(bag.members.size());
    context.pool().for_each(sums.size(), [&](std::size_t member) {
      const std::vector<float>& bias = bag.members[member][0].bias;
      sums[member].resize(rows_.size() * bias.size());
      for (const std::uint32_t row : rows_) {
        float* own = &sums[member][row * bias.size()];
        std::ranges::copy(bias, own);
        for (const Part& part : first_layer_.parts())
          add_terms(bag.members[member], part, inputs_.row(row), 1, own);
      }
    });
  }
}

void PermutedRunner::for_each_change(std::span<const Part> moved, RowIndex row, RowIndex other,
                                     float* mixed, const auto& visit) const {
  const float* own = inputs_.row(row);
  const auto compare = [&](const Part& part) {
    const std::size_t first = part.first_float;
    if (!std::equal(own + first, own + first + part.table.inputs(), mixed + first)) visit(part);
  };
  for (const features::Cross& cross : model_.encoding.crosses) {
    for (const std::size_t input : {cross.first, cross.second}) mixed[input] = own[input];
  }
  for (const Part& part : moved) {
    std::copy_n(inputs_.row(other) + part.first_float, part.table.inputs(),
                mixed + part.first_float);
    compare(part);
  }
  model_.encoding.encode_crosses(mixed);
  for (const Part& part : std::span(first_layer_.parts()).last(model_.encoding.crosses.size()))
    compare(part);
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
  std::vector<Part> moved;
  std::ranges::copy_if(first_layer_.parts(), std::back_inserter(moved),
                       [&](const Part& part) { return part.column == column && !part.is_cross; });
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
                          [&](const Part& part) {
                            float* own = &sums[member][row * units];
                            add_terms(bag.members[member], part, inputs_.row(first + row), -1, own);
                            add_terms(bag.members[member], part, mixed.data(), 1, own);
                          });
        }
      });
      const std::vector<Outputs> all = finish(bag, std::move(sums), rows);
      context_.pool().for_each(divide_up(rows, rows_to_a_task), [&](std::size_t task) {
        const std::size_t end = std::min(rows, (task + 1) * rows_to_a_task);
        for (std::size_t row = task * rows_to_a_task; row < end; ++row) {
          for (const Outputs& member : all) {
            const auto own = std::span(member).subspan(row * outputs, outputs);
            if (add_member(model_, bag, own, &results[(first + row) * width])) continue;
            fail(tr("the network overflows when a column is shuffled."),
                 tr("Its numbers are far larger than those in training."));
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
