#include "report/recorders.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/language.h"
#include "report/text.h"

namespace sprat::report {
namespace {

struct Measure {
  const char* name;
  double bench::Timing::*value;
};

constexpr std::array measures = {
    Measure{"seconds", &bench::Timing::seconds},
    Measure{"seconds_with_transfer", &bench::Timing::seconds_with_transfer},
    Measure{"gflops", &bench::Timing::gflops}};

/// A line for each device and library, in the order in which they first appear.
Plot against_size(const bench::BenchResult& result, std::string title, Axis y,
                  double bench::Timing::*value) {
  const std::string size =
      result.benchmark == bench::Benchmark::matmul ? tr("side of the matrices") : tr("layer width");
  Plot plot = {std::move(title), {.label = size, .scale = Axis::Scale::log2}, std::move(y)};
  for (const bench::Timing& timing : result.timings) {
    const auto device = std::ranges::find(result.devices, timing.device, &Device::id);
    const bool poses = !device->gpu && device->id != "cpu";
    const std::string name = device_and_library(timing) + (poses ? tr(" (on the CPU)") : "");
    const auto known = std::ranges::find(plot.series, name, &Series::name);
    Series& series = known != plot.series.end() ? *known : plot.series.emplace_back(Series{name});
    series.stroke = timing.library.empty() ? Series::Stroke::solid : Series::Stroke::dashed;
    series.colour = device - result.devices.begin();
    series.points.push_back({static_cast<double>(timing.size), timing.*value});
  }
  return plot;
}

Plot times(const bench::BenchResult& result, std::string title, double bench::Timing::*seconds,
           std::optional<std::size_t> bench::Crossover::*from) {
  const Axis y = {
      result.benchmark == bench::Benchmark::matmul ? tr("time of a product") : tr("time of a step"),
      Axis::Unit::seconds, Axis::Scale::log};
  Plot plot = against_size(result, std::move(title), y, seconds);
  for (const bench::Crossover& crossover : result.crossovers) {
    if (const auto size = crossover.*from; size > crossover.smallest_compared)
      plot.x_markers.push_back({static_cast<double>(*size), tr("{} overtakes", crossover.device)});
  }
  return plot;
}

/// Where each size began, but for those too close to the next to be labelled.
std::vector<Marker> size_markers(const bench::BenchResult& result, double seconds) {
  std::vector<Marker> markers;
  std::size_t size = 0;
  for (const bench::Timing& timing : result.timings) {
    if (std::exchange(size, timing.size) == timing.size) continue;
    if (!markers.empty() && timing.started - markers.back().at < seconds / 25) markers.pop_back();
    markers.push_back({timing.started, std::to_string(size)});
  }
  return markers;
}

void show_timings(Page& page, const bench::BenchResult& result) {
  page.heading(tr("Time against size"));
  page.paragraph(result.method);
  page.plot(times(result, tr("With the data on the device"), &bench::Timing::seconds,
                  &bench::Crossover::size));
  page.plot(times(result, tr("With transfer"), &bench::Timing::seconds_with_transfer,
                  &bench::Crossover::size_with_transfer));
  const auto [slowest, fastest] = std::ranges::minmax(result.timings, {}, &bench::Timing::gflops);
  const Axis::Scale scale =
      fastest.gflops > 20 * slowest.gflops ? Axis::Scale::log : Axis::Scale::linear;
  page.plot(against_size(result, tr("Speed, with the data on the device"),
                         {.label = "GFLOPS", .scale = scale, .include = {0}},
                         &bench::Timing::gflops));
}

void show_table(Page& page, const bench::BenchResult& result) {
  std::vector<Page::Column> columns;
  for (const std::string& title : timing_titles()) columns.push_back({title, true});
  columns.at(1).numeric = false;  // The device.
  TextRows rows;
  rows.reserve(result.timings.size());
  for (const bench::Timing& timing : result.timings) rows.push_back(timing_cells(timing));
  page.heading(tr("All timings"));
  page.paragraph(
      tr("A time is the median of its samples, and the spread is the gap from the fastest to the "
         "slowest. Every result was checked against double precision."));
  page.table(columns, rows);
}

}  // namespace

void BenchRecorder::on_start(const bench::BenchResult& result) {
  benchmark_ = name_of(result.benchmark);
  std::vector<EventWriter::Overlay> charts;
  charts.reserve(measures.size());
  for (const Measure& measure : measures)
    charts.push_back({measure.name, fmt::format("{}/{}/", benchmark_, measure.name)});
  // Not translated: a tag.
  log([&](EventWriter& events) { events.overlay("sprat bench " + benchmark_, charts); });
}

void BenchRecorder::on_timing(const bench::Timing& timing) {
  log([&](EventWriter& events) {
    for (const Measure& measure : measures) {
      events.scalar(fmt::format("{}/{}/{}", benchmark_, measure.name, device_and_library(timing)),
                    static_cast<std::int64_t>(timing.size), timing.*measure.value);
    }
  });
}

void BenchRecorder::finish(const bench::BenchResult& result) {
  std::string outcome;
  TextRows devices;
  for (const Device& device : result.devices) {
    devices.push_back({device.id, describe_device(device, result)});
    outcome += tr("device  {}: {}\n", device.id, devices.back()[1]);
  }
  for (const std::string& sentence : verdicts(result)) outcome += sentence + "\n";

  const std::string title = result.benchmark == bench::Benchmark::matmul
                                ? tr("Matrix products on each device")
                                : tr("Training steps on each device");
  write_reports(title, outcome, [&](Page& page) {
    if (!result.crossovers.empty()) page.callout(Page::Tone::info, "", verdicts(result));
    if (result.interrupted)
      page.callout(Page::Tone::warning, tr("Interrupted"),
                   {tr("The larger sizes were not timed.")});
    show_warnings(page);
    page.table({}, devices);
    if (!result.timings.empty()) show_timings(page, result);
    show_usage(page, size_markers(result, seconds()));
    if (!result.timings.empty()) show_table(page, result);
    show_notes(page);
  });
}

}  // namespace sprat::report
