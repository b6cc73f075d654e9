#include "store/onnx/encoding.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <map>

#include "table/values.h"

namespace sprat::store::onnx {
namespace {

std::int64_t signed_size(std::size_t size) { return static_cast<std::int64_t>(size); }

std::int64_t place_among(const std::vector<std::size_t>& columns, std::size_t column) {
  return std::ranges::lower_bound(columns, column) - columns.begin();
}

/// A tensor of whole numbers, none of them negative, so that division rounds down.
struct Whole {
  Graph& graph;
  Value value;

  Whole with(std::string_view operation, const Value& other) const {
    return {graph, graph.apply(operation, {value, other})};
  }
  Whole operator+(const Whole& other) const { return with("Add", other.value); }
  Whole operator-(const Whole& other) const { return with("Sub", other.value); }
  Whole operator+(std::int64_t other) const { return with("Add", graph.whole(other)); }
  Whole operator*(std::int64_t other) const { return with("Mul", graph.whole(other)); }
  Whole operator/(std::int64_t other) const { return with("Div", graph.whole(other)); }
  Whole operator%(std::int64_t other) const { return with("Mod", graph.whole(other)); }
  Value real() const { return graph.cast(value, float64); }
};

/// Each `DatePart` but the whole, in their order. The calendar is Howard Hinnant's
/// `civil_from_days`, in which a year starts in March and an era has 400 years.
std::array<Value, 4> date_parts(Graph& graph, const Value& dates) {
  constexpr double day = 86'400;
  constexpr std::int64_t era = 146'097;
  const Value seconds = graph.apply(
      "Clip", {dates, graph.real(table::earliest_time), graph.real(table::latest_time)});
  const Value since_year_0 = graph.apply("Sub", {seconds, graph.real(table::earliest_time)});
  const Whole days = {graph,
                      graph.cast(graph.apply("Div", {since_year_0, graph.real(day)}), int64)};
  const Value midnight = graph.apply("Add", {graph.apply("Mul", {days.real(), graph.real(day)}),
                                             graph.real(table::earliest_time)});

  const Whole of_era = (days + (era - 60)) % era;
  const Whole year = (of_era - of_era / 1460 + of_era / 36'524 - of_era / (era - 1)) / 365;
  const Whole since_march = of_era - (year * 365 + year / 4 - year / 100);
  const Whole month = (since_march * 5 + 2) / 153;
  Integers first_of_march;
  for (int number = 0; number < 400; ++number)
    first_of_march.push_back(number % 4 == 0 && (number % 100 != 0 || number == 0) ? 61 : 60);
  const Value offset =
      graph.apply("Where", {month.with("Less", graph.whole(10)).value,
                            graph.apply("Gather", {graph.constant(first_of_march), year.value}),
                            graph.whole(-305)});
  return {since_march.with("Add", offset).real(), (since_march - (month * 153 + 2) / 5 + 1).real(),
          ((days + 5) % 7).real(),  // The year 0 began on a Saturday.
          graph.apply("Sub", {seconds, midnight})};
}

const features::Curve& curve_of(const features::Input* input) {
  return std::get<features::CurveInput>(input->form).curve;
}

}  // namespace

Encodings::Encodings(Graph& graph, const features::Encoding& encoding,
                     const features::GraphInputs& places)
    : graph_(graph),
      encoding_(encoding),
      places_(places),
      missing_(table::MissingValues({.missing = encoding.missing}).spellings()) {
  if (!places.numbers.empty()) add_numbers();
  if (places.categories.empty()) return;
  categories_ = graph.input("categories", text, {places.categories.size()},
                            "The columns that the metadata lists. An empty string is missing.");
}

void Encodings::add_numbers() {
  const Value given = graph_.input(
      "numbers", places_.wide ? float64 : float32, {places_.numbers.size()},
      "The columns that the metadata lists. A date is seconds since 1970, and NaN is missing.");
  const Value wide = places_.wide ? given : graph_.cast(given, float64);
  present_ = graph_.apply("Less", {graph_.apply("Abs", {wide}), graph_.real(HUGE_VAL)});
  for (double marker : table::MissingValues({.missing = encoding_.missing}).numbers()) {
    if (!places_.wide && std::abs(marker) <= std::numeric_limits<float>::max())
      marker = static_cast<float>(marker);
    std::vector<double> markers;
    markers.reserve(places_.numbers.size());
    for (const std::size_t column : places_.numbers)
      markers.push_back(encoding_.columns[column].kind == ColumnKind::date ? table::no_value
                                                                           : marker);
    const Value marked = graph_.apply("Equal", {wide, graph_.constant(markers)});
    present_ = graph_.apply("And", {present_, graph_.apply("Not", {marked})});
  }
  numbers_ = graph_.apply("Where", {present_, wide, graph_.real(0)});
}

Integers Encodings::places_of(std::span<const features::Input* const> inputs) const {
  Integers places;
  for (const features::Input* input : inputs)
    places.push_back(place_among(places_.numbers, input->column));
  return places;
}

Value Encodings::raw_numbers(std::span<const features::Input* const> inputs) {
  std::vector<double> fills;
  for (const features::Input* input : inputs)
    fills.push_back(std::get<features::RawInput>(input->form).fill);
  const Value places = graph_.constant(places_of(inputs));
  return graph_.cast(
      graph_.apply("Where", {graph_.columns(present_, places), graph_.columns(numbers_, places),
                             graph_.constant(fills)}),
      float32);
}

Value Encodings::curve_values(std::span<const features::Input* const> inputs) {
  Integers places = places_of(inputs);
  const auto part = [&](std::size_t at) {
    return std::get<features::CurveInput>(inputs[at]->form).part;
  };
  Integers dates;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (part(at) != features::DatePart::whole &&
        std::ranges::find(dates, places[at]) == dates.end())
      dates.push_back(places[at]);
  }
  if (dates.empty()) return graph_.columns(numbers_, graph_.constant(places));

