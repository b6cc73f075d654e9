#include "tune/remote/messages.h"

#include <algorithm>
#include <cmath>
#include <concepts>
#include <limits>

#include "store/model_file.h"
#include "tune/remote/archive.h"

namespace sprat::tuning {

template <typename Value, typename Plain>
concept MaybeConst = std::same_as<std::remove_const_t<Value>, Plain>;

// These bind every field by position, so one that is added to a struct cannot be forgotten here.

static void visit_fields(auto& archive, MaybeConst<Recipe> auto& recipe) {
  auto& [hidden, activation, optimizer, schedule, lr, momentum, weight_decay, dropout, batch_size,
         epochs, knots, waves, smoothness, selection, shuffle] = recipe;
  archive(hidden, activation, optimizer, schedule, lr, momentum, weight_decay, dropout, batch_size,
          epochs, knots, waves, smoothness, selection, shuffle);
}

static void visit_fields(auto& archive, MaybeConst<Lane> auto& lane) {
  auto& [rows, held_out] = lane;
  archive(rows, held_out);
}

static void visit_fields(auto& archive, MaybeConst<Entry> auto& entry) {
  auto& [recipe, seed, lanes] = entry;
  archive(recipe, seed, lanes);
}

static void visit_fields(auto& archive, MaybeConst<Heat> auto& heat) {
  auto& [entries, steps] = heat;
  archive(entries, steps);
}

static void visit_fields(auto& archive, MaybeConst<Layer> auto& layer) {
  auto& [weight, bias] = layer;
  archive(weight, bias);
}

static void visit_fields(auto& archive, MaybeConst<Finish> auto& finish) {
  auto& [members, held_out, set_aside] = finish;
  archive(members, held_out, set_aside);
}

static void visit_fields(auto& archive, MaybeConst<HeatResult> auto& result) {
  auto& [entries, steps, seconds] = result;
  archive(entries, steps, seconds);
}

namespace {

std::string pack(std::string_view kind, const auto& value) {
  std::string bytes;
  const auto append = [&](std::string_view piece) { bytes += piece; };
  ParcelWriter parcel(kind, append);
  parcel(value);
  parcel.finish();
  return bytes;
}

/// A position or a class is used as an index.
void check_rows(const training::Prepared& prepared, const ParcelReader& parcel) {
  constexpr float largest = std::numeric_limits<float>::max();
  std::vector<std::pair<float, float>> ranges;
  const auto add = [&](std::size_t count) {
    ranges.emplace_back(count > 0 ? 0 : -largest,
                        count > 0 ? static_cast<float>(count - 1) : largest);
  };
  for (const features::Input& input : prepared.encoding.inputs) add(input.positions());
  add(prepared.target.labels.size());
  ranges.emplace_back(0.0F, largest);  // The weight.
  for (std::size_t row = 0; row < prepared.data.rows(); ++row) {
    const float* value = prepared.data.row(row);
    bool within = true;
    for (const auto& [low, high] : ranges) {
      within = within && *value >= low && *value <= high;
      ++value;
    }
    parcel.require(within, "value in a row");
  }
}

bool is_possible(const Recipe& recipe) {
  const auto amount = [](double value) { return std::isfinite(value) && value >= 0; };
  const auto width = [](std::size_t units) { return units >= 1 && units <= std::size_t{1} << 24; };
  return !recipe.hidden.empty() && std::ranges::all_of(recipe.hidden, width) &&
         recipe.batch_size >= 1 && recipe.waves <= 1 << 16 && recipe.dropout < 1 &&
         std::ranges::all_of(std::array{recipe.lr, recipe.momentum, recipe.weight_decay,
                                        recipe.dropout, recipe.smoothness, recipe.selection},
                             amount);
}

bool has_shape(const Parameters& member, const Network& network) {
  if (member.size() != network.layers()) return false;
  for (std::size_t layer = 0; layer < member.size(); ++layer) {
    const std::size_t outputs = network.widths[layer + 1];
    if (member[layer].bias.size() != outputs ||
        member[layer].weight.size() != network.weight_rows(layer) * outputs)
      return false;
  }
  return true;
}

}  // namespace

void pack_course(const Course& course, FunctionRef<void(std::string_view)> write) {
  const auto& [prepared, lanes, set_aside] = course;
  const Dataset& data = prepared.data;
  ParcelWriter parcel("table", write);
  parcel(store::describe_columns(prepared.encoding, prepared.target), lanes, set_aside,
         data.rows());
  parcel.put_bytes(std::as_bytes(std::span(data.row(0), data.rows() * data.stride())));
  parcel.finish();
}

std::string pack_heat(const Heat& heat) { return pack("heat", heat); }
std::string pack_result(const HeatResult& result) { return pack("result", result); }

std::unique_ptr<const UnpackedCourse> unpack_course(std::string_view bytes) {
  auto unpacked = std::make_unique<UnpackedCourse>();
  training::Prepared& prepared = unpacked->prepared;
  Course& course = unpacked->course;
  ParcelReader parcel("table", bytes);
  std::string description;
  std::size_t rows = 0;
  parcel(description, course.lanes, course.set_aside, rows);

  prepared.name = "the table";
  ModelData columns = store::parse_columns(description, prepared.name);
  prepared.encoding = std::move(columns.encoding);
  prepared.target = std::move(columns.target);
  const std::size_t inputs = prepared.encoding.inputs.size();
  parcel.require(rows >= 1 && rows <= parcel.bytes_left() / sizeof(float) / inputs, "length");
  Dataset& data = prepared.data = Dataset(rows, inputs);
  parcel.take_bytes(std::as_writable_bytes(std::span(data.row(0), rows * data.stride())));
  parcel.finish();

  check_rows(prepared, parcel);
  const auto exist = [&](const std::vector<RowIndex>& indices) {
    return std::ranges::all_of(indices, [&](RowIndex index) { return index < rows; });
  };
  for (const Lane& lane : course.lanes)
    parcel.require(!lane.rows.empty() && exist(lane.rows) && exist(lane.held_out), "rows");
  parcel.require(exist(course.set_aside), "rows");
  return unpacked;
}

Heat unpack_heat(std::string_view bytes, const Course& course) {
  ParcelReader parcel("heat", bytes);
  Heat heat;
  parcel(heat);
  parcel.finish();
  parcel.require(!heat.entries.empty() && heat.steps >= 1, "size");
  for (const Entry& entry : heat.entries) {
    const Recipe& first = heat.entries.front().recipe;
    parcel.require(is_possible(entry.recipe) && entry.recipe.hidden == first.hidden &&
                       entry.recipe.waves == first.waves,
                   "recipe");
    parcel.require(!entry.lanes.empty() && std::ranges::max(entry.lanes) < course.lanes.size(),
                   "lanes");
  }
  return heat;
}

HeatResult unpack_result(std::string_view bytes, const Course& course, const Heat& heat) {
  ParcelReader parcel("result", bytes);
  HeatResult result;
  parcel(result);
  parcel.finish();
  parcel.require(result.entries.size() == heat.entries.size() && std::isfinite(result.seconds),
                 "size");
  for (std::size_t index = 0; index < heat.entries.size(); ++index) {
    const Entry& entry = heat.entries[index];
    const Finish& finish = result.entries[index];
    const std::size_t count = finish.members.size();
    parcel.require((count == 0 || count == entry.lanes.size()) && finish.held_out.size() == count &&
                       finish.set_aside.size() == count,
                   "number of members");
    const Network network = network_for(course.prepared.encoding, course.prepared.target,
                                        entry.recipe.hidden, entry.recipe.activation);
    for (std::size_t at = 0; at < count; ++at) {
      const std::size_t held_out = course.lanes[entry.lanes[at]].held_out.size();
      parcel.require(has_shape(finish.members[at], network) &&
                         finish.held_out[at].size() == held_out * network.outputs() &&
                         finish.set_aside[at].size() == course.set_aside.size() * network.outputs(),
                     "shape");
    }
  }
  return result;
}

}  // namespace sprat::tuning
