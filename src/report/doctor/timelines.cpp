// The curves that the page and TensorBoard both show.
#include <chrono>
#include <cmath>

#include "doctor/run.h"
#include "report/doctor/summary.h"
#include "report/tensorboard/event_file.h"

namespace sprat::report {
namespace {

struct Chart {
  struct Curve {
    std::string_view tag;
    Text name;
    doctor::Column column;
  };

  Text title;
  Axis::Unit unit;
  std::vector<Curve> curves;
  double limit = 0;  ///< Drawn if it is not 0.

  double scale() const { return unit == Axis::Unit::percent ? 100 : 1; }
};

/// Without those that have nothing to show.
std::vector<Chart> charts_of(const Recording& recording) {
  using enum Axis::Unit;
  const doctor::Run run(recording);
  const doctor::Machine& machine = recording.machine;
  // A limit far above the curve would flatten it.
  const auto if_near = [&](double limit, doctor::Column column) {
    return run.whole.most(column) > limit / 4 ? limit : 0;
  };
  std::vector<Chart> charts = {
      {{"CPU, in cores", "CPU（核）"},
       number,
       {{"cpu/cores", {"the script", "脚本"}, &Sample::cpu},
        {"cpu/other_programs", {"other programs", "其他程序"}, &Sample::others}},
       machine.quota > 0 ? std::min(machine.quota, machine.cores) : machine.cores},
      {{"Memory", "内存"},
       bytes,
       {{"memory/bytes", {"all processes (PSS)", "所有进程（PSS）"}, &Sample::memory},
        {"memory/main_heap_bytes", {"the main process's heap", "主进程的堆"}, &Sample::heap},
        {"memory/allocated_bytes", {"in use within it", "其中未释放的部分"}, &Sample::allocated},
        {"memory/swapped_bytes", {"in swap", "交换区"}, &Sample::swapped}},
       if_near(machine.memory, &Sample::memory)},
      {{"GPU", "GPU"}, percent, {{"gpu/percent", {"busy", "使用率"}, &Sample::gpu}}},
      {{"GPU memory", "显存"},
       bytes,
       {{"gpu/memory_bytes", {"all programs", "所有程序"}, &Sample::gpu_memory},
        {"gpu/tensor_bytes", {"the script's tensors", "脚本的张量"}, &Sample::gpu_heap}},
       machine.gpus.empty() ? 0 : if_near(machine.gpus[0].memory, &Sample::gpu_memory)},
      {{"Waiting for the loader", "等待加载器"},
       percent,
       {{"loop/waiting_percent", {}, &Sample::waiting}}},
      {{"Steps a second", "每秒训练步数"}, number, {{"loop/steps_per_second", {}, &Sample::steps}}},
      {{"Processes and threads", "进程与线程"},
       number,
       {{"tasks/processes", {"processes", "进程"}, &Sample::processes},
        {"tasks/queued_threads",
         {"threads waiting for a core", "等待核心的线程"},
         &Sample::queued}}},
      {{"Storage, in a second", "存储（每秒）"},
       bytes,
       {{"storage/read_bytes_per_second", {"read", "读取"}, &Sample::read},
        {"storage/written_bytes_per_second", {"written", "写入"}, &Sample::written}}},
  };
  for (Chart& chart : charts) {
    std::erase_if(chart.curves, [&](const Chart::Curve& curve) {
      const bool telling = curve.column == &Sample::cpu || curve.column == &Sample::memory ||
                           (curve.column == &Sample::gpu && machine.gpu_measured);
      return !telling && run.whole.most(curve.column) == 0;
    });
  }
  std::erase_if(charts, [](const Chart& chart) { return chart.curves.empty(); });
  return charts;
}

}  // namespace

std::vector<Plot> timeline_plots(const DoctorReport& report) {
  const Translator tr(report.language);
  const Marker loop_start{report.recording.script.loop_start, tr({"loop starts", "循环开始"})};
  std::vector<Plot> plots;
  for (const Chart& chart : charts_of(report.recording)) {
    const double top = chart.unit == Axis::Unit::percent ? 100 : chart.limit;
    Plot plot{.title = tr(chart.title),
              .x = {.unit = Axis::Unit::seconds, .include = {0}},
              .y = {.unit = chart.unit, .include = {0, top}}};
    for (const Chart::Curve& curve : chart.curves) {
      Series& series = plot.series.emplace_back();
      if (chart.curves.size() > 1) series.name = tr(curve.name);
      for (const Sample& sample : report.recording.samples) {
        series.points.push_back({sample.time, sample.*curve.column * chart.scale()});
      }
    }
    if (chart.limit > 0) plot.y_markers = {{chart.limit, tr({"limit", "上限"})}};
    if (!report.diagnosis.time.empty()) plot.x_markers = {loop_start};
    plots.push_back(std::move(plot));
  }
  return plots;
}

void write_tensorboard(const DoctorReport& report, const std::string& folder) {
  using Clock = EventWriter::Clock;
  const auto span = [](double seconds) {
    return std::chrono::duration_cast<Clock::duration>(
        std::chrono::duration<double>(std::min(seconds, 1e9)));
  };
  const Clock::time_point start = Clock::now() - span(report.recording.seconds);
  EventWriter writer(folder);
  for (const Chart& chart : charts_of(report.recording)) {
    for (const Chart::Curve& curve : chart.curves) {
      for (const Sample& sample : report.recording.samples) {
        writer.scalar(curve.tag, std::llround(std::min(sample.time, 1e9) * 1000),
                      sample.*curve.column * chart.scale(), start + span(sample.time));
      }
    }
  }
  writer.text("doctor", 0, as_text(report, {}));
  writer.flush();
}

}  // namespace sprat::report