  // The numbers, then each part of all those dates.
  std::vector<Value> blocks = {numbers_};
  for (const Value& block : date_parts(graph_, graph_.columns(numbers_, graph_.constant(dates))))
    blocks.push_back(block);
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    if (part(at) == features::DatePart::whole) continue;
    places[at] = signed_size(places_.numbers.size()) +
                 (static_cast<std::int64_t>(part(at)) - 1) * signed_size(dates.size()) +
                 (std::ranges::find(dates, places[at]) - dates.begin());
  }
  return graph_.columns(graph_.apply("Concat", blocks, {{"axis", 1}}), graph_.constant(places));
}

/// `Curve::position`, for all curves at once. Their knots are padded to one power of two, so that
/// a binary search takes the same steps in each.
Value Encodings::curve_positions(std::span<const features::Input* const> inputs) {
  std::size_t stride = 0;
  for (const features::Input* input : inputs)
    stride = std::max(stride, std::bit_ceil(curve_of(input).knots.size()));
  std::vector<double> centres, spreads, starts, gaps;
  Integers firsts;
  for (const features::Input* input : inputs) {
    const features::Curve& curve = curve_of(input);
    centres.push_back(curve.centre);
    spreads.push_back(curve.spread);
    firsts.push_back(signed_size(starts.size()));
    for (std::size_t knot = 0; knot < stride; ++knot) {
      const bool begins_gap = knot + 1 < curve.knots.size();
      starts.push_back(begins_gap ? curve.knots[knot] : HUGE_VAL);
      gaps.push_back(begins_gap ? curve.knots[knot + 1] - curve.knots[knot] : 1);
    }
  }

  Value x = graph_.apply("Sub", {curve_values(inputs), graph_.constant(centres)});
  x = graph_.apply("Div", {x, graph_.constant(spreads)});
  x = graph_.apply("Clip", {x, graph_.real(-1e100), graph_.real(1e100)});
  Value shrink = graph_.apply("Mul", {x, x});
  shrink =
      graph_.apply("Div", {shrink, graph_.real(features::Curve::limit * features::Curve::limit)});
  shrink = graph_.apply("Sqrt", {graph_.apply("Add", {shrink, graph_.real(1)})});
  const Value scaled = graph_.apply("Div", {x, shrink});

  const Value knots = graph_.constant(starts);
  const Value first = graph_.constant(firsts);
  Value left = first;
  for (std::size_t step = stride / 2; step > 0; step /= 2) {
    const Value next = graph_.apply("Add", {left, graph_.whole(signed_size(step))});
    const Value too_far = graph_.apply("Less", {scaled, graph_.apply("Gather", {knots, next})});
    left = graph_.apply("Where", {too_far, left, next});
  }
  Value along = graph_.apply("Sub", {scaled, graph_.apply("Gather", {knots, left})});
  along = graph_.apply("Div", {along, graph_.apply("Gather", {graph_.constant(gaps), left})});
  along = graph_.apply("Clip", {along, graph_.real(0), graph_.real(1)});
  const Value passed = graph_.cast(graph_.apply("Sub", {left, first}), float64);
  return graph_.cast(graph_.apply("Add", {passed, along}), float32);
}

Value Encodings::curve_shares(std::span<const features::Input* const> inputs) {
  std::vector<float> for_missing;
  Integers owners;
  std::vector<float> peaks;
  for (const features::Input* input : inputs) {
    for (std::size_t position = 0; position < input->positions(); ++position) {
      owners.push_back(signed_size(for_missing.size()));
      peaks.push_back(static_cast<float>(position));
    }
    for_missing.push_back(static_cast<float>(input->missing_position()));
  }
  const Value positions =
      graph_.apply("Where", {graph_.columns(present_, graph_.constant(places_of(inputs))),
                             curve_positions(inputs), graph_.constant(for_missing)});
  // A row of the table has all the weight at its own position, and none from one step away.
  const Value offsets = graph_.apply(
      "Sub", {graph_.columns(positions, graph_.constant(owners)), graph_.constant(peaks)});
  return graph_.apply("Relu",
                      {graph_.apply("Sub", {graph_.single(1), graph_.apply("Abs", {offsets})})});
}

Value Encodings::level_index(std::size_t column, std::size_t known, std::size_t missing) {
  std::map<std::string_view, std::size_t> index_of = {{"", missing}};
  for (const std::string& spelling : missing_) index_of.emplace(spelling, missing);
  for (std::size_t level = 0; level < known; ++level)
    index_of.emplace(encoding_.columns[column].levels[level], level);
  std::vector<std::string> keys;
  Integers values;
  for (const auto& [key, index] : index_of) {
    keys.emplace_back(key);
    values.push_back(signed_size(index));
  }
  const Value cells =
      graph_.columns(categories_, graph_.whole(place_among(places_.categories, column)));
  return graph_.apply(
      "LabelEncoder", {cells},
      {{"keys_strings", keys}, {"values_int64s", values}, {"default_int64", signed_size(known)}});
}

}  // namespace sprat::store::onnx
