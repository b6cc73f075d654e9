#include "train/prepare/held_out_rows.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string_view>
#include <unordered_map>

#include "base/error.h"
#include "base/text.h"

namespace sprat::training {

namespace {

std::size_t hash_of(const Dataset& data, std::size_t row, std::size_t floats) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(data.row(row)), floats * sizeof(float)});
}

/// Calls `visit(a dataset, a row of it, its row of the table)` for each training row, on disk or
/// not.
void for_each_encoded(const TrainingRows& rows, const Prepared& prepared, const auto& visit) {
  Dataset block(prepared.stream ? 256 : 0, rows.shape());
  std::size_t done = 0;
  rows.rows().for_each_block(256, [&](std::span<const std::uint32_t> some) {
    if (prepared.stream) rows.encode(some, block, 0);
    for (std::size_t at = 0; at < some.size(); ++at, ++done)
      visit(prepared.stream ? block : prepared.data, prepared.stream ? at : done, some[at]);
  });
}

/// Those of `given` that equal a training row, if they are more than the training rows' own repeats
/// would explain. In a table of few values, equal rows are independent.
std::vector<RowIndex> copies_among(std::span<const RowIndex> given, const TrainingRows& training,
                                   const Prepared& prepared) {
  const Dataset& data = prepared.data;
  const std::size_t floats = data.inputs() + 1;
  std::vector<RowIndex> probes(std::min<std::size_t>(given.front(), 2000));
  for (std::size_t at = 0; at < probes.size(); ++at)
    probes[at] = static_cast<RowIndex>(at * given.front() / probes.size());
  std::unordered_map<std::size_t, std::size_t> counts;
  for (const std::span<const RowIndex> some : {given, std::span<const RowIndex>(probes)}) {
    for (const RowIndex row : some) counts[hash_of(data, row, floats)] = 0;
  }
  for_each_encoded(training, prepared, [&](const Dataset& from, std::size_t row, std::uint32_t) {
    if (const auto found = counts.find(hash_of(from, row, floats)); found != counts.end())
      ++found->second;
  });
  const auto count_of_row = [&](RowIndex row) { return counts[hash_of(data, row, floats)]; };
  const double usual = static_cast<double>(std::ranges::count_if(
                           probes, [&](RowIndex row) { return count_of_row(row) > 1; })) /
                       static_cast<double>(probes.size());
  std::vector<RowIndex> copies;
  std::ranges::copy_if(given, std::back_inserter(copies),
                       [&](RowIndex row) { return count_of_row(row) > 0; });
  const auto rows = static_cast<double>(given.size());
  const double chance =
      4 * std::sqrt(usual * (1 - usual) * (1 / rows + 1 / static_cast<double>(probes.size())));
  if (static_cast<double>(copies.size()) / rows <= usual + chance + 0.01) copies.clear();
  return copies;
}

void leave_out_copies(const GivenValidation& given, const std::string& name,
                      const TrainingRows& training, Prepared& prepared, Context& context) {
  const std::vector<RowIndex> copies = copies_among(given.rows, training, prepared);
  if (copies.empty()) return;
  for (const RowIndex row : copies) prepared.data.weight(row) = 0;
  if (prepared.data.total_weight(given.rows) == 0) {
    fail(tr("{}: all its rows are among those to train on, so it cannot judge the model.", name),
         tr("Give --validation other rows, or leave it out."));
  }
  context.warn({"validation_overlaps", tr("{}: left out {} that the training table has too.", name,
                                          count_of(copies.size(), "row"))});
}

void require_both_labels(const GivenValidation& given, const std::string& name,
                         const features::Target& target) {
  const std::vector<double>& labels = given.labelled.values;
  if (target.labels.empty() || target.metric.value_or(Metric::log_loss) == Metric::log_loss ||
      std::ranges::min(labels) < std::ranges::max(labels))
    return;
  fail(tr("{}: every row is {}, so --metric cannot be measured on it.", name,
          quote(target.labels[static_cast<std::size_t>(labels[0])])),
       tr("Give --validation other rows, or leave it out."));
}

}  // namespace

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
  require_both_labels(given, table.name, prepared.target);
  leave_out_copies(given, table.name, training, prepared, context);
  data.set_rows(first);
  given.matched = std::move(matched_);
  prepared.validation = std::make_unique<const GivenValidation>(std::move(given));
}

std::vector<float> exposures_of(const TrainingRows& rows, const Prepared& prepared) {
  const Dataset& data = prepared.data;
  std::vector<float> exposures;
  if (!prepared.stream) {
    for (const std::uint32_t row : rows.rows())
      exposures.push_back(static_cast<float>(rows.exposure(row)));
    return exposures;
  }
  // The sample has been shuffled, so its rows are known by their floats, of which the weight tells
  // exposures apart.
  std::unordered_map<std::size_t, float> by_hash;
  for (std::size_t row = 0; row < data.rows(); ++row)
    by_hash[hash_of(data, row, data.stride())] = 0;
  for_each_encoded(rows, prepared, [&](const Dataset& from, std::size_t at, std::uint32_t row) {
    if (const auto found = by_hash.find(hash_of(from, at, from.stride())); found != by_hash.end())
      found->second = static_cast<float>(rows.exposure(row));
  });
  for (std::size_t row = 0; row < data.rows(); ++row)
    exposures.push_back(by_hash[hash_of(data, row, data.stride())]);
  return exposures;
}

}  // namespace sprat::training
