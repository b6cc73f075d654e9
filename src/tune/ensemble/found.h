#pragma once

#include <vector>

#include "infer/held_out.h"
#include "model/model_data.h"
#include "train/decisions.h"
#include "tune/trials/scorer.h"

namespace sprat::tuning {

/// What a search ends with. The predictions have no rows if the model has no use for them.
struct Found {
  std::vector<Bag> bags;
  infer::HeldOut held_out;  ///< Of the rows that chose.
  infer::HeldOut set_aside;
};

/// The outputs that those predictions are made from. It borrows them.
class FoundOutputs {
 public:
  /// A bag with this share of the prediction. Run `i` is of split `i`.
  void add(const SearchData& shared, std::span<const Run> runs, double logit_scale, double weight) {
    held_out_.push_back(held_out_outputs(shared, runs, logit_scale));
    held_out_.back().weight = weight / static_cast<double>(runs.size());
    infer::HeldOutOutputs& aside = set_aside_.emplace_back(held_out_.back());
    for (std::size_t run = 0; run < runs.size(); ++run) {
      aside.rows[run] = shared.set_aside;
      aside.outputs[run] = runs[run].set_aside;
    }
  }

  /// With no bags.
  Found pooled(const training::Prepared& prepared) const {
    if (!training::needs_held_out(prepared.target)) return {};
    return {{},
            infer::pool_members(held_out_, prepared.data, prepared.target),
            infer::pool_members(set_aside_, prepared.data, prepared.target)};
  }

 private:
  std::vector<infer::HeldOutOutputs> held_out_;
  std::vector<infer::HeldOutOutputs> set_aside_;
};

}  // namespace sprat::tuning
