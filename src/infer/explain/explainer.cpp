#include "infer/explain/explainer.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "backend/cpu/cpu.h"

namespace sprat::infer {
namespace {

/// For a model that has no mean input: every number at its centre, the commonest levels, no text.
Dataset typical_row(const features::Encoding& encoding) {
  Dataset data(1, encoding.width());
  for (std::size_t at = 0; at < encoding.inputs.size(); ++at) {
    std::visit(
        [&]<typename Kind>(const Kind& form) {
          if constexpr (!features::reads_levels<Kind>)
            data.row(0)[at] = static_cast<float>(features::cast<double>(form.missing()));
        },
        encoding.inputs[at].form);
  }
  encoding.encode_crosses(data.row(0));
  return data;
}

/// In several sums, which the compiler may keep in vectors.
float dot(const float* first, const float* second, std::size_t count) {
  std::array<float, 16> sums{};
  std::size_t at = 0;
  for (; at + sums.size() <= count; at += sums.size()) {
    for (std::size_t lane = 0; lane < sums.size(); ++lane)
      sums[lane] += first[at + lane] * second[at + lane];
  }
  for (std::size_t lane = 0; lane < 4; ++lane)
    sums[lane] += sums[lane + 4] + (sums[lane + 8] + sums[lane + 12]);
  for (; at < count; ++at) sums[0] += first[at] * second[at];
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/// Makes them add up to `total`. Each takes a share of the difference in proportion to its size.
void settle(std::span<double> contributions, double total) {
  double size = 0;
  for (const double contribution : contributions) {
    total -= contribution;
    size += std::abs(contribution);
  }
  for (double& contribution : contributions)
    contribution += size > 0 ? total * (std::abs(contribution) / size)
                             : total / static_cast<double>(contributions.size());
}

/// One number of a member's prediction, as a function of its outputs.
class OutputLink {
 public:
  OutputLink(const features::Target& target, const Bag& bag)
      : target_(target), bag_(bag), before_(target.width()), after_(target.width()) {}

  void begin(std::size_t explained) {
    explained_ = explained;
    first_.reset();
  }
  double first() const { return first_.value_or(0); }
  double last() const { return after_[explained_]; }
  /// Slopes are in this, so that float32 holds them.
  double unit() const { return target_.spread; }

  /// Segments come in order. The slopes are the softmax's, or none, and then are corrected along
  /// the segment until they give the change exactly.
  void write_slopes(std::span<const float> start, std::span<const float> end,
                    std::span<float> slopes) {
    if (!first_) {
      predict(start);
      first_ = last();
    }
    before_.swap(after_);
    predict(end);
    double unexplained = (after_[explained_] - before_[explained_]) / unit();
    double length = 0;
    for (std::size_t k = 0; k < slopes.size(); ++k) {
      slopes[k] =
          slopes.size() > 1
              ? static_cast<float>((softmax_slope(before_, k) + softmax_slope(after_, k)) / 2)
              : 0;
      const double run = double{end[k]} - start[k];
      unexplained -= slopes[k] * run;
      length += run * run;
    }
    for (std::size_t k = 0; k < slopes.size() && length > 0; ++k)
      slopes[k] += static_cast<float>(unexplained * (double{end[k]} - start[k]) / length);
  }

 private:
  void predict(std::span<const float> outputs) {
    std::ranges::fill(after_, 0);
    bag_.network.objective->add_prediction(target_, outputs, bag_.logit_scale, 1, after_.data());
  }
  double softmax_slope(const std::vector<double>& chances, std::size_t logit) const {
    return bag_.logit_scale * chances[explained_] *
           ((logit == explained_ ? 1 : 0) - chances[logit]);
  }

  const features::Target& target_;
  const Bag& bag_;
  std::size_t explained_ = 0;
  std::optional<double> first_;
  std::vector<double> before_;
  std::vector<double> after_;
};

}  // namespace

Explainer::Explainer(const ModelData& model) : model_(model), first_layer_(model.encoding) {
  for (const features::SourceColumn& column : model.encoding.columns) {
    place_of_.push_back(columns_);
    if (column.used) ++columns_;
  }
  const std::vector<float> mean_input = model.mean_input.empty()
                                            ? first_layer_.mean_input(typical_row(model.encoding))
                                            : model.mean_input;
  const cpu::InstructionSet set = cpu::instruction_sets().front();
  for (const Bag& bag : model.bags) {
    std::vector<Path>& paths = paths_.emplace_back();
    for (const Parameters& member : bag.members) {
      const std::size_t units = member[0].bias.size();
      Path& path = paths.emplace_back(Path{set.make_integrator(bag.network, member),
                                           std::vector<float>(first_layer_.parts().size() * units),
                                           member[0].bias});
      float* term = path.mean_terms.data();
      for (const FirstLayer::Part& part : first_layer_.parts()) {
        for (std::size_t row = part.first_row; row < part.first_row + part.rows(); ++row)
          add_multiple(term, mean_input[row], &member[0].weight[row * units], units);
        add_multiple(path.start.data(), 1, term, units);
        term += units;
      }
    }
  }
}

std::size_t Explainer::explained(const Block& block, std::size_t row) const {
  const std::size_t width = model_.target.width();
  if (width <= 2) return width == 2 ? model_.target.positive : 0;
  return model_.target.decide(block.values.subspan(row * width, width));
}

void Explainer::add_bag(std::size_t index, const Block& block, Range rows, std::span<Ends> ends,
                        double* contributions) const {
  const Bag& bag = model_.bags[index];
  const std::vector<FirstLayer::Part>& parts = first_layer_.parts();
  const std::size_t units = bag.network.chain().widths[1];
  const double share = bag.weight / static_cast<double>(bag.members.size());
  const auto workspace = paths_[index][0].integrator->make_workspace();
  OutputLink link(model_.target, bag);
  std::vector<float> moves(parts.size() * units);
  std::vector<float> sums(units);
  std::vector<float> gradient(units);
  for (std::size_t member = 0; member < bag.members.size(); ++member) {
    const Path& path = paths_[index][member];
    const float* weight = bag.members[member][0].weight.data();
    for (std::size_t row = rows.begin; row < rows.end; ++row) {
      std::ranges::transform(path.mean_terms, moves.begin(), std::negate());
      sums = path.start;
      for (std::size_t at = 0; at < parts.size(); ++at) {
        float* move = &moves[at * units];
        parts[at].read(block.encoded.row(row), [&](std::size_t read, float amount) {
          add_multiple(move, amount, weight + read * units, units);
        });
        add_multiple(sums.data(), 1, move, units);
      }
      link.begin(explained(block, row));
      path.integrator->integrate(
          path.start.data(), sums.data(),
          [&](std::span<const float> start, std::span<const float> end, std::span<float> slopes) {
            link.write_slopes(start, end, slopes);
          },
          gradient.data(), *workspace);
      ends[row].start += share * link.first();
      ends[row].end += share * link.last();
      double* own = contributions + row * columns_;
      for (std::size_t at = 0; at < parts.size(); ++at) {
        const double half =
            share * link.unit() * dot(&moves[at * units], gradient.data(), units) / 2;
        own[place_of_[parts[at].column]] += half;
        own[place_of_[parts[at].partner]] += half;
      }
    }
  }
}

/// The bounds, each trend and the exposure, in the order in which a prediction meets them.
void Explainer::add_adjustments(const Block& block, std::span<Ends> ends,
                                std::span<double> contributions) const {
  const auto shifted = [&](double value, double shift) {
    return bound_and_shift(model_.objective(), model_.target, value, shift);
  };
  const auto of = [&](std::size_t row) { return contributions.subspan(row * columns_, columns_); };
  for (std::size_t row = 0; row < ends.size(); ++row) {
    ends[row] = {shifted(ends[row].start, 0), shifted(ends[row].end, 0)};
    settle(of(row), ends[row].end - ends[row].start);
  }
  std::vector<features::Encoder::Adjustment> so_far(ends.size());
  for (const features::Trend& trend : model_.encoding.trends) {
    const std::vector<features::Encoder::Adjustment> before = so_far;
    block.encoder.adjust(trend.column, block.rows, so_far);
    for (std::size_t row = 0; row < ends.size(); ++row) {
      of(row)[place_of_[trend.column]] +=
          shifted(ends[row].end, so_far[row].shift) - shifted(ends[row].end, before[row].shift);
    }
  }
  if (!model_.encoding.exposure) return;
  block.encoder.adjust(*model_.encoding.exposure, block.rows, so_far);
  for (std::size_t row = 0; row < ends.size(); ++row) {
    for (double& contribution : of(row)) contribution *= so_far[row].exposure;
    of(row)[place_of_[*model_.encoding.exposure]] += (so_far[row].exposure - 1) * ends[row].start;
  }
}

void Explainer::explain(const Block& block, Results& results, Context& context) const {
  constexpr std::size_t rows_to_explain_at_once = 128;
  const std::size_t count = block.rows.size();
  results.contributions.resize(results.contributions.size() + count * columns_);
  const auto contributions = std::span(results.contributions).last(count * columns_);
  std::vector<Ends> ends(count);
  for (std::size_t bag = 0; bag < paths_.size(); ++bag) {
    context.poll();
    context.pool().for_each(divide_up(count, rows_to_explain_at_once), [&](std::size_t task) {
      const std::size_t first = task * rows_to_explain_at_once;
      add_bag(bag, block, {first, std::min(count, first + rows_to_explain_at_once)}, ends,
              contributions.data());
    });
  }
  const std::size_t width = model_.target.width();
  if (width == 1) add_adjustments(block, ends, contributions);
  for (std::size_t row = 0; row < count; ++row) {
    results.base.push_back(ends[row].start);
    // What is left is float32's rounding.
    settle(contributions.subspan(row * columns_, columns_),
           block.values[row * width + explained(block, row)] - ends[row].start);
  }
}

}  // namespace sprat::infer
