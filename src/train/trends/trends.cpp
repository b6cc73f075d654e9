#include "train/trends.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "train/prepare/row_hashes.h"
#include "train/trends/slope.h"

namespace sprat::training {
namespace {

constexpr std::size_t most_trend_rows = 2048;
constexpr std::size_t most_trend_inputs = 24;
/// Fewer values are steps or codes, which have no direction to go on in.
constexpr std::size_t fewest_values = 4;
/// Inputs that correlate so closely, as a date and its year do, share one effect in no telling way.
constexpr double twins_correlation = 0.9;

/// The effect of each input on a sample of the rows, as one network has learnt it.
class PartialResiduals {
 public:
  PartialResiduals(const ModelData& model, const Dataset& data)
      : model_(model),
        sample_(std::min(data.rows(), most_trend_rows), data.shape()),
        rows_(sample_.rows()) {
    std::iota(rows_.begin(), rows_.end(), 0);
    for (const RowIndex row : rows_)
      std::copy_n(data.row(sampled_row(data, rows_.size(), row)), data.stride(), sample_.row(row));
  }

  /// How closely two of a row's floats go together, from 0 to 1.
  double correlation(std::size_t first, std::size_t second) const {
    const auto moment = [&](std::size_t a, std::size_t b) {
      double products = 0;
      double sum_a = 0;
      double sum_b = 0;
      for (const RowIndex row : rows_) {
        products += double{sample_.row(row)[a]} * sample_.row(row)[b];
        sum_a += sample_.row(row)[a];
        sum_b += sample_.row(row)[b];
      }
      return products - sum_a * sum_b / static_cast<double>(rows_.size());
    };
    return std::abs(moment(first, second)) /
           std::sqrt(std::abs(moment(first, first) * moment(second, second)) + 1e-30);
  }

  /// What each row's target exceeds the output by that it would have if the `twins` were typical. A
  /// point's `distance` is the value of `input`, one of them.
  std::vector<TrendPoint> of(std::size_t input, std::span<const std::size_t> twins,
                             Predictor& predictor) {
    if (outputs_.empty()) outputs_ = predictor.predict(sample_, {rows_})[0];
    const auto& curve = std::get<features::PiecewiseLinear>(model_.encoding.inputs[input].form);
    Dataset typical(sample_.rows(), sample_.shape());
    std::copy_n(sample_.row(0), sample_.rows() * sample_.stride(), typical.row(0));
    for (const RowIndex row : rows_) {
      for (const std::size_t twin : twins) {
        const auto& own = std::get<features::PiecewiseLinear>(model_.encoding.inputs[twin].form);
        typical.row(row)[twin] = static_cast<float>(features::cast<double>(own.missing()));
      }
      model_.encoding.encode_crosses(typical.row(row));
    }
    const Outputs without = predictor.predict(typical, {rows_})[0];
    std::vector<TrendPoint> points;
    const auto last = static_cast<double>(curve.rows() - 2);
    for (const RowIndex row : rows_) {
      const double position = sample_.row(row)[input];
      if (position >= last + 1 || sample_.weight(row) == 0) continue;  // Missing.
      points.push_back({curve.value_at(std::clamp(position, 1.0, last)),
                        outputs_[row] - without[row] +
                            model_.objective().residual(outputs_[row], sample_.targets(row)),
                        sample_.weight(row)});
    }
    return points;
  }

