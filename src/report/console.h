#pragma once

#include <chrono>
#include <cstdio>
#include <string>

#include "base/function_ref.h"
#include "sprat/observer.h"
#include "system/terminal.h"

namespace sprat {

/// Shows events on standard error, with colour and a progress bar if that is a terminal.
class Console final : public Observer {
 public:
  explicit Console(Terminal terminal = error_terminal(), std::FILE* stream = stderr)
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
  bool should_stop() override { return interrupt_requested(); }

  void show_error(const Error& error);
  void clear_bar();

 private:
  /// Redraws the bar with what `line` makes of the terminal's width, if it is time to.
  void draw_bar(FunctionRef<std::string(std::size_t)> line);
  std::string styled(const std::string& text, const char* style) const;
  void print(const std::string& text);

  Terminal terminal_;
  std::FILE* stream_;
  bool quiet_ = false;
  bool bar_shown_ = false;
  std::chrono::steady_clock::time_point last_drawn_;
};

}  // namespace sprat
