#include "backend/gpu/drivers/driver.h"

#include <algorithm>
#include <chrono>

#include "base/error.h"
#include "base/text.h"

namespace sprat::gpu {

double least_seconds(FunctionRef<void()> run) {
  using Clock = std::chrono::steady_clock;
  Clock::duration least = Clock::duration::max();
  for (int count = 0; count < timed_runs; ++count) {
    const Clock::time_point start = Clock::now();
    run();
    least = std::min(least, Clock::now() - start);
  }
  return std::chrono::duration<double>(least).count();
}

void fail_in_driver(std::string_view device, Fault fault, std::string_view call,
                    std::string_view status) {
  const auto message = [&](std::string_view what) {
    return tr("{}: {} ({} gave {}).", device, what, call, status);
  };
  if (fault == Fault::out_of_memory) {
    fail(message(tr("the device is out of memory")),
         tr("Close other programs that use it, train a smaller network, or use --device cpu."));
  }
  if (fault == Fault::lost) {
    fail(message(tr("the device was lost")),
         tr("Its driver was reset, or it failed. Run again, or use --device cpu."));
  }
  fail(message(tr("the driver failed")), tr("Update the driver, or use --device cpu."));
}

void fail_compiling(std::string_view device, const Source& source, std::string_view log) {
  // Warnings may come first.
  const std::size_t error = log.find("error");
  if (error != std::string_view::npos) log.remove_prefix(log.rfind('\n', error) + 1);
  fail(tr("{}: the kernel \"{}\" did not compile: {}", device, source.name,
          printable(trim(log.substr(0, log.find('\n'))))),
       tr("Update the driver, or use another --device."));
}

}  // namespace sprat::gpu
