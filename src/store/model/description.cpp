#include "store/model/description.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "store/json/fields.h"
#include "store/model_file.h"

namespace sprat::store {
namespace {

constexpr std::size_t largest_size = std::size_t{1} << 24;

constexpr auto column_fields = [](auto& io, auto& column) {
  io("name", column.name);
  io("kind", column.kind);
  io("used", column.used);
  io("reason", column.reason);
  io("decimal", column.format.decimal);
  io("date_order", column.format.date_order);
  io("uses_order", column.format.uses_order);
  io("percent", column.format.percent);
  io.optional("times_only", column.format.times_only);
  io.optional("groups", column.format.groups);
  io.optional("unmarked", column.format.unmarked);
  io.optional("dash_is_zero", column.format.dash_is_zero);
  io.optional("multipliers", column.format.multipliers);
  io.optional("unit", column.format.unit);
  io.optional("currency", column.format.currency);
  io.optional("digit_pattern", column.format.digit_pattern);
  io.optional("last_year", column.format.last_year, table::posix_last_year);
  io.require(column.format.last_year >= 99 && column.format.last_year < 10'100, "last_year");
  io.optional("utc_offset", column.format.utc_offset);
  io.optional("kept_word", column.format.kept_word);
  io("wide", column.wide);
  io("missing", column.missing);
  io("levels", column.levels);
  io.optional("usual_share", column.usual_share);
  io.optional("rare_share", column.rare_share);
  io.optional("extent", column.extent);
  io.require(column.extent.empty() || column.extent.size() == 4, "extent");
  io.require(column.format.decimal == '.' || column.format.decimal == ',', "decimal");
};

constexpr auto input_fields = [](auto& io, auto& input) {
  io("column", input.column);
  io.variant("form", input.form);
  io("learns_missing", input.learns_missing);
};

bool rises(const auto& values) {
  return std::ranges::adjacent_find(values, std::greater_equal()) == values.end();
}

constexpr auto text_fields = [](auto& io, auto& text) {
  using features::NGrams;
  io("column", text.column);
  io("slots", text.slots, 1U, NGrams::most_slots);
  io("texts", text.texts, 1U, largest_size);
  io("hashes", text.hashes);
  io("counts", text.counts);
  io.require(!text.hashes.empty() && text.rows() <= NGrams::most_rows && rises(text.hashes) &&
                 text.hashes.back() < NGrams::hash_range,
             "hashes");
  io.require(text.counts.size() == text.rows() && std::ranges::max(text.counts) <= text.texts,
             "counts");
};

constexpr auto cross_fields = [](auto& io, auto& cross) {
  io("first", cross.first);
  io("second", cross.second);
  io("first_bins", cross.first_bins, 0.0, 1024.0);
  io("second_bins", cross.second_bins, 0.0, 1024.0);
  io("cells", cross.cells);
  io.require(cross.rows() >= 2 && cross.rows() < largest_size && rises(cross.cells), "cells");
};

constexpr auto trend_fields = [](auto& io, auto& trend) {
  io("column", trend.column);
  io("low", trend.low);
  io("high", trend.high);
  io("slope_below", trend.slope_below);
  io("slope_above", trend.slope_above);
  io.require(trend.low < trend.high, "high");
};

constexpr auto target_fields = [](auto& io, auto& target) {
  io("column", target.column);
  io("task", target.task);
  io("labels", target.labels);
  io("positive", target.positive, 0U, 1U);
  io("centre", target.centre);
  io("spread", target.spread);
  io("bounds", target.bounds);
  io.optional("objective", target.objective);
  io.optional("metric", target.metric);
  io.optional("class_weights", target.class_weights);
  io.optional("threshold", target.threshold);
  io.require(target.class_weights.empty() || target.class_weights.size() == target.labels.size(),
             "class_weights");
  io.require(!target.threshold ||
                 (target.labels.size() == 2 && *target.threshold >= 0 && *target.threshold <= 1),
             "threshold");
  const std::vector<double>& bounds = target.bounds;
  io.require(target.spread > 0, "spread");
  io.require(bounds.empty() || (bounds.size() == 2 && bounds[0] <= bounds[1]), "bounds");
  io.require(target.task == Task::regression ? target.labels.empty() : target.labels.size() >= 2,
             "labels");
  const ObjectivePtr objective = objective_for(target);
  io.require(objective != nullptr, "objective");
  // For readers that do not know the objectives, such as `to_torch`.
  std::string inverse_link(objective->traits().inverse_link);
  io.optional("inverse_link", inverse_link);
};

void table_fields(auto& io, auto& encoding, auto& target) {
  io.optional("reading_rules", encoding.rules.version, 1);
  io.require(encoding.rules.version >= 1 && encoding.rules.version <= latest_reading_rules,
             "reading_rules");
  io("had_header", encoding.had_header);
  io.optional("had_captions", encoding.had_captions);
  io("delimiter", encoding.delimiter);
  io("missing", encoding.missing);
  io.list("columns", encoding.columns, column_fields);
  io.list("inputs", encoding.inputs, input_fields);
  io.optional_list("texts", encoding.texts, text_fields);
  io.optional_list("crosses", encoding.crosses, cross_fields);
  io.optional("screened_from", encoding.screened_from);
  io.optional("unscreened", encoding.unscreened);
  io.optional_list("trends", encoding.trends, trend_fields);
  io.optional("exposure", encoding.exposure);
  io.object("target", target, target_fields);
}

constexpr auto term_fields = [](auto& io, auto& term) {
  io("input", term.input);
  io("at", term.at);
  io("log_scale", term.log_scale);
  io.require(term.at.size() >= 2 && rises(term.at), "at");
  io.require(term.log_scale.size() == term.at.size(), "log_scale");
};

void interval_fields(auto& io, auto& model) {
  auto& intervals = model.intervals;
  io.optional("interval_rows", intervals.rows);
  io.optional_list("error_scale", intervals.terms, term_fields);
  io.optional("error_quantiles", intervals.quantiles);
  io.require(intervals.rows == 0 ||
                 (model.target.task == Task::regression && intervals.quantiles.size() >= 2 &&
                  std::ranges::is_sorted(intervals.quantiles)),
             "error_quantiles");
  for (const Intervals::Term& term : intervals.terms)
    io.require(!term.input || *term.input < model.encoding.inputs.size(), "input");
}

struct SavedBag {
  std::vector<std::size_t> hidden;
  Activation activation = Activation::relu;
  std::size_t members = 0;
  double logit_scale = 1;
  double weight = 1;
};

void network_fields(auto& io, auto& bag) {
  io("hidden", bag.hidden, 1U, largest_size);
  io("activation", bag.activation);
  io("members", bag.members, 1U, largest_size);
  io("sharpness", bag.logit_scale);
  io.require(bag.logit_scale > 0, "sharpness");
}

constexpr auto bag_fields = [](auto& io, auto& bag) {
  network_fields(io, bag);
  io("weight", bag.weight, 0.0, HUGE_VAL);
};

/// Whether the inputs and the target suit the columns that they name.
void check_columns(const JsonReader& io, const ModelData& model) {
  const std::vector<features::SourceColumn>& columns = model.encoding.columns;
  std::set<std::string_view> names;
  for (const features::SourceColumn& column : columns)
    io.require(names.insert(column.name).second, "name");
  std::set<bool> dense;
  for (const features::Input& input : model.encoding.inputs) {
    io.require(input.column < columns.size(), "column");
    const features::SourceColumn& column = columns[input.column];
    const auto check = [&]<typename Kind>(const Kind& form) {
      const bool is_category = column.kind == ColumnKind::category;
      io.require(column.used && column.kind != ColumnKind::text &&
                     is_category == features::reads_levels<Kind>,
                 "form");
      form.check(column, [&](bool holds, const char* key) { io.require(holds, key); });
      dense.insert(features::is_dense<Kind>);
    };
    std::visit(check, input.form);
  }
  const features::Encoding& encoding = model.encoding;
  const auto is_used = [&](std::size_t column, bool coded) {
    return column < columns.size() && columns[column].used &&
           coded == (columns[column].kind == ColumnKind::category ||
                     columns[column].kind == ColumnKind::text);
  };
  for (const features::NGrams& text : encoding.texts)
    io.require(is_used(text.column, true), "texts");
  for (const features::Cross& cross : encoding.crosses)
    io.require(std::max(cross.first, cross.second) < encoding.inputs.size(), "crosses");
  const bool regression = model.target.task == Task::regression;
  for (const features::Trend& trend : encoding.trends)
    io.require(regression && is_used(trend.column, false), "trends");
  io.require(!encoding.exposure || (regression && is_used(*encoding.exposure, false)), "exposure");
  if (encoding.width() > encoding.inputs.size()) dense.insert(false);
  io.require(dense.size() == 1, "inputs");
  io.require(model.target.column < columns.size() && !columns[model.target.column].used, "column");
}

/// Reads the columns, and lets `read_rest` go on. The error names the first thing that is wrong.
ModelData parse(const std::string& text, const std::string& name, const auto& read_rest) {
  const auto refuse = [&](std::string_view key) {
    fail(tr("{}: the model's description has an impossible value for \"{}\".", name, key));
  };
  try {
    const json root = json::parse(text);
    const JsonReader io = {root, refuse};
    ModelData model;
    table_fields(io, model.encoding, model.target);
    check_columns(io, model);
    read_rest(io, model);
    return model;
  } catch (const json::exception& error) {
    fail(tr("{}: the model's description is damaged: {}.", name, printable(error.what())));
  }
}

}  // namespace

std::string describe_model(const ModelData& model) {
  std::vector<SavedBag> bags;
  for (const Bag& bag : model.bags) {
    const DenseChain& chain = bag.network.chain();
    bags.push_back({std::vector(chain.widths.begin() + 1, chain.widths.end() - 1), chain.activation,
                    bag.members.size(), bag.logit_scale, model.bags.size() == 1 ? 1 : bag.weight});
  }
  JsonWriter io;
  table_fields(io, model.encoding, model.target);
  io("training_rows", model.training_rows);
  interval_fields(io, model);
  io.list("bags", bags, bag_fields);
  return io.result.dump();
}

ModelData parse_description(const std::string& text, int version, const std::string& name,
                            std::vector<std::size_t>& member_counts) {
  return parse(text, name, [&](const JsonReader& io, ModelData& model) {
    io("training_rows", model.training_rows);
    model.encoding.rows = model.training_rows;
    interval_fields(io, model);
    std::vector<SavedBag> bags;
    if (version == 1) {
      network_fields(io, bags.emplace_back());
    } else {
      io.list("bags", bags, bag_fields);
    }
    double total = 0;
    for (const SavedBag& bag : bags) {
      io.require(model.encoding.is_dense() || !bag.hidden.empty(), "hidden");
      model.bags.push_back({network_for(model.encoding, model.target, bag.hidden, bag.activation),
                            {},
                            bag.logit_scale,
                            bag.weight});
      member_counts.push_back(bag.members);
      total += bag.weight;
    }
    io.require(std::abs(total - 1) < 1e-6, "weight");
  });
}

std::string describe_columns(const features::Encoding& encoding, const features::Target& target) {
  JsonWriter io;
  table_fields(io, encoding, target);
  return io.result.dump();
}

ModelData parse_columns(const std::string& text, const std::string& name) {
  return parse(text, name, [](const JsonReader&, ModelData&) {});
}

}  // namespace sprat::store
