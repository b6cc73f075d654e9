#include "infer/compiled.h"

#include <algorithm>

#include "backend/cpu/cpu.h"
#include "base/sharing.h"
#include "infer/run/model_runner.h"

namespace sprat::infer {
namespace {

using PackedBags = std::vector<cpu::Evaluators>;

PackedBags pack(const ModelData& model) {
  const cpu::InstructionSet set = cpu::instruction_sets().front();
  PackedBags bags;
  for (const Bag& bag : model.bags) {
    cpu::Evaluators& packed = bags.emplace_back();
    for (const Parameters& member : bag.members)
      packed.push_back(set.make_evaluator(bag.network, member));
  }
  return bags;
}

/// All that one thread needs to predict a row.
class RowRunner {
 public:
  RowRunner(const ModelData& model, const PackedBags& bags, const features::RowEncoder& encoder)
      : model_(model),
        bags_(bags),
        cursor_(encoder.cursor()),
        row_(1, model.objective().row_shape(model.encoding.width())),
        outputs_(model.bags[0].network.outputs()),
        result_(model.target.width()) {
    for (const cpu::Evaluators& bag : bags) workspaces_.push_back(bag[0]->make_workspace());
  }

  features::RowStatus run(std::span<const Cell> cells) {
    features::Encoder::Adjustment adjustment;
    const features::RowStatus status = cursor_->encode(cells, row_.row(0), adjustment);
    if (status == features::RowStatus::declined) return status;
    std::ranges::fill(result_, 0);
    const RowIndex first = 0;
    for (std::size_t bag = 0; bag < bags_.size(); ++bag) {
      for (const auto& member : bags_[bag]) {
        member->predict(row_, {&first, 1}, outputs_.data(), *workspaces_[bag]);
        if (!add_member(model_, model_.bags[bag], outputs_, result_.data()))
          return features::RowStatus::declined;
      }
    }
    if (result_.size() == 1) adjust(model_, {&adjustment, 1}, result_);
    return status;
  }

  std::span<const double> result() const { return result_; }

 private:
  const ModelData& model_;
  const PackedBags& bags_;
  std::unique_ptr<features::RowEncoder::Cursor> cursor_;
  Dataset row_;
  std::vector<std::unique_ptr<cpu::Workspace>> workspaces_;
  Outputs outputs_;
  std::vector<double> result_;
};

}  // namespace

struct CompiledModel::Parts {
  const PackedBags& bags(const ModelData& model) const {
    return packed.get([&] { return pack(model); });
  }

  Lazy<PackedBags> packed;
  Lazy<features::RowEncoder> encoder;
  ObjectPool<RowRunner> runners;
};

CompiledModel::CompiledModel(const ModelData& model)
    : model_(model), parts_(std::make_unique<const Parts>()) {
  for (const features::SourceColumn& column : model.encoding.columns) {
    if (column.used) inputs_.push_back(column.name);
  }
}

CompiledModel::~CompiledModel() = default;

std::unique_ptr<Predictor> CompiledModel::predictor(std::size_t bag, Context& context) const {
  const Bag& own = model_.bags[bag];
  return context.backend().device() == "cpu"
             ? cpu::make_predictor(context.pool(), own.network, parts_->bags(model_)[bag])
             : context.backend().predictor(own.network, own.members);
}

features::RowStatus CompiledModel::predict_row(
    std::span<const Cell> cells, FunctionRef<void(std::span<const double>)> take) const {
  const auto make = [&] {
    return std::make_unique<RowRunner>(model_, parts_->bags(model_), parts_->encoder.get([&] {
      return features::RowEncoder(model_.encoding);
    }));
  };
  return parts_->runners.with(make, [&](RowRunner& runner) {
    const features::RowStatus status = runner.run(cells);
    if (status != features::RowStatus::declined) take(runner.result());
    return status;
  });
}

}  // namespace sprat::infer
