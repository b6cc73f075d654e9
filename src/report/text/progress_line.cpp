#include "report/text.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/arithmetic.h"
#include "base/text.h"

namespace sprat::report {
namespace {

std::string abbreviated(double count) {
  if (count >= 1e6) return fmt::format("{:.1f}M", count / 1e6);
  return count >= 1e4 ? fmt::format("{:.0f}k", count / 1e3) : fmt::format("{:.0f}", count);
}

/// The bar leaves `room` for the longest text rather than this one, or its length would jitter.
std::string with_bar(double share, const std::string& text, std::size_t room, std::size_t width) {
  const std::size_t cells = std::min<std::size_t>(width - std::min(width, room), 40);
  const auto filled =
      static_cast<std::size_t>(static_cast<double>(cells) * std::clamp(share, 0.0, 1.0));
  const std::string bar = cells < 5 ? ""
                                    : fmt::format("[{}{}] ", std::string(filled, '#'),
                                                  std::string(cells - filled, '.'));
  return (bar + text).substr(0, width - 1);
}

}  // namespace

std::string progress_line(const Progress& progress, std::size_t width) {
  const std::size_t epochs = divide_up(progress.steps, progress.steps_per_epoch);
  const std::size_t digits = std::to_string(epochs).size();
  const std::string text =
      fmt::format("epoch {:>{}}/{}  loss {:#.4g}  {} rows/s  {} left",
                  divide_up(progress.step, progress.steps_per_epoch), digits, epochs, progress.loss,
                  abbreviated(progress.rows_per_second), duration(progress.seconds_left));
  return with_bar(static_cast<double>(progress.step) / static_cast<double>(progress.steps), text,
                  58 + 2 * digits, width);
}

std::string progress_line(const SearchProgress& progress, std::size_t width) {
  std::string text = count_of(progress.trials, "trial");
  if (progress.best_loss) text += fmt::format("  best {:#.4g}", *progress.best_loss);
  if (progress.seconds_left > 0) text += fmt::format("  {} left", duration(progress.seconds_left));
  return with_bar(progress.share, text, 52, width);
}

}  // namespace sprat::report
