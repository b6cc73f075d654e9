#include "report/text.h"

#include <fmt/core.h>

#include "system/terminal.h"

namespace sprat::report {
void Console::on_note(const std::string& topic, const std::string& text) {
  if (!quiet_) print(fmt::format("{} {}\n", styled(fmt::format("{:<7}", topic), "2"), text));
}

void Console::on_warning(const Warning& warning) {
  print(fmt::format("{} {}\n", styled("warning:", "1;33"), warning.message));
}

void Console::show_error(const Error& error) {
  print(fmt::format("{} {}\n", styled("error:", "1;31"), error.what()));
  if (*error.hint() != '\0') print(fmt::format("  {}\n", error.hint()));
}

void Console::on_progress(const Progress& progress, std::span<const double> /*losses*/) {
  if (progress.step == progress.steps) return clear_bar();
  draw_bar([&](std::size_t width) { return progress_line(progress, width); });
}

void Console::on_search(const SearchProgress& progress) {
  draw_bar([&](std::size_t width) { return progress_line(progress, width); });
}

void Console::draw_bar(FunctionRef<std::string(std::size_t)> line) {
  if (quiet_ || !terminal_.interactive) return;
  const auto now = std::chrono::steady_clock::now();
  if (bar_shown_ && now - last_drawn_ < std::chrono::milliseconds(90)) return;
  last_drawn_ = now;
  system::write_text(stream_, "\r" + line(terminal_.width) + "\x1b[K");
  bar_shown_ = true;
}

void Console::clear_bar() {
  if (bar_shown_) system::write_text(stream_, "\r\x1b[K");
  bar_shown_ = false;
}

std::string Console::styled(const std::string& text, const char* style) const {
  return terminal_.colour ? fmt::format("\x1b[{}m{}\x1b[0m", style, text) : text;
}

void Console::print(const std::string& text) {
  clear_bar();
  system::write_text(stream_, text);
}

}  // namespace sprat::report
