// Events and results as text. Users' text in it cannot carry control characters.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "base/text.h"
#include "bench/result.h"
#include "sprat/devices.h"
#include "sprat/inspect.h"
#include "sprat/model.h"
#include "sprat/observer.h"
#include "sprat/train.h"
#include "sprat/tune.h"
#include "system/files.h"
#include "system/terminal.h"

namespace sprat::report {

/// Shows events on standard error, with colour and a progress bar if that is a terminal.
class Console final : public Observer {
 public:
  explicit Console(system::Terminal terminal = system::error_terminal(), std::FILE* stream = stderr)
      : terminal_(terminal), stream_(stream) {}
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() override { clear_bar(); }

  /// Leaves out notes and the bar, but not warnings or errors.
  void be_quiet() { quiet_ = true; }

  void on_note(const std::string& topic, const std::string& text) override;
  void on_warning(const Warning& warning) override;
  void on_progress(const Progress& progress, std::span<const double> losses) override;
  void on_search(const SearchProgress& progress) override;
  bool should_stop() override { return system::interrupt_requested(); }

  void show_error(const Error& error);
  void clear_bar();

 private:
  /// Redraws the bar with what `line` makes of the terminal's width, if it is time to.
  void draw_bar(FunctionRef<std::string(std::size_t)> line);
  std::string styled(const std::string& text, const char* style) const;
  void print(const std::string& label, const std::string& text);

  system::Terminal terminal_;
  std::FILE* stream_;
  bool quiet_ = false;
  bool bar_shown_ = false;
  std::chrono::steady_clock::time_point last_drawn_;
};

/// Each gives one line of at most `width - 1` characters.
std::string progress_line(const Progress& progress, std::size_t width);
std::string progress_line(const SearchProgress& progress, std::size_t width);

/// `model_path` is empty if the model was not saved.
std::string as_text(const TrainReport& report, const std::string& model_path);
std::string as_text(const TuneReport& report, const std::string& model_path);
std::string as_text(const Evaluation& evaluation);
std::string as_text(const Importance& importance);
std::string as_text(const std::vector<Effect>& effects);
std::string as_text(const Inspection& inspection);
std::string as_text(const ModelSummary& summary);
/// A few lines for each device.
std::string as_text(const std::vector<Device>& devices);

/// "NVIDIA GeForce GTX 1050 Ti (compute 6.1)". It says if a device only poses as a GPU.
std::string describe_device(const Device& device, const bench::BenchResult& result);

/// "cuda:0", or "cuda:0 cuBLAS".
std::string device_and_library(const bench::Timing& timing);

/// The table's titles, and a timing's cells below them.
std::vector<std::string> timing_titles();
std::vector<std::string> timing_cells(const bench::Timing& timing);
/// Either of those as a line for a terminal.
std::string timing_line(const std::vector<std::string>& cells);

/// A sentence for each device, on where it overtakes the CPU.
std::vector<std::string> verdicts(const bench::BenchResult& result);

}  // namespace sprat::report