 private:
  const ModelData& model_;
  Dataset sample_;
  std::vector<RowIndex> rows_;
  Outputs outputs_;
};

const features::PiecewiseLinear* curve_of(const features::Input& input, features::DatePart part) {
  const auto* curve = std::get_if<features::PiecewiseLinear>(&input.form);
  return curve != nullptr && curve->part == part ? curve : nullptr;
}

/// Over less than a year, a season would pass for a trend.
double least_window(const features::Encoding& encoding, std::size_t column) {
  const bool seasonal = std::ranges::any_of(encoding.inputs, [&](const features::Input& input) {
    return input.column == column && curve_of(input, features::DatePart::day_of_year) != nullptr;
  });
  return seasonal ? 365 * features::seconds_per_day : 0;
}

/// It is 0 unless ten of the points lie within `near` of the end.
double slope_beyond(double end, std::vector<TrendPoint> points, double window, double near) {
  for (TrendPoint& point : points) point.distance = std::abs(point.distance - end);
  std::ranges::stable_sort(points, {}, &TrendPoint::distance);
  if (points.size() < 10 || points[9].distance > near) return 0;
  const double slope = slope_at_end(points, window);
  return std::isfinite(slope) ? slope : 0;
}

/// The numbers and whole dates that go most closely with the target, the closest first.
std::vector<std::size_t> numbers_by_correlation(const features::Encoding& encoding,
                                                const PartialResiduals& residuals) {
  std::vector<std::pair<double, std::size_t>> all;
  for (std::size_t input = 0; input < encoding.inputs.size(); ++input) {
    if (curve_of(encoding.inputs[input], features::DatePart::whole) != nullptr)
      all.emplace_back(-residuals.correlation(input, encoding.width()), input);
  }
  std::ranges::sort(all);
  std::vector<std::size_t> inputs;
  for (const auto& entry : std::span(all).first(std::min(all.size(), most_trend_inputs)))
    inputs.push_back(entry.second);
  return inputs;
}

}  // namespace

void fit_trends(ModelData& model, std::size_t member, const Dataset& data, const RowKeys& keys,
                Context& context) {
  features::Encoding& encoding = model.encoding;
  if (model.target.task != Task::regression || encoding.is_dense() ||
      !encoding.rules.fits_regression_closely())
    return;
  PartialResiduals residuals(model, data);
  const Bag& bag = model.bags.front();
  const auto predictor =
      context.backend().predictor(bag.network, std::span(bag.members).subspan(member, 1));
  const bool linked = !model.objective().traits().inverse_link.empty();
  for (std::vector<std::size_t> left = numbers_by_correlation(encoding, residuals);
       !left.empty();) {
    std::vector<std::size_t> twins;
    std::erase_if(left, [&, first = left.front()](std::size_t other) {
      const bool is_twin =
          other == first || residuals.correlation(first, other) > twins_correlation;
      if (is_twin) twins.push_back(other);
      return is_twin;
    });
    // One that is much coarser than another, as a year is, would rise in steps.
    const auto knots = [&](std::size_t twin) { return encoding.inputs[twin].knots().size(); };
    const std::size_t finest = knots(std::ranges::max(twins, {}, knots));
    std::ranges::stable_partition(twins, [&](std::size_t twin) {
      return !keys.times.empty() &&
             encoding.columns[encoding.inputs[twin].column].name == keys.time_column;
    });
    const std::size_t input = *std::ranges::find_if(
        twins, [&](std::size_t twin) { return 3 * knots(twin) > 2 * finest; });
    const auto& curve = std::get<features::PiecewiseLinear>(encoding.inputs[input].form);
    if (curve.rows() < fewest_values + 2) continue;
    features::Trend trend = {encoding.inputs[input].column, curve.value_at(1),
                             curve.value_at(static_cast<double>(curve.rows() - 2))};
    if (!std::isnormal(trend.high - trend.low)) continue;
    const std::vector<TrendPoint> points = residuals.of(input, twins, *predictor);
    const double window = least_window(encoding, trend.column);
    // The logarithm of a straight line bends, so far rows say little of a long tail's end.
    const double near = linked ? (trend.high - trend.low) / 2 : HUGE_VAL;
    trend.slope_below = -slope_beyond(trend.low, points, window, near);
    trend.slope_above = slope_beyond(trend.high, points, window, near);
    if (trend.slope_below != 0 || trend.slope_above != 0) encoding.trends.push_back(trend);
  }
  std::ranges::sort(encoding.trends, {}, &features::Trend::column);
}

std::size_t drop_lagging_members(ModelData& model, const Job& job, const RowKeys& keys) {
  const bool lags = !keys.times.empty() &&
                    std::ranges::any_of(model.encoding.trends, [&](const features::Trend& trend) {
                      return trend.slope_above != 0 &&
                             model.encoding.columns[trend.column].name == keys.time_column;
                    });
  const auto current = std::ranges::find_if(
      job.members, [](const Member& member) { return member.held_out.empty(); });
  if (!lags || current == job.members.end()) return 0;
  std::vector<Parameters>& members = model.bags.front().members;
  members.erase(members.begin(), members.begin() + (current - job.members.begin()));
  return static_cast<std::size_t>(current - job.members.begin());
}

void note_trends(const features::Encoding& encoding, Context& context) {
  std::vector<std::string> names;
  names.reserve(encoding.trends.size());
  for (const features::Trend& trend : encoding.trends)
    names.push_back(encoding.columns[trend.column].name);
  if (!names.empty())
    context.note("trends", tr("predictions go on rising or falling past the range of {}",
                              quote_list(names, 5)));
}

}  // namespace sprat::training
