// The standard streams, the terminal behind them, and Ctrl-C.
#pragma once

#include <cstddef>
#include <cstdio>
#include <string_view>

namespace sprat::system {

struct Terminal {
  bool interactive = false;  ///< A line can be redrawn in place.
  bool colour = false;
  std::size_t width = 80;
};

Terminal error_terminal();

/// While one exists, Ctrl-C or SIGTERM only sets a flag, so that work can stop in good order. At
/// any other time, or if Ctrl-C is pressed again, the process exits at once with status 130.
class DeferredInterrupt {
 public:
  DeferredInterrupt();
  DeferredInterrupt(const DeferredInterrupt&) = delete;
  DeferredInterrupt& operator=(const DeferredInterrupt&) = delete;
  ~DeferredInterrupt();
};

/// For a program's `main`; a library leaves signals alone.
void install_signal_handlers();

/// Undoes that, for a program that this one starts. It is safe between fork and exec.
void restore_signal_handlers();

bool interrupt_requested();

/// Writes a message as it is. A Windows console shows it as UTF-8, whatever its code page.
/// A failure is ignored, as there is nowhere left to report it.
void write_text(std::FILE* stream, std::string_view text);

}  // namespace sprat::system
