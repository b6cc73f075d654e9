#include "infer/run/model_runner.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/arithmetic.h"
#include "base/error.h"
#include "base/text.h"
#include "runtime/devices.h"

namespace sprat::infer {
namespace {

constexpr std::size_t task_rows = 2048;

/// The doubles of one row's results.
std::size_t result_width(const CompiledModel& model, const Additions& additions) {
  return model.data().target.width() + (additions.interval ? 2 : 0) +
         (additions.explain ? model.inputs().size() + 1 : 0);
}

std::size_t rows_to_a_block(const CompiledModel& compiled, const Additions& additions,
                            Context& context) {
  const ModelData& model = compiled.data();
  std::size_t members = 0;
  for (const Bag& bag : model.bags) members = std::max(members, bag.members.size());
  // A row's inputs, each member's outputs, and the results.
  const std::size_t floats = model.encoding.width() + members * model.target.width() +
                             2 * result_width(compiled, additions);
  const auto bytes = static_cast<std::size_t>(context.budget().cap(8e6, 1.0 / 2));
  // On the CPU a block should stay in the caches between its stages.
  const std::size_t most =
      context.backend().device() == "cpu" ? 3840 * context.pool().size() : 30720;
  return std::clamp<std::size_t>(bytes / sizeof(float) / floats, 48, most);
}

void choose_device(const Network& network, std::size_t members, std::size_t rows,
                   Context& context) {
  context.settle_device([&]() -> std::string {
    const double products = network.products_per_row() * static_cast<double>(members * rows);
    if (!outlasts_gpu_start(products, context)) return {};
    const std::vector<Parameters> stand_ins(members, textbook_parameters(network, 0));
    Dataset block(std::min<std::size_t>(rows, 2048),
                  network.objective->row_shape(network.inputs()));
    std::fill_n(block.row(0), block.rows() * block.stride(), 0.0F);
    std::vector<RowIndex> all(block.rows());
    std::iota(all.begin(), all.end(), 0);
    return use_gpu_if_faster(context, tr("a block of rows"), [&](Backend& backend) {
      const auto predictor = backend.predictor(network, stand_ins);
      return time_units(context, [&](std::size_t blocks) {
        for (; blocks > 0; --blocks) predictor->predict(block, std::vector<Rows>(members, all));
      });
    });
  });
  context.backend().keep(nullptr);
  if (context.backend().device() != "cpu") context.note_device(1, "");
}

}  // namespace

void adjust(const ModelData& model, std::span<const features::Encoder::Adjustment> adjustments,
            std::span<double> values) {
  for (std::size_t row = 0; row < values.size(); ++row) {
    values[row] = adjustments[row].exposure * bound_and_shift(model.objective(), model.target,
                                                              values[row], adjustments[row].shift);
  }
}

ModelRunner::ModelRunner(const CompiledModel& model, const Additions& additions, Context& context)
    : model_(model.data()),
      context_(context),
      interval_(additions.interval),
      block_rows_(rows_to_a_block(model, additions, context)) {
  if (additions.explain) explainer_.emplace(model_);
  predictors_.reserve(model_.bags.size());
  for (std::size_t bag = 0; bag < model_.bags.size(); ++bag)
    predictors_.push_back(model.predictor(bag, context));
}

Results ModelRunner::run(const table::Table& table, const features::Encoder& encoder,
                         std::span<const std::uint32_t> rows) {
  if (const std::size_t size = std::min(block_rows_, rows.size()); block_.rows() < size) {
    block_ = Dataset(size, model_.objective().row_shape(model_.encoding.width()));
    indices_.resize(size);
    std::iota(indices_.begin(), indices_.end(), 0);
  }
  const std::size_t width = model_.target.width();
  Results results = {std::vector<double>(rows.size() * width)};
  for (std::size_t first = 0; first < rows.size(); first += block_rows_) {
    context_.poll();
    const auto some = rows.subspan(first, std::min(block_rows_, rows.size() - first));
    const auto values = std::span(results.values).subspan(first * width, some.size() * width);
    encoder.encode(some, block_.row(0), block_.stride(), context_.pool());
    for (std::size_t bag = 0; bag < model_.bags.size(); ++bag)
      add_bag(bag, table, some, values.data());
    if (width == 1) adjust(model_, encoder.adjustments(some), values);
    for (std::size_t row = 0; interval_ && row < some.size(); ++row) {
      const auto [lower, upper] = interval_of(model_, *interval_, block_.row(row), values[row]);
      results.lower.push_back(lower);
      results.upper.push_back(upper);
    }
    if (explainer_) explainer_->explain({block_, encoder, some, values}, results, context_);
  }
  return results;
}

void ModelRunner::add_bag(std::size_t index, const table::Table& table,
                          std::span<const std::uint32_t> rows, double* values) {
  const Bag& bag = model_.bags[index];
  const Network& network = bag.network;
  const std::vector<Outputs> outputs = predictors_[index]->predict(
      block_, std::vector<Rows>(bag.members.size(), Rows(indices_).first(rows.size())));
  context_.pool().for_each(divide_up(rows.size(), task_rows), [&](std::size_t task) {
    for (std::size_t i = task * task_rows; i < std::min(rows.size(), (task + 1) * task_rows); ++i) {
      for (const Outputs& member : outputs) {
        const auto own = std::span(member).subspan(i * network.outputs(), network.outputs());
        if (add_member(model_, bag, own, values + i * model_.target.width())) continue;
        fail(tr("{}: the network overflows on this row.", table.place(rows[i])),
             tr("Its numbers are far larger than those in training."));
      }
    }
  });
}

void run_model(const CompiledModel& compiled, const MatchedTable& matched,
               const features::RowSet& rows, const Additions& additions, bool kept,
               Context& context, TakeBlock take) {
  const ModelData& model = compiled.data();
  const table::Table& table = matched.table;
  std::size_t members = 0;
  double bytes = 0;
  for (const Bag& bag : model.bags) {
    members += bag.members.size();
    bytes += context.backend().bytes_needed(bag.network, bag.members.size()) / 4;
  }
  context.hold_memory(table::bytes_held(table));
  context.require_memory(
      bytes +
          (kept ? 12 * static_cast<double>(rows.size() * result_width(compiled, additions)) : 0),
      tr("{}: predicting {}", table.name, count_of(rows.size(), "row")),
      !kept             ? tr("Allow more --memory.")
      : table.in_memory ? tr("Give fewer rows at a time.")
                        : tr("`sprat predict -o FILE` writes them as they come, and holds none."));
  const features::Encoder encoder(model.encoding, table, matched.places);
  context.warn(encoder.surprises());
  choose_device(model.bags[0].network, members, rows.size(), context);
  ModelRunner runner(compiled, additions, context);
  rows.for_each_block(runner.block_rows(), [&](std::span<const std::uint32_t> some) {
    Results results = runner.run(table, encoder, some);
    take(some, results);
  });
}

}  // namespace sprat::infer
