#include "train/prepare/held_out_rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"

namespace sprat::training {

ValidationReader::ValidationReader(const PrepareOptions& options, const Prepared& prepared,
                                   std::optional<std::size_t> weights, Context& context)
    : matched_(infer::read_for({prepared.encoding, prepared.target}, *options.validation,
                               options.read, true, context, infer::Storage::on_disk_if_large,
                               weights)),
      weights_(weights ? matched_.places[*weights] : std::nullopt) {
  std::vector<Warning> warnings;
  fitted_ = {prepared.target,
             features::read_target(prepared.target, matched_.table,
                                   *matched_.places[prepared.target.column], warnings)};
  context.warn(warnings);
  context.note("judge",
               tr("{}: {} to stop and score on", matched_.table.name, count_of(rows(), "row")));
}

void ValidationReader::append_to(Prepared& prepared, const TrainingRows& training,
                                 Context& context) && {
  const table::Table& table = matched_.table;
  const std::optional<std::size_t> exposure = prepared.encoding.exposure;
  features::Encoder encoder(prepared.encoding, table, matched_.places);
  context.warn(encoder.surprises());
  const RowWeights weights(table, weights_, {},
                           exposure ? matched_.places[*exposure] : std::nullopt);
  const TrainingRows own(std::move(encoder), fitted_, weights, training);
  context.require_memory(static_cast<double>(rows() * own.row_bytes()),
                         tr("{}: {}", table.name, count_of(rows(), "row")),
                         tr("Give fewer rows to --validation, or allow more --memory."));

  Dataset& data = prepared.data;
  const std::size_t first = data.rows();
  data.set_rows(first + rows());
  if (data.rows() < first + rows()) {
    Dataset larger(first + rows(), data.shape());
    std::copy_n(data.row(0), first * data.stride(), larger.row(0));
    data = std::move(larger);
  }
  std::vector<std::uint32_t> listed;
  for (const std::uint32_t row : own.rows()) listed.push_back(row);
  own.encode(listed, data, first);

  const ObjectivePtr objective = objective_for(prepared.target);
  GivenValidation given = {{}, fitted_.labelled.values_of(listed), std::vector<RowIndex>(rows())};
  std::iota(given.rows.begin(), given.rows.end(), first);
  const bool logarithmic =
      objective->traits().variance_power > 0 || prepared.target.metric == Metric::rmsle;
  for (std::size_t at = 0; at < listed.size(); ++at) {
    if (std::isfinite(data.target(first + at)) && (!logarithmic || given.labelled.values[at] >= 0))
      continue;
    fail(tr("{}: the target is {:g}, which the {} loss cannot score.", table.place(listed[at]),
            given.labelled.values[at], objective->traits().kind),
         tr("Use another --loss, or name the value with --missing if it marks a missing one."));
  }
  if (data.total_weight(given.rows) == 0) fail(tr("{}: every row's weight is zero.", table.name));
  data.set_rows(first);
  given.matched = std::move(matched_);
  prepared.validation = std::make_unique<const GivenValidation>(std::move(given));
}

std::vector<float> exposures_of(const TrainingRows& rows, const Prepared& prepared) {
  std::vector<float> exposures;
  if (!prepared.stream) {
    for (const std::uint32_t row : rows.rows())
      exposures.push_back(static_cast<float>(rows.exposure(row)));
    return exposures;
  }
  // The sample has been shuffled, so its rows are known by their floats, of which the weight tells
  // exposures apart.
  const auto hash_of = [](const Dataset& data, std::size_t row) {
    return std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(data.row(row)), data.stride() * sizeof(float)});
  };
  std::unordered_map<std::size_t, float> by_hash;
  for (std::size_t row = 0; row < prepared.data.rows(); ++row) by_hash[hash_of(prepared.data, row)];
  Dataset block(256, rows.shape());
  rows.rows().for_each_block(block.rows(), [&](std::span<const std::uint32_t> some) {
    rows.encode(some, block, 0);
    for (std::size_t at = 0; at < some.size(); ++at) {
      if (const auto found = by_hash.find(hash_of(block, at)); found != by_hash.end())
        found->second = static_cast<float>(rows.exposure(some[at]));
    }
  });
  for (std::size_t row = 0; row < prepared.data.rows(); ++row)
    exposures.push_back(by_hash[hash_of(prepared.data, row)]);
  return exposures;
}

}  // namespace sprat::training
