#include "report/doctor/timelines.h"

#include <chrono>
#include <cmath>

#include "doctor/run.h"
#include "report/doctor.h"
#include "report/tensorboard/event_file.h"

namespace sprat::doctor {

std::vector<Chart> charts_of(const Recording& recording) {
  using enum report::Axis::Unit;
  const Run run(recording);
  const Machine& machine = recording.machine;
  // A limit far above the curve would flatten it.
  const auto if_near = [&](double limit, Column column) {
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

void write_tensorboard(const Report& report, const std::string& folder) {
  using Clock = report::EventWriter::Clock;
  const auto span = [](double seconds) {
    return std::chrono::duration_cast<Clock::duration>(
        std::chrono::duration<double>(std::min(seconds, 1e9)));
  };
  const Clock::time_point start = Clock::now() - span(report.recording.seconds);
  report::EventWriter writer(folder);
  for (const Chart& chart : charts_of(report.recording)) {
    const double scale = chart.unit == report::Axis::Unit::percent ? 100 : 1;
    for (const Chart::Curve& curve : chart.curves) {
      for (const Sample& sample : report.recording.samples) {
        writer.scalar(curve.tag, std::llround(std::min(sample.time, 1e9) * 1000),
                      sample.*curve.column * scale, start + span(sample.time));
      }
    }
  }
  writer.text("doctor", 0, as_text(report, {}));
  writer.flush();
}

}  // namespace sprat::doctor
