#include "report/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/arithmetic.h"
#include "base/language.h"
#include "report/text/format.h"

namespace sprat::report {
namespace {

std::string abbreviated(double count) {
  if (count >= 1e6) return fmt::format("{:.1f}M", count / 1e6);
  return count >= 1e4 ? fmt::format("{:.0f}k", count / 1e3) : fmt::format("{:.0f}", count);
}

/// The bar leaves `reserved` cells for the longest text rather than this one, or its length would
/// jitter.
std::string with_bar(double share, const std::string& text, std::size_t reserved,
                     std::size_t width) {
  const std::size_t cells = std::min<std::size_t>(width - std::min(width, reserved), 40);
  const auto filled =
      static_cast<std::size_t>(static_cast<double>(cells) * std::clamp(share, 0.0, 1.0));
  const std::string bar = cells < 5 ? ""
                                    : fmt::format("[{}{}] ", std::string(filled, '#'),
                                                  std::string(cells - filled, '.'));
  return std::string(first_cells(bar + text, width - 1));
}

}  // namespace

std::string progress_line(const Progress& progress, std::size_t width) {
  const std::size_t epochs = divide_up(progress.steps, progress.steps_per_epoch);
  const std::size_t digits = std::to_string(epochs).size();
  const std::string text =
      tr("epoch {:>{}}/{}  loss {:#.4g}  {} rows/s  {} left",
         divide_up(progress.step, progress.steps_per_epoch), digits, epochs, progress.loss,
         abbreviated(progress.rows_per_second), duration(progress.seconds_left));
  return with_bar(static_cast<double>(progress.step) / static_cast<double>(progress.steps), text,
                  58 + 2 * digits, width);
}

std::string progress_line(const SearchProgress& progress, std::size_t width) {
  std::string text = count_of(progress.trials, "trial");
  if (progress.best_loss) text += tr("  best {:#.4g}", *progress.best_loss);
  if (progress.seconds_left > 0) text += tr("  {} left", duration(progress.seconds_left));
  return with_bar(progress.share, text, 52, width);
}

void Console::on_note(const std::string& topic, const std::string& text) {
  if (!quiet_) print(styled(fmt::format("{:<7}", translated(topic)), "2"), text);
}

void Console::on_warning(const Warning& warning) {
  print(styled(tr("warning:"), "1;33"), warning.message);
}

void Console::show_error(const Error& error) {
  print(styled(tr("error:"), "1;31"), error.what());
  if (*error.hint() != '\0') print(" ", error.hint());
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

void Console::print(const std::string& label, const std::string& text) {
  clear_bar();
  system::write_text(stream_, fmt::format("{} {}\n", label, printable_lines(text)));
}

}  // namespace sprat::report
