// Hearing from the engine while it runs.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <string>
#include <string_view>

#include "base/function_ref.h"
#include "gil.h"
#include "sprat/observer.h"

namespace sprat::python {

namespace nb = nanobind;

/// A message may hold a path that is not UTF-8.
nb::str as_text(std::string_view text);

/// Passes events to a `sprat._watch.Watch`, and runs Python's signal handlers. An exception from
/// either, such as KeyboardInterrupt, ends the operation and reaches its caller.
/// It is made and destroyed with the GIL held, and called without.
class Watcher final : public Observer {
 public:
  /// To wind down, a KeyboardInterrupt is left in the watch's `interrupt`, and the operation is
  /// asked to stop.
  enum class OnInterrupt { raise, wind_down };

  explicit Watcher(nb::handle watch, OnInterrupt on_interrupt = OnInterrupt::raise);

  void on_note(const std::string& topic, const std::string& text) override;
  void on_warning(const Warning& warning) override;
  void on_progress(const Progress& progress, std::span<const double> losses) override;
  void on_search(const SearchProgress& progress) override;
  bool should_stop() override;

 private:
  using Clock = std::chrono::steady_clock;

  /// Taking the GIL from a busy thread takes 5 ms, so it is done only now and then.
  static bool is_due(Clock::time_point& last);

  void in_python(FunctionRef<void()> work);
  template <typename Kind>
  void draw(const Kind& progress);

  PyThreadState* thread_ = PyThreadState_Get();
  nb::handle watch_;
  OnInterrupt on_interrupt_;
  bool interrupted_ = false;
  std::size_t width_;  ///< Of the progress line, or 0 for none.
  Clock::time_point last_drawn_ = Clock::now();
  Clock::time_point last_polled_ = last_drawn_;
};

}  // namespace sprat::python
