#include "tune/remote/messages.h"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>

#include "base/language.h"
#include "options/spelling.h"
#include "store/model_file.h"
#include "tune/remote/archive.h"

namespace sprat::tuning {

template <typename Value, typename Plain>
concept MaybeConst = std::same_as<std::remove_const_t<Value>, Plain>;

/// A recipe travels as the flags that would train it.
static void visit_fields(ArchiveWriter& archive, const Recipe& recipe) {
  archive(options::flags_of(recipe));
}

static void visit_fields(ArchiveReader& archive, Recipe& recipe) {
  std::vector<std::string> flags;
  archive(flags);
  recipe = options::recipe_of(flags);
}

// These bind every field by position, so one that is added to a struct cannot be forgotten here.

static void visit_fields(auto& archive, MaybeConst<MemberRows> auto& split) {
  auto& [rows, held_out] = split;
  archive(rows, held_out);
}

static void visit_fields(auto& archive, MaybeConst<TrialSpec> auto& entry) {
  auto& [recipe, seed, splits] = entry;
  archive(recipe, seed, splits);
}

static void visit_fields(auto& archive, MaybeConst<TrialBatch> auto& batch) {
  auto& [entries, steps] = batch;
  archive(entries, steps);
}

static void visit_fields(auto& archive, MaybeConst<LayerParameters> auto& layer) {
  auto& [weight, bias] = layer;
  archive(weight, bias);
}

static void visit_fields(auto& archive, MaybeConst<TrialOutput> auto& finish) {
  auto& [members, held_out, set_aside] = finish;
  archive(members, held_out, set_aside);
}

static void visit_fields(auto& archive, MaybeConst<BatchResult> auto& result) {
  auto& [entries, steps, seconds] = result;
  archive(entries, steps, seconds);
}

namespace {

std::string pack(std::string_view kind, const auto& value) {
  std::string bytes;
  const auto append = [&](std::string_view piece) { bytes += piece; };
  ArchiveWriter archive(kind, append);
  archive(value);
  archive.finish();
  return bytes;
}

/// A position or a class is used as an index.
void check_rows(const training::Prepared& prepared, const ArchiveReader& archive) {
  constexpr float largest = std::numeric_limits<float>::max();
  std::vector<std::pair<float, float>> ranges;
  const auto add = [&](std::size_t count) {
    ranges.emplace_back(count > 0 ? 0 : -largest,
                        count > 0 ? static_cast<float>(count - 1) : largest);
  };
  const Network network =
      network_for(prepared.encoding, prepared.target, {1}, Activation::identity);
  for (const Embedding& embedding : network.embeddings()) {
    for (std::size_t input = 0; input < embedding.inputs(); ++input)
      add(embedding.rows + (embedding.slots > 0 ? 1 : 0));
  }
  while (ranges.size() < network.inputs()) add(0);
  add(prepared.target.labels.size());
  for (std::size_t column = 1; column < prepared.data.target_columns(); ++column) add(0);
  ranges.emplace_back(0.0F, largest);  // The weight.
  for (std::size_t row = 0; row < prepared.data.rows(); ++row) {
    const float* value = prepared.data.row(row);
    bool within = true;
    for (const auto& [low, high] : ranges) {
      within = within && *value >= low && *value <= high;
      ++value;
    }
    archive.require(within, tr_later("value in a row"));
  }
}

bool is_possible(const Recipe& recipe) {
  const auto amount = [](double value) { return std::isfinite(value) && value >= 0; };
  const auto width = [](std::size_t units) { return units >= 1 && units <= std::size_t{1} << 24; };
  return !recipe.hidden.empty() && std::ranges::all_of(recipe.hidden, width) &&
         recipe.batch_size >= 1 && recipe.waves <= 1 << 16 && recipe.dropout < 1 &&
         recipe.sparse_lr > 0 &&
         std::ranges::all_of(
             std::array{recipe.lr, recipe.momentum, recipe.weight_decay, recipe.dropout,
                        recipe.smoothness, recipe.selection, recipe.sparse_lr},
             amount);
}

bool has_shape(const Parameters& member, const Network& network) {
  return std::ranges::equal(member, network.shapes(), [](const auto& layer, const auto& shape) {
    return layer.weight.size() == shape.weights() && layer.bias.size() == shape.outputs;
  });
}

}  // namespace

void pack_data(const SearchData& shared, FunctionRef<void(std::string_view)> write) {
  const auto& [prepared, splits, set_aside] = shared;
  const Dataset& data = prepared.data;
  ArchiveWriter archive(tr_later("table"), write);
  archive(store::describe_columns(prepared.encoding, prepared.target), splits, set_aside,
          data.rows(), prepared.skewed_splits);
  archive.put_bytes(std::as_bytes(std::span(data.row(0), data.rows() * data.stride())));
  archive.finish();
}

std::string pack_batch(const TrialBatch& batch) { return pack(tr_later("batch"), batch); }
std::string pack_result(const BatchResult& result) { return pack(tr_later("result"), result); }

std::unique_ptr<const UnpackedData> unpack_data(std::string_view bytes) {
  auto unpacked = std::make_unique<UnpackedData>();
  training::Prepared& prepared = unpacked->prepared;
  SearchData& shared = unpacked->shared;
  ArchiveReader archive(tr_later("table"), bytes);
  std::string description;
  std::size_t rows = 0;
  archive(description, shared.splits, shared.set_aside, rows, prepared.skewed_splits);

  prepared.name = tr("the table");
  ModelData columns = store::parse_columns(description, prepared.name);
  prepared.encoding = std::move(columns.encoding);
  prepared.target = std::move(columns.target);
  const std::size_t inputs = prepared.encoding.width();
  archive.require(rows >= 1 && rows <= archive.bytes_left() / sizeof(float) / inputs,
                  tr_later("length"));
  Dataset& data = prepared.data = Dataset(rows, objective_for(prepared.target)->row_shape(inputs));
  archive.take_bytes(std::as_writable_bytes(std::span(data.row(0), rows * data.stride())));
  archive.finish();

  check_rows(prepared, archive);
  const auto exist = [&](const std::vector<RowIndex>& indices) {
    return std::ranges::all_of(indices, [&](RowIndex index) { return index < rows; });
  };
  for (const MemberRows& split : shared.splits)
    archive.require(!split.rows.empty() && exist(split.rows) && exist(split.held_out),
                    tr_later("rows"));
  archive.require(exist(shared.set_aside), tr_later("rows"));
  return unpacked;
}

TrialBatch unpack_batch(std::string_view bytes, const SearchData& shared) {
  ArchiveReader archive(tr_later("batch"), bytes);
  TrialBatch batch;
  archive(batch);
  archive.finish();
  archive.require(!batch.entries.empty() && batch.steps >= 1, tr_later("size"));
  for (const TrialSpec& entry : batch.entries) {
    const Recipe& first = batch.entries.front().recipe;
    archive.require(is_possible(entry.recipe) && entry.recipe.hidden == first.hidden &&
                        entry.recipe.waves == first.waves,
                    tr_later("recipe"));
    archive.require(!entry.splits.empty() && std::ranges::max(entry.splits) < shared.splits.size(),
                    tr_later("splits"));
  }
  return batch;
}

BatchResult unpack_result(std::string_view bytes, const SearchData& shared,
                          const TrialBatch& batch) {
  ArchiveReader archive(tr_later("result"), bytes);
  BatchResult result;
  archive(result);
  archive.finish();
  archive.require(result.entries.size() == batch.entries.size() && std::isfinite(result.seconds),
                  tr_later("size"));
  for (std::size_t index = 0; index < batch.entries.size(); ++index) {
    const TrialSpec& entry = batch.entries[index];
    const TrialOutput& finish = result.entries[index];
    const std::size_t count = finish.members.size();
    archive.require((count == 0 || count == entry.splits.size()) &&
                        finish.held_out.size() == count && finish.set_aside.size() == count,
                    tr_later("number of members"));
    const Network network = network_for(shared.prepared.encoding, shared.prepared.target,
                                        entry.recipe.hidden, entry.recipe.activation);
    for (std::size_t at = 0; at < count; ++at) {
      const std::size_t held_out = shared.splits[entry.splits[at]].held_out.size();
      archive.require(
          has_shape(finish.members[at], network) &&
              finish.held_out[at].size() == held_out * network.outputs() &&
              finish.set_aside[at].size() == shared.set_aside.size() * network.outputs(),
          tr_later("shape"));
    }
  }
  return result;
}

}  // namespace sprat::tuning
